//! How to reach a node, as its `kmodel` parameters say.

use std::path::{Path, PathBuf};

use crate::problem::Problem;
use crate::value::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Address {
    /// `None` is this machine.
    pub ssh: Option<SshAddress>,
    pub sudo: bool,
}

/// What is left out here comes from the user's ssh configuration.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SshAddress {
    pub host: String,
    pub port: Option<u16>,
    pub user: Option<String>,
    pub key: Option<PathBuf>,
    /// For `ssh -o`. Only a roster gives these, because some of them run commands.
    pub options: Vec<String>,
}

impl Address {
    /// Reads `kmodel:transport` and `kmodel:ssh`. A relative key path starts at `model_folder`.
    pub fn of_node(name: &str, parameters: &Value, model_folder: &Path) -> Result<Self, Problem> {
        let mut address =
            Self { ssh: Some(SshAddress { host: name.to_owned(), ..SshAddress::default() }), sudo: false };
        if let Some(ssh) = parameters.lookup("kmodel:ssh").filter(|ssh| !ssh.is_null()) {
            if ssh.as_map().is_none() {
                return Err(Problem::new("kmodel:ssh must be a map").at(ssh.span(), ssh.kind()));
            }
            for (key, value) in ssh.entries() {
                if !address.set(key.as_str(), value, model_folder)? {
                    let problem = Problem::new(format!("kmodel:ssh has no setting `{}`", key.as_str()));
                    return Err(problem
                        .at(key.span(), "unknown")
                        .suggest(key.as_str(), ["host", "port", "user", "key", "sudo"]));
                }
            }
        }
        match parameters.lookup("kmodel:transport") {
            Some(transport) if transport.as_str() == Some("local") => address.ssh = None,
            Some(transport) if transport.as_str() != Some("ssh") => {
                return Err(Problem::new("kmodel:transport must be `ssh` or `local`").at(transport.span(), "here"));
            }
            _ => {}
        }
        match &address.ssh {
            Some(ssh) if !is_plain_name(&ssh.host) => {
                Err(Problem::new(format!("`{name}` is no host name")).help("set kmodel:ssh:host"))
            }
            _ => Ok(address),
        }
    }

    /// Applies one setting, or returns false if there is none of that name.
    pub fn set(&mut self, setting: &str, value: &Value, folder: &Path) -> Result<bool, Problem> {
        let wrong = |wanted: &str| Problem::new(format!("the ssh {setting} must be {wanted}")).at(value.span(), "here");
        let text = value.to_text();
        let word = || {
            if !value.is_container() && is_plain_name(&text) {
                Ok(text.to_string())
            } else {
                Err(wrong("a plain name"))
            }
        };
        let ssh = self.ssh.get_or_insert_default();
        match setting {
            "host" | "port" | "user" | "key" | "sudo" if value.is_null() => {}
            "host" => ssh.host = word()?,
            "user" => ssh.user = Some(word()?),
            "port" => {
                ssh.port = Some(text.parse().ok().filter(|port| *port > 0).ok_or_else(|| wrong("from 1 to 65535"))?)
            }
            // ssh expands the tilde itself.
            "key" if text.starts_with('~') => ssh.key = Some(text.as_str().into()),
            "key" => ssh.key = Some(folder.join(value.as_str().ok_or_else(|| wrong("a path"))?)),
            "sudo" => self.sudo = value.as_bool().ok_or_else(|| wrong("true or false"))?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// ssh hands names to the shell of a `ProxyCommand`.
fn is_plain_name(name: &str) -> bool {
    let is_odd =
        |character: char| character.is_whitespace() || character.is_control() || "'\"`$\\;&|<>(){}".contains(character);
    !name.is_empty() && !name.starts_with('-') && !name.contains(is_odd)
}
