//! Finds the model that a command means.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::settings::{KMODEL_FILE, RECLASS_FILE, read_file};
use super::{Model, Settings};
use crate::problem::Problem;
use crate::source::Source;
use crate::tree::{Folder, Tree};
use crate::value::{Map, Value};

/// A model's folder, and the settings that come from outside it.
#[derive(Clone, Debug, Default)]
pub struct Location {
    pub folder: PathBuf,
    /// Folders outside the model that links and settings may lead into.
    pub allowed: Vec<PathBuf>,
    /// The `reclass-config.yml` that reclass would use, for a model that has none.
    pub fallback: Map,
    /// Settings from the command line.
    pub overrides: Map,
}

impl Location {
    /// Takes `base`, or else the nearest model upward, or else the one that reclass is set up for.
    pub fn find(base: Option<&Path>, allowed: &[PathBuf]) -> Result<Location, Problem> {
        let here = std::env::current_dir()
            .map_err(|error| Problem::new(format!("cannot tell the current folder: {error}")))?;
        let only_nodes = || here.ancestors().find(|folder| folder.join("nodes").is_dir());
        let folder = base.or_else(|| here.ancestors().find(|folder| Location::holds_model(folder))).or_else(only_nodes);
        let mut location = Location { allowed: allowed.to_vec(), ..Location::default() };
        if !folder.is_some_and(has_settings) {
            location.fallback = machine_settings(&here)?;
        }
        let configured = |key: &str| location.fallback.get(key).and_then(Value::as_str).map(PathBuf::from);
        location.folder = folder.map(Path::to_owned).or_else(|| configured("inventory_base_uri")).ok_or_else(|| {
            Problem::new("no model is in this folder or above it")
                .help("name one with `-b DIR`, or start one with `kmodel init`")
        })?;
        let outside = ["nodes_uri", "classes_uri"].into_iter().filter_map(configured);
        let outside: Vec<PathBuf> = outside.filter(|path| path.is_absolute() && path.is_dir()).collect();
        location.allowed.extend(outside);
        location.fallback.shift_remove("inventory_base_uri");
        Ok(location)
    }

    pub fn holds_model(folder: &Path) -> bool {
        has_settings(folder) || (folder.join("nodes").is_dir() && folder.join("classes").is_dir())
    }

    /// Like [`Location::find`], but first in the places where reclass looks, of which one is the folder of its script.
    pub fn as_reclass_would(
        base: Option<&Path>,
        script_folder: Option<PathBuf>,
        allowed: &[PathBuf],
    ) -> Result<Location, Problem> {
        let settings = machine_settings(Path::new("."))?;
        let configured = settings.get("inventory_base_uri").and_then(Value::as_str).map(PathBuf::from);
        let beside = script_folder.filter(|folder| {
            folder.components().next().is_some() && (has_settings(folder) || folder.join("nodes").is_dir())
        });
        let base = base.map(Path::to_owned).or(configured).or(beside);
        let usual = Some(Path::new("/etc/reclass")).filter(|folder| folder.is_dir() && base.is_none());
        Location::find(base.as_deref(), allowed).or_else(|problem| Location::find(Some(usual.ok_or(problem)?), allowed))
    }

    pub fn tree(&self) -> Result<Folder, Problem> {
        Folder::open(&self.folder, &self.allowed)
            .map_err(|error| Problem::new(format!("cannot open the model in {}: {error}", self.folder.display())))
    }

    pub fn settings(&self, tree: &dyn Tree) -> Result<Settings, Problem> {
        Settings::load(tree, &self.fallback, &self.overrides)
    }

    pub fn open(&self) -> Result<Model, Problem> {
        let tree = self.tree()?;
        let settings = self.settings(&tree)?;
        let note = format!("in the model {}", tree.root().display());
        Model::new(Arc::new(tree), settings).map_err(|problem| problem.note(note))
    }
}

fn has_settings(folder: &Path) -> bool {
    [KMODEL_FILE, RECLASS_FILE].iter().any(|name| folder.join(name).is_file())
}

fn machine_settings(here: &Path) -> Result<Map, Problem> {
    let folders = [Some(here.to_owned()), std::env::home_dir(), Some("/etc/reclass".into())];
    let Some(path) = folders.into_iter().flatten().map(|folder| folder.join(RECLASS_FILE)).find(|path| path.is_file())
    else {
        return Ok(Map::default());
    };
    read_file(Source::read(&path)?)
}
