//! What the last apply left undone, kept beside the model.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::facts_store::local_folder;
use crate::problem::Problem;

const FORMAT_VERSION: u32 = 1;
const FILE: &str = ".kmodel/retry.json";

#[derive(Serialize, Deserialize)]
pub struct Undone {
    version: u32,
    pub nodes: Vec<String>,
    /// The state files that were named.
    pub sls: Vec<String>,
}

impl Undone {
    pub fn load(model_folder: &Path) -> Result<Self, Problem> {
        let path = model_folder.join(FILE);
        let bytes = std::fs::read(&path).map_err(|_| Problem::new("the last apply left nothing to retry"))?;
        let undone = serde_json::from_slice(&bytes).ok().filter(|undone: &Self| undone.version == FORMAT_VERSION);
        undone.ok_or_else(|| Problem::new(format!("{} is not in a format that this kmodel knows", path.display())))
    }

    /// Replaces the record, or removes it if there are no `nodes`.
    pub fn save(model_folder: &Path, nodes: Vec<String>, sls: &[String]) -> io::Result<()> {
        let path = model_folder.join(FILE);
        if nodes.is_empty() {
            return if path.exists() { std::fs::remove_file(path) } else { Ok(()) };
        }
        local_folder(model_folder)?;
        std::fs::write(path, serde_json::to_vec(&Self { version: FORMAT_VERSION, nodes, sls: sls.to_vec() })?)
    }
}
