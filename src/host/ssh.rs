//! Logs in with the user's own OpenSSH.
//!
//! The master is started here rather than by `openssh::SessionBuilder`, which overrides the user's
//! host key policy and leaves a detached process behind when kmodel is killed.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use openssh::Session;
use tokio::process::{Child, Command};
use tokio::time::sleep;

use super::connector::Shared;
use super::log::Log;
use super::shell::Channel;
use super::{SshAddress, quote};

/// ssh itself gives up on a host that does not answer. This is for one that answers without end,
/// and is as long as sshd waits by default.
const LONGEST_LOGIN: Duration = Duration::from_secs(120);

/// Keeps the master from going off by itself, where it would outlive the run. Older releases refuse the option.
static STAY: LazyLock<Option<&str>> = LazyLock::new(|| {
    let option = "ForkAfterAuthentication=no";
    let tried = std::process::Command::new("ssh").args(["-o", option, "-V"]).output();
    tried.is_ok_and(|output| output.status.success()).then_some(option)
});

/// Starts `shell` on the host. It must be plain words, which every login shell reads alike.
pub(super) async fn open(shared: &Shared, address: &SshAddress, shell: &str) -> io::Result<Channel> {
    let socket = shared.janitor()?.new_path();
    let mut log = Log::new(socket.with_extension("log"));
    let process = log_in(shared, address, &socket, &mut log).await?;
    let mut session = Arc::new(Session::resume_mux(socket.into(), None))
        .arc_raw_command(shell)
        .stdin(openssh::Stdio::piped())
        .stdout(openssh::Stdio::piped())
        .stderr(log.writer()?)
        .spawn()
        .await
        .map_err(|error| io::Error::other(format!("the host refused a session: {error}")))?;
    let (input, output) = session.stdin().take().zip(session.stdout().take()).expect("both are piped");
    Ok(Channel { input: Box::new(input), output: Box::new(output), log, process, session: Some(session) })
}

async fn log_in(shared: &Shared, address: &SshAddress, socket: &Path, log: &mut Log) -> io::Result<Child> {
    let _turn = shared.logins.acquire().await;
    let started = Instant::now();
    loop {
        log.skip();
        let mut master = master_command(shared, address, socket)?
            .stderr(log.writer()?)
            .spawn()
            .map_err(|error| io::Error::other(format!("cannot start ssh: {error}")))?;
        while master.try_wait()?.is_none() {
            // The master puts its socket in place once it has logged in.
            if socket.exists() {
                shared.last_login.send_replace(Instant::now());
                return Ok(master);
            }
            let waited = started.elapsed();
            if waited > shared.options.connect_timeout + LONGEST_LOGIN {
                return Err(io::Error::other("the login did not finish in time"));
            }
            sleep((waited / 50).clamp(Duration::from_millis(2), Duration::from_millis(50))).await;
        }
        let said = log.read();
        // While other logins get through, a jump host is only busy with them.
        let stalled = started.max(*shared.last_login.borrow()).elapsed();
        if !was_turned_away(&said) || stalled > shared.options.connect_timeout {
            return Err(io::Error::other(explain(&said, address)));
        }
        sleep(Duration::from_millis(fastrand::u64(100..700))).await;
    }
}

fn master_command(shared: &Shared, address: &SshAddress, socket: &Path) -> io::Result<Command> {
    let options = &shared.options;
    let mut command = Command::new("ssh");
    command.args(["-M", "-N", "-T", "-S"]).arg(socket);
    let timeout = format!("ConnectTimeout={}", options.connect_timeout.as_secs().max(1));
    // In batch mode ssh refuses a host key that it would have asked about.
    let fixed = ["BatchMode=yes", "ControlPersist=no", "ClearAllForwardings=yes", "RemoteCommand=none"];
    // The user's level may hide why a login failed, and newer releases tell only at this one that it was turned away.
    let fixed = fixed.into_iter().chain(["LogLevel=VERBOSE"]).chain(*STAY);
    let liveness = [timeout.as_str(), "ServerAliveInterval=5", "ServerAliveCountMax=3"];
    let host_keys = options.accept_new_host_keys.then_some("StrictHostKeyChecking=accept-new");
    for option in fixed.chain(liveness).chain(host_keys).chain(address.options.iter().map(String::as_str)) {
        command.args(["-o", option]);
    }
    if let Some(config) = &options.config {
        command.arg("-F").arg(config);
    }
    if let Some(port) = address.port {
        command.arg("-p").arg(port.to_string());
    }
    if let Some(user) = &address.user {
        command.args(["-l", user]);
    }
    if let Some(key) = &address.key {
        command.args(["-o", "IdentitiesOnly=yes", "-i"]).arg(key);
    }
    // A jump host's ssh is not in batch mode, and would stop all the others by reading the terminal.
    command.envs([("SSH_ASKPASS_REQUIRE", "force"), ("SSH_ASKPASS", "false")]);
    command.args(["--", &address.host]).stdin(Stdio::null()).stdout(Stdio::null());
    command.process_group(shared.janitor()?.process_group()).kill_on_drop(true);
    Ok(command)
}

/// A busy sshd, such as a jump host's, drops connections beyond its `MaxStartups` unanswered.
fn was_turned_away(said: &str) -> bool {
    let lasting = ["open failed", "Permission denied", "Host key verification", "refused", "timed out", "resolve"];
    said.contains("_exchange_identification") && !lasting.iter().any(|cause| said.contains(cause))
}

fn explain(said: &str, address: &SshAddress) -> String {
    let host = &address.host;
    let line_with = |words: &str| said.lines().map(str::trim).find(|line| line.contains(words));
    if said.contains("HOST IDENTIFICATION HAS CHANGED") {
        let place = line_with("Offending").map(|line| format!(" ({line})")).unwrap_or_default();
        // The file may know the host by its address, port or alias.
        let known_as = said.lines().find_map(|line| line.split_once(" key for ")?.1.split_once(" has changed"));
        let file = line_with("Offending").and_then(|line| line.split_once(" in ")?.1.rsplit_once(':'));
        let file = file.map(|(path, _)| format!(" -f {}", quote(path))).unwrap_or_default();
        let remedy = format!("ssh-keygen{file} -R {}", quote(known_as.map_or(host.as_str(), |(name, _)| name)));
        format!(
            "the host key of {host} has changed{place}. Someone may be intercepting the connection; \
             if the host was reinstalled, remove the old key with `{remedy}`"
        )
    } else if said.contains("Host key verification failed") {
        format!(
            "the host key of {host} is not known. Check its fingerprint and add it to known_hosts, \
             or trust first contact with --accept-new-host-keys"
        )
    } else if let Some(line) = line_with("Permission denied (") {
        format!("{line} kmodel does not prompt: load a key into ssh-agent, or set kmodel:ssh:key")
    } else {
        let lines: Vec<_> = said.lines().collect();
        match lines[lines.len().saturating_sub(3)..].join("; ") {
            last if last.is_empty() => format!("ssh could not log in to {host}"),
            last => last,
        }
    }
}
