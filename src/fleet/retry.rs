//! What applies have left undone, kept beside the model.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::report::Report;
use crate::facts_store::local_folder;
use crate::folders::LOCAL;
use crate::problem::Problem;

const FORMAT_VERSION: u32 = 1;
const FILE: &str = "retry.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Backlog {
    version: u32,
    /// The latest comes last.
    pub undone: Vec<Undone>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Undone {
    /// The state files that were named; none for the highstate.
    pub sls: Vec<String>,
    pub nodes: Vec<String>,
}

impl Backlog {
    pub fn load(model_folder: &Path) -> Result<Self, Problem> {
        let path = model_folder.join(LOCAL).join(FILE);
        let Ok(bytes) = std::fs::read(&path) else { return Ok(Self::default()) };
        let backlog = serde_json::from_slice(&bytes).ok().filter(|backlog: &Self| backlog.version == FORMAT_VERSION);
        backlog.ok_or_else(|| Problem::new(format!("{} is not in a format that this kmodel knows", path.display())))
    }

    /// Notes how a run of these state files has ended. What it did not take stays as it was.
    pub fn note(model_folder: &Path, report: &Report, sls: &[String]) -> io::Result<()> {
        let mut undone = Self::load(model_folder).unwrap_or_default().undone;
        let earlier = undone.extract_if(.., |undone| undone.sls == sls).flat_map(|undone| undone.nodes);
        let mut nodes: Vec<_> =
            earlier.filter(|node| !report.nodes.contains_key(node)).chain(report.undone()).collect();
        nodes.sort();
        undone.extend((!nodes.is_empty()).then(|| Undone { sls: sls.to_vec(), nodes }));
        let path = model_folder.join(LOCAL).join(FILE);
        if undone.is_empty() {
            return if path.exists() { std::fs::remove_file(path) } else { Ok(()) };
        }
        local_folder(model_folder)?;
        std::fs::write(path, serde_json::to_vec(&Self { version: FORMAT_VERSION, undone })?)
    }
}
