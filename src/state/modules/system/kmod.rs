//! Kernel modules.

use super::{edit_lines, set_line};
use crate::host::{Output, capture, quote};
use crate::state::plan::{Effect, Permissions, Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};

const MODULES: &[Parameter] = &[
    ("mods", "Several modules instead of `name`."),
    ("persist", "Whether this holds at boot too, through `/etc/modules-load.d/salt_managed.conf` or `/etc/modules`."),
];

pub const FUNCTIONS: &[Function] = &[
    Function::new("kmod.present", "Kernel modules are loaded, or built in.", |args| read(args, true)).takes(&[MODULES]),
    Function::new("kmod.absent", "Kernel modules are not loaded.", |args| read(args, false))
        .takes(&[MODULES, &[("comment", "Whether `persist` comments their lines out (true) or removes them.")]]),
];

/// The plan's note that a module is about to be loaded.
pub const LOADING: &str = "a kernel module";

struct Modules {
    names: Vec<String>,
    present: bool,
    persist: bool,
    comment: bool,
}

fn read(args: &Args, present: bool) -> Parsed {
    let (key, names) =
        if args.value("mods").is_some() { ("mods", args.list("mods")?) } else { ("name", vec![args.name()]) };
    let names = names.into_iter().map(|name| args.word(key, name)).collect::<Result<_, _>>()?;
    Ok(Box::new(Modules {
        names,
        present,
        persist: args.flag("persist", false)?,
        comment: args.flag("comment", true)?,
    }))
}

/// The kernel takes `-` and `_` in a module's name for the same.
fn canonical(name: &str) -> String {
    name.replace('-', "_")
}

fn status_script(name: &str) -> String {
    format!(
        "name={}
        if [ -e \"/sys/module/$name/initstate\" ]; then echo loaded
        elif [ -d \"/sys/module/$name\" ] || tr - _ <\"/lib/modules/$(uname -r)/modules.builtin\" | grep -qF \"/$name.ko\"
        then echo built in
        else modprobe -n -- \"$name\" >&2 && echo available; fi",
        quote(canonical(name))
    )
}

impl Modules {
    fn persist(&self, lines: &mut Vec<String>, name: &str) {
        let is_listed =
            |line: &str| line.split_whitespace().next().is_some_and(|word| canonical(word) == canonical(name));
        match (self.present, self.comment) {
            (true, _) if lines.iter().any(|line| is_listed(line)) => {}
            (true, _) => set_line(lines, name.to_owned(), |line| line.strip_prefix('#').map(str::trim) == Some(name)),
            (false, true) => lines.iter_mut().filter(|line| is_listed(line)).for_each(|line| line.insert(0, '#')),
            (false, false) => lines.retain(|line| !is_listed(line)),
        }
    }
}

impl State for Modules {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let answers: Vec<_> = self.names.iter().map(|name| plan.stable_probe(&status_script(name))).collect();
        for (name, answer) in self.names.iter().zip(answers) {
            let answer = answer?;
            let (verb, option, becomes) = match (self.present, answer.text().trim()) {
                (true, "available") => ("load", "", "loaded"),
                (true, "") => {
                    return fail(format!("the kernel module {name} is not available: {}", answer.complaint()));
                }
                (false, "loaded") => ("unload", "-r ", "available"),
                (false, "built in") => return fail(format!("{name} is built into the kernel")),
                _ => continue,
            };
            let script = capture(&format!("modprobe {option}-- {}", quote(name)));
            plan.act(format!("{verb} the kernel module {name}"), script, Effect::Incidental);
            plan.assume(&status_script(name), Output::printing(becomes));
            plan.remember(LOADING, name);
        }
        if self.persist {
            let list = if plan.login().systemd { "/etc/modules-load.d/salt_managed.conf" } else { "/etc/modules" };
            let options = WriteOptions { parents: Some(Permissions::default()), ..WriteOptions::default() };
            edit_lines(plan, list, &options, |lines| self.names.iter().for_each(|name| self.persist(lines, name)))?;
        }
        Ok(())
    }
}
