//! What became of a state, or would.

use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Unchanged,
    Changed,
    Failed,
    /// A dry run cannot tell, or the connection was lost while the state ran.
    Unknown,
    /// The run ended first.
    NotRun,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Outcome {
    pub status: Status,
    /// In a dry run whose status is unknown, this is the best guess.
    pub changed: bool,
    /// Why it failed, was skipped, or is unknown.
    pub comment: String,
    pub changes: Vec<Change>,
    /// What its commands printed.
    pub output: String,
    /// A requisite such as `onchanges` kept it from running.
    pub held_back: bool,
}

impl Outcome {
    pub fn new(status: Status, comment: impl Into<String>) -> Self {
        Self { status, comment: comment.into(), ..Self::default() }
    }

    pub fn failed(&self) -> bool {
        self.status == Status::Failed
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// One line in the imperative: "create /etc/motd".
    Summary(String),
    File(FileChange),
}

/// A change of a text file that may be shown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileChange {
    pub path: PathBuf,
    /// `None` for a new file.
    pub old: Option<Arc<str>>,
    pub new: Arc<str>,
}
