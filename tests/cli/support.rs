//! A temporary folder, and kmodel run in it.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const KMODEL: &str = env!("CARGO_BIN_EXE_kmodel");

/// A path in the checkout.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A seeded runner for property tests, so that a failure repeats.
pub fn property(cases: u32) -> proptest::test_runner::TestRunner {
    use proptest::test_runner::{Config, RngSeed, TestRunner};
    TestRunner::new(Config { cases, failure_persistence: None, rng_seed: RngSeed::Fixed(7), ..Config::default() })
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, input: &str) -> Run {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.to_owned());
        let writer = std::thread::spawn(move || stdin.write_all(input.as_bytes()));
        let output = child.wait_with_output().unwrap();
        let _ = writer.join();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let run = Run {
            status: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        };
        assert!(run.status >= 0 && !run.stderr.contains("panicked"), "{command:?} crashed: {}", run.stderr);
        run
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Run {
        assert_eq!(self.status, status, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}{}", self.stdout, self.stderr))
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "`{word}` is missing from:\n{text}");
    }
}

#[track_caller]
pub fn assert_hides(text: &str, words: &[&str]) {
    for word in words {
        assert!(!text.contains(word), "`{word}` shows in:\n{text}");
    }
}

/// The folder is also the home folder of what runs in it, so the user's own settings play no part.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        files.iter().for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        assert_mentions(&self.read(path), &[old]);
        self.write(path, self.read(path).replace(old, new));
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("HOME", self.0.path()).env_remove("XDG_CONFIG_HOME");
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("KMODEL_") || name.starts_with("GIT_")) {
            command.env_remove(name);
        }
        command
    }

    /// Runs kmodel with `line`, split as a shell would.
    pub fn run(&self, line: &str) -> Run {
        self.feed(line, "")
    }

    pub fn feed(&self, line: &str, input: &str) -> Run {
        let binary = std::env::var("KMODEL_TEST_BINARY").unwrap_or_else(|_| KMODEL.to_owned());
        Run::of(self.command(binary).args(shlex::split(line).unwrap()), input)
    }

    /// The standard output of a run that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.run(line).exits(0).stdout
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> serde_json::Value {
        self.run(&format!("{line} -o json")).exits(0).json()
    }

    /// The standard error of a run that must end with status 1.
    #[track_caller]
    pub fn fails(&self, line: &str) -> String {
        self.run(line).exits(1).stderr
    }

    /// The standard output of a shell script that must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let mut shell = self.command("sh");
        for role in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        Run::of(shell.env("KMODEL", KMODEL).args(["-ec", script]), "").exits(0).stdout
    }

    /// Commits everything, in a new repository if need be.
    pub fn commit(&self) {
        self.sh("[ -e .git ] || git init -qb main; git add -A; git commit -qm change --allow-empty");
    }
}
