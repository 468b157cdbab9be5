//! `module.run`: the execution functions that formulas call from states.

use super::{edit_lines, fstab};
use crate::host::{capture, quote, quote_path};
use crate::problem::Problem;
use crate::state::chunk::Chunk;
use crate::state::modules::pkg::Manager;
use crate::state::plan::{Effect, Plan, Planned, WriteOptions};
use crate::state::requisite::KEYWORDS;
use crate::state::{Args, Function, Parsed, State, conditions, modules};
use crate::value::{Map, Value};

const ABOUT: &str = "Calls a function, written as `name` with arguments beside it or as `- function: [arguments]`. \
    As in Salt, that always counts as a change. There are: `cmd.run`, `cmd.shell`, `file.replace`, `htpasswd.userdel`, \
    `mount.rm_fstab`, `partition.mklabel`, `partition.mkpart`, `partition.probe`, `pkg.refresh_db`, `service.disable`, \
    `service.enable`, `service.reload`, `service.restart`, `service.start`, `service.stop`, `service.systemctl_reload`, \
    `sysfs.write` and `xfs.mkfs`; and, with nothing to do here, `mine.send`, `mine.update`, `saltutil.refresh_pillar`, \
    `saltutil.sync_all`, `saltutil.sync_grains` and `test.ping`.";

pub const FUNCTIONS: &[Function] = &[
    Function::new("module.run", ABOUT, |args| read(args, false)).open().reacts(),
    Function::new("module.wait", "Like `module.run`, when something that it watches has changed.", |args| {
        read(args, true)
    })
    .open()
    .reacts(),
];

/// A function's name, its parameters in order, and how a call is read.
type Callable = (&'static str, &'static [&'static str], fn(&Args) -> Parsed);

/// Stands for arguments of any name.
const ANY: &str = "*";

const CALLABLES: &[Callable] = &[
    ("cmd.run", &["cmd", "cwd", "runas", "shell", "env", "timeout", "python_shell"], |args| {
        as_state(args, "cmd.run", "cmd")
    }),
    ("cmd.shell", &["cmd", "cwd", "runas", "shell", "env", "timeout"], |args| as_state(args, "cmd.run", "cmd")),
    (
        "file.replace",
        &[
            "path",
            "pattern",
            "repl",
            "count",
            "flags",
            "bufsize",
            "append_if_not_found",
            "prepend_if_not_found",
            "not_found_content",
            "backup",
        ],
        |args| as_state(args, "file.replace", "path"),
    ),
    ("htpasswd.userdel", &["pwfile", "user"], |args| {
        let (file, start) = (args.absolute("pwfile", &args.required("pwfile")?)?, args.required("user")? + ":");
        planner(move |plan| {
            edit_lines(plan, &file, &WriteOptions::default(), |lines| lines.retain(|line| !line.starts_with(&start)))
                .map(drop)
        })
    }),
    ("mount.rm_fstab", &["name", "device", "config"], |args| {
        let (table, folder, device) = (fstab::path(args)?, args.required("name")?, args.required("device")?);
        planner(move |plan| fstab::remove(plan, &table, &folder, Some(&device)))
    }),
    ("partition.mklabel", &["device", "label_type"], |args| {
        let label = args.required("label_type")?;
        let label = args.word("label_type", if label == "dos" { "msdos".into() } else { label })?;
        tool(format!("parted -s {} mklabel {}", words(args, &["device"], true)?, quote(label)))
    }),
    ("partition.mkpart", &["device", "part_type", "fs_type", "start", "end"], |args| {
        let (kind, format) = (words(args, &["part_type"], true)?, words(args, &["fs_type"], false)?);
        let (device, bounds) = (words(args, &["device"], true)?, words(args, &["start", "end"], true)?);
        tool(format!("parted -s {device} mkpart {kind} {format} {bounds}"))
    }),
    ("partition.probe", &["device"], |args| tool(format!("partprobe {}", words(args, &["device"], false)?))),
    ("xfs.mkfs", &["device"], |args| tool(format!("mkfs.xfs -f {}", words(args, &["device"], true)?))),
    ("pkg.refresh_db", &[], |_| {
        planner(|plan| {
            let manager = Manager::of_host(plan)?;
            plan.act("refresh the package lists", manager.refresh_anew(), Effect::Incidental);
            Ok(())
        })
    }),
    ("service.disable", &["name"], systemctl),
    ("service.enable", &["name"], systemctl),
    ("service.reload", &["name"], systemctl),
    ("service.restart", &["name"], systemctl),
    ("service.start", &["name"], systemctl),
    ("service.stop", &["name"], systemctl),
    ("service.systemctl_reload", &[], |_| {
        step("reload systemd's units", "systemctl daemon-reload", Effect::Incidental)
    }),
    ("sysfs.write", &["key", "value"], |args| {
        let (key, value) = (args.required("key")?, args.required("value")?);
        let path = args.absolute("key", &format!("/sys/{}", key.strip_prefix("/sys/").unwrap_or(&key)))?;
        let script = format!("printf '%s\\n' {} >{}", quote(&value), quote_path(&path));
        step(format!("write {value} to {}", path.display()), script, Effect::Incidental)
    }),
    // The mine answers from the model, so nothing need be sent to it.
    ("mine.send", &[ANY], nothing),
    ("mine.update", &[], nothing),
    ("saltutil.refresh_pillar", &[], nothing),
    ("saltutil.sync_all", &["saltenv", "refresh"], nothing),
    ("saltutil.sync_grains", &["saltenv", "refresh"], nothing),
    ("test.ping", &[], nothing),
];

struct Planner<F>(F);

impl<F: Fn(&mut Plan) -> Planned + Send + Sync> State for Planner<F> {
    fn plan(&self, plan: &mut Plan) -> Planned {
        self.0(plan)
    }
}

fn planner(plan: impl Fn(&mut Plan) -> Planned + Send + Sync + 'static) -> Parsed {
    Ok(Box::new(Planner(plan)))
}

fn nothing(_: &Args) -> Parsed {
    planner(|_| Ok(()))
}

fn step(summary: impl Into<String>, script: impl AsRef<str>, effect: Effect) -> Parsed {
    let (summary, script) = (summary.into(), capture(script.as_ref()));
    planner(move |plan| {
        plan.act(&summary, &script, effect);
        Ok(())
    })
}

fn tool(command: String) -> Parsed {
    step(format!("run {command}"), &command, Effect::Arbitrary)
}

/// The arguments under `keys`, as shell words.
fn words(args: &Args, keys: &[&str], required: bool) -> Result<String, Problem> {
    let given = keys.iter().filter(|key| required || args.value(key).is_some());
    Ok(given.map(|key| args.word(key, args.required(key)?).map(quote)).collect::<Result<Vec<_>, _>>()?.join(" "))
}

fn systemctl(args: &Args) -> Parsed {
    let (verb, unit) = (&args.chunk.function, words(args, &["name"], true)?);
    let script = format!("systemctl daemon-reload && systemctl -q {verb} -- {unit}");
    step(format!("{verb} {}", args.required("name")?), script, Effect::Incidental)
}

/// Reads a call as the state function that does the same, with the argument `key` for its name.
fn as_state(args: &Args, function: &str, key: &str) -> Parsed {
    let function = modules::all().find(|known| known.name == function).expect("a built-in function");
    (function.parse)(&Args { chunk: &Chunk { name: args.required(key)?, ..args.chunk.clone() } })
}

/// Reads one call, whose arguments are plain values by position and maps by name.
fn call(outer: &Args, name: &str, given: &[Value]) -> Parsed {
    let here = |problem: Problem| problem.at(outer.chunk.span, format!("in the state `{}`", outer.chunk.id));
    let Some((_, parameters, parse)) = CALLABLES.iter().find(|(known, ..)| *known == name) else {
        let problem = Problem::new(format!("kmodel has no function `{name}` for {}", outer.chunk.full_function()));
        return Err(
            here(problem.note(super::external::how(name))).suggest(name, CALLABLES.iter().map(|(name, ..)| *name))
        );
    };
    let (mut arguments, mut unnamed) = (Map::default(), parameters.iter());
    for item in given.iter().filter(|item| !item.is_null()) {
        if item.as_map().is_none() {
            let key =
                unnamed.next().ok_or_else(|| here(Problem::new(format!("{name} is given too many arguments"))))?;
            arguments.insert((*key).into(), item.clone());
        }
        for (key, value) in item.entries() {
            let key = key.strip_prefix("m_").unwrap_or(key);
            if !parameters.contains(&key) && !parameters.contains(&ANY) {
                let problem = Problem::new(format!("kmodel does not implement the argument `{key}` of {name}"));
                return Err(here(problem).suggest(key, *parameters));
            }
            arguments.insert(key.into(), value.clone());
        }
    }
    let (module, function) = name.split_once('.').expect("the table has only dotted names");
    let chunk = Chunk { module: module.into(), function: function.into(), args: arguments, ..outer.chunk.clone() };
    parse(&Args { chunk: &chunk })
}

/// The arguments that are meant for a state's function, and not for the engine.
pub fn own_arguments(chunk: &Chunk) -> Map {
    let is_global = |key: &str| {
        KEYWORDS.iter().any(|(keyword, ..)| *keyword == key)
            || conditions::PARAMETERS.iter().any(|(name, _)| *name == key)
    };
    chunk.args.iter().filter(|(key, _)| !is_global(key)).map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// The functions that a `module.run` names, each with its arguments.
pub fn calls(chunk: &Chunk) -> Vec<(String, Vec<Value>)> {
    let mut own = own_arguments(chunk);
    if !own.is_empty() && own.keys().all(|key| key.contains('.')) {
        return own.iter().map(|(name, given)| (name.to_string(), given.one_or_many().to_vec())).collect();
    }
    let keywords = own.shift_remove("kwargs");
    vec![(chunk.name.clone(), [Value::from(own)].into_iter().chain(keywords).collect())]
}

fn read(args: &Args, waits: bool) -> Parsed {
    let read_one = |(name, given): (String, Vec<Value>)| Ok((call(args, &name, &given)?, name));
    let calls = calls(args.chunk).into_iter().map(read_one).collect::<Result<Vec<_>, Problem>>()?;
    planner(move |plan| {
        for (call, name) in calls.iter().filter(|_| !waits || plan.triggered()).collect::<Vec<_>>() {
            call.plan(plan)?;
            if !plan.has_changed() {
                plan.act(format!("call {name}"), ":", Effect::Contained);
            }
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_reference_names_every_function() {
        assert!(super::CALLABLES.iter().all(|(name, ..)| super::ABOUT.contains(&format!("`{name}`"))));
    }
}
