//! How a command ends.

use std::io;

use crate::problem::{Problem, Problems};

pub type Outcome = Result<Status, Failure>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    /// A model error, a failed state or an unreachable host, which the command has reported.
    Failed = 1,
    Usage = 2,
    /// Changes were found, under `--exit-code`.
    Changes = 3,
    /// reclass's status for a model error.
    ReclassModelError = 65,
    /// reclass's status for an unknown node.
    ReclassNoSuchNode = 74,
    Interrupted = 130,
}

impl Status {
    pub fn failed_if(failed: bool) -> Status {
        if failed { Status::Failed } else { Status::Success }
    }
}

/// What stopped a command.
#[derive(Debug)]
pub enum Failure {
    Problems(Problems),
    Usage(Problem),
    Io(io::Error),
}

impl From<Problems> for Failure {
    fn from(problems: Problems) -> Failure {
        Failure::Problems(problems)
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Failure {
        Failure::Problems(problem.into())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Io(error)
    }
}
