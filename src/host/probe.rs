//! Read-only questions to a host, any number of them in one round trip and a few processes.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::frame::Frame;
use super::shell::{REPLY_LIMIT, answer, ask, garbled};
use super::{HostError, Output, Shell, quote_all, quote_path};

/// Names per process, far below any system's limit on a command line.
const NAMES_PER_CALL: usize = 400;

/// A SHA-256 checksum.
pub type Digest = [u8; 32];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Symlink,
    /// A device, socket or pipe.
    Special,
}

/// What `lstat` says about a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stat {
    pub kind: Kind,
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    pub size: u64,
    pub target: Option<PathBuf>,
    /// A folder that the login may not look into.
    pub closed: bool,
}

/// A set of questions.
#[derive(Clone, Debug, Default)]
pub struct Probes {
    pub stats: BTreeSet<PathBuf>,
    pub digests: BTreeSet<PathBuf>,
    /// Names or numbers to look up in the name service.
    pub users: BTreeSet<String>,
    pub groups: BTreeSet<String>,
    /// In the order of asking, because users' guards are among them.
    pub scripts: indexmap::IndexSet<String>,
}

/// What a host has answered. `None` is an answer too: there is no such thing.
#[derive(Debug, Default)]
pub struct Answers {
    pub stats: HashMap<PathBuf, Option<Stat>>,
    pub digests: HashMap<PathBuf, Option<Digest>>,
    /// Lines in the format of `/etc/passwd`.
    pub users: HashMap<String, Option<String>>,
    /// Lines in the format of `/etc/group`.
    pub groups: HashMap<String, Option<String>>,
    pub scripts: HashMap<String, Arc<Output>>,
}

/// A name with a line break gets a call to itself, as busybox prints it on several lines.
fn calls<T: AsRef<OsStr>>(names: &BTreeSet<T>) -> Vec<Vec<&T>> {
    let (awkward, plain): (Vec<_>, Vec<_>) = names.iter().partition(|name| name.as_ref().as_bytes().contains(&b'\n'));
    plain.chunks(NAMES_PER_CALL).chain(awkward.chunks(1)).map(<[_]>::to_vec).collect()
}

impl Probes {
    pub fn is_empty(&self) -> bool {
        self.stats.len() + self.digests.len() + self.users.len() + self.groups.len() + self.scripts.len() == 0
    }

    /// Prints all the answers. Equal output on two occasions means equal answers.
    pub fn script(&self) -> String {
        let mut script = String::new();
        for (function, paths) in [("k_stat", &self.stats), ("k_digest", &self.digests)] {
            for call in calls(paths) {
                let words: Vec<_> = call.into_iter().map(quote_path).collect();
                script += &format!("{function} {}\n", words.join(" "));
            }
        }
        for (database, keys) in [("passwd", &self.users), ("group", &self.groups)] {
            for call in calls(keys) {
                script += &format!("k_accounts {database} {}; k_frame accounts 0\n", quote_all(call));
            }
        }
        script.extend(self.scripts.iter().map(|text| ask(text)));
        script
    }
}

impl Shell {
    /// Adds the answers to `probes` to `answers`.
    pub fn probe(&mut self, probes: &Probes, answers: &mut Answers) -> Result<(), HostError> {
        let mut frames = self.exchange(&probes.script(), REPLY_LIMIT)?.into_iter();
        let mut next = || frames.next().ok_or_else(garbled);
        for call in calls(&probes.stats) {
            let mut found = parse_stats(&self.mark, [next()?, next()?, next()?, next()?]).ok_or_else(garbled)?;
            answers.stats.extend(call.into_iter().map(|path| (path.clone(), found.remove(path))));
        }
        for call in calls(&probes.digests) {
            let (flags, sums) = (next()?, Output::from(next()?).text());
            let mut lines = sums.lines();
            for (path, flag) in call.into_iter().zip(flags.body.into_iter().chain(std::iter::repeat(b'y'))) {
                let digest = (flag == b'y').then(|| parse_digest(lines.next().unwrap_or_default())).transpose()?;
                answers.digests.insert(path.clone(), digest);
            }
        }
        for (keys, known) in [(&probes.users, &mut answers.users), (&probes.groups, &mut answers.groups)] {
            for call in calls(keys) {
                let lines = Output::from(next()?).text();
                known.extend(call.into_iter().map(|key| (key.clone(), find_account(&lines, key).map(str::to_owned))));
            }
        }
        for script in &probes.scripts {
            answers.scripts.insert(script.clone(), Arc::new(answer(&mut frames)?));
        }
        Ok(())
    }
}

/// The line of a passwd or group file whose name or number is `key`.
fn find_account<'a>(lines: &'a str, key: &str) -> Option<&'a str> {
    [0, 2].into_iter().find_map(|field| lines.lines().find(|line| line.split(':').nth(field) == Some(key)))
}

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The items of a list in which each ends with `terminator`.
fn terminated<'a>(list: &'a [u8], terminator: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let mut start = 0;
    memchr::memmem::find_iter(list, terminator)
        .map(move |end| &list[std::mem::replace(&mut start, end + terminator.len())..end])
}

pub(super) fn parse_stats(mark: &str, [lines, links, targets, closed]: [Frame; 4]) -> Option<HashMap<PathBuf, Stat>> {
    // stat exits with 1 if a name is missing; the shell's own statuses mean that it did not run.
    if lines.status > 1 {
        return None;
    }
    let targets: HashMap<_, _> = terminated(&links.body, b"\0").zip(terminated(&targets.body, b"\0")).collect();
    let closed: Vec<_> = terminated(&closed.body, mark.as_bytes()).collect();
    let mut found = HashMap::new();
    for line in terminated(&lines.body, format!("{mark}\n").as_bytes()) {
        let mut fields = line.splitn(5, |&byte| byte == b' ');
        let mut number = |radix| u64::from_str_radix(str::from_utf8(fields.next()?).ok()?, radix).ok();
        let (mode, uid, gid, size) = (u32::try_from(number(16)?).ok()?, number(10)?, number(10)?, number(10)?);
        let name = fields.next()?;
        let kind = match mode & 0o170_000 {
            0o100_000 => Kind::File,
            0o040_000 => Kind::Directory,
            0o120_000 => Kind::Symlink,
            _ => Kind::Special,
        };
        let stat = Stat {
            kind,
            mode: mode & 0o7777,
            uid: uid.try_into().ok()?,
            gid: gid.try_into().ok()?,
            // A folder's size says nothing that a state could use.
            size: if kind == Kind::Directory { 0 } else { size },
            target: targets.get(name).map(|target| path_of(target).to_owned()),
            closed: closed.contains(&name),
        };
        found.insert(path_of(name).to_owned(), stat);
    }
    Some(found)
}

pub(super) fn parse_digest(line: &str) -> Result<Digest, HostError> {
    let mut digest = Digest::default();
    // GNU marks the line of a name that it has escaped.
    let parsed = hex::decode_to_slice(line.trim_start_matches('\\').trim_end(), &mut digest);
    parsed.map(|()| digest).map_err(|_| HostError::Unusable(format!("cannot take checksums: {line}")))
}
