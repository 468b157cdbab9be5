//! Finds the file of a class or node by its name.

use std::sync::Arc;

use crate::folders::FORMULAS;
use crate::memo::Memo;
use crate::problem::Problem;
use crate::tree::{Entry, Kind, Tree, join};
use crate::value::Text;

use super::Settings;

const EXTENSIONS: [&str; 2] = [".yml", ".yaml"];
/// The checkout `formulas/NAME` provides the classes `service.NAME.*` from this folder.
const FORMULA_CLASSES: &str = "metadata/service";

fn is_skipped(folder: &str) -> bool {
    folder.starts_with('.') || matches!(folder, "CVS" | "SCCS")
}

fn without_extension(path: &str) -> Option<&str> {
    EXTENSIONS.iter().find_map(|extension| path.strip_suffix(extension))
}

/// A YAML file, and its path below the folder that was searched, without the extension.
pub struct Found {
    pub path: String,
    pub stem: String,
}

fn yaml_files(tree: &dyn Tree, folder: &str) -> Result<Vec<Found>, Problem> {
    let found = |path: String| {
        let stem = without_extension(path[folder.len()..].trim_start_matches('/'))?.to_owned();
        Some(Found { path, stem })
    };
    Ok(tree.walk(folder, &is_skipped)?.into_iter().filter_map(found).collect())
}

/// Every node file with the node's name, sorted by name.
pub fn node_files(tree: &dyn Tree, settings: &Settings) -> Result<Vec<(Text, Found)>, Problem> {
    let name = |stem: &str| match stem.rsplit_once('/') {
        Some(_) if settings.compose_node_name && !stem.starts_with('_') => stem.replace('/', ".").into(),
        Some((_, name)) => Text::new(name),
        None => Text::new(stem),
    };
    let files = yaml_files(tree, &settings.nodes_folder)?;
    let mut nodes: Vec<(Text, Found)> = files.into_iter().map(|found| (name(&found.stem), found)).collect();
    nodes.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(nodes)
}

pub fn defined_twice<'p>(what: &str, name: &str, paths: impl Iterator<Item = &'p str>) -> Problem {
    Problem::new(format!("{what} `{name}` is defined more than once: in {}", paths.collect::<Vec<_>>().join(" and ")))
}

/// Looks classes up by listing only the folders that a name leads through.
#[derive(Default)]
pub struct ClassIndex {
    listings: Memo<String, Result<Arc<[Entry]>, Problem>>,
}

impl ClassIndex {
    pub fn find(&self, tree: &dyn Tree, settings: &Settings, name: &str) -> Result<Option<String>, Problem> {
        let mut paths = Vec::new();
        self.search(tree, &settings.classes_folder, name, true, &mut paths)?;
        if let (Some(service), true) = (name.strip_prefix("service."), paths.is_empty()) {
            let (formula, rest) = service.split_once('.').unwrap_or((service, ""));
            if has(&self.list(tree, FORMULAS)?, formula, Kind::Folder) {
                self.search(tree, &format!("{FORMULAS}/{formula}/{FORMULA_CLASSES}"), rest, false, &mut paths)?;
            }
        }
        match paths.len() {
            0 | 1 => Ok(paths.pop()),
            _ => Err(defined_twice("class", name, paths.iter().map(String::as_str))),
        }
    }

    /// Any dot of `name` may stand for a folder or be part of a file's name, so each is tried.
    fn search(
        &self,
        tree: &dyn Tree,
        folder: &str,
        name: &str,
        is_top: bool,
        paths: &mut Vec<String>,
    ) -> Result<(), Problem> {
        let entries = self.list(tree, folder)?;
        if is_top || name != "init" {
            let stem = if name.is_empty() { "init" } else { name };
            let files = EXTENSIONS.map(|extension| [stem, extension].concat());
            paths.extend(files.iter().filter(|file| has(&entries, file, Kind::File)).map(|file| join(folder, file)));
        }
        for end in name.match_indices('.').map(|(at, _)| at).chain([name.len()]) {
            let (inner, rest) = name.split_at(end);
            if rest != "." && !is_skipped(inner) && has(&entries, inner, Kind::Folder) {
                self.search(tree, &join(folder, inner), rest.get(1..).unwrap_or(""), false, paths)?;
            }
        }
        Ok(())
    }

    fn list(&self, tree: &dyn Tree, folder: &str) -> Result<Arc<[Entry]>, Problem> {
        self.listings.get(folder, || match tree.list(folder) {
            Ok(entries) => Ok(entries.into()),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Arc::default()),
            Err(error) => Err(tree.unreadable(folder, &error)),
        })
    }
}

fn has(entries: &[Entry], name: &str, kind: Kind) -> bool {
    entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).is_ok_and(|index| entries[index].kind == kind)
}

/// Every class of the classes folder with its path, and with `formulas` those that formulas provide.
pub fn class_files(tree: &dyn Tree, settings: &Settings, formulas: bool) -> Result<Vec<(Text, String)>, Problem> {
    let mut roots = vec![(String::new(), settings.classes_folder.clone())];
    for formula in tree.list(FORMULAS).unwrap_or_default().iter().filter(|_| formulas) {
        roots.push((format!("service/{}", formula.name), format!("{FORMULAS}/{}/{FORMULA_CLASSES}", formula.name)));
    }
    let mut classes = Vec::new();
    for (prefix, folder) in roots.iter().filter(|(_, folder)| tree.kind(folder).is_some()) {
        for Found { path, stem } in yaml_files(tree, folder)? {
            let stem = join(prefix, &stem);
            classes.push((stem.strip_suffix("/init").unwrap_or(&stem).replace('/', ".").into(), path));
        }
    }
    Ok(classes)
}

pub fn is_init(path: &str) -> bool {
    without_extension(path).is_some_and(|stem| stem.ends_with("/init"))
}
