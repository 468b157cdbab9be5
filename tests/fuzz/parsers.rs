//! What is done with a fuzzer's bytes. None of it may panic, hang or fill the memory.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use kmodel::model::{Model, Settings};
use kmodel::problem::Look;
use kmodel::secret::Mask;
use kmodel::state::compile::compile;
use kmodel::target::{Candidate, Target};
use kmodel::template::{EmptyMine, Renderer, Subject, Templates};
use kmodel::tree::{Entry, Kind, Tree};
use kmodel::value::{Map, Value, json};
use kmodel::yaml::{self, Dialect, emit};

pub type Parser = fn(&[u8]);

pub const PARSERS: [(&str, Parser); 6] = [
    ("yaml", |bytes| yaml_round_trip(&String::from_utf8_lossy(bytes))),
    ("references", |bytes| render(bytes, b"")),
    ("queries", |bytes| render(&[b"parameters:\n  own: 1\n  q: |-\n    $[", bytes, b"]"].concat(), b"")),
    ("targets", |bytes| target(&String::from_utf8_lossy(bytes))),
    ("jinja", |bytes| render(b"applications: [s]\nparameters: {l: [1, a], m: {k: v}}", bytes)),
    ("replies", kmodel::host::read_in_every_way),
];

fn yaml_round_trip(text: &str) {
    let _ = yaml::load_text(text, Dialect::Salt);
    let Ok(value) = yaml::load_text(text, Dialect::Model) else { return };
    let written = emit::document(&value);
    assert_eq!(yaml::load_text(&written, Dialect::Model).as_ref().ok(), Some(&value), "{written}");
    let _ = (json::pretty(&value), value.repr().to_string());
}

fn target(text: &str) {
    let data =
        yaml::load_text("{a: {b: [1, {c: x}]}, ipv4: [10.0.0.1], g: 'n* or N@g', l: [n1]}", Dialect::Model).unwrap();
    if let Ok(target) = Target::parse(text, &data) {
        target.matches(&Candidate { name: "n1", lineage: None, pillar: Some(&data), grains: Some(&data) });
    }
}

/// Renders the node `n1` and its states, and draws its problems.
fn render(node: &[u8], states: &[u8]) {
    let files = [
        ("nodes/n1.yml", node),
        ("nodes/n2.yml", b"exports: {a: {b: 1}, t: x}"),
        ("classes/c.yml", b"parameters: {_param: {p: c}, l: [1], m: {k: v}}"),
        ("states/s.sls", states),
    ];
    let tree: Arc<dyn Tree> = Arc::new(Files(files.map(|(path, bytes)| (path, bytes.to_vec()))));
    let model = Model::new(tree.clone(), Settings::load(&*tree, &Map::default(), &Map::default()).unwrap()).unwrap();
    let compiled = model.render("n1").and_then(|node| {
        node.violations().or_ok(())?;
        let renderer = Renderer::new(
            &Templates::new(tree, Vec::new()),
            Subject::of(&node, Value::NULL),
            None,
            Arc::new(EmptyMine),
        );
        kmodel::state::Program::new(compile(&renderer, &model, &node, &[])?)
    });
    for problem in compiled.err().into_iter().flatten() {
        problem.report(Look { colour: false, hide: &|line| Mask::default().line(line) });
    }
}

struct Files([(&'static str, Vec<u8>); 4]);

impl Tree for Files {
    fn kind(&self, path: &str) -> Option<Kind> {
        self.read(path).map(|_| Kind::File).ok().or(self.list(path).ok()?.first().map(|_| Kind::Folder))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let names = self.0.iter().filter_map(|(path, _)| path.strip_prefix(folder)?.strip_prefix('/'));
        Ok(names.map(|name| Entry { name: name.to_owned(), kind: Kind::File }).collect())
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0
            .iter()
            .find(|(known, _)| *known == path)
            .map(|(_, bytes)| bytes.clone())
            .ok_or(io::ErrorKind::NotFound.into())
    }

    fn disk_path(&self, _: &str) -> io::Result<Option<PathBuf>> {
        Ok(None)
    }
}
