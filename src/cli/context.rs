//! The options that all commands share, and the model that they name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Failure, Ui};
use crate::facts_store::{FactsStore, read_grains};
use crate::model::{Location, Model};
use crate::problem::{Problem, Problems};
use crate::review::diff::Sides;
use crate::review::{Offline, StateInputs};
use crate::secret::{Keyring, Unsealer};
use crate::target::{Selection, Target};
use crate::template::Templates;
use crate::tree::{Folder, Tree};
use crate::value::{Text, Value};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Shared options")]
pub struct Options {
    /// The model's folder [default: the nearest one upward that holds a model]
    #[arg(short, long, global = true, value_name = "DIR", env = "KMODEL_BASE", alias = "inventory-base-uri")]
    pub base: Option<PathBuf>,
    /// A further folder of states, searched before the model's own; repeatable
    #[arg(long, global = true, value_name = "DIR")]
    states_dir: Vec<PathBuf>,
    /// A folder outside the model that its links may lead into; repeatable
    #[arg(long, global = true, value_name = "DIR", env = "KMODEL_ALLOW_OUTSIDE", value_delimiter = ':')]
    pub allow_outside: Vec<PathBuf>,
    /// The OpenSSH configuration to use instead of your own
    #[arg(long, global = true, value_name = "FILE")]
    pub ssh_config: Option<PathBuf>,
    /// An age identity or SSH key that opens secrets; repeatable [default: ~/.config/kmodel/identity, and your SSH key]
    #[arg(long, global = true, value_name = "FILE", env = "KMODEL_IDENTITY")]
    pub identity: Vec<PathBuf>,
    /// Print passwords, keys and decrypted values instead of hiding them
    #[arg(long, global = true)]
    pub show_secrets: bool,
}

impl Options {
    /// The folders of `--states-dir`.
    fn states_dirs(&self) -> Result<Vec<Arc<dyn Tree>>, Problem> {
        let open = |folder: &PathBuf| match Folder::open(folder, &self.allow_outside) {
            Ok(tree) => Ok(Arc::new(tree.labelled(&folder.to_string_lossy())) as Arc<dyn Tree>),
            Err(error) => Err(Problem::new(format!("cannot open the states in {}: {error}", folder.display()))),
        };
        self.states_dir.iter().map(open).collect()
    }

    /// What compiling without a host needs; `facts` is the file of `--facts`.
    pub fn state_inputs(&self, location: &Location, facts: Option<&Path>) -> Result<Arc<StateInputs>, Problem> {
        Ok(StateInputs::new(
            self.states_dirs()?,
            facts.map(read_grains).transpose()?,
            FactsStore::new(&location.folder),
        ))
    }

    /// Reads a target for `models`, which are versions of the one at `location`, the newest first.
    /// A name that it spells out and none of them has is an error.
    pub fn target(&self, text: &str, location: &Location, models: &[&Model]) -> Result<Target, Failure> {
        let mut target = Target::parse(text, models[0].settings.own("node_groups")).map_err(Failure::Usage)?;
        target.unknown_names(models).or_ok(())?;
        target.resolve_changes(&mut |range| {
            Sides::open(location, &[range.to_owned()])?.affected(&self.state_inputs(location, None)?)
        })?;
        Ok(target)
    }
}

pub struct Context {
    pub ui: Ui,
    pub options: Options,
    pub keyring: Arc<Keyring>,
}

/// An open model, and where it is.
pub struct Workspace {
    pub location: Location,
    pub model: Model,
    options: Options,
}

impl Context {
    pub fn location(&self) -> Result<Location, Problem> {
        Location::find(self.options.base.as_deref(), &self.options.allow_outside)
    }

    /// Opens the model. It is never freed, as that would take a good part of a short command's time.
    pub fn workspace(&self) -> Result<&'static Workspace, Problem> {
        let location = self.location()?;
        Ok(Box::leak(Box::new(Workspace { model: location.open()?, location, options: self.options.clone() })))
    }

    /// `value`, with its secrets decrypted if `--show-secrets` asks for that.
    pub fn revealed(&self, value: Value) -> Result<Value, Problems> {
        if self.options.show_secrets { Unsealer::new(&self.keyring).value(&value) } else { Ok(value) }
    }

    /// The templates of a model, behind those of each `--states-dir`.
    pub fn templates(&self, model: &Model) -> Result<Arc<Templates>, Problem> {
        Ok(Templates::new(model.tree.clone(), self.options.states_dirs()?))
    }
}

impl Workspace {
    pub fn facts(&self) -> FactsStore {
        FactsStore::new(&self.location.folder)
    }

    /// What compiles this model's states without a host; `facts` is the file of `--facts`.
    pub fn offline(&'static self, facts: Option<&Path>) -> Result<Offline, Problem> {
        Ok(Offline::new(&self.model, &self.options.state_inputs(&self.location, facts)?))
    }

    pub fn target(&self, text: &str) -> Result<Target, Failure> {
        self.options.target(text, &self.location, &[&self.model])
    }

    /// The nodes of a target, or all, going by saved grains, and the errors of those that cannot be told.
    pub fn select(&self, target: Option<&str>) -> Result<(Vec<Text>, Problems), Failure> {
        let Some(text) = target else { return Ok((self.model.node_names().cloned().collect(), Problems::default())) };
        let facts = self.facts();
        self.select_by(&self.target(text)?, &|node| facts.load(node))
    }

    pub fn select_by(
        &self,
        target: &Target,
        grains: &(dyn Fn(&str) -> Option<Value> + Sync),
    ) -> Result<(Vec<Text>, Problems), Failure> {
        let Selection { matched, undecided, mut problems } = target.select(&self.model, grains);
        let unknown = Problem::new("the target tests grains, and none are saved").help("`kmodel facts` gathers them");
        problems.extend(undecided.iter().map(|node| unknown.clone().on_node(node)));
        if matched.is_empty() && problems.is_empty() {
            return Err(target.matches_nothing().into());
        }
        Ok((matched, problems))
    }
}
