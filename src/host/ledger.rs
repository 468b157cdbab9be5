//! What kmodel keeps on a host: its lock, the reactions that are still owed, and small records.
//!
//! The digit in `lock1.PID`, `owed1/`, `hidden1/`, `records1/` and `backup1/` is the version of their format.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::facts::Login;
use super::shell::{OUTPUT_LIMIT, garbled};
use super::{HostError, Output, Shell, print_bytes, quote};

/// A holder whose controller has said nothing for this long has been cut off, and is ended.
const LEASE: Duration = Duration::from_secs(20);
const LOCK_ATTEMPTS: usize = 4;

pub struct Ledger {
    folder: String,
    lock_folder: String,
    /// Marks named `REACTOR.CAUSE`, as they were when the ledger was opened.
    owed: BTreeSet<String>,
    /// Marks named `FILE.LEAD_IN`; see [`Ledger::lead_ins`].
    hidden: BTreeSet<String>,
}

impl Ledger {
    /// `folder` overrides the usual place for this login. A relative one starts where the shell did.
    pub fn new(login: &Login, folder: Option<&str>) -> Self {
        let (folder, lock_folder) = match folder {
            Some(folder) => (folder.to_owned(), folder.to_owned()),
            // A lock in memory can be taken on a full disk.
            None if login.uid == 0 => ("/var/lib/kmodel".to_owned(), "/run/kmodel".to_owned()),
            None => {
                let folder = format!("{}/.local/state/kmodel", login.home);
                (folder.clone(), folder)
            }
        };
        Self { folder, lock_folder, owed: BTreeSet::new(), hidden: BTreeSet::new() }
    }

    /// Reads what is owed, after taking the lock if there is a `holder` to name in it.
    pub fn open(&mut self, shell: &mut Shell, holder: Option<&str>) -> Result<(), HostError> {
        let lock = holder.map_or(":".to_owned(), |holder| {
            let holder = quote(holder.replace(['\n', '\\'], " "));
            format!("k_lock {} {holder} {} 2>&1", quote(&self.lock_folder), LEASE.as_millis() / 10)
        });
        let script = format!("k_home={}; {lock}; k_frame lock $?; k_marks owed1; k_marks hidden1", quote(&self.folder));
        let mut holder = String::new();
        for _ in 0..LOCK_ATTEMPTS {
            let frames = shell.exchange(&script, OUTPUT_LIMIT << 6)?;
            let [lock, owed, hidden] = <[_; 3]>::try_from(frames).map_err(|_| garbled())?.map(Output::from);
            match lock.status {
                0 => {
                    [self.owed, self.hidden] =
                        [owed, hidden].map(|marks| marks.text().lines().map(str::to_owned).collect());
                    return Ok(());
                }
                3 => holder = lock.text(),
                _ => return Err(HostError::Unusable(format!("cannot take the host's lock: {}", lock.complaint()))),
            }
            // Two runs that came at once have both stepped back, and a dying one needs a moment.
            std::thread::sleep(Duration::from_millis(fastrand::u64(30..250)));
        }
        Err(HostError::Locked(holder))
    }

    /// Lets other runs in while this shell stays open.
    pub fn release(&self, shell: &mut Shell) {
        shell.tell("k_unlock");
    }

    fn owed_folder(&self) -> String {
        quote(format!("{}/owed1", self.folder))
    }

    /// Whether an earlier run changed something and ended before `reactor` had answered it.
    pub fn is_owed(&self, reactor: &str) -> bool {
        let prefix = format!("{reactor}.");
        self.owed.range(prefix.clone()..).next().is_some_and(|mark| mark.starts_with(&prefix))
    }

    /// Scripts that note that `reactors` must answer `cause`, and that take this note back.
    pub fn owe(&self, reactors: &[&str], cause: &str) -> Option<(String, String)> {
        let folder = self.owed_folder();
        let marks =
            reactors.iter().map(|reactor| format!("{reactor}.{cause}")).filter(|mark| !self.owed.contains(mark));
        let paths: Vec<_> = marks.map(|mark| format!("{folder}/{mark}")).collect();
        let note = format!("k_folder {folder} && true >{}", paths.join(" >"));
        (!paths.is_empty()).then(|| (note, format!("rm -f -- {}", paths.join(" "))))
    }

    /// A script that notes that `reactor` has answered everything.
    pub fn settle(&self, reactor: &str) -> String {
        format!("rm -f -- {}/{reactor}.*", self.owed_folder())
    }

    /// What has stood before a secret on a line of this file. The model may have forgotten the
    /// secret by the time that the line is removed.
    pub fn lead_ins(&self, file: &Path) -> Vec<String> {
        let prefix = hidden_mark(file, "");
        self.hidden
            .iter()
            .filter_map(|mark| String::from_utf8(hex::decode(mark.strip_prefix(&prefix)?).ok()?).ok())
            .collect()
    }

    pub fn note_lead_ins(&self, shell: &mut Shell, lead_ins: &[(PathBuf, String)]) -> Result<(), HostError> {
        let marks: BTreeSet<_> = lead_ins.iter().map(|(file, lead_in)| hidden_mark(file, lead_in)).collect();
        let new: Vec<_> =
            marks.difference(&self.hidden).map(|mark| format!(" && true >\"$k_home/hidden1/{mark}\"")).collect();
        if new.is_empty() {
            Ok(())
        } else {
            shell.perform(&format!("k_folder \"$k_home/hidden1\"{}", new.concat())).map(drop)
        }
    }

    pub fn read_record(&self, shell: &mut Shell, name: &str) -> Result<Option<Vec<u8>>, HostError> {
        let path = quote(format!("{}/records1/{name}", self.folder));
        let output = shell.run(&format!("[ -e {path} ] || exit 3; exec cat -- {path}"))?;
        match output.status {
            0 => Ok(Some(output.stdout)),
            3 => Ok(None),
            _ => Err(HostError::Unusable(format!("cannot read the record {name}: {}", output.complaint()))),
        }
    }

    /// Replaces a record atomically. Only the login can read it.
    pub fn write_record(&self, shell: &mut Shell, name: &str, contents: &[u8]) -> Result<(), HostError> {
        let folder = quote(format!("{}/records1", self.folder));
        let output = shell.perform(&format!(
            "k_folder {folder} && k_stage {folder} && {} >\"$k_tmp\" && k_commit {folder}/{}",
            print_bytes(contents),
            quote(name)
        ))?;
        if output.succeeded() {
            Ok(())
        } else {
            Err(HostError::Unusable(format!("cannot write the record {name}: {}", output.complaint())))
        }
    }
}

fn hidden_mark(file: &Path, lead_in: &str) -> String {
    let file = Sha256::digest(file.as_os_str().as_encoded_bytes());
    format!("{}.{}", hex::encode(&file[..10]), hex::encode(&lead_in[..lead_in.floor_char_boundary(100)]))
}
