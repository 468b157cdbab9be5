//! Lines that are commented out, or in.

use std::path::PathBuf;

use super::{BACKUP, editing, is_match, must_exist, regex};
use crate::state::plan::{Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};
use crate::template::PythonRegex;

const LINES: &[Parameter] = &[
    ("regex", "A regular expression for the start of the lines, without the comment sign."),
    ("char", "The comment sign (`#`)."),
];

pub const COMMENT: Function =
    Function::new("file.comment", "Lines of a file are commented out.", |args| read(args, true)).takes(&[
        LINES,
        &[("ignore_missing", "Whether it is no failure if no line matches.")],
        BACKUP,
    ]);

pub const UNCOMMENT: Function =
    Function::new("file.uncomment", "Lines of a file are not commented out.", |args| read(args, false))
        .takes(&[LINES, BACKUP]);

struct Comment {
    path: PathBuf,
    pattern: PythonRegex,
    sign: String,
    commented: bool,
    ignore_missing: bool,
    options: WriteOptions,
}

fn read(args: &Args, commented: bool) -> Parsed {
    Ok(Box::new(Comment {
        path: args.name_path()?,
        pattern: regex(args, "regex", &format!("^(?:{})", args.required("regex")?))?,
        sign: args.nonempty("char")?.unwrap_or("#".into()),
        commented,
        ignore_missing: args.flag("ignore_missing", false)?,
        options: editing(args)?,
    }))
}

impl Comment {
    fn edited(&self, file: &str) -> Planned<String> {
        let (mut edited, mut found) = (String::new(), false);
        for line in file.split_inclusive('\n') {
            let bare = line.trim_start_matches(&self.sign);
            let text = bare.trim_end_matches(['\r', '\n']);
            let is_meant =
                is_match(&self.pattern, text)? || (bare != line && is_match(&self.pattern, text.trim_start())?);
            // What is uncommented keeps the space that followed the sign.
            found |= !self.commented && is_match(&self.pattern, text.trim_start())?;
            found |= is_meant;
            match (is_meant, self.commented) {
                (true, true) if bare == line => edited.extend([&self.sign, line]),
                (true, false) => edited += bare,
                _ => edited += line,
            }
        }
        if found || self.ignore_missing {
            Ok(edited)
        } else {
            fail(format!("no line of {} matches", self.path.display()))
        }
    }
}

impl State for Comment {
    fn plan(&self, plan: &mut Plan) -> Planned {
        must_exist(plan, &self.path)?;
        plan.edit(&self.path, &self.options, |file| self.edited(file)).map(drop)
    }
}
