//! Applies a program to a host: ask, plan, act, and again until every state has its outcome.

mod execute;
mod gate;
mod pass;

use self::pass::{Pass, Passed};
use super::{HostLink, Outcome, Program, Site, Status};
use crate::host::probe::Answers;
use crate::host::{HostError, Ledger};

/// Hears of each state when it begins to act (`None`) and when it has its outcome.
pub type Observer<'a> = &'a dyn Fn(usize, Option<&Outcome>);

struct Run<'a> {
    program: &'a Program,
    site: &'a Site,
    host: &'a HostLink,
    ledger: &'a Ledger,
    dry: bool,
    observer: Observer<'a>,
    /// Each state's name in the ledger, if it has any dealings with it.
    keys: Vec<String>,
    answers: Answers,
    /// How far to ask ahead. It grows while nothing changes, because an action voids all answers.
    most_scripts: usize,
    outcomes: Vec<Outcome>,
    /// The guard of the next state has been run, and lets it go ahead.
    guard_passed: bool,
    /// How often the next state has failed.
    failures: u32,
    has_acted: bool,
    /// A state with `failhard` has failed.
    abandoned: bool,
}

/// A dry run only asks. For a real one, `ledger` must have been opened with the lock.
/// The observer hears an outcome for every state, in order, even if the host is lost.
pub fn apply(
    program: &Program,
    site: &Site,
    host: &HostLink,
    ledger: &Ledger,
    dry: bool,
    observer: Observer,
) -> Result<(), HostError> {
    let key = |unit: &super::Unit| {
        if unit.reactors.is_empty() && unit.requisites.is_empty() { String::new() } else { unit.key(&site.node) }
    };
    let mut run = Run {
        program,
        site,
        host,
        ledger,
        dry,
        observer,
        keys: program.units.iter().map(key).collect(),
        answers: Answers::default(),
        most_scripts: usize::MAX,
        outcomes: Vec::new(),
        guard_passed: false,
        failures: 0,
        has_acted: false,
        abandoned: false,
    };
    let ended = run.go();
    let why = match &ended {
        Err(_) => "the host was lost first",
        Ok(()) if run.abandoned => "a state with `failhard` failed",
        Ok(()) => "the run was interrupted",
    };
    let not_run = Outcome::new(Status::NotRun, why);
    (run.outcomes.len()..program.units.len()).for_each(|position| observer(position, Some(&not_run)));
    ended
}

impl Run<'_> {
    fn go(&mut self) -> Result<(), HostError> {
        while self.outcomes.len() < self.program.units.len() && !self.abandoned && !self.host.shell().is_interrupted() {
            match Pass::over(self) {
                Passed::Questions(probes) => {
                    self.host.shell().probe(&probes, &mut self.answers)?;
                    self.most_scripts = self.most_scripts.saturating_mul(3);
                }
                Passed::Items { items, survey } => self.execute(items, &survey)?,
            }
        }
        Ok(())
    }

    /// The host has been changed.
    fn forget_answers(&mut self) {
        (self.answers, self.most_scripts) = (Answers::default(), 2);
    }

    fn is_owed(&self, position: usize) -> bool {
        !self.keys[position].is_empty() && self.ledger.is_owed(&self.keys[position])
    }

    /// Gives the next state its outcome.
    fn conclude(&mut self, outcome: Outcome) {
        let position = self.outcomes.len();
        self.abandoned |= outcome.failed() && !self.dry && self.program.units[position].conditions.failhard;
        self.has_acted |= outcome.changed;
        (self.guard_passed, self.failures) = (false, 0);
        (self.observer)(position, Some(&outcome));
        self.outcomes.push(outcome);
    }
}
