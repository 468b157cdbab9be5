//! How a state looks at a host and says what must change.
//!
//! A state is planned against what the host has answered so far, with the changes of earlier
//! states laid over it. A question that has no answer yet is noted and ends the attempt through
//! `?`. The runner gathers such questions from all states, asks them in one round trip, and plans
//! again. So a module is straight-line code, and cannot tell a dry run from a real one.

mod accounts;
mod look;
mod shadow;
mod text;
mod write;

use std::path::Path;
use std::sync::Arc;

pub use self::accounts::{Group, User};
pub(super) use self::shadow::Shadow;
pub use self::write::{Permissions, WriteOptions};
use super::chunk::Chunk;
use super::{Blob, Change, Program, Site, Template};
use crate::host::facts::Login;
use crate::host::probe::{Answers, Probes};
use crate::host::{HostError, Output, Shell};
use crate::problem::Problem;

/// Why planning a state stopped short.
#[derive(Debug)]
pub enum Halt {
    /// The state cannot succeed on the host as it is.
    Fail(String),
    /// The state cannot succeed on any host.
    Broken(String),
    /// A question has been noted.
    Wait,
    /// The answer depends on steps that have not run yet.
    Later,
}

pub type Planned<T = ()> = Result<T, Halt>;

pub fn fail<T>(reason: impl Into<String>) -> Planned<T> {
    Err(Halt::Fail(reason.into()))
}

impl From<String> for Halt {
    fn from(reason: String) -> Self {
        Self::Fail(reason)
    }
}

impl From<Problem> for Halt {
    fn from(problem: Problem) -> Self {
        Self::Broken(problem.to_string())
    }
}

/// What an action may change beyond what the plan has been told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// No file, account or package.
    #[default]
    Contained,
    /// Nothing that a dry run needs to reckon with, as when a service starts.
    Incidental,
    /// It adds or removes files, accounts and services, as a package does.
    Installs,
    /// Anything: it is the user's own command.
    Arbitrary,
}

/// How a step that talks with the host ended.
pub enum Talked {
    /// With what to show as its output.
    Changed(String),
    /// It found nothing to do after all.
    Unchanged,
    Failed(String),
}

impl From<Output> for Talked {
    fn from(output: Output) -> Self {
        if output.succeeded() { Self::Changed(output.text()) } else { Self::Failed(output.complaint()) }
    }
}

type Talk = Box<dyn FnOnce(&mut Shell) -> Result<Talked, HostError>>;

pub(super) enum Action {
    Script(String),
    /// Runs `stage`, streams the blob into `$k_tmp`, and runs `finish`.
    Upload {
        stage: String,
        blob: Blob,
        finish: String,
    },
    Talk(Talk),
}

impl Action {
    /// Runs the action by itself. `judge` reads a script's output.
    pub fn run(self, shell: &mut Shell, judge: impl FnOnce(Output) -> Talked) -> Result<Talked, HostError> {
        match self {
            Self::Script(script) => shell.perform(&script).map(judge),
            Self::Talk(talk) => talk(shell),
            Self::Upload { stage, blob, finish } => {
                let mut source = match blob.open() {
                    Ok(source) => source,
                    Err(error) => return Ok(Talked::Failed(error.to_string())),
                };
                let mut output = shell.perform(&stage)?;
                if output.succeeded() {
                    output = shell.upload(&mut source, blob.size)?;
                }
                if output.succeeded() { shell.perform(&finish).map(judge) } else { Ok(output.into()) }
            }
        }
    }
}

/// What one state wants.
#[derive(Default)]
pub(super) struct Draft {
    pub actions: Vec<Action>,
    pub changes: Vec<Change>,
    pub comment: String,
    pub effect: Effect,
    /// Why a dry run cannot be sure of this.
    pub doubt: Option<String>,
    pub looked: bool,
    pub saw_absence: bool,
}

/// What the states of one pass share.
pub(super) struct World<'a> {
    pub site: &'a Site,
    pub program: &'a Program,
    pub answers: &'a Answers,
    pub dry: bool,
    pub shadow: Shadow,
    pub missing: Probes,
    /// No further [`Plan::probe`] is noted once so many scripts are missing.
    pub most_scripts: usize,
    /// What has been relied on since the first step whose effects are not known.
    pub survey: Option<Probes>,
    /// Something that no survey covers has been relied on.
    pub relied_on_volatile: bool,
    /// Steps are waiting to be run.
    pub has_steps: bool,
    /// Some of these have no guard, and so will act.
    pub has_actions: bool,
    /// The furthest reach of the actions planned so far.
    pub foreseen: Effect,
}

/// One state's view of a host, and its list of actions.
pub struct Plan<'a, 'w> {
    world: &'a mut World<'w>,
    chunk: &'w Chunk,
    triggered: bool,
    /// The state has a guard that has not been run.
    guarded: bool,
    /// The shadow's clock when this state began.
    since: usize,
    draft: Draft,
}

impl<'a, 'w> Plan<'a, 'w> {
    pub(super) fn new(world: &'a mut World<'w>, chunk: &'w Chunk, triggered: bool, guarded: bool) -> Self {
        Self { since: world.shadow.now(), world, chunk, triggered, guarded, draft: Draft::default() }
    }

    pub(super) fn into_draft(self) -> Draft {
        self.draft
    }

    pub fn site(&self) -> &'w Site {
        self.world.site
    }

    pub fn login(&self) -> &'w Login {
        &self.world.site.login
    }

    pub fn chunk(&self) -> &'w Chunk {
        self.chunk
    }

    pub fn program(&self) -> &'w Program {
        self.world.program
    }

    /// Whether a state that this one watches or listens to has changed.
    pub fn triggered(&self) -> bool {
        self.triggered
    }

    /// Whether this state has planned any action so far.
    pub fn has_changed(&self) -> bool {
        !self.draft.actions.is_empty()
    }

    /// Whether an action that has not run yet may bring something that is missing now.
    pub fn may_yet_appear(&self) -> bool {
        self.world.dry && self.world.foreseen >= Effect::Installs
    }

    /// Runs a script that changes nothing. Its answer is never older than the last action.
    pub fn probe(&mut self, script: &str) -> Planned<Arc<Output>> {
        if !self.world.dry && self.world.has_actions {
            return Err(Halt::Later);
        }
        self.world.relied_on_volatile = true;
        if self.world.missing.scripts.len() >= self.world.most_scripts
            && !self.world.answers.scripts.contains_key(script)
        {
            return Err(Halt::Wait);
        }
        self.answer(script)
    }

    /// Like [`Self::probe`], for a quick script whose answer no [`Effect::Contained`] action changes.
    /// It does not make earlier actions run first, and so saves round trips.
    pub fn stable_probe(&mut self, script: &str) -> Planned<Arc<Output>> {
        self.rely_on(|survey| _ = survey.scripts.insert(script.to_owned()));
        self.answer(script)
    }

    /// Runs a script that foretells what an action will do. A real run has no use for that, and
    /// gets `None`.
    pub fn forecast(&mut self, script: &str) -> Planned<Option<Arc<Output>>> {
        self.world.dry.then(|| self.answer(script)).transpose()
    }

    /// Says what a probe will answer once this state has acted, for the rest of a dry run.
    pub fn assume(&mut self, script: &str, output: Output) {
        self.world.shadow.assume(script, output);
    }

    /// Leaves a note about a planned change for later states. It lasts until the change is made.
    pub fn remember(&mut self, key: &str, note: impl Into<String>) {
        self.world.shadow.remember(key, note.into());
    }

    pub fn recall(&self, key: &str) -> Option<&str> {
        self.world.shadow.recall(key)
    }

    /// Goes on only when this state's turn has really come. Call it before anything costly, such
    /// as a download.
    pub fn await_turn(&mut self) -> Planned {
        if !self.world.missing.is_empty() {
            Err(Halt::Wait)
        } else if !self.world.dry && (self.world.has_steps || self.guarded) {
            Err(Halt::Later)
        } else {
            Ok(())
        }
    }

    /// Renders a template of this state. One that asks the host sees what earlier states did.
    pub fn render(&mut self, template: Template) -> Planned<Blob> {
        let turn = self.await_turn();
        let early = self.site().render(self.chunk, template, false);
        if early.is_none() {
            turn?;
            if self.world.shadow.now() > 0 || self.world.foreseen > Effect::Contained {
                self.doubt("its template asks the host, where earlier states have not run");
            }
        }
        Ok(early.or_else(|| self.site().render(self.chunk, template, true)).expect("it may ask the host")?)
    }

    /// Plans a script. It runs in the host's shell itself, so it must not `exit` or `cd`; wrap
    /// anything but plain file tools in [`crate::host::capture`], or use `Command::captured`.
    pub fn act(&mut self, summary: impl Into<String>, script: impl Into<String>, effect: Effect) {
        self.describe(summary);
        self.push(Action::Script(script.into()), effect);
    }

    /// Plans a step that needs several exchanges with the host, or reads what a command prints.
    pub fn talk(
        &mut self,
        summary: impl Into<String>,
        effect: Effect,
        talk: impl FnOnce(&mut Shell) -> Result<Talked, HostError> + 'static,
    ) {
        self.describe(summary);
        self.push(Action::Talk(Box::new(talk)), effect);
    }

    /// Lets the output of the action that was planned last decide how it ended.
    pub fn judge(&mut self, judge: impl FnOnce(Output) -> Talked + 'static) {
        let last = self.draft.actions.pop();
        self.draft.actions.extend(last.map(|action| Action::Talk(Box::new(|shell| action.run(shell, judge)))));
    }

    /// Adds a line to the state's changes.
    pub fn describe(&mut self, summary: impl Into<String>) {
        self.draft.changes.push(Change::Summary(summary.into()));
    }

    /// Says something that is no change.
    pub fn comment(&mut self, comment: impl Into<String>) {
        self.draft.comment = comment.into();
    }

    /// Marks a dry run's result as unknown. A real run ignores it.
    pub fn doubt(&mut self, reason: impl Into<String>) {
        self.draft.doubt.get_or_insert(reason.into());
    }

    /// Says that an action changes `path`, or what is under it, in a way that is not modelled.
    pub fn unsettle(&mut self, path: impl AsRef<Path>) {
        self.world.shadow.unsettle(path.as_ref(), true);
    }

    /// Says that only acting tells what the file at `path` holds. A dry run may still be sure that it is there.
    pub fn await_contents(&mut self, path: impl AsRef<Path>) {
        self.world.shadow.unsettle(path.as_ref(), false);
    }

    fn push(&mut self, action: Action, effect: Effect) {
        self.draft.effect = self.draft.effect.max(effect);
        self.draft.actions.push(action);
    }

    fn rely_on(&mut self, add: impl FnOnce(&mut Probes)) {
        self.draft.looked = true;
        self.world.survey.as_mut().map(add);
    }

    pub(super) fn answer(&mut self, script: &str) -> Planned<Arc<Output>> {
        self.draft.looked = true;
        let known = self.world.shadow.assumed(script).or_else(|| self.world.answers.scripts.get(script));
        known.cloned().ok_or_else(|| {
            self.world.missing.scripts.insert(script.to_owned());
            Halt::Wait
        })
    }
}
