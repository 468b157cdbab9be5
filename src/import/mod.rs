//! Turns other tools' cluster definitions into a model.
//!
//! A definition is kept whole under one key, with its tool's rules as a contract. Nodes, and the
//! class that maps it onto kmodel's parameters, are derived from it, now and by `generate`.

mod derive;
mod draft;
mod gdc;
mod input;
mod kismatic;
mod literal;
mod secrets;
mod target;
mod terraform;

use std::path::{Path, PathBuf};

pub use self::derive::generated_files;
use self::derive::{Derived, FORMAT_KEY};
use self::draft::Draft;
use self::secrets::Secrets;
use self::target::Target;
use crate::bundle::File;
use crate::problem::{Problem, Problems};
use crate::record;
use crate::secret::{Keyring, Mask};
use crate::source::Source;
use crate::value::Value;

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A plan file
    Kismatic,
    /// A Google Distributed Cloud user-cluster file, its IP block files, and optionally the admin cluster's file
    Gdc,
    /// .tf files that declare variables, and .tfvars or .tfvars.json files, of which the last wins
    Terraform,
}

impl Format {
    /// Its name, which is also the parameter that holds the definition.
    pub fn key(self) -> &'static str {
        match self {
            Format::Kismatic => "kismatic",
            Format::Gdc => "gdc",
            Format::Terraform => "terraform",
        }
    }
}

/// What a user-cluster file does not say about itself.
#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    /// The cluster is running, so the rules for new clusters do not apply
    Existing,
    /// gkectl is told to skip its check of stackdriver
    NoStackdriver,
}

pub struct Request<'a> {
    pub format: Format,
    pub files: &'a [PathBuf],
    pub into: &'a Path,
    pub name: Option<&'a str>,
    pub assumptions: &'a [Assumption],
}

/// What a format's files say. Values keep their places in those files.
#[derive(Default)]
struct Definition {
    /// The cluster's name, if they give one.
    name: Value,
    parameters: Value,
    contract: Value,
    /// The same as a class file, if all clusters of the format share it.
    shared_contract: Option<&'static str>,
    /// What the user's own class starts with.
    own_parameters: Value,
    /// The bundled classes and states that the nodes use.
    bundled: Vec<File>,
    warnings: Problems,
}

/// A model that is checked and ready to be written.
pub struct Imported {
    pub files: Vec<File>,
    pub definition_path: String,
    pub nodes: Vec<String>,
    /// The fields that no node's settings come from.
    pub without_effect: Vec<String>,
    pub warnings: Problems,
    /// The file of the user's key, if the new model's secrets are encrypted to it.
    pub identity: Option<PathBuf>,
}

/// `hide` gets the secrets of the files before any problem can quote them.
pub fn import(request: &Request<'_>, keyring: &Keyring, hide: &dyn Fn(Mask)) -> Result<Imported, Problems> {
    let mut definition = match request.format {
        Format::Kismatic => kismatic::read(request.files)?,
        Format::Gdc => gdc::read(request.files, request.assumptions)?,
        Format::Terraform => terraform::read(request.files)?,
    };
    let secrets = Secrets::find(request.format, &definition.contract, &definition.parameters)?;
    let (secret_values, mut mask) = (secrets.values(&definition.parameters), Mask::default());
    mask.add_value(&secret_values);
    hide(mask);
    let cluster = Cluster::new(request, &definition);
    let mut warnings = std::mem::take(&mut definition.warnings);

    // Everything is checked in plain text first, as a contract cannot see into an encrypted value.
    let mut draft = cluster.draft(&definition, &definition.parameters, &[]);
    let derived = draft.check(|model| {
        let node = model.render_class(&cluster.definition_class(), &cluster.definition_path())?;
        let problems = node.violations();
        warnings.extend(problems.clone().or_ok(problems)?);
        Derived::of(request.format, &cluster.name, &node)
    })?;
    draft.add_derived(&cluster.definition_class(), &derived);
    draft.check(draft::check_nodes)?;
    warnings = draft.in_users_files(warnings.into_iter().chain(derived.warnings.clone()).collect());

    let has_secrets = secret_values.is_truthy() || !definition.own_parameters.is_null();
    let target = Target::open(request.into, &derived, keyring, has_secrets)?;
    let sealed = secrets.seal(&definition.parameters, &|plain| target.recipients()?.seal(plain))?;
    let without_effect = derived.unused(request.format, &definition.parameters);
    let mut draft = cluster.draft(&definition, &sealed, &without_effect);
    let derived = draft.check(|model| {
        let node = model.render_class(&cluster.definition_class(), &cluster.definition_path())?;
        Derived::of(request.format, &cluster.name, &node)
    })?;
    draft.add_derived(&cluster.definition_class(), &derived);
    warnings.extend(target.lacking_stages(&derived));
    Ok(Imported {
        files: draft.into_files().chain(target.settings_file).collect(),
        definition_path: cluster.definition_path(),
        nodes: derived.nodes.into_iter().map(|(name, _)| name).collect(),
        without_effect,
        warnings,
        identity: target.identity,
    })
}

/// Where a cluster's files go.
struct Cluster {
    format: Format,
    name: String,
}

impl Cluster {
    fn new(request: &Request<'_>, definition: &Definition) -> Cluster {
        const LONGEST: usize = 63;
        let name = request.name.or(definition.name.as_str()).filter(|name| !name.is_empty()).unwrap_or("main");
        let tame = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
        Cluster { format: request.format, name: name.chars().take(LONGEST).map(tame).collect() }
    }

    fn definition_class(&self) -> String {
        format!("cluster.{}.definition", self.name)
    }

    fn definition_path(&self) -> String {
        class_path(&self.definition_class())
    }

    /// All files but the derived ones.
    fn draft(&self, definition: &Definition, parameters: &Value, without_effect: &[String]) -> Draft {
        let (Cluster { format, name }, mut draft) = (self, Draft::new(definition.bundled.clone()));
        let contract_class = match definition.shared_contract {
            Some(_) => format!("format.{}", format.key()),
            None => format!("cluster.{name}.contract"),
        };
        match definition.shared_contract {
            Some(text) => draft.add_text(class_path(&contract_class), text.to_owned()),
            None => draft.add(
                class_path(&contract_class),
                "The declared variables.",
                record! { "schema" => definition.contract.clone() },
            ),
        }
        let mut about = format!(
            "`kmodel render NODE {} --show-secrets` prints this in its tool's shape. After an edit, run `kmodel generate`.",
            format.key()
        );
        if !without_effect.is_empty() {
            about += "\nThese fields are kept and checked, but have no effect in kmodel:";
            about.extend(without_effect.iter().map(|key| format!("\n  {}", key.escape_debug())));
        }
        let mut parameters = literal::parameters(parameters);
        put(&mut parameters, FORMAT_KEY, format.key().into());
        draft.add(self.definition_path(), &about, class_file([contract_class], parameters));
        let own = class_file([derive::class_name(name, "cluster")], definition.own_parameters.clone());
        draft.add(
            format!("classes/cluster/{name}/init.yml"),
            "Every node of the cluster merges this class last. Put your own settings here.",
            own,
        );
        draft
    }
}

fn class_path(class: &str) -> String {
    format!("classes/{}.yml", class.replace('.', "/"))
}

fn class_file(classes: impl IntoIterator<Item = String>, parameters: Value) -> Value {
    let mut file = Value::NULL;
    put(&mut file, "classes", Some(Value::list(classes)).filter(Value::is_truthy).into());
    put(&mut file, "parameters", parameters);
    file
}

/// Sets `path`, and makes the maps on the way. Null sets nothing.
fn put(root: &mut Value, path: &str, value: Value) {
    if value.is_null() {
        return;
    }
    let place = path.split(':').fold(root, |holder, key| {
        if holder.as_map().is_none() {
            *holder = Value::from(crate::value::Map::default()).at(value.span());
        }
        let key = crate::value::Key::new(key, value.span());
        holder.as_map_mut().expect("it was made a map").entry(key).or_default()
    });
    *place = value;
}

/// A map with these paths set.
fn tree<'p>(entries: impl IntoIterator<Item = (&'p str, Value)>) -> Value {
    let mut root = Value::NULL;
    entries.into_iter().for_each(|(path, value)| put(&mut root, path, value));
    root
}

/// The `schema` of a class file that is built in.
fn built_in_contract(format: Format, text: &str) -> Result<Value, Problem> {
    let source = Source::register(&class_path(&format!("format.{}", format.key())), text);
    Ok(crate::yaml::load(source, crate::yaml::Dialect::Model)?.value.get("schema").cloned().unwrap_or_default())
}
