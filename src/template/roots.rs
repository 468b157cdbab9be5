//! The folders that `salt://` paths and SLS names are looked up in.

use crate::folders::{FORMULAS, STATES};
use crate::problem::Problem;
use crate::source::Source;
use crate::tree::{Kind, Tree, join};
use foldhash::HashMap;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

/// Any further folders, the model's `states`, and each of its `formulas/NAME`. The first that has a file wins.
pub struct Roots {
    roots: Vec<(Arc<dyn Tree>, String)>,
    sources: RwLock<HashMap<String, Option<&'static Source>>>,
    sls_names: OnceLock<Result<Vec<String>, Problem>>,
}

impl Roots {
    pub fn new(model: Arc<dyn Tree>, states_dirs: Vec<Arc<dyn Tree>>) -> Roots {
        let formulas = model.list(FORMULAS).unwrap_or_default().into_iter().filter(|entry| entry.kind == Kind::Folder);
        let folders = std::iter::once(STATES.to_owned()).chain(formulas.map(|entry| join(FORMULAS, &entry.name)));
        let roots = states_dirs
            .into_iter()
            .map(|tree| (tree, String::new()))
            .chain(folders.map(|folder| (model.clone(), folder)));
        Roots { roots: roots.collect(), sources: RwLock::default(), sls_names: OnceLock::new() }
    }

    /// Each root that has `path` as this kind of thing, with the path in its tree.
    fn holders(&self, path: &str, kind: Kind) -> Result<impl Iterator<Item = (&dyn Tree, String)>, Problem> {
        let inside = normalize(path.trim_start_matches('/'));
        if inside.split('/').any(|name| name == ".." || name == ".git") {
            return Err(Problem::new(format!("salt://{path} leads outside the state folders")));
        }
        let inside = if inside == "." { String::new() } else { inside };
        let candidates = self.roots.iter().map(move |(tree, folder)| (tree.as_ref(), join(folder, &inside)));
        Ok(candidates.filter(move |(tree, path)| tree.kind(path) == Some(kind)))
    }

    fn file(&self, path: &str) -> Result<(&dyn Tree, String), Problem> {
        self.holders(path, Kind::File)?.next().ok_or_else(|| self.missing(path))
    }

    pub fn missing(&self, path: &str) -> Problem {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let entries = self
            .holders(folder, Kind::Folder)
            .into_iter()
            .flatten()
            .flat_map(|(tree, path)| tree.list(&path).unwrap_or_default());
        Problem::new(format!("there is no file salt://{path}"))
            .suggest(path, entries.map(|entry| join(folder, &entry.name)))
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.holders(path, Kind::File).is_ok_and(|mut holders| holders.next().is_some())
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.holders(path, Kind::Folder).is_ok_and(|mut holders| holders.next().is_some())
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>, Problem> {
        let (tree, path) = self.file(path)?;
        tree.read(&path).map_err(|error| tree.unreadable(&path, &error))
    }

    /// Where a file is on this machine, to stream or run it. None if the model is a git revision.
    pub fn disk_path(&self, path: &str) -> Result<Option<PathBuf>, Problem> {
        let (tree, path) = self.file(path)?;
        tree.disk_path(&path).map_err(|error| tree.unreadable(&path, &error))
    }

    /// A template's text with Unix line ends, read once. None if there is no such file.
    pub fn source(&self, path: &str) -> Result<Option<&'static Source>, Problem> {
        if let Some(known) = self.sources.read().unwrap_or_else(PoisonError::into_inner).get(path) {
            return Ok(*known);
        }
        let found = self.holders(path, Kind::File)?.next().map(|(tree, path)| tree.source(&path)).transpose()?;
        let found = found.map(|source| {
            if source.text.contains('\r') { Source::register(source.name, unix_line_ends(source.text)) } else { source }
        });
        self.sources.write().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned(), found);
        Ok(found)
    }

    /// The files below a folder in all roots, sorted, as paths relative to that folder.
    pub fn files_under(&self, folder: &str) -> Result<Vec<String>, Problem> {
        let mut files = BTreeSet::new();
        for (tree, start) in self.holders(folder, Kind::Folder)? {
            let found = tree.walk(&start, &|name| name == ".git")?;
            files.extend(found.iter().map(|path| path[start.len()..].trim_start_matches('/').to_owned()));
        }
        Ok(files.into_iter().collect())
    }

    /// The texts of the files that hold `word`. A formula's `metadata` is classes, and no state reads it.
    pub fn mentioning(&self, word: &str) -> Result<impl Iterator<Item = &'static str>, Problem> {
        let paths = self.files_under("")?.into_iter().filter(|path| !path.starts_with("metadata/"));
        let texts = paths.filter_map(|path| Some(self.source(&path).ok()??.text));
        Ok(texts.filter(move |text| text.contains(word)))
    }

    /// Whether a file holds `word`, or may do so as the folders cannot be listed.
    pub fn may_mention(&self, word: &str) -> bool {
        self.mentioning(word).map_or(true, |mut texts| texts.next().is_some())
    }

    /// The path of the file that an SLS name stands for.
    pub fn find_sls(&self, name: &str) -> Result<Option<String>, Problem> {
        let stem = name.replace('.', "/");
        for path in [format!("{stem}.sls"), format!("{stem}/init.sls")] {
            if self.source(&path)?.is_some() {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// The names of all SLS files, sorted.
    pub fn sls_names(&self) -> Result<&[String], Problem> {
        let list = || {
            let files = self.files_under("")?;
            let stems = files.iter().filter_map(|path| path.strip_suffix("/init.sls").or(path.strip_suffix(".sls")));
            let names: BTreeSet<String> =
                stems.filter(|stem| !stem.contains('.')).map(|stem| stem.replace('/', ".")).collect();
            Ok(names.into_iter().collect())
        };
        self.sls_names.get_or_init(list).as_deref().map_err(Problem::clone)
    }
}

/// Jinja2 and YAML take a carriage return for a line end too.
pub fn unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Python's `os.path.normpath`.
pub fn normalize(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut names: Vec<&str> = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." if is_absolute || names.last().is_some_and(|last| *last != "..") => drop(names.pop()),
            _ => names.push(name),
        }
    }
    match (is_absolute, names.join("/")) {
        (true, joined) => format!("/{joined}"),
        (false, joined) if joined.is_empty() => ".".into(),
        (false, joined) => joined,
    }
}
