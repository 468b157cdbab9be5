//! Calls that ask the node's host. Without one they answer as a bare host would, and are recorded as unknown.

use super::Call;
use super::data::grains;
use crate::host::{Command, quote, quote_all};
use crate::template::frame::Frame;
use crate::template::python::{Args, Dict, List, Result, Value, fault, items_of, none, str_of, text_of};
use crate::template::{HostAnswer, PythonRegex, RegexFlags};
use std::collections::BTreeSet;
use std::net::IpAddr;

pub const CALLS: &[(&str, Call)] = &[
    // In templates Salt makes `cmd.run` another name for `cmd.shell`.
    ("cmd.run", |frame, args| Ok(stdout(&command(frame, "cmd.run", args, true)?).into())),
    ("cmd.shell", |frame, args| Ok(stdout(&command(frame, "cmd.shell", args, true)?).into())),
    ("cmd.run_stdout", |frame, args| Ok(stdout(&command(frame, "cmd.run_stdout", args, false)?).into())),
    ("cmd.run_stderr", |frame, args| Ok(trimmed(&command(frame, "cmd.run_stderr", args, false)?.stderr).into())),
    ("cmd.retcode", |frame, args| Ok(command(frame, "cmd.retcode", args, false)?.status.into())),
    ("cmd.run_all", |frame, args| {
        let answer = command(frame, "cmd.run_all", args, false)?;
        Dict::from_pairs([
            ("pid", Value::from(0)),
            ("retcode", answer.status.into()),
            ("stdout", stdout(&answer).into()),
            ("stderr", trimmed(&answer.stderr).into()),
        ])
    }),
    ("cmd.has_exec", |frame, args| Ok(which(frame, args)?.is_some().into())),
    ("cmd.which", |frame, args| Ok(which(frame, args)?.into())),
    ("file.file_exists", |frame, args| holds(frame, "file.file_exists", "test -f {}", args, "path")),
    ("file.directory_exists", |frame, args| holds(frame, "file.directory_exists", "test -d {}", args, "path")),
    ("file.is_link", |frame, args| holds(frame, "file.is_link", "test -L {}", args, "path")),
    ("file.read", |frame, args| Ok(read_file(frame, args.bind(["path"])?[0].text()?)?.into())),
    ("file.search", |frame, args| search(frame, args, "pattern")),
    ("file.contains_regex", |frame, args| search(frame, args, "regex")),
    ("service.available", |frame, args| holds(frame, "service.available", "systemctl cat -- {}", args, "name")),
    ("service.enabled", |frame, args| holds(frame, "service.enabled", IS_ENABLED, args, "name")),
    ("service.status", |frame, args| holds(frame, "service.status", "systemctl is-active -- {}", args, "name")),
    ("user.info", user_info),
    ("user.list_groups", |frame, args| List::from_items(groups_of(frame, args.bind(["name"])?[0].text()?)?)),
    ("user.primary_group", |frame, args| {
        Ok(stdout(&ask(frame, "user.primary_group", "id -gn -- {}", &[args.bind(["name"])?[0].text()?])?).into())
    }),
    ("user.list_users", |frame, args| {
        args.bind([])?;
        let entries = stdout(&ask(frame, "user.list_users", "k_accounts passwd", &[])?);
        let names: BTreeSet<_> = entries.lines().filter_map(|line| line.split(':').next()).collect();
        List::from_items(names)
    }),
    ("environ.get", |frame, args| {
        let [name, default] = args.bind(["key", "default"])?;
        let answer = ask(frame, "environ.get", "printenv {}", &[name.text()?])?;
        Ok(if answer.status == 0 { stdout(&answer).into() } else { default.or("") })
    }),
    ("group.info", group_info),
    ("pkg.version", package_version),
    ("hosts.list_hosts", list_hosts),
    ("dig.A", |frame, args| resolve(frame, args, "dig.A", IpAddr::is_ipv4)),
    ("dig.AAAA", |frame, args| resolve(frame, args, "dig.AAAA", IpAddr::is_ipv6)),
    ("dnsutil.A", |frame, args| resolve(frame, args, "dnsutil.A", IpAddr::is_ipv4)),
    ("dnsutil.AAAA", |frame, args| resolve(frame, args, "dnsutil.AAAA", IpAddr::is_ipv6)),
    ("test.provider", provider),
];

/// Of an alias, `is-enabled` says only that it is one.
const IS_ENABLED: &str =
    r#"name={}; unit=$(systemctl show -p Id -- "$name") || unit=$name; systemctl is-enabled -- "${unit#Id=}""#;

fn run(frame: &Frame, call: &str, script: &str) -> Result<HostAnswer> {
    let Some(host) = frame.renderer.host() else {
        frame.renderer.note_unknown(call, &frame.file);
        return Ok(HostAnswer { status: 1, ..HostAnswer::default() });
    };
    if script.contains('\0') {
        return Err(fault("a shell command cannot hold a NUL byte"));
    }
    host.run(script).map_err(fault)
}

/// Runs `script` with each `{}` replaced by one of `words`, quoted.
fn ask(frame: &Frame, call: &str, script: &str, words: &[&str]) -> Result<HostAnswer> {
    let words = words.iter().map(quote).chain(std::iter::repeat(String::new()));
    run(frame, call, &script.split("{}").zip(words).map(|(piece, word)| piece.to_owned() + &word).collect::<String>())
}

fn grain(frame: &Frame, name: &str) -> String {
    Dict::of(grains(frame)).and_then(|grains| grains.field(name)).unwrap_or_default().to_string()
}

fn trimmed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_owned()
}

fn stdout(answer: &HostAnswer) -> String {
    trimmed(&answer.stdout)
}

fn holds(frame: &Frame, call: &str, script: &str, args: Args, parameter: &'static str) -> Result<Value> {
    Ok((ask(frame, call, script, &[args.bind([parameter])?[0].text()?])?.status == 0).into())
}

fn command(frame: &Frame, call: &str, mut args: Args, is_shell: bool) -> Result<HostAnswer> {
    // These only steer Salt's own log.
    for name in ["output_loglevel", "ignore_retcode", "quiet"] {
        args.take(name);
    }
    let [line, folder, input, user, shell, use_shell, environment, timeout] =
        args.bind(["cmd", "cwd", "stdin", "runas", "shell", "python_shell", "env", "timeout"])?;
    let words = match line.value()? {
        words if List::of(words).is_some() => {
            items_of(words)?.iter().map(|word| Ok(str_of(word)?.into_owned())).collect::<Result<_>>()?
        }
        _ if use_shell.flag(is_shell)? => Vec::new(),
        line => shlex::split(text_of(line)?).ok_or_else(|| fault("the command has an open quote"))?,
    };
    let mut env = Vec::new();
    for (name, value) in environment.given()?.map(Dict::expect).transpose()?.map(Dict::pairs).unwrap_or_default() {
        let name = str_of(&name)?.into_owned();
        if !Command::is_variable_name(&name) {
            return Err(fault(format!("`env` holds `{name}`, which is no variable name")));
        }
        env.push((name, str_of(&value)?.into_owned()));
    }
    let login_shell = Some(grain(frame, "shell")).filter(|shell| Command::is_posix_shell(shell));
    let command = Command {
        text: if words.is_empty() { line.text()?.to_owned() } else { quote_all(&words) },
        shell: shell.optional_text()?.map(str::to_owned).or(login_shell),
        user: user.optional_text()?.map(str::to_owned),
        cwd: folder.optional_text()?.map(str::to_owned),
        stdin: input.optional_text()?.map(Vec::from),
        timeout: timeout.optional_int()?.and_then(|seconds| seconds.try_into().ok()).filter(|seconds| *seconds > 0),
        env,
        ..Command::default()
    };
    run(frame, call, &format!("{}{}", if is_shell { "exec 2>&1\n" } else { "" }, command.script()))
}

fn which(frame: &Frame, args: Args) -> Result<Option<String>> {
    // `command -v` would give a builtin's bare name.
    const SEARCH: &str = r#"name={} IFS=:
for folder in $PATH; do
    case $name in */*) path=$name ;; *) path=$folder/$name ;; esac
    if [ -f "$path" ] && [ -x "$path" ]; then printf %s "$path"; exit; fi
done
exit 1"#;
    let answer = ask(frame, "cmd.which", SEARCH, &[args.bind(["cmd"])?[0].text()?])?;
    Ok((answer.status == 0).then(|| stdout(&answer)))
}

pub fn read_file(frame: &Frame, path: &str) -> Result<String> {
    let answer = ask(frame, "file.read", "cat -- {}", &[path])?;
    match answer.stderr.is_empty() {
        true => Ok(String::from_utf8_lossy(&answer.stdout).into_owned()),
        false => Err(fault(trimmed(&answer.stderr))),
    }
}

fn search(frame: &Frame, args: Args, parameter: &'static str) -> Result<Value> {
    let [path, pattern, _] = args.bind(["path", parameter, "ignore_if_missing"])?;
    let regex =
        PythonRegex::new(pattern.text()?, RegexFlags { multiline: true, ..RegexFlags::default() }).map_err(fault)?;
    let answer = ask(frame, "file.search", "cat -- {}", &[path.text()?])?;
    Ok((answer.status == 0 && regex.search(&String::from_utf8_lossy(&answer.stdout)).map_err(fault)?.is_some()).into())
}

/// The fields of a name's line in `passwd` or `group`.
fn entry(frame: &Frame, call: &str, database: &str, args: Args) -> Result<Vec<String>> {
    let [name] = args.bind(["name"])?;
    let name = str_of(name.value()?)?;
    let answer = ask(frame, call, "k_accounts {} {}", &[database, &name])?;
    let found = stdout(&answer)
        .lines()
        .map(|line| line.split(':').map(str::to_owned).collect::<Vec<_>>())
        .find(|fields| fields[0] == name);
    Ok(found.unwrap_or_default())
}

fn number(field: &str) -> Value {
    field.parse::<i64>().map_or_else(|_| none(), Value::from)
}

fn groups_of(frame: &Frame, user: &str) -> Result<Vec<String>> {
    let mut groups: Vec<String> =
        stdout(&ask(frame, "user.info", "id -Gn -- {}", &[user])?).split_whitespace().map(str::to_owned).collect();
    groups.sort();
    Ok(groups)
}

fn user_info(frame: &Frame, args: Args) -> Result<Value> {
    let [name, password, uid, gid, comment, home, shell] = &entry(frame, "user.info", "passwd", args)?[..] else {
        return Ok(Dict::empty());
    };
    let groups = List::from_items(groups_of(frame, name)?)?;
    let account = [
        ("gid", number(gid)),
        ("groups", groups),
        ("home", home.into()),
        ("name", name.into()),
        ("passwd", password.into()),
        ("shell", shell.into()),
        ("uid", number(uid)),
    ];
    let details = comment.splitn(5, ',').chain(std::iter::repeat("")).map(Value::from);
    Dict::from_pairs(
        account
            .into_iter()
            .chain(["fullname", "roomnumber", "workphone", "homephone", "other"].into_iter().zip(details)),
    )
}

fn group_info(frame: &Frame, args: Args) -> Result<Value> {
    let [name, password, gid, members] = &entry(frame, "group.info", "group", args)?[..] else {
        return Ok(Dict::empty());
    };
    let members = List::from_items(members.split(',').filter(|member| !member.is_empty()))?;
    Dict::from_pairs([("name", name.into()), ("passwd", password.into()), ("gid", number(gid)), ("members", members)])
}

fn package_version(frame: &Frame, args: Args) -> Result<Value> {
    const QUERY: &str = r#"name={}
if command -v dpkg-query >/dev/null; then dpkg-query -Wf '${db:Status-Status} ${Version}\n' -- "$name" | sed -n 's/^installed //p'
elif command -v rpm >/dev/null; then rpm -q --quiet -- "$name" && rpm -q --qf '%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n' -- "$name"
else apk info -ev -- "$name" | cut -c "$((${#name} + 2))-"; fi"#;
    let names = args.rest()?;
    let version = |name: &Value| {
        Ok(Value::from(
            stdout(&ask(frame, "pkg.version", QUERY, &[text_of(name)?])?).lines().next().unwrap_or_default(),
        ))
    };
    match &names[..] {
        [name] => version(name),
        _ => Dict::from_pairs(names.iter().map(|name| Ok((name.clone(), version(name)?))).collect::<Result<Vec<_>>>()?),
    }
}

/// Each address with a list of its names: the shape that Salt gave until 3001, and that formulas expect.
fn list_hosts(frame: &Frame, args: Args) -> Result<Value> {
    args.bind([])?;
    let mut hosts = indexmap::IndexMap::<&str, Vec<&str>>::new();
    let text = stdout(&ask(frame, "hosts.list_hosts", "cat /etc/hosts", &[])?);
    for line in text.lines() {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        if let Some(address) = words.next() {
            hosts.entry(address).or_default().extend(words);
        }
    }
    Dict::from_pairs(
        hosts
            .into_iter()
            .map(|(address, names)| Ok((address, List::from_items(names)?)))
            .collect::<Result<Vec<_>>>()?,
    )
}

fn resolve(frame: &Frame, args: Args, call: &str, is_wanted: fn(&IpAddr) -> bool) -> Result<Value> {
    let [name, server] = args.bind(["host", "nameserver"])?;
    let answer = match server.optional_text()? {
        Some(server) => ask(
            frame,
            call,
            "dig +short @{} -q {} -t {}",
            &[server, name.text()?, call.rsplit('.').next().unwrap_or("A")],
        )?,
        None => ask(frame, call, "POSIXLY_CORRECT=1 getent ahosts {}", &[name.text()?])?,
    };
    let text = stdout(&answer);
    let addresses = text.lines().filter_map(|line| line.split_whitespace().next()?.parse().ok()).filter(is_wanted);
    List::from_items(addresses.collect::<indexmap::IndexSet<IpAddr>>().iter().map(IpAddr::to_string))
}

fn provider(frame: &Frame, args: Args) -> Result<Value> {
    Ok(Value::from(match (args.bind(["module"])?[0].text()?, grain(frame, "os_family").as_str()) {
        ("service", _) if grain(frame, "init") == "systemd" => "systemd",
        ("service", _) => "service",
        ("pkg", "Debian") => "aptpkg",
        ("pkg", "RedHat") => "yumpkg",
        ("pkg", "Alpine") => "apkpkg",
        (other, _) => return Err(fault(format!("the provider of `{other}` is not known"))),
    }))
}
