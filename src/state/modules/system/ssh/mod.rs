//! OpenSSH's files of public keys.

pub mod authorized;
pub mod known_hosts;

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{edit_lines, owned_by};
use crate::problem::Problem;
use crate::state::Args;
use crate::state::plan::{Permissions, Plan, Planned, User, WriteOptions, fail};

/// The type of key that `enc` names, in OpenSSH's words.
fn key_type(args: &Args) -> Result<Option<String>, Problem> {
    let full = |short: String| match short.as_str() {
        "r" | "rsa" => Ok("ssh-rsa".into()),
        "d" | "dsa" | "dss" => Ok("ssh-dss".into()),
        "e" | "ecdsa" => Ok("ecdsa-sha2-nistp256".into()),
        "ed25519" => Ok("ssh-ed25519".into()),
        _ if is_key_type(&short) => args.word("enc", short),
        _ => Err(args.wrong("enc", "must be a type of key, such as `ssh-ed25519`")),
    };
    args.nonempty("enc")?.map(full).transpose()
}

fn is_key_type(word: &str) -> bool {
    ["ssh-", "ecdsa-", "sk-", "rsa-sha2-"].iter().any(|prefix| word.starts_with(prefix))
}

fn decoded(key: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(key).ok().filter(|bytes| !bytes.is_empty())
}

/// A user's file, with sshd's `%u`, `%h` and `%%` filled in, and relative to the home folder.
fn file_of(user: &User, pattern: &str) -> PathBuf {
    let pieces: Vec<_> =
        pattern.split("%%").map(|piece| piece.replace("%u", &user.name).replace("%h", &user.home)).collect();
    Path::new(&user.home).join(pieces.join("%"))
}

/// Changes a file of keys. A new one, and its folder in their home, are private to `user`.
fn edit_keys(plan: &mut Plan, path: &Path, user: &User, change: impl FnOnce(&mut Vec<String>)) -> Planned {
    // A user who links ~/.ssh to another's must not get keys written there.
    let real = plan.resolve(path)?;
    for step in path.ancestors() {
        if plan.lstat(step)?.is_some_and(|link| link.target.is_some() && link.uid != 0 && link.uid == user.uid) {
            let stats = real.ancestors().map(|path| plan.lstat(path)).collect::<Planned<Vec<_>>>()?;
            if stats.into_iter().flatten().next().is_none_or(|nearest| nearest.uid != user.uid) {
                return fail(format!("{} is a link of {}'s to what is not theirs", step.display(), user.name));
            }
        }
    }
    let mut options = WriteOptions::default();
    if plan.stat(path)?.is_none() {
        let owner = owned_by(plan, user)?.with_mode(Some(0o600));
        let parents = if path.starts_with(&user.home) {
            plan.is_directory(&user.home)?.then(|| owner.with_mode(Some(0o700)))
        } else {
            // Others' files may come to share the folder, and sshd refuses those in a folder of this user's.
            Some(Permissions::default())
        };
        options = WriteOptions { parents, ..owner.into() };
    }
    edit_lines(plan, path, &options, change).map(drop)
}
