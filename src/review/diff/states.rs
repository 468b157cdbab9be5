//! What a change does to a node's states, to the files that they write, and to its services.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::Sides;
use super::change::{Change, Comparison, Subject};
use crate::folders::{AUTHORITIES, FORMULAS, STATES};
use crate::model::{Model, Node};
use crate::problem::{Problem, Problems};
use crate::review::offline::{Compiled, Offline, label};
use crate::secret::HIDDEN;
use crate::state::chunk::Chunk;
use crate::state::compile::is_requisite;
use crate::state::modules::x509;
use crate::state::{Blob, Site, Template, Unit};
use crate::template::TemplateInput;
use crate::value::{Text, Value};

/// The state files that differ between the sides.
pub fn edited_files(sides: &Sides) -> Result<Vec<String>, Problem> {
    let mut paths = BTreeSet::new();
    for model in [sides.old, sides.new] {
        for folder in [STATES, FORMULAS, AUTHORITIES].into_iter().filter(|folder| model.tree.kind(folder).is_some()) {
            paths.extend(model.tree.walk(folder, &|name| name.starts_with('.'))?);
        }
    }
    let read = |model: &Model, path: &str| model.tree.read(path).ok();
    Ok(paths.into_par_iter().filter(|path| read(sides.old, path) != read(sides.new, path)).collect())
}

/// A node's states on one side, by the name under which they are reported.
pub struct States {
    compiled: Compiled,
    /// Those of single states.
    pub errors: Problems,
    positions: IndexMap<Text, usize>,
    /// For each state, its files and their text.
    files: Vec<IndexMap<Text, Blob>>,
}

impl States {
    pub fn of(offline: &Offline, node: &Node) -> Result<States, Problems> {
        let (compiled, errors) = offline.review(node)?;
        let Compiled { program, site } = &compiled;
        let files = |unit: &Unit| match unit.files(site).unwrap_or_default() {
            written if written.is_empty() => sources(unit, site),
            written => written.into_iter().map(|(path, blob)| (path.to_string_lossy().into(), blob)).collect(),
        };
        let units = program.units.iter().enumerate().filter(|(_, unit)| !unit.is_listener);
        let positions = units.map(|(position, unit)| (label(unit), position)).collect();
        Ok(States { positions, files: program.units.iter().map(files).collect(), compiled, errors })
    }

    fn unit(&self, position: usize) -> &Unit {
        &self.compiled.program.units[position]
    }

    pub fn unknowns(&self) -> impl Iterator<Item = String> {
        let unknowns = self.compiled.site.renderer.unknowns().into_iter();
        unknowns.map(|unknown| format!("{} needs {}, which only a host can tell", unknown.file, unknown.what))
    }

    /// The state's arguments. Those that hold a file's text are left to the file's own change.
    fn arguments(&self, position: usize) -> Value {
        let (unit, mut arguments) = (self.unit(position), self.unit(position).chunk.args.clone());
        if unit.chunk.is_private() || self.files[position].iter().any(|(path, _)| path.starts_with('/')) {
            arguments.retain(|key, _| !Chunk::CONTENTS.contains(&key.as_str()));
        }
        if unit.function.name == "x509.certificate_managed" {
            arguments.extend(x509::issuer(&self.compiled.site, &unit.chunk).map(|issuer| ("issuer".into(), issuer)));
        }
        Value::from(arguments).without_spans()
    }
}

/// The `salt://` files that a state reads, for one that does not simply write them.
fn sources(unit: &Unit, site: &Site) -> IndexMap<Text, Blob> {
    let (chunk, mut urls) = (&unit.chunk, vec![unit.chunk.name.as_str()]);
    chunk.args.values().for_each(|value| value.each_scalar(&mut |_, scalar| urls.extend(scalar.as_str())));
    let read = |url: &str| {
        let path = url.strip_prefix("salt://")?.split([' ', '?']).next()?;
        let engine = chunk.args.get("template").and_then(Value::as_str);
        let template = engine.map(|engine| Template { engine, input: TemplateInput::File(path), name: None });
        let rendered = template.and_then(|template| site.render(chunk, template, true)?.ok());
        Some((format!("salt://{path}").into(), rendered.or_else(|| site.sources.file(path).ok()?)?))
    };
    urls.into_iter().filter_map(read).collect()
}

/// Each change, with the state file that declares its state.
pub fn compare(old: &States, new: &States, show_secrets: bool) -> Vec<(Change, &'static str)> {
    let (mut found, mut changed) = (Vec::new(), Vec::new());
    let only_old = old.positions.keys().filter(|name| !new.positions.contains_key(*name));
    for name in new.positions.keys().chain(only_old) {
        let (was, is) = (old.positions.get(name).copied(), new.positions.get(name).copied());
        let units: Vec<&Unit> = is.map(|at| new.unit(at)).into_iter().chain(was.map(|at| old.unit(at))).collect();
        let (path, mut changes) = (std::slice::from_ref(name), Vec::new());
        match (was.map(|at| old.arguments(at)), is.map(|at| new.arguments(at))) {
            (Some(was), Some(is)) => _ = Comparison::of(Subject::State, path, &was, &is, &mut changes),
            (was, is) => changes.push(Change::new(Subject::State, path, was, is)),
        }
        if let [is, was] = units[..]
            && is.chunk.name != was.chunk.name
        {
            let [was, is] = [was, is].map(|unit| Some(unit.chunk.name.as_str().into()));
            changes.push(Change::new(Subject::State, &[name.clone(), "name".into()], was, is));
        }
        let hide = !show_secrets && units.iter().any(|unit| unit.chunk.is_private());
        let shown = |blob: &Blob| if hide { HIDDEN.into() } else { contents(blob) };
        let [before, after] = [(old, was), (new, is)].map(|(states, at)| at.map(|at| &states.files[at]));
        // Of a state that stays, a file that is gone counts too: `clean` may remove it.
        let gone =
            before.iter().copied().flatten().filter(|(file, _)| after.is_some_and(|after| !after.contains_key(*file)));
        for (file, _) in after.into_iter().flatten().chain(gone) {
            let [before, after] = [before, after].map(|files| files?.get(file));
            if before.map(|blob| blob.digest) != after.map(|blob| blob.digest) {
                changes.push(Change::new(
                    Subject::File,
                    std::slice::from_ref(file),
                    before.map(shown),
                    after.map(shown),
                ));
            }
        }
        let hidden =
            |states: &States, at: usize| Chunk::CONTENTS.map(|key| states.unit(at).chunk.args.get(key).cloned());
        if changes.is_empty()
            && units.iter().any(|unit| unit.chunk.is_private())
            && was.zip(is).is_some_and(|(was, is)| hidden(old, was) != hidden(new, is))
        {
            changes.push(Change::new(Subject::State, path, Some(HIDDEN.into()), Some(HIDDEN.into())));
        }
        // A state that only gains a requisite does nothing new by itself.
        let acts = changes.iter().any(|change| !change.path.get(1).is_some_and(|key| is_requisite(key)));
        changed.extend(is.filter(|_| acts));
        found.extend(changes.into_iter().map(|change| (change, units[0].chunk.span.file())));
    }
    for position in new.compiled.program.reactions(changed) {
        let unit = new.unit(position);
        found.push((Change::new(Subject::Restart, &[label(unit)], None, None), unit.chunk.span.file()));
    }
    found
}

fn contents(blob: &Blob) -> Value {
    match blob.bytes().map(|bytes| std::str::from_utf8(bytes)) {
        Some(Ok(text)) => text.into(),
        _ => format!("({} bytes, SHA-256 {:.16})", blob.size, hex::encode(blob.digest)).into(),
    }
}
