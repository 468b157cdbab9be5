//! Plans the states that remain, as far ahead as the plan can be trusted.
//!
//! A real run guesses that every action succeeds and that every guard says no. The host checks
//! these guesses as it goes, and stops at the first that is wrong in a way that matters.

use std::path::Path;

use super::Run;
use super::gate::{Gate, gate};
use crate::host::pipeline::Then;
use crate::host::probe::Probes;
use crate::state::plan::{Action, Draft, Effect, Halt, Plan, Planned, Shadow, World};
use crate::state::{Outcome, Requisite, Status, Unit};

/// What a pipeline that stops early may have sent in vain.
const MOST_SCRIPT_BYTES: usize = 8 << 20;
/// Each survey covers the rest of its pass, so a pass with many would take quadratic time.
const MOST_SURVEYS: usize = 32;
pub(super) const GUARD_SAID_NO: &str = "not run, because of `onlyif` or `unless`";

pub(super) struct Item {
    /// What becomes of the state if its work succeeds, or if it has none.
    pub outcome: Outcome,
    pub work: Option<Work>,
}

#[derive(Default)]
pub(super) struct Work {
    pub guard: Option<String>,
    /// Only the guard is to be run; if it passes, the state is planned again.
    pub undecided: bool,
    pub actions: Vec<Action>,
    pub check: Option<String>,
    /// The state answers changes, which are then no longer owed.
    pub settles: bool,
    pub then: Then,
}

impl Work {
    pub fn talks(&self) -> bool {
        self.actions.iter().any(|action| !matches!(action, Action::Script(_)))
    }
}

pub(super) struct Pass<'a> {
    run: &'a Run<'a>,
    world: World<'a>,
    items: Vec<Item>,
    /// The outcomes that later states are planned on.
    guesses: Vec<Outcome>,
    /// In a dry run: whether each state is, or requires, a command that was not run.
    after_command: Vec<bool>,
    script_bytes: usize,
    surveys: usize,
}

pub(super) enum Passed {
    /// Ask these, and plan again.
    Questions(Probes),
    Items {
        items: Vec<Item>,
        survey: Probes,
    },
}

impl<'a> Pass<'a> {
    pub fn over(run: &'a Run<'a>) -> Passed {
        let world = World {
            site: run.site,
            program: run.program,
            answers: &run.answers,
            dry: run.dry,
            shadow: Shadow::default(),
            missing: Probes::default(),
            most_scripts: run.most_scripts,
            survey: None,
            relied_on_volatile: false,
            has_steps: false,
            has_actions: false,
            foreseen: Effect::Contained,
        };
        let mut pass = Self {
            run,
            world,
            items: Vec::new(),
            guesses: Vec::new(),
            after_command: Vec::new(),
            script_bytes: 0,
            surveys: 0,
        };
        for position in run.outcomes.len()..run.program.units.len() {
            if !pass.add(position) {
                break;
            }
        }
        if pass.world.missing.is_empty() {
            Passed::Items { items: pass.items, survey: pass.world.survey.unwrap_or_default() }
        } else {
            Passed::Questions(pass.world.missing)
        }
    }

    fn outcome(&self, position: usize) -> Option<&Outcome> {
        self.run.outcomes.get(position).or_else(|| self.guesses.get(position - self.run.outcomes.len()))
    }

    /// Plans one state, and returns whether planning can go on after it.
    fn add(&mut self, position: usize) -> bool {
        let unit = &self.run.program.units[position];
        let is_first = self.items.is_empty();
        let guard = unit
            .conditions
            .guard(&self.run.site.login.shell)
            .filter(|_| !(self.run.dry || (is_first && self.run.guard_passed)));
        let before = self.world.shadow.now();
        let planned = self.plan(position, guard.is_some(), false);
        if planned.is_err() || guard.is_some() {
            self.world.shadow.rewind(before);
        }
        if std::mem::take(&mut self.world.relied_on_volatile) {
            let earlier = self.items.iter_mut().filter_map(|item| item.work.as_mut());
            earlier.for_each(|work| work.then = Then::Stop);
        }

        let (outcome, work) = match planned {
            Err(Halt::Wait) => (Outcome::default(), None),
            Err(Halt::Later) if self.world.has_steps && (guard.is_none() || self.world.has_actions) => return false,
            Err(_) if guard.is_some() => (Outcome::default(), Some(self.undecided(position, guard))),
            Err(Halt::Later) => {
                (Outcome::new(Status::Failed, "it waits for an action that no state has planned"), None)
            }
            Err(Halt::Broken(reason)) => (Outcome::new(Status::Failed, reason), None),
            Err(Halt::Fail(reason)) => (self.failure(reason), None),
            Ok(Verdict::Settled(outcome)) => (outcome, None),
            Ok(Verdict::Drafted(draft)) => self.accept(position, draft, guard),
        };
        let outcome = if self.run.dry { self.with_inherited_doubt(unit, outcome) } else { outcome };
        let is_guarded = work.as_ref().is_some_and(|work| work.guard.is_some());
        let ends = work.as_ref().is_some_and(Work::talks)
            || (outcome.failed() && !self.run.dry && (unit.conditions.failhard || unit.conditions.retry.attempts > 0));
        if let Some(work) = &work {
            self.world.has_steps = true;
            self.world.has_actions |= !is_guarded;
            if work.then == Then::Verify {
                self.world.survey.get_or_insert_default();
                self.surveys += 1;
            }
        }
        self.after_command.resize(self.items.len() + 1, self.follows_command(unit));
        self.guesses.push(if is_guarded {
            Outcome::default()
        } else {
            Outcome { changes: Vec::new(), ..outcome.clone() }
        });
        self.items.push(Item { outcome, work });
        !ends && self.script_bytes < MOST_SCRIPT_BYTES && self.surveys < MOST_SURVEYS
    }

    /// A `trial` only asks whether the state would change, for another's `prereq`.
    fn plan(&mut self, position: usize, guarded: bool, trial: bool) -> Planned<Verdict> {
        let unit = &self.run.program.units[position];
        let triggered = match gate(self.run.program, unit, self.run.is_owed(position), |on| self.outcome(on)) {
            Gate::Open { triggered } => triggered,
            Gate::Closed(outcome) => return Ok(Verdict::Settled(outcome)),
        };
        if let Some(outcome) = self.prereq(unit)? {
            return Ok(Verdict::Settled(outcome));
        }
        let guard_is_doubtful = self.run.dry && self.guard_is_doubtful(unit);
        let mut plan = Plan::new(&mut self.world, &unit.chunk, triggered, guarded);
        let mut all_exist = !unit.conditions.creates.is_empty();
        for path in &unit.conditions.creates {
            all_exist &= plan.stat(path)?.is_some();
        }
        let guard = unit.conditions.guard(&self.run.site.login.shell).filter(|_| !all_exist && (self.run.dry || trial));
        if guard.is_some() && guard_is_doubtful {
            plan.doubt("its `onlyif` or `unless` was run before the changes that it may depend on");
        }
        if all_exist {
            plan.comment("not run, because all of `creates` exists");
        } else if guard.map(|guard| plan.probe(&guard)).transpose()?.is_some_and(|answer| !answer.succeeded()) {
            plan.comment(GUARD_SAID_NO);
        } else {
            unit.state.unsupported(plan.login()).map_or(Ok(()), |lack| Err(Halt::Broken(lack.into())))?;
            unit.state.plan(&mut plan)?;
            if plan.has_changed() && self.run.dry {
                unit.conditions.creates.iter().for_each(|path| plan.unsettle(path));
            }
            return Ok(Verdict::Drafted(Drafted { draft: plan.into_draft(), ran: true }));
        }
        Ok(Verdict::Drafted(Drafted { draft: plan.into_draft(), ran: false }))
    }

    /// The state's outcome if its `prereq` keeps it from running.
    fn prereq(&mut self, unit: &Unit) -> Planned<Option<Outcome>> {
        let mut verdict = None;
        for (_, on) in unit.requisites.iter().filter(|(kind, _)| *kind == Requisite::Prereq) {
            let before = self.world.shadow.now();
            let trial = self.plan(*on, false, true);
            self.world.shadow.rewind(before);
            let changes = match trial {
                Ok(Verdict::Drafted(drafted)) => !drafted.draft.actions.is_empty(),
                Ok(Verdict::Settled(outcome)) if !outcome.failed() => false,
                Ok(Verdict::Settled(_)) | Err(Halt::Fail(_) | Halt::Broken(_)) => {
                    return Err(
                        format!("not run, because its prereq {} would fail", self.run.program.units[*on].id()).into()
                    );
                }
                Err(halt) => return Err(halt),
            };
            verdict = Some(changes || verdict == Some(true));
        }
        let held = Outcome {
            held_back: true,
            ..Outcome::new(Status::Unchanged, "not run, because nothing in `prereq` would change")
        };
        Ok((verdict == Some(false)).then_some(held))
    }

    fn undecided(&self, position: usize, guard: Option<String>) -> Work {
        Work { guard, undecided: true, settles: self.settles(position), then: Then::Stop, ..Work::default() }
    }

    fn settles(&self, position: usize) -> bool {
        let units = &self.run.program.units;
        let is_cause =
            |on: usize| units[on].reactors.contains(&position) && self.outcome(on).is_some_and(|cause| cause.changed);
        self.run.is_owed(position) || units[position].requisites.iter().any(|(_, on)| is_cause(*on))
    }

    fn accept(
        &mut self,
        position: usize,
        Drafted { draft, ran }: Drafted,
        guard: Option<String>,
    ) -> (Outcome, Option<Work>) {
        let unit = &self.run.program.units[position];
        let changed = !draft.actions.is_empty();
        let status = if changed { Status::Changed } else { Status::Unchanged };
        let doubt = self.run.dry.then(|| self.doubt(unit, &draft)).flatten();
        let is_late = changed && draft.comment.is_empty() && self.run.is_owed(position);
        let comment =
            if is_late { "an earlier run made a change that this had yet to answer".into() } else { draft.comment };
        let outcome = Outcome { changed, changes: draft.changes, ..Outcome::new(status, comment) };
        if self.run.dry {
            self.world.foreseen = self.world.foreseen.max(draft.effect);
            self.after_command.push(draft.effect == Effect::Arbitrary || self.follows_command(unit));
            return (
                doubt.map_or(outcome.clone(), |comment| Outcome { status: Status::Unknown, comment, ..outcome }),
                None,
            );
        }

        let check = unit.conditions.check(&self.run.site.login.shell).filter(|_| ran);
        let mut work = Work { actions: draft.actions, check, settles: self.settles(position), ..Work::default() };
        if !changed && work.check.is_none() {
            // Whatever a guard said, nothing would be done.
            return (outcome, work.settles.then_some(work));
        }
        if guard.is_some() && work.talks() {
            return (outcome, Some(self.undecided(position, guard)));
        }
        work.then = match (guard.is_some(), draft.effect) {
            (true, _) if !unit.reactors.is_empty() => Then::Stop,
            // Most runs change nothing, and are spared sending a survey that they would not use.
            (true, _) if !self.run.has_acted && !self.world.has_actions => Then::Stop,
            (_, Effect::Installs) => Then::Stop,
            (false, Effect::Contained) if work.check.is_none() => Then::Continue,
            _ => Then::Verify,
        };
        work.guard = guard;
        for action in &work.actions {
            self.script_bytes += if let Action::Script(script) = action { script.len() } else { 0 };
        }
        (outcome, Some(work))
    }

    fn failure(&self, reason: String) -> Outcome {
        if self.run.dry && self.world.foreseen >= Effect::Installs {
            let comment = format!("{reason}; an earlier package or command may change that");
            Outcome { changed: true, ..Outcome::new(Status::Unknown, comment) }
        } else {
            Outcome::new(Status::Failed, reason)
        }
    }

    fn follows_command(&self, unit: &Unit) -> bool {
        self.run.dry && unit.requisites.iter().any(|(_, on)| self.after_command.get(*on) == Some(&true))
    }

    /// Why a dry run cannot vouch for a draft.
    fn doubt(&self, unit: &Unit, draft: &Draft) -> Option<String> {
        let idle = draft.actions.is_empty();
        if draft.doubt.is_some() {
            draft.doubt.clone()
        } else if idle && draft.looked && self.follows_command(unit) {
            Some("it has nothing to do now, but requires a command that was not run".into())
        } else if idle && draft.saw_absence && self.world.foreseen >= Effect::Installs {
            Some("it has nothing to do now, but an earlier package or command may create the path".into())
        } else {
            None
        }
    }

    /// After a planned change, a guard is trusted only if it plainly looks at other paths.
    fn guard_is_doubtful(&mut self, unit: &'a Unit) -> bool {
        if !unit.conditions.has_guard() || !self.guesses.iter().any(|outcome| outcome.changed) {
            return false;
        }
        let Some(mut paths) = unit.conditions.guard_paths() else { return true };
        let mut plan = Plan::new(&mut self.world, &unit.chunk, false, false);
        paths.extend(paths.clone().into_iter().filter_map(|path| plan.resolve(path).ok()));
        let is_seen = |changed: &Path| paths.iter().any(|path| path.starts_with(changed) || changed.starts_with(path));
        let is_indirect = self.follows_command(unit) || self.follows_change(unit);
        self.world.shadow.touched().any(is_seen) || (is_indirect && !paths.is_empty())
    }

    /// Whether it requires a change, or comes after a package that is yet to be installed.
    fn follows_change(&self, unit: &Unit) -> bool {
        let installs = |(position, other): (usize, &Unit)| {
            other.chunk.module == "pkg" && self.outcome(position).is_some_and(|outcome| outcome.changed)
        };
        let requires_change =
            unit.requisites.iter().any(|(_, on)| self.outcome(*on).is_some_and(|outcome| outcome.changed));
        requires_change || self.run.program.units.iter().enumerate().any(installs)
    }

    /// Whether a state reacts is unknown if it hangs only on causes that are unknown themselves.
    fn with_inherited_doubt(&self, unit: &Unit, outcome: Outcome) -> Outcome {
        let position = self.items.len();
        let units = &self.run.program.units;
        let causes =
            || unit.requisites.iter().filter(|(_, on)| units[*on].reactors.contains(&position)).map(|(_, on)| *on);
        let with_status = |status| causes().find(|on| self.outcome(*on).is_some_and(|cause| cause.status == status));
        let may_fail =
            |(kind, on): &&(Requisite, usize)| kind.is_onfail() && self.outcome(*on).is_some_and(|cause| cause.changed);
        let comment = match (with_status(Status::Unknown), unit.requisites.iter().find(may_fail)) {
            _ if matches!(outcome.status, Status::Failed | Status::Unknown) => return outcome,
            (Some(cause), _) if with_status(Status::Changed).is_none() && !self.run.is_owed(position) => {
                format!("it reacts to {}, which is unknown", units[cause].id())
            }
            (_, Some((_, cause))) if outcome.held_back => format!("it runs if {} fails", units[*cause].id()),
            _ => return outcome,
        };
        Outcome { status: Status::Unknown, comment, ..outcome }
    }
}

enum Verdict {
    /// Its requisites have decided.
    Settled(Outcome),
    Drafted(Drafted),
}

struct Drafted {
    draft: Draft,
    /// Neither `creates` nor a guard kept the function from being asked.
    ran: bool,
}
