//! Modules for a system's own settings.

mod alternatives;
mod archive;
mod cron;
mod debconf;
pub mod external;
mod fstab;
mod git;
mod hosts;
pub(super) mod ini;
mod kmod;
mod locale;
mod module;
mod mount;
mod pip;
mod ssh;
mod sysctl;
mod timezone;

pub(super) use self::module::own_arguments;
use crate::host::quote;
use crate::problem::Problem;
use crate::state::plan::{Effect, Permissions, Plan, Planned, User, WriteOptions, fail};
use crate::state::{Args, Function};

pub const MODULES: &[&[Function]] = &[
    alternatives::FUNCTIONS,
    archive::FUNCTIONS,
    cron::FUNCTIONS,
    debconf::FUNCTIONS,
    git::FUNCTIONS,
    hosts::FUNCTIONS,
    ini::FUNCTIONS,
    kmod::FUNCTIONS,
    locale::FUNCTIONS,
    module::FUNCTIONS,
    mount::FUNCTIONS,
    pip::FUNCTIONS,
    ssh::authorized::FUNCTIONS,
    ssh::known_hosts::FUNCTIONS,
    sysctl::FUNCTIONS,
    timezone::FUNCTIONS,
];

/// Text for one line of a configuration file, where a line break would start another setting.
pub(super) fn one_line(args: &Args, key: &str, text: &str) -> Result<String, Problem> {
    let text = text.trim();
    if text.contains(['\n', '\r']) { Err(args.wrong(key, "must be a single line")) } else { Ok(text.to_owned()) }
}

/// Changes the lines of a text file. A file whose lines stay the same is left alone.
pub(super) fn edit_lines(
    plan: &mut Plan,
    path: impl AsRef<std::path::Path>,
    options: &WriteOptions,
    change: impl FnOnce(&mut Vec<String>),
) -> Planned<bool> {
    plan.edit(path, options, |text| {
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        change(&mut lines);
        let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let is_same = lines.iter().eq(text.lines());
        Ok(if is_same { text.to_owned() } else { lines.iter().flat_map(|line| [line, ending]).collect() })
    })
}

/// Puts `new` in the place of the first line that `is_old`, or else at the end, and drops the other such lines.
fn set_line(lines: &mut Vec<String>, new: String, is_old: impl Fn(&str) -> bool) {
    let place = lines.iter().position(|line| is_old(line)).unwrap_or(lines.len());
    lines.retain(|line| !is_old(line));
    lines.insert(place, new);
}

/// What a script prints that changes nothing and must succeed. No plain file operation may change its answer.
fn query(plan: &mut Plan, script: &str) -> Planned<String> {
    let answer = plan.stable_probe(script)?;
    if answer.succeeded() { Ok(answer.text()) } else { fail(answer.complaint()) }
}

/// Whether a probe cannot run as this user, because only an earlier state's plan has created them so far.
fn is_planned_user(plan: &mut Plan, name: Option<&str>) -> Planned<bool> {
    let Some(name) = name else { return Ok(false) };
    let on_host = plan.stable_probe(&format!("exec id -u -- {}", quote(name)));
    plan.existing_user(name)?;
    Ok(!on_host?.succeeded())
}

/// Ends the planning of a state that must look at the host as such a user. A real run comes back to it.
fn defer(plan: &mut Plan, summary: String) -> Planned {
    plan.await_turn()?;
    plan.doubt("it needs a user who does not exist yet");
    plan.act(summary, "false", Effect::Installs);
    Ok(())
}

/// A user and their own group. Names hold in a dry run too, where the ids may not be chosen yet.
fn owned_by(plan: &mut Plan, user: &User) -> Planned<Permissions> {
    let group = plan.group(&user.gid.to_string())?.map(|group| group.name);
    Ok(Permissions { user: Some(user.name.clone()), group: Some(group.unwrap_or(user.gid.to_string())), mode: None })
}

fn is_debian(plan: &Plan) -> bool {
    plan.site().grains.get("os_family").and_then(|family| family.as_str()) == Some("Debian")
}
