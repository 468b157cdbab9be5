//! The grains that hosts last reported, kept beside the model for commands that contact no host.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::folders::LOCAL;
use crate::problem::Problem;
use crate::record;
use crate::source::Source;
use crate::value::{Value, json};
use crate::yaml::{self, Dialect};

const FORMAT_VERSION: i64 = 1;

pub struct FactsStore {
    folder: PathBuf,
}

/// The folder in which kmodel keeps what it learns about a model's hosts, made if need be. Git ignores it.
pub fn local_folder(model_folder: &Path) -> io::Result<PathBuf> {
    let folder = model_folder.join(LOCAL);
    if !folder.join(".gitignore").exists() {
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join(".gitignore"), "*\n")?;
    }
    Ok(folder)
}

impl FactsStore {
    pub fn new(model_folder: &Path) -> FactsStore {
        FactsStore { folder: model_folder.to_owned() }
    }

    fn path(&self, node: &str) -> PathBuf {
        self.folder.join(format!("{LOCAL}/facts/{node}.json"))
    }

    /// The saved grains of a node. They are a cache, so a file that cannot be read counts as none.
    pub fn load(&self, node: &str) -> Option<Value> {
        let saved: serde_json::Value = serde_json::from_slice(&std::fs::read(self.path(node)).ok()?).ok()?;
        saved.get("grains").filter(|_| saved["version"] == FORMAT_VERSION).map(Value::from)
    }

    pub fn save(&self, node: &str, grains: &Value) -> io::Result<()> {
        let folder = local_folder(&self.folder)?.join("facts");
        std::fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(json::pretty(&record! { "version" => FORMAT_VERSION, "grains" => grains.clone() }).as_bytes())?;
        file.persist(self.path(node)).map(drop).map_err(|error| error.error)
    }
}

/// Reads the grains of a `--facts` file, in JSON or YAML.
pub fn read_grains(path: &Path) -> Result<Value, Problem> {
    let source = Source::read(path)?;
    let grains = yaml::load(source, Dialect::Model)?.value;
    match grains.as_map() {
        Some(_) => Ok(grains),
        None => Err(grains.expected(&format!("the facts in {}", source.name), "a map of grains")),
    }
}
