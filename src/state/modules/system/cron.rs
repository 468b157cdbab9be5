//! Jobs and variables in users' crontabs, under Salt's own marks so that either tool can take over.

use sha2::{Digest, Sha256};

use super::one_line;
use crate::host::{Output, capture, print_bytes, quote};
use crate::problem::Problem;
use crate::state::plan::{Effect, Plan, Planned, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};

const USER: &[Parameter] = &[("user", "Whose crontab it is (`root`).")];
const JOB: &[Parameter] = &[
    ("identifier", "What tells the job from others, so that its command can change; by default the command."),
    ("special", "A word such as `@reboot`, instead of the five times."),
];

pub const FUNCTIONS: &[Function] = &[
    Function::new("cron.present", "A crontab runs the command `name`.", |args| read_job(args, true)).takes(&[
        USER,
        JOB,
        &[
            ("minute", "As in a crontab (`*`), or `random`, or `FROM:TO` for a random one in that range."),
            ("hour", "Likewise."),
            ("daymonth", "Likewise."),
            ("month", "Likewise."),
            ("dayweek", "Likewise."),
            ("comment", "A comment above the job."),
            ("commented", "Whether the job is disabled."),
        ],
    ]),
    Function::new("cron.absent", "A crontab does not have this job.", |args| read_job(args, false))
        .takes(&[USER, JOB])
        .lenient(),
    Function::new("cron.env_present", "A crontab sets the variable `name`.", |args| {
        let value = one_line(args, "value", &args.text("value")?.unwrap_or_default())?;
        read_variable(args, Some(if value.is_empty() { "\"\"".into() } else { value }))
    })
    .takes(&[USER, &[("value", "Its value.")]]),
    Function::new("cron.env_absent", "A crontab does not set the variable `name`.", |args| read_variable(args, None))
        .takes(&[USER]),
];

const MARK: &str = "# Lines below here are managed by Salt, do not edit";
const IDENTIFIER: &str = "SALT_CRON_IDENTIFIER:";
const DISABLED: &str = "#DISABLED#";
/// Each time's argument, with the least and the greatest value that `random` picks.
const TIMES: [(&str, u64, u64); 5] =
    [("minute", 0, 59), ("hour", 0, 23), ("daymonth", 1, 28), ("month", 1, 12), ("dayweek", 0, 6)];

/// A line below the mark, with the comments above it.
#[derive(Clone, PartialEq)]
struct Entry {
    comments: Vec<String>,
    line: String,
}

impl Entry {
    fn variable(&self) -> Option<&str> {
        self.line.split_once('=').map(|(name, _)| name.trim()).filter(|name| !name.contains(char::is_whitespace))
    }

    /// The times and the command of a job.
    fn job(&self) -> Option<(Vec<&str>, &str)> {
        let (mut times, mut rest) = (Vec::new(), self.line.trim_start_matches(DISABLED).trim());
        for _ in 0..if rest.starts_with('@') { 1 } else { TIMES.len() } {
            let (time, after) = rest.split_once(char::is_whitespace)?;
            times.push(time);
            rest = after.trim_start();
        }
        self.variable().is_none().then_some((times, rest))
    }

    fn identifier(&self) -> Option<&str> {
        self.comments.iter().find_map(|line| Some(line.split_once(IDENTIFIER)?.1))
    }

    fn comment(&self) -> String {
        let lines = self.comments.iter().map(|line| line.split(IDENTIFIER).next().unwrap_or_default());
        lines.map(|line| line.trim_start_matches('#').trim()).collect::<Vec<_>>().join("\n")
    }
}

/// Changes the entries below the mark, and installs the crontab if they differ.
fn change_table(plan: &mut Plan, user: &str, summary: String, change: impl FnOnce(&mut Vec<Entry>)) -> Planned {
    let script = format!("exec crontab -u {} -l", quote(user));
    let listed = plan.stable_probe(&script)?;
    // Taking any other failure for an empty table would wipe the real one.
    let is_empty = ["no crontab", "No such file", "unknown"].iter().any(|phrase| listed.complaint().contains(phrase));
    if listed.status == 127 || !(listed.succeeded() || is_empty) {
        return fail(listed.complaint());
    }
    let text = String::from_utf8(listed.stdout.clone()).or_else(|_| fail("the crontab is not UTF-8 text"))?;
    let mut lines = text.lines();
    let own: Vec<_> = lines.by_ref().take_while(|line| *line != MARK).collect();
    let (mut entries, mut comments) = (Vec::new(), Vec::new());
    for line in lines.filter(|line| !line.trim().is_empty()).map(str::to_owned) {
        if line.starts_with('#') && !line.starts_with(DISABLED) {
            comments.push(line);
        } else {
            entries.push(Entry { comments: std::mem::take(&mut comments), line });
        }
    }
    let before = entries.clone();
    change(&mut entries);
    if entries == before {
        return Ok(());
    }
    plan.existing_user(user)?;
    entries.sort_by_key(|entry| entry.job().map(|(times, _)| times.len() == 1));
    let managed = entries.iter().flat_map(|entry| entry.comments.iter().chain([&entry.line])).chain(&comments);
    let table: String =
        own.into_iter().chain([MARK]).chain(managed.map(String::as_str)).flat_map(|line| [line, "\n"]).collect();
    let install = format!("{} | crontab -u {} -", print_bytes(table.as_bytes()), quote(user));
    plan.act(format!("{summary} in the crontab of {user}"), capture(&install), Effect::Contained);
    plan.assume(&script, Output::printing(table));
    Ok(())
}

fn user(args: &Args) -> Result<String, Problem> {
    args.word("user", args.nonempty("user")?.unwrap_or("root".into()))
}

struct Job {
    user: String,
    command: String,
    identifier: String,
    /// One special word or five times.
    times: Vec<String>,
    comment: Option<String>,
    disabled: bool,
    present: bool,
}

fn read_job(args: &Args, present: bool) -> Parsed {
    let command = one_line(args, "name", &args.name())?;
    let time = |(key, ..): &(&str, _, _)| args.word(key, args.text(key)?.unwrap_or("*".into()).to_lowercase());
    let times = match args.nonempty("special")? {
        Some(word) if word.starts_with('@') => vec![args.word("special", word)?],
        Some(_) => return Err(args.wrong("special", "must start with `@`")),
        None => TIMES.iter().map(time).collect::<Result<_, _>>()?,
    };
    Ok(Box::new(Job {
        user: user(args)?,
        identifier: one_line(args, "identifier", &args.nonempty("identifier")?.unwrap_or(command.clone()))?,
        comment: args.text("comment")?,
        disabled: args.flag("commented", false)?,
        command,
        times,
        present,
    }))
}

impl Job {
    fn is(&self, entry: &Entry) -> bool {
        let Some((_, command)) = entry.job() else { return false };
        entry.identifier().map_or(command == self.command, |identifier| identifier == self.identifier)
    }

    /// A random time is kept once it is there, and follows from the node so that a dry run can tell it.
    fn time(&self, index: usize, node: &str, old: Option<&str>) -> String {
        let ((name, least, greatest), wanted) = (TIMES[index], &self.times[index]);
        let bounds = || wanted.split_once(':').and_then(|(from, to)| from.parse().ok().zip(to.parse().ok()));
        let Some((from, to)) = (wanted == "random").then_some((least, greatest)).or_else(bounds) else {
            return wanted.clone();
        };
        let range = from.min(to)..=from.max(to);
        let digest = Sha256::digest([node, name, &self.identifier].join("\0"));
        let seed = u64::from_le_bytes(digest[..8].try_into().expect("8 bytes"));
        let kept = old.and_then(|old| old.parse().ok()).filter(|old| wanted == "random" || range.contains(old));
        kept.unwrap_or_else(|| fastrand::Rng::with_seed(seed).u64(range)).to_string()
    }

    fn entry(&self, node: &str, old: Option<&Entry>) -> Entry {
        let old_times = old.and_then(Entry::job).map(|(times, _)| times).unwrap_or_default();
        let times: Vec<_> =
            (0..self.times.len()).map(|index| self.time(index, node, old_times.get(index).copied())).collect();
        let comment = self.comment.clone().or(old.map(Entry::comment)).unwrap_or_default();
        let heading = format!("{} {IDENTIFIER}{}", comment.trim(), self.identifier);
        Entry {
            comments: heading.trim_start().lines().map(|line| format!("# {line}")).collect(),
            line: format!("{}{} {}", if self.disabled { DISABLED } else { "" }, times.join(" "), self.command),
        }
    }
}

/// Leaves `new` as the one entry that `is_old`. An entry that changes moves to the end, as in Salt.
fn replace(entries: &mut Vec<Entry>, new: Option<Entry>, is_old: impl Fn(&Entry) -> bool) {
    if !entries.iter().filter(|entry| is_old(entry)).eq(&new) {
        entries.retain(|entry| !is_old(entry));
        entries.extend(new);
    }
}

impl State for Job {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let node = &plan.site().node;
        let verb = if self.present { format!("run at `{}`", self.times.join(" ")) } else { "remove".into() };
        change_table(plan, &self.user, format!("{verb} the job `{}`", self.command), |entries| {
            let new = self.present.then(|| self.entry(node, entries.iter().find(|entry| self.is(entry))));
            replace(entries, new, |entry| self.is(entry));
        })
    }
}

struct Variable {
    user: String,
    name: String,
    value: Option<String>,
}

fn read_variable(args: &Args, value: Option<String>) -> Parsed {
    Ok(Box::new(Variable { user: user(args)?, name: args.word("name", args.name())?, value }))
}

impl State for Variable {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let summary = format!("{} {}", if self.value.is_some() { "set" } else { "unset" }, self.name);
        let new =
            self.value.as_ref().map(|value| Entry { comments: Vec::new(), line: format!("{}={value}", self.name) });
        change_table(plan, &self.user, summary, |entries| {
            replace(entries, new, |entry| entry.variable() == Some(&self.name))
        })
    }
}
