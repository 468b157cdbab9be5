//! Which hosts a command is for, and how they are reached.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::cli::context::{Context, Workspace};
use crate::cli::outcome::{Failure, Status};
use crate::fleet::{Host, Hosts, Member, Roster, side_by_side};
use crate::host::{Connector, HostError, SshOptions};
use crate::model::Node;
use crate::problem::Problems;
use crate::secret::{Mask, Unsealer};
use crate::value::Text;

#[derive(clap::Args, Debug, Default)]
#[command(next_help_heading = "Reaching hosts")]
pub struct Reach {
    /// A Salt roster file, whose entries override the nodes' `kmodel:ssh`
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    /// Trust and record the key of a host that is not known yet; a changed key is still refused
    #[arg(long)]
    accept_new_host_keys: bool,
    /// How long a host may take to answer [default: 8]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=3600))]
    connect_timeout: Option<u64>,
    /// Take only the I-th of N equal parts of the target, counting from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub(super) shard: Option<(usize, usize)>,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(part, of)| Some((part.parse().ok()?, of.parse().ok()?)));
    numbers.filter(|(part, of)| (1..=*of).contains(part)).ok_or("it must be like 2/5, from 1/5 to 5/5")
}

impl Reach {
    /// From here on, Ctrl-C asks the hosts to stop instead of ending the process.
    pub fn hosts(&self, context: &Context, workspace: &Workspace) -> Result<Arc<Hosts>, Failure> {
        let folder = &workspace.location.folder;
        let setting = workspace.model.settings.own("roster");
        let roster = self.roster.clone().or((!setting.is_null()).then(|| folder.join(setting.to_text())));
        let roster = roster.as_deref().map(Roster::read).transpose()?.unwrap_or_default();
        let connector = Connector::new(SshOptions {
            config: context.options.ssh_config.clone(),
            accept_new_host_keys: self.accept_new_host_keys,
            connect_timeout: self.connect_timeout.map_or(SshOptions::default().connect_timeout, Duration::from_secs),
        })?;
        connector.catch_signals(|| {
            _ = writeln!(std::io::stderr(), "interrupted: letting running actions finish; press Ctrl-C again to abort");
        })?;
        Ok(Hosts::new(connector, roster, folder))
    }

    /// The nodes of a target. Hosts are asked first for the grains that it tests.
    pub(super) fn select(
        &self,
        context: &Context,
        workspace: &Workspace,
        hosts: &Hosts,
        target: &str,
    ) -> Result<Vec<Text>, Failure> {
        let target = workspace.target(target)?;
        let ask = |name: Text| Some((name.clone(), hosts.open(&workspace.model.render(&name).ok()?).ok()?));
        let asked: HashMap<_, _> =
            side_by_side(target.select(&workspace.model, &|_| None).undecided, ask).into_iter().flatten().collect();
        let grains =
            |name: &str| asked.get(name).map(|host| host.facts.grains.clone()).or_else(|| hosts.saved_grains(name));
        let (names, problems) = workspace.select_by(&target, &grains)?;
        let (part, of) = self.shard.unwrap_or((1, 1));
        if (1..part).contains(&names.len()) {
            context.ui.say(format_args!("shard {part}/{of} is empty, as the target matches only {}", names.len()));
        }
        Ok(problems.or_ok(names.into_iter().skip(part - 1).step_by(of).collect())?)
    }

    /// Does the same on the host of every node of a target.
    pub fn visit<R: Send>(
        &self,
        context: &Context,
        target: &str,
        work: impl Fn(&Node, &Host) -> Result<R, HostError> + Sync,
    ) -> Result<Visits<R>, Failure> {
        let workspace = context.workspace()?;
        let hosts = self.hosts(context, workspace)?;
        let names = self.select(context, workspace, &hosts, target)?;
        let mut mask = Mask::new(context.options.show_secrets);
        let knows_secrets = AtomicBool::new(true);
        let members = Member::render_all(&workspace.model, &hosts, &names, &mut mask, &|node, mask| {
            mask.learn_node(node);
            // A host may print what it was once given.
            knows_secrets.fetch_and(Unsealer::new(&context.keyring).teach(node, mask), Ordering::Relaxed);
            Ok(())
        });
        context.ui.hide(mask.clone());
        let errors = members.iter().filter_map(|member| member.node.as_ref().err());
        errors.flat_map(|problems| problems.iter().cloned()).collect::<Problems>().or_ok(())?;
        let results = side_by_side(members.iter().flat_map(|member| &member.node), |node| {
            let host = hosts.open(node);
            let result = if hosts.interrupt().is_raised() {
                Err(HostError::Interrupted)
            } else {
                host.and_then(|host| work(node, &host))
            };
            (node.name.clone(), result)
        });
        Ok(Visits {
            results,
            mask,
            knows_secrets: knows_secrets.into_inner(),
            interrupted: hosts.interrupt().is_raised(),
        })
    }
}

pub struct Visits<R> {
    pub results: Vec<(Text, Result<R, HostError>)>,
    pub mask: Mask,
    /// Whether the mask holds all the encrypted values of the nodes.
    pub knows_secrets: bool,
    interrupted: bool,
}

impl<R> Visits<R> {
    pub fn status(&self, is_good: impl Fn(&R) -> bool) -> Status {
        let all_well = self.results.iter().all(|(_, result)| result.as_ref().is_ok_and(&is_good));
        if self.interrupted { Status::Interrupted } else { Status::failed_if(!all_well) }
    }
}
