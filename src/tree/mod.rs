//! The files of a model: a folder, or a git revision.

mod folder;
pub mod git;
mod revision;

use std::io;
use std::path::PathBuf;

pub use self::folder::Folder;
pub use self::revision::Revision;
use crate::problem::Problem;
use crate::source::Source;

/// The largest file that is read whole. Managed files are streamed from [`Tree::disk_path`] instead.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub kind: Kind,
}

/// Read-only files under `/`-separated paths; the root is `""`. Links are followed, but reading
/// through one that leaves the model is an error.
pub trait Tree: Send + Sync {
    /// What is at `path`, if anything.
    fn kind(&self, path: &str) -> Option<Kind>;

    /// A folder's entries, sorted by name. Dangling links are left out.
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>>;

    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// Where a file is on this machine, if the tree is a folder.
    fn disk_path(&self, path: &str) -> io::Result<Option<PathBuf>>;

    /// The name of a file in messages.
    fn label(&self, path: &str) -> String {
        path.to_owned()
    }

    fn source(&self, path: &str) -> Result<&'static Source, Problem> {
        let bytes = self.read(path).map_err(|error| self.unreadable(path, &error))?;
        Source::decode(&self.label(path), bytes)
    }

    fn unreadable(&self, path: &str, error: &io::Error) -> Problem {
        Problem::new(format!("cannot read {}: {error}", self.label(path)))
    }

    /// The paths of all files below a folder, sorted, but for those in folders that `skip` names.
    fn walk(&self, folder: &str, skip: &dyn Fn(&str) -> bool) -> Result<Vec<String>, Problem> {
        const MAX_LEVELS: usize = 32;
        const MAX_FOLDERS: usize = 200_000;
        let mut files = Vec::new();
        let mut waiting = vec![(folder.to_owned(), 0)];
        let mut visited = 0;
        while let Some((folder, level)) = waiting.pop() {
            visited += 1;
            if level > MAX_LEVELS || visited > MAX_FOLDERS {
                let why =
                    format!("folders pass the limit of {MAX_LEVELS} levels or {MAX_FOLDERS} in all; does a link loop?");
                return Err(self.unreadable(&folder, &io::Error::other(why)));
            }
            for entry in self.list(&folder).map_err(|error| self.unreadable(&folder, &error))? {
                match entry.kind {
                    Kind::File => files.push(join(&folder, &entry.name)),
                    Kind::Folder if skip(&entry.name) => {}
                    Kind::Folder => waiting.push((join(&folder, &entry.name), level + 1)),
                }
            }
        }
        files.sort();
        Ok(files)
    }
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() { [folder, name].concat() } else { [folder, "/", name].concat() }
}

fn too_large() -> io::Error {
    io::Error::other(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20))
}
