//! A user's command, with the shell, user, folder and limits that it runs under.

use super::{print_bytes, quote};

/// Reads the command from the environment, which unlike a command line is not public.
const EVALUATE: &str = r#"'eval "unset KMODEL_COMMAND; $KMODEL_COMMAND"'"#;

#[derive(Clone, Debug, Default)]
pub struct Command {
    pub text: String,
    /// `/bin/sh` if not given.
    pub shell: Option<String>,
    pub user: Option<String>,
    /// The user's home if not given.
    pub cwd: Option<String>,
    /// The names must be valid in a shell; see [`Command::is_variable_name`].
    pub env: Vec<(String, String)>,
    pub prepend_path: Option<String>,
    pub umask: Option<u32>,
    pub stdin: Option<Vec<u8>>,
    /// In seconds.
    pub timeout: Option<u64>,
}

impl Command {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Uses `shell` unless the command names its own.
    pub fn or_shell(mut self, shell: &str) -> Self {
        self.shell.get_or_insert_with(|| shell.to_owned());
        self
    }

    pub fn is_variable_name(name: &str) -> bool {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
    }

    pub fn is_posix_shell(path: &str) -> bool {
        matches!(path.rsplit('/').next(), Some("sh" | "bash" | "dash" | "ash" | "ksh" | "mksh" | "zsh"))
    }

    /// A script to run in a subshell, which it replaces with the command.
    pub fn script(&self) -> String {
        let mut script = match &self.cwd {
            Some(cwd) => format!("cd -- {} || exit\n", quote(cwd)),
            None => "cd 2>/dev/null || cd /\n".to_owned(),
        };
        for (name, value) in &self.env {
            script += &format!("export {}\n", quote(format!("{name}={value}")));
        }
        if let Some(folders) = &self.prepend_path {
            script += &format!("PATH={}:$PATH\n", quote(folders));
        }
        if let Some(umask) = self.umask {
            script += &format!("umask {umask:03o}\n");
        }
        let limit = self.timeout.map(|seconds| format!("timeout -s KILL {seconds} ")).unwrap_or_default();
        let shell = self.shell.as_deref().unwrap_or("/bin/sh");
        script += &if Self::is_posix_shell(shell) {
            format!("export KMODEL_COMMAND={}\nexec $k_apart {limit}{} -c {EVALUATE}", quote(&self.text), quote(shell))
        } else {
            format!(
                "{{ {} | exec $k_apart {limit}{} /dev/fd/3 3<&0 <&4 4<&-; }} 4<&0",
                print_bytes(self.text.as_bytes()),
                quote(shell)
            )
        };
        if let Some(user) = &self.user {
            let (inner, user) = (quote(&script), quote(user));
            script = format!(
                "export KMODEL_COMMAND={inner}\n\
                 [ \"$(id -un)\" != {user} ] || exec $k_apart sh -c {EVALUATE}\n\
                 exec $k_apart su -s /bin/sh -c {EVALUATE} -- {user}"
            );
        }
        match &self.stdin {
            Some(input) => format!("{} | (\n{script}\n)", print_bytes(input)),
            None => script,
        }
    }

    /// A script for an action: safe against floods of output and against daemons left behind.
    pub fn captured(&self) -> String {
        self.capture(&self.script())
    }

    /// As [`Self::captured`], for a script that is made from this command's own.
    pub fn capture(&self, script: &str) -> String {
        self.timeout.map_or_else(|| capture(script), |seconds| format!("k_timed {seconds} {}", quote(script)))
    }

    /// A script that only tells whether the command succeeded.
    pub fn silenced(&self) -> String {
        format!("(\n{}\n) >/dev/null 2>&1", self.script())
    }
}

/// Isolates any script as [`Command::captured`] does a command.
pub fn capture(script: &str) -> String {
    format!("k_capture {}", quote(script))
}
