//! Runs what a pass has planned, and keeps the outcomes as far as the plan held.

use std::collections::VecDeque;

use super::Run;
use super::pass::{GUARD_SAID_NO, Item, Work};
use crate::host::pipeline::{Progress, Step};
use crate::host::probe::Probes;
use crate::host::{HostError, Output};
use crate::state::plan::{Action, Talked};
use crate::state::{Outcome, Status};

const CUT_OFF: &str =
    "the connection was lost while it ran, so it may have been applied in whole, in part or not at all";

const UNHEARD: &str = "it had been sent when the host fell silent, and has run if what came before it was quick";

/// A planned state that has no outcome yet.
struct Pending {
    outcome: Outcome,
    has_step: bool,
    undecided: bool,
}

impl Run<'_> {
    pub(super) fn execute(&mut self, mut items: Vec<Item>, survey: &Probes) -> Result<(), HostError> {
        let talker = items.pop_if(|item| item.work.as_ref().is_some_and(Work::talks));
        let (mut steps, mut pending) = (Vec::new(), VecDeque::new());
        for (position, Item { outcome, work }) in (self.outcomes.len()..).zip(items) {
            pending.push_back(Pending {
                outcome,
                has_step: work.is_some(),
                undecided: work.as_ref().is_some_and(|work| work.undecided),
            });
            steps.extend(work.map(|work| self.step(position, work)));
        }

        let mut failure = self.conclude_idle(&mut pending);
        let mut holds = true;
        if !steps.is_empty() && failure.is_none() {
            let (host, mut running, mut acted) = (self.host, false, false);
            let ended = host.shell().pipeline(&steps, &survey.script(), |progress| {
                // What follows a step holds once the next has begun, or the pipeline has ended well.
                if let Progress::Began(_) = progress {
                    self.conclude_idle(&mut pending);
                }
                let Some(next) = pending.front() else { return holds &= !matches!(progress, Progress::Diverged) };
                running = matches!(progress, Progress::Began(_));
                match progress {
                    Progress::Began(_) => return (self.observer)(self.outcomes.len(), None),
                    Progress::Diverged => return holds = false,
                    Progress::Ran(_) if next.undecided => return self.guard_passed = true,
                    Progress::Skipped => self.conclude(Outcome::new(Status::Unchanged, GUARD_SAID_NO)),
                    Progress::Ran(output) if output.succeeded() => {
                        acted = true;
                        self.conclude(Outcome { output: output.text(), ..next.outcome.clone() });
                    }
                    Progress::Ran(output) => {
                        (acted, holds, failure) = (true, false, Some(failed(&next.outcome, &output)))
                    }
                }
                pending.pop_front();
            });
            if acted {
                self.forget_answers();
            }
            if let Err(error) = ended {
                return Err(self.cut_off(error, failure, pending, running));
            }
            if holds {
                failure = self.conclude_idle(&mut pending);
            }
        }

        if let Some(Item { outcome, work: Some(work) }) =
            talker.filter(|_| holds && pending.is_empty() && failure.is_none())
            && !self.host.shell().is_interrupted()
        {
            self.forget_answers();
            (self.observer)(self.outcomes.len(), None);
            match self.talk(work, outcome) {
                Ok(outcome) if outcome.failed() => failure = Some(outcome),
                Ok(outcome) => self.conclude(outcome),
                Err(error) => {
                    self.conclude(Outcome::new(Status::Unknown, CUT_OFF));
                    return Err(error);
                }
            }
        }
        failure.map_or(Ok(()), |failure| self.fail_or_retry(failure))
    }

    /// Concludes the next states that have nothing to run, up to a failure that is to be retried.
    fn conclude_idle(&mut self, pending: &mut VecDeque<Pending>) -> Option<Outcome> {
        while let Some(Pending { outcome, .. }) = pending.pop_front_if(|next| !next.has_step) {
            if outcome.failed() && !outcome.held_back && self.may_retry() {
                return Some(outcome);
            }
            self.conclude(outcome);
        }
        None
    }

    fn may_retry(&self) -> bool {
        !self.dry && self.failures < self.program.units[self.outcomes.len()].conditions.retry.attempts
    }

    fn fail_or_retry(&mut self, failure: Outcome) -> Result<(), HostError> {
        if self.may_retry() {
            let delay = self.program.units[self.outcomes.len()].conditions.retry.delay();
            let paused = self.host.shell().pause(delay);
            if paused.is_ok() && !self.host.shell().is_interrupted() {
                (self.failures, self.guard_passed) = (self.failures + 1, false);
                self.forget_answers();
                return Ok(());
            }
            self.conclude(failure);
            return paused;
        }
        let attempts = if self.failures > 0 { format!(" ({} attempts)", self.failures + 1) } else { String::new() };
        self.conclude(Outcome { comment: failure.comment + &attempts, ..failure });
        Ok(())
    }

    /// Settles the state that the host was working on, or may have been, when it was lost.
    fn cut_off(
        &mut self,
        error: HostError,
        failure: Option<Outcome>,
        mut pending: VecDeque<Pending>,
        running: bool,
    ) -> HostError {
        if let Some(failure) = failure {
            self.conclude(failure);
            return error;
        }
        if !running {
            self.conclude_idle(&mut pending);
        }
        if !pending.is_empty() {
            self.conclude(Outcome::new(Status::Unknown, CUT_OFF));
        }
        for next in pending.iter().skip(1).filter(|_| error == HostError::Silent) {
            let (status, why) =
                if next.has_step { (Status::Unknown, UNHEARD) } else { (Status::NotRun, "the host was lost first") };
            self.conclude(Outcome::new(status, why));
        }
        error
    }

    /// Scripts that note on the host that this state's change must be answered, and that take it back.
    fn debt(&self, position: usize, work: &Work) -> Option<(String, String)> {
        let reactors: Vec<_> =
            self.program.units[position].reactors.iter().map(|reactor| &*self.keys[*reactor]).collect();
        self.ledger.owe(&reactors, &self.keys[position]).filter(|_| !work.actions.is_empty())
    }

    fn step(&self, position: usize, work: Work) -> Step {
        let settle = work.settles.then(|| self.ledger.settle(&self.keys[position]));
        let debt = self.debt(position, &work);
        let scripts = work.actions.into_iter().filter_map(|action| match action {
            Action::Script(script) => Some(format!("{{ {script}\n}}")),
            _ => None,
        });
        let mut parts: Vec<_> = scripts.collect();
        // The debt is noted before the change, so that no interruption can come between them. If
        // the very first action fails, nothing has changed and nothing is owed.
        if let Some((owe, take_back)) = debt {
            parts[0] = format!("{owe} && {{ {} || {{ k_status=$?; {take_back}; (exit $k_status); }}; }}", parts[0]);
        }
        if let Some(check) = work.check {
            parts = vec![format!("{{ {}\n{check}; }}", parts.join(" && "))];
        }
        parts.extend(settle.clone().filter(|_| !work.undecided));
        let action = if parts.is_empty() { ":".to_owned() } else { parts.join(" && ") };
        Step { guard: work.guard, otherwise: settle, action, then: work.then }
    }

    /// Runs a state's actions one by one.
    fn talk(&mut self, work: Work, planned: Outcome) -> Result<Outcome, HostError> {
        let position = self.outcomes.len();
        let (owe, take_back) = self.debt(position, &work).unzip();
        let mut shell = self.host.shell();
        let (mut said, mut changed, mut failure) = (Vec::new(), false, None);
        if let Some(owe) = owe {
            failure = Some(shell.perform(&owe)?).filter(|output| !output.succeeded()).map(|output| output.complaint());
        }
        for action in joined(work.actions) {
            if failure.is_some() {
                break;
            }
            match action.run(&mut shell, Talked::from)? {
                Talked::Changed(output) => {
                    changed = true;
                    said.extend(Some(output).filter(|output| !output.is_empty()));
                }
                Talked::Unchanged => {}
                Talked::Failed(reason) => failure = Some(reason),
            }
        }
        if let Some(check) = work.check {
            failure =
                Some(shell.perform(&check)?).filter(|output| !output.succeeded()).map(|output| output.complaint());
        }
        let settle = (work.settles && failure.is_none()).then(|| self.ledger.settle(&self.keys[position]));
        let tidy: Vec<_> =
            take_back.filter(|_| !changed).into_iter().chain(settle).chain(["k_discard".to_owned()]).collect();
        shell.perform(&tidy.join("\n"))?;
        Ok(match failure {
            Some(reason) => Outcome { changes: planned.changes, ..Outcome::new(Status::Failed, reason) },
            None if changed => Outcome { output: said.join("\n"), ..planned },
            None => Outcome::default(),
        })
    }
}

/// Makes one of each run of scripts, which saves their round trips. The first action stays by itself,
/// as its failure means that nothing has changed.
fn joined(actions: Vec<Action>) -> Vec<Action> {
    let mut joined = Vec::new();
    for action in actions {
        match (&mut joined[..], action) {
            ([_, .., Action::Script(last)], Action::Script(script)) => *last += &format!(" && {{ {script}\n}}"),
            (_, Action::Script(script)) => joined.push(Action::Script(format!("{{ {script}\n}}"))),
            (_, action) => joined.push(action),
        }
    }
    joined
}

fn failed(planned: &Outcome, output: &Output) -> Outcome {
    let comment = format!("failed with exit status {}", output.status);
    Outcome { changes: planned.changes.clone(), output: output.text(), ..Outcome::new(Status::Failed, comment) }
}
