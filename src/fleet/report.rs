//! What became of each node and state. Every text in here has been through the mask.

use indexmap::IndexMap;
use serde::Serialize;

use super::diff;
use crate::host::Ledger;
use crate::problem::Problems;
use crate::secret::Mask;
use crate::state::{Change, Outcome, Status, Unit};

/// Of the JSON report and the events.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct StateReport {
    pub id: String,
    pub function: &'static str,
    pub name: String,
    pub sls: String,
    pub status: Status,
    pub changed: bool,
    /// Null if it is not known.
    pub result: Option<bool>,
    pub comment: String,
    pub changes: Vec<String>,
    pub diff: String,
    pub output: String,
}

impl StateReport {
    pub(super) fn new(unit: &Unit, outcome: &Outcome, ledger: &Ledger, mask: &Mask) -> Self {
        let masked = |text: &str| mask.text(text).into_owned();
        let mut report = Self {
            id: masked(&unit.id()),
            function: unit.function.name,
            name: masked(&unit.chunk.name),
            sls: unit.chunk.sls.clone(),
            status: outcome.status,
            changed: outcome.changed,
            result: (!matches!(outcome.status, Status::Unknown | Status::NotRun)).then_some(!outcome.failed()),
            comment: masked(&outcome.comment),
            changes: Vec::new(),
            diff: String::new(),
            output: masked(&outcome.output),
        };
        if unit.is_quiet() {
            return Self {
                name: report.id.clone(),
                comment: "`no_log` hides the details".into(),
                output: String::new(),
                ..report
            };
        }
        for change in &outcome.changes {
            match change {
                Change::Summary(line) => report.changes.push(masked(line)),
                Change::File(file) => report.diff += &diff::unified(file, &ledger.lead_ins(&file.path), mask),
            }
        }
        report
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeStatus {
    Unchanged,
    Changed,
    Failed,
    Unreachable,
    /// Ctrl-C came before its last state.
    Interrupted,
    /// The rollout stopped before its turn.
    #[default]
    NotReached,
}

impl NodeStatus {
    pub fn is_done(self) -> bool {
        matches!(self, Self::Unchanged | Self::Changed)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Changed => "changed",
            Self::Failed => "failed",
            Self::Unreachable => "unreachable",
            Self::Interrupted => "interrupted",
            Self::NotReached => "not reached",
        }
    }
}

/// A node's result without its states.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub status: NodeStatus,
    pub changed: usize,
    pub failed: usize,
    pub unknown: usize,
    pub unchanged: usize,
    pub not_run: usize,
    /// What went wrong outside any state.
    pub error: Option<String>,
    /// How often the host was waited for, once logged in.
    pub round_trips: usize,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct NodeReport {
    #[serde(flatten)]
    pub summary: Summary,
    pub states: Vec<StateReport>,
}

impl NodeReport {
    pub(super) fn of_states(states: Vec<StateReport>) -> Self {
        let count = |status| states.iter().filter(|state| state.status == status).count();
        let changed = states.iter().filter(|state| state.changed).count();
        let (failed, not_run) = (count(Status::Failed), count(Status::NotRun));
        let status = match (failed, not_run, changed) {
            (1.., ..) => NodeStatus::Failed,
            (_, 1.., _) => NodeStatus::Interrupted,
            (.., 1..) => NodeStatus::Changed,
            _ => NodeStatus::Unchanged,
        };
        let (unknown, unchanged) = (count(Status::Unknown), count(Status::Unchanged));
        Self { summary: Summary { status, changed, failed, unknown, unchanged, not_run, ..Summary::default() }, states }
    }

    pub(super) fn of_errors(problems: &Problems, mask: &Mask) -> Self {
        let errors: Problems = problems.iter().filter(|problem| problem.is_error()).cloned().collect();
        Self::default().ended(NodeStatus::Failed, &errors, mask)
    }

    pub(super) fn ended(mut self, status: NodeStatus, error: &dyn std::fmt::Display, mask: &Mask) -> Self {
        (self.summary.status, self.summary.error) = (status, Some(mask.text(&error.to_string()).into_owned()));
        self
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub version: u32,
    pub dry_run: bool,
    /// Why the rollout stopped before its last batch.
    pub stopped: Option<String>,
    #[serde(serialize_with = "as_map")]
    pub nodes: IndexMap<String, NodeReport>,
}

fn as_map<S: serde::Serializer>(nodes: &IndexMap<String, NodeReport>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(nodes)
}

impl Report {
    /// The nodes that failed or were not brought to their end.
    pub fn undone(&self) -> Vec<String> {
        self.nodes.iter().filter(|(_, node)| !node.summary.status.is_done()).map(|(name, _)| name.clone()).collect()
    }
}

/// Something that happens during a run.
#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event<'a> {
    Start {
        version: u32,
        dry_run: bool,
        nodes: Vec<&'a str>,
    },
    Checked {
        node: &'a str,
        states: usize,
    },
    Batch {
        number: usize,
        of: usize,
        stage: Option<&'a str>,
        nodes: Vec<&'a str>,
    },
    /// A state has begun to act on its host.
    Acting {
        node: &'a str,
        id: &'a str,
    },
    State {
        node: &'a str,
        #[serde(flatten)]
        state: &'a StateReport,
    },
    HealthCheck {
        node: &'a str,
    },
    Node {
        node: &'a str,
        #[serde(flatten)]
        summary: &'a Summary,
    },
    End {
        stopped: Option<&'a str>,
        undone: Vec<String>,
    },
}
