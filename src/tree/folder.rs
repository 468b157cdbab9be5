//! A tree on disk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use rustix::fs::OFlags;

use super::{Entry, Kind, MAX_FILE_BYTES, Tree, too_large};

/// Where distributions install formulas. Mirantis models link their service classes there.
const INSTALLED_FORMULAS: &str = "/usr/share/salt-formulas";

pub struct Folder {
    root: PathBuf,
    /// Put before paths in messages.
    prefix: String,
    /// The folders that links may lead into.
    bounds: Vec<PathBuf>,
    /// Folders with their links resolved, so that a file costs no walk of its path.
    real_folders: Mutex<HashMap<String, PathBuf>>,
}

impl Folder {
    /// Opens `root`. Links may lead anywhere in it, in the git work tree around it, or in `also_allowed`.
    pub fn open(root: &Path, also_allowed: &[PathBuf]) -> io::Result<Folder> {
        let root = root.canonicalize()?;
        // A home folder that is a repository of dotfiles also holds keys.
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let work_tree = root.ancestors().find(|folder| folder.join(".git").exists());
        let work_tree = work_tree.filter(|folder| home.as_deref() != Some(folder)).unwrap_or(&root);
        let mut bounds = vec![work_tree.to_owned(), INSTALLED_FORMULAS.into()];
        for folder in also_allowed {
            bounds.push(
                folder.canonicalize().map_err(|error| io::Error::other(format!("{}: {error}", folder.display())))?,
            );
        }
        Ok(Folder { root, prefix: String::new(), bounds, real_folders: Mutex::default() })
    }

    /// Names this folder's files in messages as `prefix/path`.
    pub fn labelled(self, prefix: &str) -> Folder {
        Folder { prefix: prefix.trim_end_matches('/').to_owned(), ..self }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    fn checked(&self, path: &Path) -> io::Result<PathBuf> {
        let real = path.canonicalize()?;
        // A checkout's `.git` can hold the credentials that fetched it.
        let allows =
            |bound: &PathBuf| real.strip_prefix(bound).is_ok_and(|rest| rest.iter().all(|name| name != ".git"));
        if self.bounds.iter().any(allows) {
            return Ok(real);
        }
        let why = format!("it leads outside the model, to {}; `--allow-outside DIR` permits a folder", real.display());
        Err(io::Error::new(io::ErrorKind::PermissionDenied, why))
    }

    fn real_folder(&self, folder: &str) -> io::Result<PathBuf> {
        let known = || self.real_folders.lock().unwrap_or_else(PoisonError::into_inner);
        if folder.is_empty() {
            return Ok(self.root.clone());
        }
        if let Some(real) = known().get(folder) {
            return Ok(real.clone());
        }
        let real = match self.in_real_folder(folder) {
            Ok(Some(path)) if !path.is_symlink() => path,
            _ => self.checked(&self.root.join(folder))?,
        };
        known().insert(folder.to_owned(), real.clone());
        Ok(real)
    }

    /// `path` with the links in its folder resolved; none if it needs the full check.
    fn in_real_folder(&self, path: &str) -> io::Result<Option<PathBuf>> {
        match path.rsplit_once('/').unwrap_or(("", path)) {
            (_, "" | "." | ".." | ".git") => Ok(None),
            _ if path.starts_with('/') => Ok(None),
            (folder, name) => Ok(Some(self.real_folder(folder)?.join(name))),
        }
    }
}

fn kind_of(file_type: fs::FileType) -> Option<Kind> {
    file_type.is_file().then_some(Kind::File).or(file_type.is_dir().then_some(Kind::Folder))
}

/// Opens without following a last link, and without waiting for the writer of a pipe.
fn open_plain(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32).open(path)
}

impl Tree for Folder {
    fn kind(&self, path: &str) -> Option<Kind> {
        kind_of(fs::metadata(self.root.join(path)).ok()?.file_type())
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(self.real_folder(folder)?)? {
            let entry = entry?;
            let kind = kind_of(entry.file_type()?).or_else(|| kind_of(fs::metadata(entry.path()).ok()?.file_type()));
            entries.extend(kind.map(|kind| Entry { name: entry.file_name().to_string_lossy().into_owned(), kind }));
        }
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let file = match self.in_real_folder(path)?.map(|path| open_plain(&path)) {
            Some(Ok(file)) => file,
            _ => open_plain(&self.checked(&self.root.join(path))?)?,
        };
        let size = file.metadata()?.len();
        if size > MAX_FILE_BYTES {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn disk_path(&self, path: &str) -> io::Result<Option<PathBuf>> {
        self.checked(&self.root.join(path)).map(Some)
    }

    fn label(&self, path: &str) -> String {
        super::join(&self.prefix, path)
    }
}
