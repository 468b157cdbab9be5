//! One long-lived shell, and the requests and replies that pass through it.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::process::Child;

use super::connector::Shared;
use super::frame::{Frame, Frames};
use super::log::Log;
use super::{HostError, quote};

/// The most that a probe may print.
pub(super) const REPLY_LIMIT: usize = 64 << 20;
/// How much of an action's output is kept.
pub(super) const OUTPUT_LIMIT: usize = 64 << 10;
const GREETING_TIMEOUT: Duration = Duration::from_secs(30);

/// What a script printed, and how it ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Output {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    /// A success that printed `stdout`.
    pub fn printing(stdout: impl Into<Vec<u8>>) -> Self {
        Self { stdout: stdout.into(), ..Self::default() }
    }

    pub fn succeeded(&self) -> bool {
        self.status == 0
    }

    /// Standard output without trailing white space.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.stdout.trim_ascii_end()).into_owned()
    }

    /// What to tell the user about a failure.
    pub fn complaint(&self) -> String {
        let said = if self.stderr.is_empty() { &self.stdout } else { &self.stderr };
        match said.trim_ascii() {
            [] => format!("exit status {}", self.status),
            said => String::from_utf8_lossy(said).into_owned(),
        }
    }
}

impl From<Frame> for Output {
    fn from(frame: Frame) -> Self {
        let mut stdout = frame.body;
        if frame.cut {
            let middle = stdout.len() / 2;
            stdout.splice(middle..middle, *b"\n[output left out]\n");
        }
        Self { status: frame.status, stdout, stderr: Vec::new() }
    }
}

/// The two ends of a freshly started `sh`.
pub(super) struct Channel {
    pub input: Box<dyn AsyncWrite + Send + Unpin>,
    pub output: Box<dyn AsyncRead + Send + Unpin>,
    pub log: Log,
    /// The local shell, or the ssh master.
    pub process: Child,
    /// Present for ssh, whose master ends the shell when this is dropped.
    pub session: Option<openssh::Child<Arc<openssh::Session>>>,
}

pub(super) struct Replies {
    output: Box<dyn AsyncRead + Send + Unpin>,
    frames: Frames,
    chunk: Box<[u8]>,
}

impl Replies {
    /// Loses nothing if cancelled.
    pub async fn next(&mut self, limit: usize) -> io::Result<Frame> {
        loop {
            if let Some(frame) = self.frames.pop(limit) {
                return Ok(frame);
            }
            match self.output.read(&mut self.chunk).await? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                length => self.frames.push(&self.chunk[..length]),
            }
        }
    }

    async fn until_end(&mut self, limit: usize) -> io::Result<Vec<Frame>> {
        let mut frames = Vec::new();
        loop {
            match self.next(limit).await? {
                frame if frame.tag == "end" => return Ok(frames),
                frame => frames.push(frame),
            }
        }
    }
}

/// An open shell on a host. Every method costs one round trip unless it says otherwise.
pub struct Shell {
    pub(super) input: Box<dyn AsyncWrite + Send + Unpin>,
    pub(super) replies: Replies,
    pub(super) mark: String,
    pub(super) round_trips: usize,
    loss: Option<HostError>,
    log: Log,
    process: Child,
    session: Option<openssh::Child<Arc<openssh::Session>>>,
    // Last, so that the runtime outlives what is registered with it.
    pub(super) shared: Arc<Shared>,
}

impl Shell {
    /// Runs `script` as [`Self::run`] does, in the same round trip.
    pub(super) fn start(channel: Channel, shared: Arc<Shared>, script: &str) -> Result<(Self, Output), HostError> {
        let Channel { input, output, log, process, session } = channel;
        let token = || format!("{:032x}", fastrand::u128(..));
        let (nonce, mark) = (token(), std::iter::repeat_with(fastrand::alphanumeric).take(6).collect::<String>());
        let prelude = format!(
            "k_nonce={nonce} k_eof={} k_mark={mark}\n{}{{ k_frame banner 0\n{}k_finish; }} </dev/null\n",
            token(),
            include_str!("prelude.sh"),
            ask(script)
        );
        let replies = Replies { output, frames: Frames::new(&nonce), chunk: vec![0; 32 << 10].into() };
        let mut shell = Self { input, replies, mark, round_trips: 1, loss: None, log, process, session, shared };
        // Whatever a banner or a profile prints becomes the body of the first frame, and is dropped.
        let greeting = shell.shared.runtime.block_on(async {
            let talk = async {
                shell.input.write_all(prelude.as_bytes()).await?;
                shell.replies.next(OUTPUT_LIMIT).await?;
                shell.replies.until_end(REPLY_LIMIT).await
            };
            tokio::time::timeout(GREETING_TIMEOUT, talk).await
        });
        match greeting {
            Ok(Ok(frames)) => {
                shell.log.skip();
                Ok((shell, answer(&mut frames.into_iter())?))
            }
            Ok(Err(_)) => Err(HostError::Unreachable(explain_no_shell(&shell.last_words()))),
            Err(_) => Err(HostError::Unreachable("the login worked, but no shell answered".into())),
        }
    }

    /// How many times this shell has been waited for.
    pub fn round_trips(&self) -> usize {
        self.round_trips
    }

    /// Runs a script in a subshell, without input.
    pub fn run(&mut self, script: &str) -> Result<Output, HostError> {
        let mut frames = self.exchange(&ask(script), REPLY_LIMIT)?.into_iter();
        answer(&mut frames)
    }

    /// Runs a script that changes the host; its errors are part of its output.
    ///
    /// It runs in the shell itself, so it can use `k_stage` and `$k_tmp`, and must not `exit` or
    /// `cd`. Anything but plain file tools belongs in [`super::Command::captured`].
    pub fn perform(&mut self, script: &str) -> Result<Output, HostError> {
        self.perform_keeping(script, OUTPUT_LIMIT)
    }

    /// As [`Self::perform`], keeping up to `limit` bytes of the output.
    pub fn perform_keeping(&mut self, script: &str, limit: usize) -> Result<Output, HostError> {
        let mut frames = self.exchange(&format!("{{ {script}\n}} 2>&1; k_frame out $?"), limit)?;
        frames.pop().map(Output::from).ok_or_else(garbled)
    }

    /// Streams `length` bytes into the file that `k_stage` made. Two round trips.
    pub fn upload(&mut self, source: &mut dyn Read, length: u64) -> Result<Output, HostError> {
        let request = format!("{{ k_lease 0; k_receive {length} 2>&1; k_frame out $?; k_finish; }}\n");
        self.round_trips += 2;
        let frames = self.shared.runtime.block_on(async {
            self.input.write_all(request.as_bytes()).await?;
            // A shell reads ahead, so the data may follow only once it has stopped reading.
            self.replies.next(OUTPUT_LIMIT).await?;
            let mut source = source.take(length);
            let mut chunk = vec![0; 256 << 10];
            while source.limit() > 0 {
                match source.read(&mut chunk)? {
                    0 => return Err(io::Error::other("the source file shrank while it was sent")),
                    read => self.input.write_all(&chunk[..read]).await?,
                }
            }
            self.replies.until_end(OUTPUT_LIMIT).await
        });
        frames.map_err(|error| self.lost(&error))?.pop().map(Output::from).ok_or_else(garbled)
    }

    /// Waits, keeping the host's lock alive. Returns early on an interrupt.
    pub fn pause(&mut self, mut duration: Duration) -> Result<(), HostError> {
        while !duration.is_zero() && !self.shared.interrupt.is_raised() {
            let slice = duration.min(Duration::from_secs(5));
            duration -= slice;
            let interrupt = &self.shared.interrupt;
            let _ = self.shared.runtime.block_on(async { tokio::time::timeout(slice, interrupt.raised()).await });
            self.perform(":")?;
        }
        Ok(())
    }

    pub fn is_interrupted(&self) -> bool {
        self.shared.interrupt.is_raised()
    }

    /// Why the shell is gone, if it is.
    pub fn loss(&self) -> Option<HostError> {
        self.loss.clone()
    }

    /// Ends the shell, which then releases its lock and removes its temporary file.
    pub fn hang_up(&mut self) {
        self.input = Box::new(tokio::io::sink());
        self.replies.output = Box::new(tokio::io::empty());
        let master = self.session.take().and(self.process.id()).and_then(|id| Pid::from_raw(id.cast_signed()));
        master.map(|master| kill_process(master, Signal::TERM));
    }

    /// Waits a moment for the local process to end.
    pub fn await_end(&mut self) {
        let process = &mut self.process;
        let _ =
            self.shared.runtime.block_on(async { tokio::time::timeout(Duration::from_secs(1), process.wait()).await });
    }

    /// Sends a script that prints nothing, without waiting for it.
    pub(super) fn tell(&mut self, script: &str) {
        let _ = self.shared.runtime.block_on(self.input.write_all(format!("{{ {script}\n}} </dev/null\n").as_bytes()));
    }

    pub(super) fn exchange(&mut self, script: &str, limit: usize) -> Result<Vec<Frame>, HostError> {
        // The braces make the shell read all of it first, so half a request never runs.
        let request = format!("{{ k_lease 0\n{script}\nk_finish; }} </dev/null\n");
        self.round_trips += 1;
        let frames = self.shared.runtime.block_on(async {
            self.input.write_all(request.as_bytes()).await?;
            self.replies.until_end(limit).await
        });
        frames.map_err(|error| self.lost(&error))
    }

    pub(super) fn lost(&mut self, error: &io::Error) -> HostError {
        if self.loss.is_none() {
            self.loss = Some(match error.kind() {
                io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe => match self.last_words() {
                    said if said.contains("not responding") || said.contains("timed out") => HostError::Silent,
                    said => HostError::Lost(said.lines().last().unwrap_or_default().to_owned()),
                },
                _ => HostError::Lost(error.to_string()),
            });
            // Nothing half sent may ever be completed.
            self.hang_up();
        }
        self.loss().expect("it has been set")
    }

    fn last_words(&mut self) -> String {
        self.await_end();
        self.log.read()
    }
}

fn explain_no_shell(said: &str) -> String {
    let prompts = |line: &&str| {
        line.starts_with("sudo")
            && ["password", "authentication", "terminal", "tty"].iter().any(|word| line.contains(word))
    };
    match said.lines().find(prompts) {
        Some(line) => format!("sudo would prompt ({line}); give this user NOPASSWD in sudoers, or log in as root"),
        None => format!("no shell could be started: {}", said.lines().last().unwrap_or("the login ended at once")),
    }
}

pub(super) fn ask(script: &str) -> String {
    format!("k_ask {}\n", quote(script))
}

/// Reads the reply to one [`ask`].
pub(super) fn answer(frames: &mut impl Iterator<Item = Frame>) -> Result<Output, HostError> {
    let (out, err) = frames.next().zip(frames.next()).ok_or_else(garbled)?;
    if out.cut {
        let stderr = format!("the output is larger than {} MB", REPLY_LIMIT >> 20).into();
        return Ok(Output { status: 1, stdout: Vec::new(), stderr });
    }
    Ok(Output { status: out.status, stdout: out.body, stderr: err.body })
}

pub(super) fn garbled() -> HostError {
    HostError::Unusable("the host's reply makes no sense; it needs a POSIX shell and coreutils or busybox".into())
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::process::{Command, Stdio};

    #[test]
    fn a_shell_that_is_cut_off_in_mid_request_leaves_no_lock() {
        let folder = tempfile::tempdir().unwrap();
        let (reader, writer) = std::io::pipe().unwrap();
        let mut sh = Command::new("sh");
        sh.current_dir(&folder).stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        let mut shell = sh.spawn().unwrap();
        let mut input = shell.stdin.take().unwrap();
        writeln!(input, "{}k_lock . me 1; echo $?", include_str!("prelude.sh")).unwrap();
        assert_eq!(BufReader::new(reader).lines().next().unwrap().unwrap(), "0");
        write!(input, "{{ echo 'half").unwrap();
        drop(input);
        shell.wait().unwrap();
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
