//! What templates may ask of a node's host.

#[derive(Debug, Clone, Default)]
pub struct HostAnswer {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// The node's host, for calls such as `cmd.shell` and `user.info`.
pub trait HostAccess: Send + Sync {
    /// Runs a POSIX shell script, which may hold secrets, with empty input.
    fn run(&self, script: &str) -> Result<HostAnswer, String>;
}
