//! A directory, the permissions of what it holds, and cleaning it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::symlink::{OBSTACLE, Obstacle};
use super::{MAKEDIRS, OWNER, is_match, permissions, regex};
use crate::glob::NameGlob;
use crate::host::probe::Kind;
use crate::problem::Problem;
use crate::state::plan::{Permissions, Plan, Planned, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};
use crate::template::{PythonRegex, wildcard};

pub(super) const CLEAN: &[Parameter] = &[
    ("clean", "Whether to remove what no `file` state of this run manages."),
    ("exclude_pat", "Relative paths to leave alone: globs, or regular expressions after `E@`."),
];

pub const DIRECTORY: Function = Function::new("file.directory", "A directory exists with this owner and mode.", read)
    .takes(&[
        OWNER,
        &[
            ("mode", "The mode in octal. An existing directory keeps its own; a new one gets 755."),
            ("dir_mode", "Another name for `mode`."),
            ("file_mode", "The mode that `recurse` gives to files; by default `mode`."),
            (
                "recurse",
                "What to set on all that it holds: a list of `user`, `group`, `mode`, `ignore_files`, `ignore_dirs`.",
            ),
            ("max_depth", "How many levels of subdirectories `recurse` enters."),
            ("children_only", "Whether to leave the permissions of the directory itself alone."),
            ("allow_symlink", "Whether a link to a directory will do (true)."),
            ("follow_symlinks", "Whether the permissions of such a link's target are set."),
        ],
        CLEAN,
        OBSTACLE,
        MAKEDIRS,
    ])
    .lenient();

/// Salt's `include_pat` and `exclude_pat`.
pub(super) struct Patterns(Vec<Pattern>);

enum Pattern {
    Glob(NameGlob),
    Regex(PythonRegex),
}

impl Patterns {
    pub fn read(args: &Args, key: &str) -> Result<Self, Problem> {
        let pattern = |text: &String| match text.strip_prefix("E@") {
            Some(expression) => regex(args, key, expression).map(Pattern::Regex),
            None => Ok(Pattern::Glob(wildcard(text))),
        };
        args.list(key)?.iter().map(pattern).collect::<Result<_, _>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, relative: &Path) -> bool {
        self.0.iter().any(|pattern| match pattern {
            Pattern::Glob(glob) => glob.matches(&relative.to_string_lossy()),
            // A pattern that cannot be decided keeps the file.
            Pattern::Regex(regex) => is_match(regex, &relative.to_string_lossy()).unwrap_or(true),
        })
    }
}

pub(super) fn reads_clean(args: &Args) -> Result<bool, Problem> {
    match args.flag("clean", false)? {
        true if args.name_path()?.parent().is_none() => Err(args.wrong("clean", "is refused for the root directory")),
        clean => Ok(clean),
    }
}

/// Removes what is under `folder`, but for what states manage and what `excluded` matches.
pub(super) fn clean(plan: &mut Plan, folder: &Path, excluded: &Patterns) -> Planned {
    if plan.resolve(folder)?.parent().is_none() {
        return fail(format!("refusing to clean {}, which is the root directory", folder.display()));
    }
    let (real, found) = (plan.resolve(folder)?, plan.descendants(folder)?);
    let names: BTreeSet<_> = found.iter().filter_map(|(path, _)| path.file_name()).collect();
    // Each managed path, and whether what is under it stays too.
    let mut managed = Vec::new();
    for unit in plan.program().units.iter().filter(|unit| unit.chunk.module != "cmd" && unit.chunk.function != "absent")
    {
        let path = Path::new(&*unit.chunk.name);
        if unit.chunk.function == "recurse" && path.is_absolute() && real.starts_with(plan.resolve(path)?) {
            managed.extend(unit.state.paths(plan.site())?.into_iter().map(|path| (path, false)));
        } else if path.is_absolute() {
            managed.push((path.to_owned(), true));
        }
    }
    let mut kept = BTreeSet::new();
    // A state may reach the folder through a link, as /lib leads to /usr/lib.
    for (path, whole) in managed.into_iter().filter(|(path, _)| path.iter().any(|name| names.contains(name))) {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { continue };
        let resolved = plan.resolve(parent)?.join(name);
        let inside = [resolved.strip_prefix(&real), path.strip_prefix(folder)].into_iter().flatten();
        kept.extend(inside.filter(|rest| !rest.as_os_str().is_empty()).map(|rest| (folder.join(rest), whole)));
    }
    let relative = |path: &'_ Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
    kept.extend(
        found.iter().filter(|(path, _)| excluded.matches(&relative(path))).map(|(path, _)| (path.clone(), true)),
    );
    let needed: BTreeSet<_> = kept.iter().flat_map(|(path, _)| path.ancestors()).collect();
    let whole: BTreeSet<_> = kept.iter().filter(|(_, whole)| *whole).map(|(path, _)| path.as_path()).collect();
    for (path, _) in &found {
        if !needed.contains(path.as_path()) && !path.ancestors().any(|above| whole.contains(above)) {
            plan.remove(path)?;
        }
    }
    Ok(())
}

struct Directory {
    path: PathBuf,
    permissions: Permissions,
    /// What `recurse` gives to the files and to the folders under it.
    below: [Option<Permissions>; 2],
    max_depth: usize,
    clean: Option<Patterns>,
    obstacle: Obstacle,
    makedirs: bool,
    children_only: bool,
    allow_symlink: bool,
    follow_symlinks: bool,
}

fn read(args: &Args) -> Parsed {
    let permissions = permissions(args, if args.value("dir_mode").is_some() { "dir_mode" } else { "mode" })?;
    let recurse =
        if args.value("recurse").is_some_and(|value| value.is_truthy()) { args.list("recurse")? } else { Vec::new() };
    let has = |word: &str| recurse.iter().any(|given| given == word);
    if recurse
        .iter()
        .any(|word| !["user", "group", "mode", "ignore_files", "ignore_dirs", "silent"].contains(&word.as_str()))
    {
        return Err(
            args.wrong("recurse", "must be a list of `user`, `group`, `mode`, `ignore_files` and `ignore_dirs`")
        );
    }
    if (has("user") && permissions.user.is_none()) || (has("group") && permissions.group.is_none()) {
        return Err(args.wrong("recurse", "names `user` or `group`, but the state gives none"));
    }
    let below = |ignore, mode: Option<u32>| {
        let (user, group) =
            (permissions.user.clone().filter(|_| has("user")), permissions.group.clone().filter(|_| has("group")));
        (!recurse.is_empty() && !has(ignore)).then(|| Permissions { user, group, mode: mode.filter(|_| has("mode")) })
    };
    Ok(Box::new(Directory {
        path: args.name_path()?,
        below: [
            below("ignore_files", args.mode("file_mode")?.or(permissions.mode)),
            below("ignore_dirs", permissions.mode),
        ],
        permissions,
        max_depth: args.number("max_depth")?.unwrap_or(usize::MAX),
        clean: reads_clean(args)?.then(|| Patterns::read(args, "exclude_pat")).transpose()?,
        obstacle: Obstacle::read(args)?,
        makedirs: args.flag("makedirs", false)?,
        children_only: args.flag("children_only", false)?,
        allow_symlink: args.flag("allow_symlink", true)?,
        follow_symlinks: args.flag("follow_symlinks", false)?,
    }))
}

impl State for Directory {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let path = &self.path;
        plan.expect_owner(&self.permissions);
        let mut kind = plan.lstat(path)?.map(|stat| stat.kind);
        let link_will_do =
            kind == Some(Kind::Symlink) && self.allow_symlink && !self.obstacle.force && plan.is_directory(path)?;
        if kind.is_some_and(|kind| kind != Kind::Directory) && !link_will_do {
            self.obstacle.clear(plan, path, "a directory")?;
            kind = None;
        }
        if link_will_do && !self.follow_symlinks && !self.children_only {
            plan.set_permissions(&[path], &self.permissions)?;
        } else if kind.is_none() || !self.children_only {
            plan.make_directory(path, &self.permissions, self.makedirs.then_some(&self.permissions))?;
        }
        if let Some(excluded) = &self.clean {
            clean(plan, path, excluded)?;
        }
        if self.below.iter().any(Option::is_some) {
            let depth = path.components().count();
            let mut found = plan.descendants(path)?;
            found.retain(|(path, _)| path.components().count() - depth - 1 <= self.max_depth);
            for (folders, permissions) in [false, true].into_iter().zip(&self.below) {
                let paths: Vec<_> = found
                    .iter()
                    .filter(|(_, stat)| (stat.kind == Kind::Directory) == folders)
                    .map(|(path, _)| path.as_path())
                    .collect();
                permissions.as_ref().map(|permissions| plan.set_permissions(&paths, permissions)).transpose()?;
            }
        }
        Ok(())
    }
}
