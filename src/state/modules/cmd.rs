//! Commands and scripts.

use std::path::PathBuf;

use super::file::content::{self, Content};
use crate::host::{Command, Output, capture, quote};
use crate::problem::Problem;
use crate::state::chunk::Chunk;
use crate::state::plan::{Effect, Plan, Planned, Talked};
use crate::state::{Args, Blob, Function, Parameter, Parsed, Site, State};

const SETTINGS: &[Parameter] = &[
    ("cwd", "The folder to run in; by default the user's home."),
    ("runas", "The user to run as."),
    ("user", "The older name of `runas`."),
    ("shell", "The shell; by default the login shell if that is a POSIX one, else `/bin/sh`."),
    ("env", "Environment variables, as a map or a list of maps."),
    ("prepend_path", "Folders to put at the start of `PATH`."),
    ("umask", "The umask; by default 022."),
    ("stdin", "Text for standard input, in which `\\n` is a line break. Otherwise the input is empty."),
    ("timeout", "Seconds after which the command is killed and fails."),
    ("ignore_timeout", "Whether reaching `timeout` counts as success."),
    ("success_retcodes", "Exit statuses that count as success, besides 0."),
    ("bg", "Whether to leave the command running and go on."),
    ("stateful", "Whether the command says if it changed anything, with JSON or a last line of `changed=yes`."),
    ("hide_output", "Whether to keep the output out of the report."),
    ("output_loglevel", "`quiet` hides the output; other levels have no effect."),
    ("python_shell", "Accepted; commands always run in a shell."),
];
const SCRIPT: &[Parameter] = &[("args", "The script's arguments, as shell text or a list of words.")];
const LACKS: &str =
    "root password group use_vt clean_env success_stdout success_stderr stdin_raw_newlines reset_system_locale";

const fn command(name: &'static str, about: &'static str, parse: fn(&Args) -> Parsed) -> Function {
    Function::new(name, about, parse).takes(&[SETTINGS]).lacks(LACKS).lenient().reacts()
}

pub const FUNCTIONS: &[Function] = &[
    command("cmd.run", "Runs `name` in a shell.", |args| read(args, None, false)),
    command("cmd.wait", "Runs `name` in a shell when something that it watches has changed.", |args| {
        read(args, None, true)
    }),
    command("cmd.watch", "Another name for `cmd.wait`.", |args| read(args, None, true)),
    command(
        "cmd.script",
        "Sends a script to the host and runs it. `name` can hold its source and arguments.",
        |args| read_script(args, false),
    )
    .takes(&[content::SOURCE, content::TEMPLATE, SCRIPT, SETTINGS]),
    command("cmd.wait_script", "Runs a script when something that it watches has changed.", |args| {
        read_script(args, true)
    })
    .takes(&[content::SOURCE, content::TEMPLATE, SCRIPT, SETTINGS]),
];

/// A command without text, set up by a state's `cwd`, `runas`, `env` and their like.
pub fn command_settings(args: &Args) -> Result<Command, Problem> {
    let mut env = Vec::new();
    for (name, value) in args.pairs("env")? {
        if !Command::is_variable_name(&name) {
            return Err(args.wrong("env", &format!("holds `{name}`, which is no variable name")));
        }
        env.push((name, args.scalar("env", value)?));
    }
    let older_runas = if args.chunk.module == "cmd" { args.nonempty("user")? } else { None };
    Ok(Command {
        shell: args.nonempty("shell")?,
        user: args.nonempty("runas")?.or(older_runas).map(|user| args.word("runas", user)).transpose()?,
        cwd: args.path("cwd")?.map(|path| path.display().to_string()),
        env,
        prepend_path: args.nonempty("prepend_path")?,
        umask: args.mode("umask")?,
        timeout: args.number::<f64>("timeout")?.map(|seconds| seconds.ceil() as u64).filter(|seconds| *seconds > 0),
        ..Command::default()
    })
}

struct Run {
    name: String,
    command: Command,
    script: Option<Content>,
    waits: bool,
    successes: Vec<String>,
    ignores_timeout: bool,
    background: bool,
    stateful: bool,
    hidden: bool,
}

fn read_script(args: &Args, waits: bool) -> Parsed {
    let name = args.name();
    let (first, rest) = name.split_once(' ').unwrap_or((&name, ""));
    let content = match Content::read(args)? {
        Some(content) => content,
        None => Content::at(args, "name", first)?,
    };
    let words = match args.value("args") {
        Some(list) if list.is_container() => crate::host::quote_all(args.list("args")?),
        Some(_) => args.required("args")?,
        None => rest.to_owned(),
    };
    // An id such as `set up the database` is no command line.
    let words = if args.value("args").is_none() && args.value("source").is_some() && *args.chunk.id == name {
        String::new()
    } else {
        words
    };
    read(args, Some((content, words)), waits)
}

fn read(args: &Args, script: Option<(Content, String)>, waits: bool) -> Parsed {
    let text = script.as_ref().map_or(args.name(), |(_, words)| format!("\"$KMODEL_FILE\" {words}"));
    if script.is_none() && args.value("template").is_some() && (text.contains("{{") || text.contains("{%")) {
        return Err(args.wrong("template", "is not implemented; let the state file itself fill in the command"));
    }
    let stdin = args.text("stdin")?.map(|text| text.replace("\\n", "\n").into_bytes());
    let successes = args.list("success_retcodes")?;
    if successes.iter().any(|status| status.parse::<u8>().is_err()) {
        return Err(args.wrong("success_retcodes", "must be numbers from 0 to 255"));
    }
    Ok(Box::new(Run {
        name: args.name(),
        command: Command { text, stdin, ..command_settings(args)? },
        script: script.map(|(content, _)| content),
        waits,
        successes,
        ignores_timeout: args.flag("ignore_timeout", false)?,
        background: args.flag("bg", false)?,
        stateful: args.flag("stateful", false)?,
        hidden: args.flag("hide_output", false)? || args.text("output_loglevel")?.as_deref() == Some("quiet"),
    }))
}

impl Run {
    fn shell_text(&self, shell: &str) -> String {
        let mut script = self.command.clone().or_shell(shell).script();
        if self.script.is_some() {
            script.insert_str(0, "export KMODEL_FILE=\"$k_tmp\"\n");
        }
        if self.background {
            // The job takes over the script's file, which it has yet to open.
            let job = format!("(trap '' HUP; (\n{script}\n); k_discard) >/dev/null 2>&1 &");
            return format!("{} && k_tmp=''", capture(&job));
        }
        let mut text = self.command.capture(&script) + if self.hidden && !self.stateful { " >/dev/null" } else { "" };
        if !self.successes.is_empty() {
            text += &format!(" || case $k_status in {}) ;; *) (exit $k_status) ;; esac", self.successes.join("|"));
        }
        if self.ignores_timeout && self.command.timeout.is_some() {
            text += " || [ $k_late = 1 ] || (exit $k_status)";
        }
        text
    }
}

impl State for Run {
    fn plan(&self, plan: &mut Plan) -> Planned {
        if self.waits && !plan.triggered() {
            return Ok(());
        }
        let (summary, mut text) = (format!("run {}", self.name), self.shell_text(&plan.login().shell));
        if let Some(user) = &self.command.user {
            plan.existing_user(user)?;
        }
        let script = self.script.as_ref().map(|script| script.load(plan)).transpose()?;
        if script.is_some() {
            let give = self
                .command
                .user
                .as_ref()
                .map(|user| format!("chown {} -- \"$k_tmp\" && ", quote(user)))
                .unwrap_or_default();
            text = format!("{give}chmod 500 -- \"$k_tmp\" && {{ {text}; }}");
        }
        match script {
            Some(script) => plan.act_with_file(summary, &script, text, Effect::Arbitrary),
            None => plan.act(summary, text, Effect::Arbitrary),
        }
        if self.stateful {
            plan.doubt("the command itself says whether it changes anything");
            let hidden = self.hidden;
            plan.judge(move |output| judge(output, hidden));
        }
        Ok(())
    }

    fn files(&self, site: &Site, chunk: &Chunk) -> Result<Vec<(PathBuf, Blob)>, Problem> {
        let script = self.script.as_ref().map(|script| script.offline(site, chunk)).transpose()?.flatten();
        let first_line = script.as_ref().and_then(|script| script.bytes()?.split(|byte| *byte == b'\n').next());
        if first_line.is_some_and(|line| line.starts_with(b"#!") && line.ends_with(b"\r")) {
            let problem = Problem::new("the script has Windows line ends, with which a host cannot start it");
            return Err(problem.at(chunk.span, "this state").help("save it with LF line ends"));
        }
        Ok(Vec::new())
    }
}

/// Reads what a stateful command says of itself.
fn judge(output: Output, hidden: bool) -> Talked {
    let text = output.text();
    let said: Option<Vec<(String, String)>> = match serde_json::from_str::<serde_json::Map<_, _>>(&text) {
        Ok(fields) => Some(
            fields
                .into_iter()
                .map(|(key, value)| (key, value.as_str().map_or(value.to_string(), str::to_owned)))
                .collect(),
        ),
        Err(_) => shlex::split(text.lines().last().unwrap_or_default()).and_then(|words| {
            words.iter().map(|word| word.split_once('=').map(|(key, value)| (key.into(), value.into()))).collect()
        }),
    };
    let shown = if hidden { String::new() } else { text };
    let is_yes = |value: &str| ["yes", "true", "1"].contains(&value.to_lowercase().as_str());
    match said {
        _ if !output.succeeded() => Talked::Failed(format!("failed with exit status {}\n{shown}", output.status)),
        None => Talked::Failed("a stateful command must print JSON, or end with a line of name=value pairs".into()),
        Some(fields) if fields.iter().any(|(key, value)| key == "changed" && is_yes(value)) => Talked::Changed(shown),
        Some(_) => Talked::Unchanged,
    }
}
