//! Paths that are removed, required, copied or moved.

use std::path::PathBuf;

use super::{MAKEDIRS, OWNER, parents, permissions};
use crate::host::probe::Kind;
use crate::host::quote_path;
use crate::state::plan::{Effect, Permissions, Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};

const SOURCE: &[Parameter] = &[("source", "A path on the host."), ("force", "Whether to replace what is at `name`.")];

pub const ABSENT: Function =
    Function::new("file.absent", "Nothing is at this path. A directory goes with all that it holds.", |args| {
        let path = args.name_path()?;
        if path.parent().is_none() {
            Err(args.wrong("name", "is the root directory, which is never removed"))
        } else {
            Ok(Box::new(Absent(path)))
        }
    })
    .lenient();

pub const EXISTS: Function =
    Function::new("file.exists", "Fails unless the path exists.", |args| Ok(Box::new(Exists(args.name_path()?, true))))
        .lenient();

pub const MISSING: Function =
    Function::new("file.missing", "Fails if the path exists.", |args| Ok(Box::new(Exists(args.name_path()?, false))))
        .lenient();

pub const COPY: Function =
    Function::new("file.copy", "Copies a file or directory on the host, unless `name` exists.", read_copy)
        .takes(&[
            SOURCE,
            OWNER,
            &[
                ("mode", "The mode; by default that of the source."),
                ("dir_mode", "The mode of the directories that `makedirs` creates."),
                ("preserve", "Whether the copy has the source's owner and mode."),
                ("subdir", "Whether to copy into `name` if that is a directory."),
            ],
            MAKEDIRS,
        ])
        .lenient();

pub const RENAME: Function = Function::new("file.rename", "Moves `source` to `name`, if it is still there.", |args| {
    let source = args.absolute("source", &args.required("source")?)?;
    let parents = args.flag("makedirs", false)?.then(Permissions::default);
    Ok(Box::new(Rename { path: args.name_path()?, source, force: args.flag("force", false)?, parents }))
})
.takes(&[SOURCE, MAKEDIRS])
.lenient();

pub const TOUCH: Function =
    Function::new("file.touch", "Creates an empty file, or renews a file's time. It changes on every run.", |args| {
        Ok(Box::new(Touch(args.name_path()?, args.flag("makedirs", false)?.then(Permissions::default))))
    })
    .takes(&[MAKEDIRS])
    .lacks("atime mtime");

/// With the permissions of the parents to make.
struct Touch(PathBuf, Option<Permissions>);

impl State for Touch {
    fn plan(&self, plan: &mut Plan) -> Planned {
        if plan.stat(&self.0)?.is_none() {
            return plan
                .write(&self.0, "", &WriteOptions { parents: self.1.clone(), ..WriteOptions::default() })
                .map(drop);
        }
        plan.act(format!("touch {}", self.0.display()), format!("touch -- {}", quote_path(&self.0)), Effect::Contained);
        Ok(())
    }
}

struct Absent(PathBuf);

impl State for Absent {
    fn plan(&self, plan: &mut Plan) -> Planned {
        plan.remove(&self.0)
    }
}

struct Exists(PathBuf, bool);

impl State for Exists {
    fn plan(&self, plan: &mut Plan) -> Planned {
        match (plan.stat(&self.0)?.is_some(), self.1) {
            (false, true) => fail(format!("{} does not exist", self.0.display())),
            (true, false) => fail(format!("{} exists", self.0.display())),
            _ => Ok(()),
        }
    }
}

struct Rename {
    path: PathBuf,
    source: PathBuf,
    force: bool,
    parents: Option<Permissions>,
}

impl State for Rename {
    fn plan(&self, plan: &mut Plan) -> Planned {
        plan.expect(&self.path);
        if plan.lstat(&self.source)?.is_none() || (plan.lstat(&self.path)?.is_some() && !self.force) {
            return Ok(());
        }
        plan.rename(&self.source, &self.path, self.parents.as_ref())
    }
}

struct Copy {
    path: PathBuf,
    source: PathBuf,
    permissions: Permissions,
    force: bool,
    preserve: bool,
    subdir: bool,
}

fn read_copy(args: &Args) -> Parsed {
    let permissions = permissions(args, "mode")?;
    parents(args, &permissions)?;
    Ok(Box::new(Copy {
        path: args.name_path()?,
        source: args.absolute("source", &args.required("source")?)?,
        permissions,
        force: args.flag("force", false)?,
        preserve: args.flag("preserve", false)?,
        subdir: args.flag("subdir", false)?,
    }))
}

impl State for Copy {
    fn plan(&self, plan: &mut Plan) -> Planned {
        plan.expect(&self.path);
        let Some(source) = plan.stat(&self.source)? else {
            return fail(format!("{} does not exist", self.source.display()));
        };
        let mut path = self.path.clone();
        if self.subdir && plan.is_directory(&path)? {
            path.extend(self.source.file_name());
        }
        let old = plan.lstat(&path)?;
        if old.is_some() && !self.force {
            return Ok(());
        }
        let permissions = match (&self.permissions, self.preserve) {
            (_, true) => Permissions {
                user: Some(source.uid.to_string()),
                group: Some(source.gid.to_string()),
                mode: Some(source.mode),
            },
            (given, false) => {
                let own = plan.login();
                let group = match (&given.group, &given.user) {
                    (Some(group), _) => group.clone(),
                    (None, Some(user)) => plan.existing_user(user)?.gid.to_string(),
                    (None, None) => own.gid.to_string(),
                };
                Permissions {
                    user: given.user.clone().or(Some(own.uid.to_string())),
                    group: Some(group),
                    mode: given.mode.or(Some(source.mode)),
                }
            }
        };
        let parents = parents(&Args { chunk: plan.chunk() }, &permissions)?;
        if source.kind == Kind::Directory {
            let owner = (
                plan.uid(permissions.user.as_deref().unwrap_or_default())?,
                plan.gid(permissions.group.as_deref().unwrap_or_default())?,
            );
            let source = plan.resolve(&self.source)?;
            plan.copy_directory(&source, &path, owner, parents.as_ref())?;
            return plan.set_permissions(&[&path], &permissions);
        }
        let Some(contents) = plan.blob(&self.source)? else { return Ok(()) };
        if old.is_some_and(|old| old.kind == Kind::Directory) {
            if plan.resolve(&self.source)?.starts_with(plan.resolve(&path)?) {
                return fail(format!("{} holds the source, and cannot be replaced by it", path.display()));
            }
            plan.remove(&path)?;
        }
        plan.write(
            &path,
            contents,
            &WriteOptions { permissions, parents, replace_link: true, ..WriteOptions::default() },
        )
        .map(drop)
    }
}
