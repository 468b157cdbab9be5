use std::time::Duration;

use super::progress::Progress;
use super::{Reach, summary};
use crate::cli::context::Workspace;
use crate::cli::{Context, Failure, Outcome, Status};
use crate::enforce::check_nodes;
use crate::fleet::apply::Apply;
use crate::fleet::report::{Event, Report};
use crate::fleet::retry::Backlog;
use crate::fleet::{Hosts, Member};
use crate::model::Node;
use crate::problem::Problem;
use crate::rollout::{Amount, HEALTH_TIMEOUT_SECONDS, HealthCheck, Limits, Policy, Rollout, Stages};
use crate::secret::{Mask, Unsealer};
use crate::state::Sources;
use crate::value::Text;

/// Bring hosts to their highstate, or apply the named states
#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:\n  kmodel apply -t 'ctl*' --dry-run\n  kmodel apply -t ctl01 haproxy\n  \
    kmodel apply -t C@web --batch 25% --health-check 'curl -fs localhost'")]
#[command(mut_arg("shard", |shard| shard.requires("target")))]
pub struct Args {
    /// The nodes to apply to
    #[arg(short, long, value_name = "EXPR", add = crate::cli::node_names(), required_unless_present = "retry")]
    target: Option<String>,
    /// The state files to apply [default: each node's highstate]
    sls: Vec<String>,
    /// Show what would change, and change nothing
    #[arg(short = 'n', long, alias = "test")]
    dry_run: bool,
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Exit with 3 if anything changed, or may change
    #[arg(long)]
    exit_code: bool,
    /// Let this immutable key differ from what a host was last given; repeatable
    #[arg(long, value_name = "KEY")]
    allow_change: Vec<String>,
    /// Take only the nodes that an earlier apply of the same states failed on or did not reach
    #[arg(long, help_heading = ROLLOUT)]
    retry: bool,
    /// Change at most this many nodes at a time; the model's own limits hold too
    #[arg(long, value_name = "N|N%", value_parser = Amount::batch, help_heading = ROLLOUT)]
    batch: Option<Amount>,
    /// Start no further batch once more nodes than this have failed [default: 0]
    #[arg(long, value_name = "N|N%", help_heading = ROLLOUT)]
    max_fail: Option<Amount>,
    /// A command that must succeed on each node after its states, before the next batch starts
    #[arg(long, value_name = "COMMAND", help_heading = ROLLOUT)]
    health_check: Option<String>,
    /// How long that command is tried again
    #[arg(long, value_name = "SECONDS", default_value_t = HEALTH_TIMEOUT_SECONDS, requires = "health_check", help_heading = ROLLOUT)]
    health_timeout: u64,
    /// Ignore the model's stages and batch sizes
    #[arg(long, help_heading = ROLLOUT)]
    all_at_once: bool,
    #[command(flatten)]
    reach: Reach,
}

const ROLLOUT: &str = "Rollout";

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Text,
    Json,
    /// One line of JSON for each thing that happens, as it happens
    Events,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let (workspace, ui) = (context.workspace()?, &context.ui);
    let model = &workspace.model;
    let hosts = args.reach.hosts(context, workspace)?;
    let (names, sls) = args.scope(context, workspace, &hosts)?;

    let mut mask = Mask::new(context.options.show_secrets);
    let sources = Sources::new(context.templates(model)?);
    if !args.dry_run {
        sources.keyring.get_or_init(|| context.keyring.clone());
    }
    let roots = sources.templates.roots();
    let unsealer = Unsealer::new(&context.keyring).for_states(|word| roots.may_mention(word), args.dry_run);
    let prepare = |node: &mut Node, mask: &mut Mask| {
        let closed = node.parameters.clone();
        unsealer.node(node, mask)?;
        mask.learn_node(node);
        let violations = node.violations_once_opened(&closed);
        node.warnings.extend(violations.clone());
        violations.or_ok(())
    };
    let members = Member::render_all(model, &hosts, &names, &mut mask, &prepare);
    ui.hide(mask.clone());
    hosts.set_mask(mask);
    check_nodes(model, &names).or_ok(())?;
    let rollout = args.rollout(workspace, &members)?;

    let progress = Progress::new(ui, names.len(), args.dry_run);
    let listener = |event: &Event| {
        progress.show(event);
        if args.output == Format::Events {
            // A reader that has gone away must not stop a rollout half way.
            progress.aside(|| _ = ui.print(&format!("{}\n", serde_json::json!(event))));
        }
    };
    let apply = Apply {
        model,
        hosts: &hosts,
        mine: hosts.mine(model, names.iter().cloned()),
        sources: sources.clone(),
        sls: &sls,
        dry: args.dry_run,
        allowed_changes: &args.allow_change,
        show_secrets: context.options.show_secrets,
        rollout: &rollout,
        listener: &listener,
        complain: &|problems| {
            ui.hide(hosts.mask().clone());
            progress.aside(|| ui.report(problems.iter()));
        },
    };
    let report = apply.run(&members);

    let printed = match args.output {
        Format::Text => ui.print(&summary::page(&report, ui.colour)),
        Format::Json => ui.print(&(serde_json::to_string_pretty(&report).map_err(std::io::Error::from)? + "\n")),
        Format::Events => Ok(()),
    };
    if args.dry_run {
        progress.foretell(&rollout.batches(), &names);
    } else {
        args.offer_retry(context, workspace, &report, &sls, &hosts.mask());
    }
    let may_change = report.nodes.values().any(|node| node.summary.changed + node.summary.unknown > 0);
    match () {
        () if hosts.interrupt().is_raised() => Ok(Status::Interrupted),
        () if !report.undone().is_empty() => Ok(Status::Failed),
        () if args.exit_code && may_change => Ok(Status::Changes),
        () => Ok(printed.map(|()| Status::Success)?),
    }
}

impl Args {
    /// The nodes and state files of this run.
    fn scope(
        &self,
        context: &Context,
        workspace: &Workspace,
        hosts: &Hosts,
    ) -> Result<(Vec<Text>, Vec<String>), Failure> {
        let targeted =
            self.target.as_ref().map(|target| self.reach.select(context, workspace, hosts, target)).transpose()?;
        if !self.retry {
            return Ok((targeted.unwrap_or_default(), self.sls.clone()));
        }
        let is_bare = targeted.is_none() && self.sls.is_empty();
        let backlog = Backlog::load(&workspace.location.folder)?;
        let undone = backlog.undone.into_iter().rfind(|undone| is_bare || undone.sls == self.sls).unwrap_or_default();
        let mut names: Vec<Text> = undone.nodes.iter().map(Text::from).collect();
        names.retain(|name| targeted.as_ref().is_none_or(|targeted| targeted.contains(name)));
        if names.is_empty() {
            return Err(Problem::new("there is nothing to retry for these nodes and state files").into());
        }
        let what = if undone.sls.is_empty() { "the highstate".to_owned() } else { undone.sls.join(", ") };
        context.ui.say(format_args!("retrying {what}"));
        Ok((names, undone.sls))
    }

    fn rollout(&self, workspace: &Workspace, members: &[Member]) -> Result<Rollout, Failure> {
        let stages = Stages::read(&workspace.model)?;
        let policy = |member: &Member| match &member.node {
            Ok(node) => stages.policy(node).map_err(|problem| problem.on_node(&node.name)),
            Err(_) => Ok(Policy::default()),
        };
        let policies = members.iter().map(policy).collect::<Result<_, _>>()?;
        let timeout = Duration::from_secs(self.health_timeout);
        let health_check = self.health_check.clone().map(|command| HealthCheck { command, timeout });
        let limits = Limits { batch: self.batch, max_fail: self.max_fail, health_check, all_at_once: self.all_at_once };
        let rollout = Rollout { stages, policies, limits };
        if self.reach.shard.is_some_and(|(_, of)| of > 1) && !self.dry_run && rollout.is_ordered_by_model() {
            let problem = Problem::new(
                "shards do not wait for each other, but the model gives these nodes stages or a batch size",
            );
            return Err(Failure::Usage(problem.help("shard one stage without a batch size, or add --all-at-once")));
        }
        Ok(rollout)
    }

    fn offer_retry(&self, context: &Context, workspace: &Workspace, report: &Report, sls: &[String], mask: &Mask) {
        let count = report.undone().len();
        match Backlog::note(&workspace.location.folder, report, sls) {
            Err(error) => context.ui.say(format_args!("warning: cannot note what is left to retry: {error}")),
            Ok(()) if count == 0 || count == report.nodes.len() => {}
            Ok(()) => {
                let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
                let words: Vec<_> = words.chain((!self.retry).then(|| "--retry".to_owned())).collect();
                let command = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
                context.ui.say(format_args!("to retry just the {count} left undone: {}", mask.text(&command)));
            }
        }
    }
}
