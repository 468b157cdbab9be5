//! Symbolic links, and what to do with something that is in the way.

use std::path::{Path, PathBuf};

use super::{MAKEDIRS, OWNER, permissions};
use crate::host::probe::Kind;
use crate::problem::Problem;
use crate::state::plan::{Permissions, Plan, Planned, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};

pub(super) const OBSTACLE: &[Parameter] = &[
    ("force", "Whether to remove something else that is at `name`."),
    ("backupname", "Where to move it instead: a path, or a name in the same directory."),
];

pub const SYMLINK: Function = Function::new("file.symlink", "A symbolic link points to `target`.", read)
    .takes(&[
        &[
            ("target", "What the link points to."),
            ("mode", "The mode of the directories that `makedirs` creates."),
            ("atomic", "Like `force`, for a file; links are always replaced in one step where `ln` can."),
        ],
        OWNER,
        OBSTACLE,
        MAKEDIRS,
    ])
    .lacks("disallow_copy_and_unlink inherit_user_and_group follow_symlinks")
    .lenient();

/// What may be done to something of the wrong kind.
pub(super) struct Obstacle {
    pub force: bool,
    backup: Option<PathBuf>,
}

impl Obstacle {
    pub fn read(args: &Args) -> Result<Self, Problem> {
        let backup = match args.nonempty("backupname")? {
            Some(name) if !name.contains('/') => {
                Some(args.absolute("backupname", &args.name_path()?.with_file_name(name).to_string_lossy())?)
            }
            _ => args.path("backupname")?,
        };
        Ok(Self { force: args.flag("force", false)?, backup })
    }

    pub fn clear(&self, plan: &mut Plan, path: &Path, wanted: &str) -> Planned {
        match &self.backup {
            Some(backup) if !self.force && plan.lstat(backup)?.is_some() => {
                fail(format!("{} exists, and `force` is off", backup.display()))
            }
            Some(backup) => plan.rename(path, backup, None),
            None if self.force => plan.remove(path),
            None => {
                fail(format!("{} exists and is not {wanted}; `force` or `backupname` would replace it", path.display()))
            }
        }
    }
}

struct Symlink {
    path: PathBuf,
    target: PathBuf,
    permissions: Permissions,
    obstacle: Obstacle,
    makedirs: bool,
    atomic: bool,
}

fn read(args: &Args) -> Parsed {
    Ok(Box::new(Symlink {
        path: args.name_path()?,
        target: args.nonempty("target")?.ok_or_else(|| args.wrong("target", "is required"))?.into(),
        permissions: permissions(args, "mode")?,
        obstacle: Obstacle::read(args)?,
        makedirs: args.flag("makedirs", false)?,
        atomic: args.flag("atomic", false)?,
    }))
}

impl State for Symlink {
    fn plan(&self, plan: &mut Plan) -> Planned {
        plan.expect(&self.path);
        let mut owner = self.permissions.clone();
        if let (Some(user), None) = (&owner.user, &owner.group) {
            owner.group = Some(plan.existing_user(user)?.gid.to_string());
        }
        match plan.lstat(&self.path)?.map(|stat| stat.kind) {
            None | Some(Kind::Symlink) => {}
            Some(Kind::File) if self.atomic && self.obstacle.backup.is_none() => {}
            Some(_) => self.obstacle.clear(plan, &self.path, "a link")?,
        }
        plan.symlink(&self.path, &self.target, &owner, self.makedirs.then_some(&owner))
    }
}
