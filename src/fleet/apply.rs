//! One apply: check every node, then change them batch by batch.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::thread::ScopedJoinHandle;
use std::time::{Duration, Instant};

use super::check::Job;
use super::report::{Event, FORMAT_VERSION, NodeReport, NodeStatus, Report, StateReport};
use super::{Hosts, Member, diff, join, side_by_side, spawn};
use crate::host::{Command, HostError};
use crate::model::Model;
use crate::problem::Problems;
use crate::rollout::{Batch, HealthCheck, Rollout};
use crate::state::{Change, Outcome, Sources, run};
use crate::template::Mine;

/// The others wait this long for a host that has not answered, if its node checks out without it,
/// or as long again as they have taken themselves.
const PATIENCE: Duration = Duration::from_millis(1500);
const HEALTH_INTERVAL: Duration = Duration::from_secs(1);

pub struct Apply<'a> {
    pub model: &'a Model,
    pub hosts: &'a Hosts,
    pub mine: Arc<dyn Mine>,
    pub sources: Arc<Sources>,
    /// The state files to apply; with none, each node's highstate.
    pub sls: &'a [String],
    pub dry: bool,
    /// The immutable keys that may differ from a host's record.
    pub allowed_changes: &'a [String],
    pub show_secrets: bool,
    pub rollout: &'a Rollout,
    /// Hears from many threads at once.
    pub listener: &'a (dyn Fn(&Event) + Sync),
    /// Is told the errors and warnings of the checks.
    pub complain: &'a (dyn Fn(&Problems) + Sync),
}

/// Why a node cannot be applied.
enum Obstacle {
    Model(Problems),
    Host(HostError),
}

type Checked = Result<Job, Obstacle>;

enum Check<'s> {
    Ended(Box<Checked>),
    /// Its host has not answered yet.
    Going(ScopedJoinHandle<'s, Checked>),
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    LoggingIn,
    Compiling,
    Ended,
}

impl Apply<'_> {
    /// `members` are in the order of the rollout's policies.
    pub fn run(&self, members: &[Member]) -> Report {
        let names = members.iter().map(|member| &*member.name).collect();
        (self.listener)(&Event::Start { version: FORMAT_VERSION, dry_run: self.dry, nodes: names });
        let nodes = members.iter().map(|member| (member.name.to_string(), NodeReport::default())).collect();
        let mut report = Report { version: FORMAT_VERSION, dry_run: self.dry, stopped: None, nodes };
        let unrendered =
            members.iter().enumerate().filter_map(|(index, member)| Some((index, member.node.as_ref().err()?)));
        if self.dry || !self.halts_on(unrendered.collect(), &mut report) {
            std::thread::scope(|scope| {
                let (sender, phases) = channel();
                let start = |(index, member)| {
                    let sender = sender.clone();
                    spawn(scope, move || self.prepare(member, &|phase| _ = sender.send((index, phase))))
                };
                let handles = members.iter().enumerate().map(start).collect();
                drop(sender);
                let checks = self.await_checks(members, handles, &phases);
                self.roll_out(members, checks, &mut report);
            });
        }
        (self.listener)(&Event::End { stopped: report.stopped.as_deref(), undone: report.undone() });
        report
    }

    fn prepare(&self, member: &Member, enter: &dyn Fn(Phase)) -> Checked {
        let checked = || {
            let node = member.node.as_ref().map_err(|problems| Obstacle::Model(problems.clone()))?;
            let host = self.hosts.open(node).map_err(Obstacle::Host)?;
            enter(Phase::Compiling);
            let job =
                self.check(node, &member.closed, host.clone()).map_err(|problems| match host.link.shell().loss() {
                    Some(loss) => Obstacle::Host(loss),
                    None => Obstacle::Model(problems.on_node(&node.name)),
                })?;
            (self.listener)(&Event::Checked { node: &node.name, states: job.program.units.len() });
            Ok(job)
        };
        let checked = checked();
        enter(Phase::Ended);
        checked
    }

    fn await_checks<'s>(
        &self,
        members: &[Member],
        handles: Vec<ScopedJoinHandle<'s, Checked>>,
        news: &Receiver<(usize, Phase)>,
    ) -> Vec<Check<'s>> {
        let mut phases = vec![Phase::LoggingIn; members.len()];
        let (started, mut patience, mut may_go_ahead) = (Instant::now(), PATIENCE, true);
        while phases.iter().any(|phase| *phase != Phase::Ended) {
            match news.recv_timeout(patience) {
                Ok((index, phase)) => (phases[index], patience) = (phase, started.elapsed().max(PATIENCE)),
                Err(_) if handles.iter().all(ScopedJoinHandle::is_finished) => break,
                Err(_) if !may_go_ahead || phases.contains(&Phase::Compiling) || !phases.contains(&Phase::Ended) => {}
                Err(_) => {
                    let mut silent = members.iter().zip(&phases).filter(|(_, phase)| **phase == Phase::LoggingIn);
                    if self.dry
                        || silent.all(|(member, _)| member.node.as_ref().is_ok_and(|node| self.is_sound_offline(node)))
                    {
                        break;
                    }
                    may_go_ahead = false;
                }
            }
        }
        let check = |(handle, phase)| {
            if phase == Phase::Ended { Check::Ended(Box::new(join(handle))) } else { Check::Going(handle) }
        };
        handles.into_iter().zip(phases).map(check).collect()
    }

    /// Reports the faults of these nodes, if there are any. Then nothing is applied to any node.
    fn halts_on(&self, faults: Vec<(usize, &Problems)>, report: &mut Report) -> bool {
        (self.complain)(&faults.iter().flat_map(|(_, problems)| problems.iter().cloned()).collect());
        if faults.is_empty() || self.dry {
            return false;
        }
        for (index, problems) in faults {
            report.nodes[index] = NodeReport::of_errors(problems, &self.hosts.mask());
        }
        report.stopped = Some("the check found errors, so no host was changed".into());
        true
    }

    fn roll_out(&self, members: &[Member], checks: Vec<Check>, report: &mut Report) {
        let (mut warnings, mut faults) = (Problems::default(), Vec::new());
        for (index, (check, member)) in checks.iter().zip(members).enumerate() {
            warnings.extend(member.node.iter().flat_map(|node| node.warnings.iter().cloned()));
            let Check::Ended(checked) = check else { continue };
            match &**checked {
                Ok(job) => warnings.extend(job.program.warnings.iter().cloned()),
                Err(Obstacle::Model(problems)) => faults.push((index, problems)),
                Err(Obstacle::Host(_)) => {}
            }
        }
        (self.complain)(&warnings);
        if self.halts_on(faults, report) {
            return;
        }

        let batches = if self.dry {
            vec![Batch { stage: None, nodes: (0..members.len()).collect() }]
        } else {
            self.rollout.batches()
        };
        let mut checks: Vec<_> = checks.into_iter().map(Some).collect();
        let mut failed = Vec::new();
        for (number, Batch { stage, nodes }) in (1..).zip(&batches) {
            let interrupted = self.hosts.interrupt().is_raised().then(|| "the run was interrupted".to_owned());
            report.stopped = interrupted.or_else(|| self.rollout.reason_to_stop(&failed));
            if report.stopped.is_some() {
                return;
            }
            let names = nodes.iter().map(|index| &*members[*index].name).collect();
            (self.listener)(&Event::Batch { number, of: batches.len(), stage: stage.as_deref(), nodes: names });
            let turns = nodes.iter().filter_map(|index| Some((*index, checks[*index].take()?)));
            for (index, node) in
                side_by_side(turns, |(index, check)| (index, self.take_turn(index, &members[index].name, check)))
            {
                failed.extend((!node.summary.status.is_done()).then_some(index));
                report.nodes[index] = node;
            }
        }
    }

    fn take_turn(&self, index: usize, node: &str, check: Check) -> NodeReport {
        let checked = match check {
            Check::Ended(checked) => *checked,
            Check::Going(handle) => join(handle).inspect_err(|obstacle| {
                if let Obstacle::Model(problems) = obstacle {
                    (self.complain)(problems)
                }
            }),
        };
        let report = match checked {
            Ok(job) => self.apply(index, job),
            Err(Obstacle::Model(problems)) => NodeReport::of_errors(&problems, &self.hosts.mask()),
            Err(Obstacle::Host(HostError::Interrupted)) => NodeReport::default(),
            Err(Obstacle::Host(error)) => {
                NodeReport::default().ended(NodeStatus::Unreachable, &error, &self.hosts.mask())
            }
        };
        (self.listener)(&Event::Node { node, summary: &report.summary });
        report
    }

    fn apply(&self, index: usize, mut job: Job) -> NodeReport {
        let link = job.host.link.clone();
        let opened = job.ledger.open(&mut link.shell(), (!self.dry).then(holder));
        let record = job.record.as_ref().filter(|_| !self.dry);
        let opened = opened.and_then(|()| {
            record.map_or(Ok(()), |(name, text)| job.ledger.write_record(&mut link.shell(), name, text.as_bytes()))
        });
        let (mut report, mut error) = match opened {
            Ok(()) => self.apply_states(&job),
            Err(error) => (NodeReport::default(), Some(error.to_string())),
        };
        if error.is_none() && report.summary.status.is_done() && !self.dry {
            let mut checks = self.rollout.policies[index].health_check.iter().chain(&self.rollout.limits.health_check);
            error = checks.try_for_each(|check| self.await_health(&job, check)).err();
        }
        job.ledger.release(&mut link.shell());
        report.summary.round_trips = link.shell().round_trips();
        match error {
            Some(error) => report.ended(NodeStatus::Failed, &error, &self.hosts.mask()),
            None => report,
        }
    }

    fn apply_states(&self, job: &Job) -> (NodeReport, Option<String>) {
        let (node, units) = (&*job.site.node, &job.program.units);
        let states = RefCell::new(Vec::with_capacity(units.len()));
        let lead_ins = RefCell::new(Vec::new());
        let observer = |position: usize, outcome: Option<&Outcome>| match outcome {
            None => (self.listener)(&Event::Acting { node, id: &self.hosts.mask().text(&units[position].id()) }),
            Some(outcome) => {
                let state = StateReport::new(&units[position], outcome, &job.ledger, &self.hosts.mask());
                for change in outcome.changes.iter().filter(|_| !self.dry) {
                    if let Change::File(file) = change {
                        lead_ins.borrow_mut().extend(diff::lead_ins(file, &self.hosts.mask()));
                    }
                }
                (self.listener)(&Event::State { node, state: &state });
                states.borrow_mut().push(state);
            }
        };
        let error = run::apply(&job.program, &job.site, &job.host.link, &job.ledger, self.dry, &observer)
            .and_then(|()| job.ledger.note_lead_ins(&mut job.host.link.shell(), &lead_ins.borrow()))
            .err();
        (NodeReport::of_states(states.into_inner()), error.map(|error| error.to_string()))
    }

    fn await_health(&self, job: &Job, check: &HealthCheck) -> Result<(), String> {
        (self.listener)(&Event::HealthCheck { node: &job.site.node });
        let started = Instant::now();
        let mut shell = job.host.link.shell();
        loop {
            let timeout = Some(check.timeout.saturating_sub(started.elapsed()).as_secs().max(5));
            let command = Command { timeout, ..Command::new(&check.command) }.or_shell(&job.site.login.shell);
            let output = shell.perform(&command.captured()).map_err(|error| error.to_string())?;
            if output.succeeded() {
                return Ok(());
            } else if started.elapsed() >= check.timeout || shell.is_interrupted() {
                return Err(format!("the health check `{}` failed: {}", check.command, output.complaint()));
            }
            shell.pause(HEALTH_INTERVAL).map_err(|error| error.to_string())?;
        }
    }
}

/// Names this run in the hosts' locks.
fn holder() -> &'static str {
    static HOLDER: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
        let user = std::env::var("USER").unwrap_or_else(|_| format!("uid {}", rustix::process::getuid().as_raw()));
        let machine = rustix::system::uname().nodename().to_string_lossy().into_owned();
        format!("{user} on {machine}, process {}, since {:.0}", std::process::id(), jiff::Timestamp::now())
    });
    &HOLDER
}
