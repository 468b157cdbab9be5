//! The links that `update-alternatives` keeps.

use std::path::{Path, PathBuf};

use crate::host::{capture, quote, quote_path};
use crate::state::plan::{Effect, Plan, Planned, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};

const PATH: &[Parameter] = &[("path", "The alternative's own file.")];

pub const FUNCTIONS: &[Function] = &[
    Function::new("alternatives.install", "`path` is one of the alternatives for `name`.", |args| {
        let link = args.absolute("link", &args.required("link")?)?;
        let priority = args.number("priority")?.ok_or_else(|| args.wrong("priority", "is required"))?;
        read(args, Wish::Install { link, priority })
    })
    .takes(&[PATH, &[("link", "The shared name, such as `/usr/bin/editor`."), ("priority", "The highest one wins.")]]),
    Function::new("alternatives.remove", "`path` is no alternative for `name`.", |args| read(args, Wish::Remove))
        .takes(&[PATH]),
    Function::new("alternatives.set", "`path` is the chosen alternative for `name`.", |args| read(args, Wish::Set))
        .takes(&[PATH]),
    Function::new("alternatives.auto", "The highest priority chooses among the alternatives for `name`.", |args| {
        read(args, Wish::Auto)
    }),
];

enum Wish {
    Install { link: PathBuf, priority: i32 },
    Remove,
    Set,
    Auto,
}

struct Alternative {
    name: String,
    path: PathBuf,
    wish: Wish,
}

fn read(args: &Args, wish: Wish) -> Parsed {
    let path =
        if matches!(wish, Wish::Auto) { PathBuf::new() } else { args.absolute("path", &args.required("path")?)? };
    Ok(Box::new(Alternative { name: args.word("name", args.name())?, path, wish }))
}

impl State for Alternative {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let (name, path) = (&self.name, self.path.display().to_string());
        let (name_word, path_word) = (quote(name), quote(&path));
        let shown = plan.probe(&format!("exec update-alternatives --display {name_word}"))?;
        if shown.status == 127 {
            return fail(shown.complaint());
        }
        // Both Debian's tool and Red Hat's print these phrases.
        let (shown, note) = (shown.text(), format!("alternative {name}"));
        let listed = shown.lines().find_map(|line| line.strip_prefix(&path)?.strip_prefix(" - ")?.rsplit(' ').next());
        let chosen = shown.lines().find_map(|line| line.trim().strip_prefix("link currently points to "));
        let is_automatic =
            shown.lines().next().is_some_and(|line| line.contains("auto mode") || line.contains("is auto"));
        let is_changing = plan.recall(&note).is_some();
        if is_changing {
            plan.doubt(format!("an earlier state changes the alternatives for {name}"));
        }
        let (summary, arguments) = match &self.wish {
            Wish::Install { link, priority } => {
                if listed == Some(&priority.to_string()) && plan.stat(link)?.is_some() {
                    return Ok(());
                }
                if plan.stat(&self.path)?.is_none() {
                    return fail(format!("{path} does not exist"));
                }
                plan.unsettle(link);
                let arguments = format!("--install {} {name_word} {path_word} {priority}", quote_path(link));
                (format!("add {path} as an alternative for {name}, with priority {priority}"), arguments)
            }
            Wish::Remove if listed.is_some() => {
                (format!("remove the alternative {path} for {name}"), format!("--remove {name_word} {path_word}"))
            }
            Wish::Set if listed.is_none() && !is_changing => {
                return fail(format!("{path} is no alternative for {name}"));
            }
            Wish::Set if chosen != Some(&path) => {
                (format!("choose {path} for {name}"), format!("--set {name_word} {path_word}"))
            }
            Wish::Auto if !is_automatic => (format!("choose {name} by priority"), format!("--auto {name_word}")),
            _ => return Ok(()),
        };
        plan.act(summary, capture(&format!("update-alternatives {arguments}")), Effect::Incidental);
        plan.unsettle(Path::new("/etc/alternatives").join(name));
        plan.remember(&note, "");
        Ok(())
    }
}
