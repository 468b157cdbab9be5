//! Kernel settings.

use std::path::PathBuf;

use super::{edit_lines, kmod, one_line};
use crate::host::{Output, capture, quote};
use crate::state::plan::{Effect, Permissions, Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Function, Parsed, State};

pub const FUNCTIONS: &[Function] =
    &[Function::new("sysctl.present", "A kernel setting has this value, now and after a reboot.", read).takes(&[&[
        ("value", "The value."),
        ("config", "The file that keeps it: `/etc/sysctl.d/99-salt.conf` under systemd, else `/etc/sysctl.conf`."),
    ]])];

/// How Salt starts a new file.
const HEADER: [&str; 3] = ["#", "# Kernel sysctl configuration", "#"];

struct Setting {
    name: String,
    /// Its file under `/proc/sys`.
    path: String,
    value: String,
    config: Option<PathBuf>,
}

fn read(args: &Args) -> Parsed {
    let name = args.word("name", args.name())?;
    // In a dotted name, a slash stands for a dot in the name of an interface.
    let is_dotted = name.find(['.', '/']).is_some_and(|first| name[first..].starts_with('.'));
    let parts: Vec<_> = name.split(if is_dotted { '.' } else { '/' }).map(|part| part.replace('/', ".")).collect();
    if name.contains('=') || parts.iter().any(|part| part.trim_matches('.').is_empty()) {
        return Err(args.wrong("name", "must be like `net.ipv4.ip_forward`"));
    }
    let value = one_line(args, "value", &args.required("value")?)?;
    Ok(Box::new(Setting { path: format!("/proc/sys/{}", parts.join("/")), name, value, config: args.path("config")? }))
}

impl Setting {
    fn is(&self, value: &str) -> bool {
        self.value.split_whitespace().eq(value.split_whitespace())
    }

    fn persist(&self, lines: &mut Vec<String>) {
        let wanted = format!("{} = {}", self.name, self.value);
        let mut is_listed = false;
        for line in lines.iter_mut() {
            if let Some((_, value)) = line.split_once('=').filter(|(name, _)| name.trim() == self.name) {
                is_listed = true;
                if !self.is(value) {
                    line.clone_from(&wanted);
                }
            }
        }
        if lines.is_empty() {
            lines.extend(HEADER.map(str::to_owned));
        }
        lines.extend((!is_listed).then_some(wanted));
    }
}

impl State for Setting {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let default = if plan.login().systemd { "/etc/sysctl.d/99-salt.conf" } else { "/etc/sysctl.conf" };
        let config = self.config.clone().unwrap_or(default.into());
        plan.expect_file(&config);
        let (Self { name, value, .. }, path) = (self, quote(&self.path));
        let script = format!("[ -f {path} ] || exit 9; exec cat {path}");
        let current = plan.stable_probe(&script)?;
        match current.status {
            9 if plan.recall(kmod::LOADING).is_none() => return fail(format!("the kernel has no setting {name}")),
            9 => plan.doubt(format!("the kernel has no setting {name} yet; an earlier module may bring it")),
            _ => {}
        }
        // The kernel is asked first, so that a value that it refuses never reaches the next boot.
        if !current.succeeded() || !self.is(&current.text()) {
            let was = if current.succeeded() { format!(" (was {})", current.text().trim()) } else { String::new() };
            let write = capture(&format!("printf '%s\\n' {} >{path}", quote(value)));
            plan.act(format!("set {name} to {value}{was}"), write, Effect::Incidental);
            plan.assume(&script, Output::printing(value.as_str()));
        }
        let options = WriteOptions { parents: Some(Permissions::default()), ..WriteOptions::default() };
        edit_lines(plan, config, &options, |lines| self.persist(lines)).map(drop)
    }
}
