//! Files, folders and links.

mod append;
mod block;
mod comment;
pub mod content;
mod directory;
mod line;
mod managed;
mod paths;
mod recurse;
mod replace;
mod symlink;

use std::path::Path;

use crate::problem::Problem;
use crate::state::plan::{Permissions, Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Function, Parameter};
use crate::template::{PythonRegex, RegexFlags};

pub const FUNCTIONS: &[Function] = &[
    append::APPEND,
    append::PREPEND,
    block::BLOCKREPLACE,
    comment::COMMENT,
    comment::UNCOMMENT,
    directory::DIRECTORY,
    line::LINE,
    managed::MANAGED,
    managed::SERIALIZE,
    paths::ABSENT,
    paths::COPY,
    paths::EXISTS,
    paths::MISSING,
    paths::RENAME,
    paths::TOUCH,
    recurse::RECURSE,
    replace::REPLACE,
    symlink::SYMLINK,
];

pub const OWNER: &[Parameter] = &[
    ("user", "The owner, by name or number."),
    ("owner", "Another name for `user`."),
    ("group", "The group, by name or number."),
];
const MAKEDIRS: &[Parameter] = &[("makedirs", "Whether to create missing parent directories.")];
const SHOW_CHANGES: &[Parameter] =
    &[("show_changes", "Whether to show a diff (true)."), ("show_diff", "The older name of `show_changes`.")];
const BACKUP: &[Parameter] = &[("backup", "The old file is kept with this ending (`.bak`), unless it is `False`.")];

/// `user` and `group`, with the mode that is under `mode_key`.
pub fn permissions(args: &Args, mode_key: &str) -> Result<Permissions, Problem> {
    Ok(owner(args)?.with_mode(args.mode(mode_key)?))
}

/// As [`permissions`], and whether the mode is `keep`.
fn permissions_or_keep(args: &Args, mode_key: &str) -> Result<(Permissions, bool), Problem> {
    let keeps = args.text(mode_key)?.is_some_and(|mode| mode.eq_ignore_ascii_case("keep"));
    Ok((if keeps { owner(args)? } else { permissions(args, mode_key)? }, keeps))
}

fn owner(args: &Args) -> Result<Permissions, Problem> {
    let name = |key| args.nonempty(key)?.map(|name| args.word(key, name)).transpose();
    Ok(Permissions { user: name("user")?.or(name("owner")?), group: name("group")?, mode: None })
}

/// What `makedirs` gives to new parents of a file: `dir_mode`, or else the file's mode with
/// search permission for whoever has any.
fn parents(args: &Args, file: &Permissions) -> Result<Option<Permissions>, Problem> {
    let searchable = |mode: u32| {
        [0o700, 0o070, 0o007]
            .iter()
            .filter(|who| mode & **who != 0)
            .fold(mode & 0o777, |mode, who| mode | (who & 0o111))
    };
    let mode = args.mode("dir_mode")?.or(file.mode.map(searchable));
    Ok(args.flag("makedirs", false)?.then(|| file.with_mode(mode)))
}

fn hides_diff(args: &Args) -> Result<bool, Problem> {
    Ok(!args.flag("show_changes", true)? || !args.flag("show_diff", true)?)
}

/// The options of a function that edits a file and keeps a `.bak` of it.
fn editing(args: &Args) -> Result<WriteOptions, Problem> {
    let backup_suffix =
        if args.chunk.args.contains_key("backup") { args.nonempty("backup")? } else { Some(".bak".into()) };
    if backup_suffix.as_ref().is_some_and(|suffix| suffix.contains('/')) {
        return Err(args.wrong("backup", "must be an ending such as `.bak`"));
    }
    Ok(WriteOptions { backup_suffix, hide_diff: hides_diff(args)?, ..WriteOptions::default() })
}

fn must_exist(plan: &mut Plan, path: &Path) -> Planned {
    plan.expect_file(path);
    if plan.stat(path)?.is_some() { Ok(()) } else { fail(format!("{} does not exist", path.display())) }
}

/// Gives text that is not empty a final line break.
fn terminated(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
}

/// A Python regular expression from the argument `key`.
fn regex(args: &Args, key: &str, pattern: &str) -> Result<PythonRegex, Problem> {
    PythonRegex::new(pattern, RegexFlags::default()).map_err(|error| args.wrong(key, &format!("is unusable: {error}")))
}

fn is_match(regex: &PythonRegex, text: &str) -> Planned<bool> {
    Ok(regex.search(text)?.is_some())
}
