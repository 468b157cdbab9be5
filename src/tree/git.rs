//! Asks git about a repository. Nothing here writes to it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use sha2::Digest;

use super::{MAX_FILE_BYTES, too_large};

pub struct Repository {
    /// The top of the work tree.
    pub top: PathBuf,
    /// Set for a submodule, which may have no work tree.
    git_folder: Option<PathBuf>,
    /// A `git cat-file`, started when it is first needed.
    reader: Mutex<Option<Child>>,
}

impl Repository {
    /// The repository whose work tree holds `folder`, which must be free of links.
    pub fn around(folder: &Path) -> io::Result<Repository> {
        let top = folder.ancestors().find(|folder| folder.join(".git").exists());
        let top = top.ok_or_else(|| io::Error::other(format!("{} is not in a git repository", folder.display())))?;
        Ok(Repository { top: top.to_owned(), git_folder: None, reader: Mutex::default() })
    }

    /// The submodule at `path`, checked out or not.
    pub fn submodule(&self, path: &str) -> io::Result<Repository> {
        let top = self.top.join(path);
        let mut git_folder = top.join(".git");
        if !git_folder.exists() {
            git_folder = self.top.join(self.ask(&["rev-parse", "--git-path", &format!("modules/{path}")])?.trim_end());
        }
        Ok(Repository { top, git_folder: Some(git_folder), reader: Mutex::default() })
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).stdin(Stdio::null());
        // A hook inherits these for its own repository, which need not be this one.
        for name in ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            git.env_remove(name);
        }
        match &self.git_folder {
            Some(folder) => git.env("GIT_DIR", folder).env("GIT_WORK_TREE", "/"),
            None => git.current_dir(&self.top),
        };
        git.args(args);
        git
    }

    /// What a git command prints.
    pub fn ask(&self, args: &[&str]) -> io::Result<String> {
        let output =
            self.command(args).output().map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(io::Error::other(said.trim().trim_start_matches("fatal: ").to_owned()));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// The id of the commit that a revision names.
    pub fn commit(&self, revision: &str) -> io::Result<String> {
        let id = self.ask(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])?;
        Ok(id.trim_end().to_owned())
    }

    pub fn blob(&self, id: &str) -> io::Result<Vec<u8>> {
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let git = match &mut *reader {
            Some(git) => git,
            None => reader
                .insert(self.command(&["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?),
        };
        let (Some(input), Some(output)) = (&mut git.stdin, &mut git.stdout) else { unreachable!("both are piped") };
        input.write_all(format!("{id}\n").as_bytes())?;
        let (mut output, mut header) = (BufReader::new(output), String::new());
        output.read_line(&mut header)?;
        let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| io::Error::other(format!("git does not have the object {id}")))?;
        let mut answer = output.take(size + 1);
        if size > MAX_FILE_BYTES {
            io::copy(&mut answer, &mut io::sink())?;
            return Err(too_large());
        }
        let mut bytes = vec![0; size as usize + 1];
        answer.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }
}

impl Drop for Repository {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.reader.get_mut().into_iter().flatten().for_each(|git| _ = git.wait());
    }
}

/// Whether git would store `bytes` under this id.
pub fn has_id(bytes: &[u8], id: &str) -> bool {
    fn hash<H: Digest>(bytes: &[u8]) -> String {
        hex::encode(H::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize())
    }
    id == if id.len() == 40 { hash::<sha1::Sha1>(bytes) } else { hash::<sha2::Sha256>(bytes) }
}
