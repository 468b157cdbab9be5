//! The arguments that every state takes, other than requisites.

use std::path::PathBuf;
use std::time::Duration;

use super::modules::cmd::command_settings;
use super::{Args, Function, Parameter};
use crate::host::Command;
use crate::problem::Problem;
use crate::value::Value;

pub(super) const PARAMETERS: &[Parameter] = &[
    ("onlyif", "Commands that must all succeed for the state to run."),
    ("unless", "Commands; the state runs if any of them fails."),
    ("creates", "Paths; the state does not run if all of them exist."),
    ("check_cmd", "Commands that run after the state and decide whether it succeeded."),
    ("retry", "`True`, or a map of `attempts` (2), `interval` (30 seconds) and `splay` (0)."),
    ("failhard", "Whether a failure ends the node's run."),
    ("no_log", "Whether to keep the state's changes and output out of the report."),
    ("parallel", "Accepted; the states of one host still run one after another."),
    ("reload_modules", "Accepted; there is nothing to reload."),
    ("reload_grains", "Accepted; grains are gathered once, before the first state."),
    ("reload_pillar", "Accepted; the pillar does not change during a run."),
    ("fire_event", "Accepted; `-o events` reports every state."),
    ("aggregate", "Accepted; packages are installed state by state."),
    ("saltenv", "Accepted; there is one set of state folders."),
];

/// These apply to a state's guards even where its function does not take them.
pub(super) const GUARD_SETTINGS: [&str; 7] = ["cwd", "runas", "env", "prepend_path", "umask", "timeout", "shell"];

#[derive(Default)]
pub(super) struct Conditions {
    onlyif: Vec<String>,
    unless: Vec<String>,
    check: Vec<String>,
    settings: Command,
    pub creates: Vec<PathBuf>,
    pub retry: Retry,
    pub failhard: bool,
    pub no_log: bool,
}

#[derive(Default)]
pub(super) struct Retry {
    /// Beyond the first.
    pub attempts: u32,
    interval: f64,
    splay: f64,
}

impl Retry {
    fn read(args: &Args) -> Result<Self, Problem> {
        let Some(value) = args.value("retry").filter(|value| value.as_bool() != Some(false)) else {
            return Ok(Self::default());
        };
        let mut retry = Self { attempts: 1, interval: 30.0, splay: 0.0 };
        for (key, value) in if value.as_bool().is_some() { Vec::new() } else { args.pairs("retry")? } {
            let number = value.to_text().parse::<f64>().ok().filter(|number| (0.0..1e6).contains(number));
            match (key.as_str(), number) {
                ("attempts", Some(attempts)) => retry.attempts = (attempts as u32).saturating_sub(1),
                ("interval", Some(seconds)) => retry.interval = seconds,
                ("splay", Some(seconds)) => retry.splay = seconds,
                ("until", _) if value.as_bool() == Some(true) => {}
                _ => {
                    return Err(
                        args.wrong("retry", "takes numbers for `attempts`, `interval` and `splay`, and `until: True`")
                    );
                }
            }
        }
        Ok(retry)
    }

    pub fn delay(&self) -> Duration {
        Duration::from_secs_f64(self.interval + fastrand::f64() * self.splay)
    }
}

fn commands(args: &Args, key: &str) -> Result<Vec<String>, Problem> {
    let command = |value: &Value| match value.as_bool() {
        Some(constant) => Ok(constant.to_string()),
        None if value.as_map().is_some() => {
            Err(args.wrong(key, "takes shell commands; kmodel does not implement `fun:` here"))
        }
        None => args.scalar(key, value),
    };
    args.value(key).map_or(&[][..], Value::one_or_many).iter().map(command).collect()
}

impl Conditions {
    pub fn read(args: &Args, function: &Function) -> Result<Self, Problem> {
        let mut conditions = Self {
            onlyif: commands(args, "onlyif")?,
            unless: commands(args, "unless")?,
            // file.managed has a `check_cmd` of its own, which tests the new file.
            check: if function.accepts("check_cmd") { Vec::new() } else { commands(args, "check_cmd")? },
            settings: Command::default(),
            creates: args
                .list("creates")?
                .iter()
                .map(|path| args.absolute("creates", path))
                .collect::<Result<_, _>>()?,
            retry: Retry::read(args)?,
            failhard: args.flag("failhard", false)?,
            no_log: args.flag("no_log", false)?,
        };
        if conditions.has_guard() {
            conditions.settings = command_settings(args)?;
            // The `shell` of user.present is the user's, and may be nologin.
            conditions.settings.shell.take_if(|_| args.chunk.module != "cmd" && function.accepts("shell"));
        }
        Ok(conditions)
    }

    pub fn has_guard(&self) -> bool {
        !self.onlyif.is_empty() || !self.unless.is_empty()
    }

    /// The paths that the guards look at, if they are so plain that they depend on nothing else.
    pub fn guard_paths(&self) -> Option<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for command in self.onlyif.iter().chain(&self.unless) {
            let words = shlex::split(command).filter(|_| !command.contains(|c| "$`*?[;&|<>(){}~\n".contains(c)))?;
            let (program, rest) = words.split_first()?;
            let patterns = match program.as_str() {
                "true" | "false" | "test" | "ls" | "stat" | "cat" | "cmp" => 0,
                "grep" => 1,
                _ => return None,
            };
            paths.extend(
                rest.iter().filter(|word| !word.starts_with('-') && *word != "!").skip(patterns).map(PathBuf::from),
            );
        }
        paths.iter().all(|path| path.is_absolute()).then_some(paths)
    }

    /// A script that succeeds if the state is to run.
    pub fn guard(&self, shell: &str) -> Option<String> {
        let all = |commands: &[String]| {
            let script =
                |text: &String| Command { text: text.clone(), ..self.settings.clone() }.or_shell(shell).silenced();
            commands.iter().map(script).collect::<Vec<_>>().join(" && ")
        };
        match (self.onlyif.is_empty(), self.unless.is_empty()) {
            (true, true) => None,
            (false, true) => Some(all(&self.onlyif)),
            (true, false) => Some(format!("! {{ {}; }}", all(&self.unless))),
            (false, false) => Some(format!("{} && ! {{ {}; }}", all(&self.onlyif), all(&self.unless))),
        }
    }

    /// A script whose status replaces the state's own.
    pub fn check(&self, shell: &str) -> Option<String> {
        let scripts: Vec<_> = self.check.iter().map(|text| Command::new(text).or_shell(shell).captured()).collect();
        (!scripts.is_empty()).then(|| format!("{{ {} || ! echo check_cmd failed; }}", scripts.join(" && ")))
    }
}
