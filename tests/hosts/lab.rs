//! A model in a temporary folder, with fresh hosts of its own.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const FLEET: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fleet");
pub const FIRST: &str = "host001";

/// The long tests measure a release build.
pub fn binary() -> String {
    std::env::var("KMODEL_TEST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_kmodel").to_owned())
}

/// Its nodes are `host001` and so on. Each has the class `base`, whose application is `states/main.sls`.
pub struct Lab {
    folder: TempDir,
    pub hosts: Vec<String>,
}

/// A process that is killed when this is dropped.
pub struct Background(pub Child);

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(30), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Makes tests of each function that takes a lab: on Debian, with only busybox, and with bash as `sh`.
macro_rules! with_each_shell {
    ($($test:ident),* $(,)?) => {
        mod debian {
            $(#[test] fn $test() { super::$test(&super::Lab::new(1)) })*
        }
        mod bash {
            $(#[test] #[ignore = "long"] fn $test() { super::$test(&super::Lab::with_bash()) })*
        }
        mod busybox {
            $(#[test] fn $test() { super::$test(&super::Lab::with_busybox()) })*
        }
    };
}
pub(crate) use with_each_shell;

/// How a command ended.
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.all());
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.all().contains(words), "no {words:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(!self.all().contains(words), "{words:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}", self.all()))
    }

    /// The first host's states in a JSON report.
    #[track_caller]
    pub fn states(&self) -> Vec<Value> {
        self.json()["nodes"][FIRST]["states"].as_array().unwrap().clone()
    }

    /// The ids of those that have this status, in running order.
    #[track_caller]
    pub fn ids(&self, status: &str) -> Vec<String> {
        let states = self.states();
        states
            .iter()
            .filter(|state| state["status"] == status)
            .map(|state| state["id"].as_str().unwrap().into())
            .collect()
    }
}

impl Lab {
    /// Hosts that run only sshd.
    pub fn new(hosts: usize) -> Self {
        Self::start(hosts, None, "")
    }

    pub fn with_systemd(hosts: usize) -> Self {
        let lab = Self::start(hosts, Some("--systemd"), "");
        lab.hosts.iter().for_each(|host| _ = lab.sh_on(host, "systemctl is-system-running --wait || :"));
        lab
    }

    /// One host whose `sh` is bash, as in the Red Hat family.
    pub fn with_bash() -> Self {
        let lab = Self::new(1);
        lab.sh("ln -sf bash /bin/sh");
        lab
    }

    /// One host from an image that also has these Debian packages. Making the image takes minutes.
    pub fn with_packages(packages: &str) -> Self {
        Ran::from(Command::new(FLEET).arg("image").env("FLEET_ADD", packages).output().unwrap()).exits(0);
        Self::start(1, None, packages)
    }

    /// One host on which sshd and busybox are the only programs.
    pub fn with_busybox() -> Self {
        let lab = Self::new(1);
        lab.sh("cp /usr/bin/busybox /usr/sbin/sshd /; usermod -s /bin/sh root
            /busybox rm -rf /usr/bin/* /usr/sbin/* /usr/local/bin/*
            /busybox mv /sshd /usr/sbin; /busybox --install -s /usr/bin");
        // The shared connection remembers the old shell.
        lab.on_network("ssh").args(["-S", "fleet/host001", "-O", "exit", FIRST]).output().unwrap();
        lab
    }

    /// Serves `share` at `http://10.77.0.1:8000` until the result is dropped.
    pub fn serve(&self) -> Background {
        let mut server = self.on_network("python3");
        server
            .args(["-m", "http.server", "-b", "10.77.0.1", "-d", "share", "8000"])
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let server = Background(server.spawn().unwrap());
        eventually("the server listens", || {
            self.on_network("nc").args(["-z", "10.77.0.1", "8000"]).output().unwrap().status.success()
        });
        server
    }

    fn start(count: usize, init: Option<&str>, packages: &str) -> Self {
        let folder = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o755)).tempdir().unwrap();
        let lab = Self { folder, hosts: (1..=count).map(|number| format!("host{number:03}")).collect() };
        ["share", "tmp"].iter().for_each(|name| fs::create_dir(lab.path(name)).unwrap());
        let mut up = Command::new(FLEET);
        up.args(["up", &count.to_string()]).arg(lab.path("fleet")).args(init).env("FLEET_SHARE", lab.path("share"));
        Ran::from(up.env("FLEET_ADD", packages).output().unwrap()).exits(0);
        lab.write("classes/base.yml", "applications: [main]\n");
        lab.hosts.iter().for_each(|host| lab.write(&format!("nodes/{host}.yml"), "classes: [base]\n"));
        lab
    }

    /// A path in the model's folder. The hosts see `share` as `/mnt`.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn states(&self, sls: &str) {
        self.write("states/main.sls", sls);
    }

    /// Sets the `parameters` of all nodes, in YAML's flow style.
    pub fn parameters(&self, yaml: &str) {
        self.write("classes/base.yml", format!("applications: [main]\nparameters: {yaml}\n"));
    }

    /// A program that runs in the model's folder, on the hosts' network.
    pub fn on_network(&self, program: &str) -> Command {
        let mut command = Command::new(FLEET);
        command.arg("run").arg(self.path("fleet")).arg(program).current_dir(self.folder.path()).stdin(Stdio::null());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.on_network(&binary());
        command
            .args(["--ssh-config", "fleet/ssh_config.direct"])
            .args(arguments)
            .env_remove("KMODEL_BASE")
            .env("NO_PROXY", "*");
        command.env("TMPDIR", self.path("tmp"));
        command
    }

    pub fn kmodel(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// Starts what [`Self::apply`] runs, in a process group of its own as a shell would.
    pub fn start_apply(&self) -> Child {
        let mut command = self.command(&["apply", "-t", "*", "-o", "json"]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn().unwrap()
    }

    /// What a script prints on this machine, in the model's folder and on the hosts' network.
    #[track_caller]
    pub fn on_hub(&self, script: &str) -> String {
        Ran::from(self.on_network("sh").args(["-ec", script]).output().unwrap()).exits(0).stdout.trim_end().to_owned()
    }

    /// Each node's status in a JSON report.
    pub fn statuses(&self, ran: &Ran) -> Vec<String> {
        self.hosts
            .iter()
            .map(|host| ran.json()["nodes"][host]["status"].as_str().unwrap_or("absent").to_owned())
            .collect()
    }

    /// Applies to all nodes, with a JSON report.
    pub fn apply(&self, options: &[&str]) -> Ran {
        self.kmodel(&[&["apply", "-t", "*", "-o", "json"], options].concat())
    }

    /// What a script prints on the first host, without trailing white space. It must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.sh_on(FIRST, script)
    }

    #[track_caller]
    pub fn sh_on(&self, host: &str, script: &str) -> String {
        let mut ssh = self.on_network("ssh");
        // The shared connection ends with the host.
        ssh.args([
            "-F",
            "fleet/ssh_config.direct",
            "-oControlMaster=auto",
            "-oControlPersist=30",
            "-oControlPath=fleet/%n",
        ]);
        ssh.args([host, "sh -e"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = ssh.spawn().unwrap();
        write!(process.stdin.take().unwrap(), "{{ {script}\n}} </dev/null").unwrap();
        Ran::from(process.wait_with_output().unwrap()).exits(0).stdout.trim_end().to_owned()
    }

    /// Everything that has ever been written to the first host's disk, with its times, but for logs.
    pub fn snapshot(&self) -> String {
        let mut find = Command::new("find");
        find.current_dir(self.path("fleet/hosts/host001/upper"));
        // Even a query makes rpm touch the files that SQLite keeps beside its database.
        find.args([
            ".",
            "-path",
            "./var/log",
            "-prune",
            "-o",
            "-name",
            "rpmdb.sqlite-*",
            "-o",
            "-printf",
            "%p %y %m %U %G %s %C@ %l\n",
        ]);
        Ran::from(find.output().unwrap()).exits(0).stdout
    }

    /// Applies `sls`, and checks on the first host that a dry run writes nothing and foretells the
    /// real run, that this changes something, and that a second run does not. Returns the real run.
    #[track_caller]
    pub fn converges(&self, sls: &str) -> Ran {
        self.states(sls);
        self.converges_again()
    }

    /// Spoils the first host with a script, and checks that the states repair it in the same way.
    #[track_caller]
    pub fn repairs(&self, drift: &str) -> Ran {
        self.sh(drift);
        self.converges_again()
    }

    #[track_caller]
    fn converges_again(&self) -> Ran {
        let real = self.as_foretold(0);
        assert!(!real.ids("changed").is_empty(), "nothing changed:\n{}", real.all());
        let again = self.apply(&[]).exits(0);
        assert_eq!(again.ids("changed"), [""; 0], "the second run changed something:\n{}", again.all());
        real
    }

    /// A dry run, and then the real run, which must exit with `status` and do what the dry run was sure of.
    #[track_caller]
    pub fn as_foretold(&self, status: i32) -> Ran {
        let before = self.snapshot();
        let dry = self.apply(&["--dry-run"]);
        let after = self.snapshot();
        assert!(
            after == before,
            "the dry run wrote:\n{}",
            similar::TextDiff::from_lines(&before, &after).unified_diff()
        );
        let real = self.apply(&[]).exits(status);
        assert_eq!(dry.states().len(), real.states().len(), "{}", dry.all());
        for (foretold, done) in dry.states().iter().zip(real.states()).filter(|(state, _)| state["status"] != "unknown")
        {
            for field in ["id", "status", "changes", "diff"] {
                assert_eq!(foretold[field], done[field], "the dry run said {foretold:#}\nthe real run did {done:#}");
            }
        }
        real
    }

    /// Builds a Debian package from `files`, and offers it to the hosts as `deb [trusted=yes] file:/mnt/debs ./`.
    /// Those under `DEBIAN/` are its scripts; `control` holds further lines such as `Depends: x`.
    pub fn package(&self, name: &str, version: &str, control: &str, files: &[(&str, &str)]) {
        let root = format!("packages/{name}-{version}");
        let head =
            format!("Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: tests\nDescription: test\n");
        self.write(&format!("{root}/DEBIAN/control"), head + control);
        for (path, contents) in files {
            self.write(&format!("{root}/{path}"), contents);
            let mode = if contents.starts_with("#!") { 0o755 } else { 0o644 };
            fs::set_permissions(self.path(&root).join(path), PermissionsExt::from_mode(mode)).unwrap();
        }
        self.on_hub(&format!("mkdir -p share/debs; dpkg-deb -Znone -b {root} share/debs; cd share/debs; apt-ftparchive packages . >Packages"));
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        let _ = Command::new(FLEET).arg("down").arg(self.path("fleet")).status();
    }
}
