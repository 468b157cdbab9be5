//! Random models, rendered by kmodel and by reclass itself.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

/// The first letter of a key decides its kind, so that most merges succeed.
fn random_map(rng: &mut fastrand::Rng, depth: usize) -> Value {
    let mut map = serde_json::Map::new();
    for _ in 0..rng.usize(0..4) {
        let kind = rng.choice(if depth < 2 { &["s", "s", "l", "m"][..] } else { &["s", "l"] }).unwrap();
        let name = format!("{kind}{}", rng.u8(..3));
        let value = match (*kind, rng.u8(..10)) {
            (_, 0 | 1) => json!(format!("${{_param:{kind}{}}}", rng.u8(..2))),
            ("s", 2) => json!(format!("a ${{_param:s{}}} \\${{b}} ${{_param:l0}}", rng.u8(..2))),
            ("s", 3) => json!("${_param:${_param:name}}"),
            ("s", 4) => Value::Null,
            ("s", number) => json!(number),
            ("l", number) => json!([number, "${_param:s1}"]),
            _ => random_map(rng, depth + 1),
        };
        if !map.keys().any(|key| key.ends_with(&name)) {
            map.insert(format!("{}{name}", if rng.u8(..8) == 0 { "~" } else { "" }), value);
        }
    }
    map.into()
}

/// A file that includes some of the classes below `includes`. JSON is YAML.
pub fn random_file(rng: &mut fastrand::Rng, includes: usize) -> String {
    let picked = (0..includes).filter(|_| rng.u8(..3) == 0).map(|number| format!("c{number}"));
    let classes: Vec<String> = std::iter::once("base".to_owned()).chain(picked).collect();
    let mut parameters = random_map(rng, 0);
    if rng.bool() {
        parameters["_param"] = json!({ format!("s{}", rng.u8(..2)): rng.u8(..), "l1": [rng.u8(..)] });
    }
    let applications: Vec<String> = (0..rng.u8(..3)).map(|_| format!("app{}", rng.u8(..4))).collect();
    serde_json::to_string_pretty(&json!({"classes": classes, "applications": applications, "parameters": parameters}))
        .unwrap()
}

pub const CLASSES: usize = 8;

pub fn random_model(rng: &mut fastrand::Rng, nodes: usize) -> Sandbox {
    let base =
        "parameters:\n  _param: {name: s0, s0: x, s1: 1.5, l0: [a], l1: [], m0: {s0: 1, l0: [2]}, m1: {m1: {}}}\n";
    let model = Sandbox::new(&[("classes/base.yml", base)]);
    (0..CLASSES).for_each(|number| model.write(&format!("classes/c{number}.yml"), random_file(rng, number)));
    (0..nodes).for_each(|number| model.write(&format!("nodes/n{number}.yml"), random_file(rng, CLASSES)));
    model
}

#[test]
fn random_models_render_as_in_reclass() {
    // reclass 1.7 needs the first line to run on today's Python.
    let script = "import collections.abc, json, sys; collections.Iterable = collections.abc.Iterable
from reclass import get_storage
from reclass.core import Core
from reclass.settings import Settings
def render(folder):
    core = Core(get_storage('yaml_fs', folder + '/nodes', folder + '/classes', False), None, Settings({}))
    return {f'n{n}': core.nodeinfo(f'n{n}') for n in range(10)}
print(json.dumps([render(folder) for folder in sys.argv[1:]]))";
    let mut rng = fastrand::Rng::with_seed(3);
    let models: Vec<Sandbox> = (0..25).map(|_| random_model(&mut rng, 10)).collect();
    let mut python = Command::new("/usr/bin/python3");
    let theirs =
        Run::of(python.args(["-c", script]).args(models.iter().map(|model| model.path(""))), "").exits(0).json();
    for (model, theirs) in models.iter().zip(theirs.as_array().unwrap()) {
        let ours = model.json("inventory");
        for (name, node) in theirs.as_object().unwrap() {
            for field in ["classes", "applications", "parameters"] {
                let (ours, theirs) = (ours["nodes"][name][field].to_string(), node[field].to_string());
                assert_eq!(ours, theirs, "{field} of {name} in:\n{}", model.sh("tail -n 99 */*.yml"));
            }
        }
    }
}
