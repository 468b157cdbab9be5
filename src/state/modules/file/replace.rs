//! Replaces what a regular expression matches in a file.

use std::path::PathBuf;

use super::{BACKUP, SHOW_CHANGES, editing, must_exist, terminated};
use crate::problem::Problem;
use crate::state::plan::{Plan, Planned, WriteOptions};
use crate::state::{Args, Function, Parsed, State};
use crate::template::{PythonRegex, RegexFlags};

pub const REPLACE: Function =
    Function::new("file.replace", "Replaces the matches of a Python regular expression in a file.", read)
        .takes(&[
            &[
                ("pattern", "The regular expression."),
                ("repl", "The replacement, in which `\\1` and `\\g<name>` stand for groups."),
                ("count", "The most matches to replace; by default all."),
                ("flags", "Python's flags, as a number or a list of names (`MULTILINE`)."),
                ("backslash_literal", "Whether backslashes in `repl` are plain text."),
                ("append_if_not_found", "Whether to add the replacement at the end if nothing matches."),
                ("prepend_if_not_found", "Whether to add it at the start."),
                ("not_found_content", "What to add instead of `repl`."),
                ("ignore_if_missing", "Whether a missing file is no failure."),
                ("bufsize", "Accepted; the file is always read whole."),
            ],
            BACKUP,
            SHOW_CHANGES,
        ])
        .lacks("encoding");

const FLAGS: [(&str, &str, u32); 6] = [
    ("IGNORECASE", "I", 2),
    ("MULTILINE", "M", 8),
    ("DOTALL", "S", 16),
    ("UNICODE", "U", 32),
    ("VERBOSE", "X", 64),
    ("ASCII", "A", 256),
];

struct Replace {
    path: PathBuf,
    pattern: PythonRegex,
    replacement: String,
    count: usize,
    /// What to add if nothing matches, and whether at the start.
    fallback: Option<(String, bool)>,
    ignore_if_missing: bool,
    options: WriteOptions,
}

fn flags(args: &Args) -> Result<u32, Problem> {
    let bits = |name: &String| {
        let named =
            FLAGS.iter().find(|(long, short, _)| name.eq_ignore_ascii_case(long) || name.eq_ignore_ascii_case(short));
        named
            .map(|(.., bits)| *bits)
            .or(name.parse().ok())
            .ok_or_else(|| args.wrong("flags", &format!("holds the unknown flag `{name}`")))
    };
    if args.value("flags").is_none() {
        Ok(8)
    } else {
        args.list("flags")?.iter().try_fold(0, |all, name| Ok(all | bits(name)?))
    }
}

fn pattern(args: &Args) -> Result<PythonRegex, Problem> {
    let bits = flags(args)?;
    let flags = RegexFlags { ignore_case: bits & 2 != 0, multiline: bits & 8 != 0, dot_all: bits & 16 != 0 };
    let text = format!("{}{}", if bits & 64 != 0 { "(?x)" } else { "" }, args.required("pattern")?);
    PythonRegex::new(&text, flags).map_err(|error| args.wrong("pattern", &format!("is unusable: {error}")))
}

fn read(args: &Args) -> Parsed {
    let (append, prepend) = (args.flag("append_if_not_found", false)?, args.flag("prepend_if_not_found", false)?);
    if append && prepend {
        return Err(args.wrong("prepend_if_not_found", "cannot be used with `append_if_not_found`"));
    }
    let repl = args.required("repl")?;
    let escaped = if args.flag("backslash_literal", false)? { repl.replace('\\', r"\\") } else { repl.clone() };
    Ok(Box::new(Replace {
        path: args.name_path()?,
        pattern: pattern(args)?,
        replacement: escaped,
        count: args.number("count")?.unwrap_or(0),
        fallback: Some((args.text("not_found_content")?.unwrap_or(repl), prepend)).filter(|_| append || prepend),
        ignore_if_missing: args.flag("ignore_if_missing", false)?,
        options: editing(args)?,
    }))
}

impl Replace {
    fn edited(&self, file: &str) -> Planned<String> {
        if let (replaced, 1..) = self.pattern.substitute(file, &self.replacement, self.count)? {
            return Ok(replaced);
        }
        let holds = |line: &str| {
            format!("\n{}", terminated(file)).replace("\r\n", "\n").contains(&format!("\n{}", terminated(line)))
        };
        Ok(match &self.fallback {
            Some((line, true)) if !holds(line) => format!("{line}\n{file}"),
            Some((line, false)) if !holds(line) => format!("{}{line}\n", terminated(file)),
            _ => file.to_owned(),
        })
    }
}

impl State for Replace {
    fn plan(&self, plan: &mut Plan) -> Planned {
        if self.ignore_if_missing && plan.stat(&self.path)?.is_none() {
            return Ok(());
        }
        must_exist(plan, &self.path)?;
        plan.edit(&self.path, &self.options, |file| self.edited(file)).map(drop)
    }
}
