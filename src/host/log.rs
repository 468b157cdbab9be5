//! Where ssh, sudo and the shell itself write their errors.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

/// How ssh begins its remarks on a connection that works.
const CHATTER: [&str; 3] = ["Authenticated ", "Transferred: ", "Bytes per second: "];

/// It is opened only when needed, because a large fleet runs short of descriptors.
pub(super) struct Log {
    path: PathBuf,
    start: u64,
}

impl Log {
    pub fn new(path: PathBuf) -> Self {
        Self { path, start: 0 }
    }

    pub fn writer(&self) -> io::Result<File> {
        File::options().create(true).append(true).open(&self.path)
    }

    /// Passes over all that has been said so far, such as a login banner.
    pub fn skip(&mut self) {
        self.start = self.path.metadata().map_or(0, |file| file.len());
    }

    pub fn read(&self) -> String {
        let mut bytes = vec![0; 64 << 10];
        let length = File::open(&self.path).and_then(|file| file.read_at(&mut bytes, self.start)).unwrap_or_default();
        let text = String::from_utf8_lossy(bytes[..length].trim_ascii()).replace('\r', "");
        text.lines().filter(|line| !CHATTER.iter().any(|start| line.starts_with(start))).collect::<Vec<_>>().join("\n")
    }
}
