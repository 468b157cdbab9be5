//! Opens shells, and makes sure that nothing local outlives the run.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Semaphore, watch};

use super::facts::{self, Facts};
use super::log::Log;
use super::shell::{Channel, garbled};
use super::{Address, HostError, Interrupt, Shell, ssh};

/// Logins in flight. More would only share the same processor until they time out; with fewer,
/// some dead hosts would hold up the rest.
const CONCURRENT_LOGINS: usize = 48;

/// What applies to every login of a run.
#[derive(Clone, Debug)]
pub struct SshOptions {
    pub config: Option<PathBuf>,
    pub accept_new_host_keys: bool,
    pub connect_timeout: Duration,
}

impl Default for SshOptions {
    fn default() -> Self {
        Self { config: None, accept_new_host_keys: false, connect_timeout: Duration::from_secs(8) }
    }
}

pub(super) struct Shared {
    pub options: SshOptions,
    pub interrupt: Interrupt,
    pub logins: Semaphore,
    pub last_login: watch::Sender<Instant>,
    janitor: OnceLock<io::Result<Janitor>>,
    pub runtime: Runtime,
}

impl Shared {
    pub fn janitor(&self) -> io::Result<&Janitor> {
        self.janitor.get_or_init(Janitor::start).as_ref().map_err(|error| io::Error::other(error.to_string()))
    }
}

/// Opens shells on hosts, from any number of threads.
pub struct Connector(Arc<Shared>);

impl Connector {
    pub fn new(options: SshOptions) -> io::Result<Self> {
        // Each host holds a few descriptors; if the limit stays low, the error names it later.
        let limit = getrlimit(Resource::Nofile);
        let wanted = limit.maximum.unwrap_or(u64::MAX).min(65536);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.current.map(|now| now.max(wanted)), ..limit });
        Ok(Self(Arc::new(Shared {
            options,
            interrupt: Interrupt::default(),
            logins: Semaphore::new(CONCURRENT_LOGINS),
            last_login: watch::Sender::new(Instant::now()),
            janitor: OnceLock::new(),
            runtime: tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?,
        })))
    }

    pub fn interrupt(&self) -> &Interrupt {
        &self.0.interrupt
    }

    /// Makes Ctrl-C, or a request to terminate, raise the interrupt and call `first`. A second one
    /// ends this process, and the janitor clears up.
    pub fn catch_signals(&self, first: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let _context = self.0.runtime.enter();
        let (mut ctrl_c, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let interrupt = self.0.interrupt.clone();
        let mut next = async move || tokio::select! { _ = ctrl_c.recv() => (), _ = terminate.recv() => () };
        self.0.runtime.spawn(async move {
            next().await;
            interrupt.raise();
            first();
            next().await;
            std::process::exit(130);
        });
        Ok(())
    }

    /// Opens a shell and gathers the facts of `node`. A local shell starts in `folder`.
    pub fn open(&self, node: &str, address: &Address, folder: &Path) -> Result<(Shell, Facts), HostError> {
        let shell: &[&str] = if address.sudo { &["sudo", "-n", "-H", "sh"] } else { &["sh"] };
        let open = async {
            match &address.ssh {
                Some(target) => ssh::open(&self.0, target, &shell.join(" ")).await,
                None => open_local(shell, folder, Log::new(self.0.janitor()?.new_path())),
            }
        };
        let channel = self.0.runtime.block_on(async {
            tokio::select! {
                channel = open => channel.map_err(|error| HostError::Unreachable(error.to_string())),
                () = self.0.interrupt.raised() => Err(HostError::Interrupted),
            }
        });
        let (shell, output) = Shell::start(channel?, self.0.clone(), facts::SCRIPT)?;
        Ok((shell, facts::parse(node, &output.text()).ok_or_else(garbled)?))
    }
}

fn open_local(shell: &[&str], folder: &Path, log: Log) -> io::Result<Channel> {
    let mut process = tokio::process::Command::new(shell[0])
        .args(&shell[1..])
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(log.writer()?)
        // Out of the terminal's reach, so that Ctrl-C does not cut an action short.
        .process_group(0)
        .spawn()
        .map_err(|error| io::Error::other(format!("cannot start {}: {error}", shell[0])))?;
    let (input, output) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
    Ok(Channel { input: Box::new(input), output: Box::new(output), log, process, session: None })
}

/// A process that waits for this one to end, however it does, then removes the control sockets
/// and ends every ssh. They share its process group, which also keeps Ctrl-C from them.
pub(super) struct Janitor {
    folder: PathBuf,
    process: std::process::Child,
}

impl Janitor {
    fn start() -> io::Result<Self> {
        // A socket's path holds about 100 bytes, which a long TMPDIR would use up, and ssh expands tokens in it.
        let suits = |path: &PathBuf| path.to_str().is_some_and(|path| path.len() < 50 && !path.contains(['%', '$']));
        let parent = Some(std::env::temp_dir()).filter(suits).unwrap_or("/tmp".into());
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("kmodel-").permissions(private).tempdir_in(parent)?;
        let process = std::process::Command::new("sh")
            .args(["-c", r#"read -r _; trap '' TERM; kill 0; exec rm -rf -- "$1""#, "kmodel-janitor"])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { folder: folder.keep(), process })
    }

    /// A path in its private folder.
    pub fn new_path(&self) -> PathBuf {
        self.folder.join(format!("{:x}", fastrand::u64(..)))
    }

    pub fn process_group(&self) -> i32 {
        self.process.id().cast_signed()
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.process.wait();
    }
}
