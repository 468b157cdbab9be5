//! The folder that an import goes into: a new model, or one that gains a cluster.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::derive::Derived;
use super::draft::Draft;
use super::tree;
use crate::bundle::File;
use crate::model::settings::KMODEL_FILE;
use crate::model::{Location, Model, Settings};
use crate::problem::Problem;
use crate::secret::{Keyring, Recipients};
use crate::value::{Map, Value};
use crate::yaml::emit;

pub struct Target {
    settings: Settings,
    /// None if the folder has its own.
    pub settings_file: Option<File>,
    pub identity: Option<PathBuf>,
}

impl Target {
    pub fn open(folder: &Path, derived: &Derived, keyring: &Keyring, has_secrets: bool) -> Result<Target, Problem> {
        if folder.is_dir() {
            let location = Location { folder: folder.to_owned(), ..Location::default() };
            let files = location.tree()?;
            let settings = location.settings(&files)?;
            let model = Model::or_empty(Arc::new(files), settings)?;
            check_room(folder, &model, derived)?;
            if folder.join(KMODEL_FILE).exists() {
                return Ok(Target { settings: model.settings, settings_file: None, identity: None });
            }
        }
        let (identity, public) = has_secrets.then(|| keyring.own_identity()).transpose()?.unzip();
        let recipients = public.map(|public| Value::list([public])).into();
        let written = tree([("stages", Value::list(derived.stages.clone())), ("secrets:recipients", recipients)]);
        let file = (KMODEL_FILE.to_owned(), emit::document(&written));
        let settings = Settings::load(&Draft::new(vec![file.clone()]), &Map::default(), &Map::default())?;
        Ok(Target { settings, settings_file: Some(file), identity })
    }

    pub fn recipients(&self) -> Result<Recipients, Problem> {
        Recipients::of(&self.settings)
    }

    pub fn lacking_stages(&self, derived: &Derived) -> Option<Problem> {
        let own = self.settings.own("stages").one_or_many();
        let is_lacking = |stage: &&Value| own.iter().all(|own| own.get("name") != stage.get("name"));
        let lacking = Value::list(derived.stages.iter().filter(is_lacking).cloned());
        let advice = format!("{KMODEL_FILE} is left as it is; add these to its `stages`: {}", emit::inline(&lacking));
        lacking.is_truthy().then(|| Problem::warning(advice))
    }
}

fn check_room(folder: &Path, model: &Model, derived: &Derived) -> Result<(), Problem> {
    let refuse = |why: String| Err(Problem::new(format!("{} {why}", folder.display())).help("name a new folder"));
    let layout =
        |it: &Settings| (it.syntax.clone(), it.nodes_folder.clone(), it.classes_folder.clone(), it.compose_node_name);
    if layout(&model.settings) != layout(&Draft::default_settings()?) {
        return refuse("holds a model with other folders, node names or syntax than an import writes".to_owned());
    }
    match derived.nodes.iter().find(|(name, _)| model.has_node(name)) {
        Some((name, _)) => refuse(format!("has a node `{name}` already, so nothing is written")),
        None => Ok(()),
    }
}
