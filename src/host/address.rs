//! How to reach a node, as its `kmodel` parameters say.

use std::path::{Path, PathBuf};

use crate::problem::{Problem, expect_settings};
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
        let own = parameters.get("kmodel").cloned().unwrap_or_default();
        expect_settings(&own, "`kmodel`", &["transport", "ssh", "ledger", "rollout", "pki"])?;
        let ssh = own.get("ssh").cloned().unwrap_or_default();
        expect_settings(&ssh, "kmodel:ssh", &["host", "port", "user", "key", "sudo"])?;
        ssh.entries().try_for_each(|(key, value)| address.set(name, key, value, model_folder))?;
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

    /// Applies one setting of `kmodel:ssh` to the address of `node`.
    pub fn set(&mut self, node: &str, setting: &str, value: &Value, folder: &Path) -> Result<(), Problem> {
        let wrong = |wanted: &str| Problem::new(format!("the ssh {setting} must be {wanted}")).at(value.span(), "here");
        let text = value.to_text();
        let word = || {
            if !value.is_container() && is_plain_name(&text) {
                Ok(text.to_string())
            } else {
                Err(wrong("a plain name"))
            }
        };
        if value.is_null() {
            return Ok(());
        } else if setting == "sudo" {
            self.sudo = value.as_bool().ok_or_else(|| wrong("true or false"))?;
            return Ok(());
        }
        let ssh = self.ssh.get_or_insert_with(|| SshAddress { host: node.to_owned(), ..SshAddress::default() });
        match setting {
            "host" => ssh.host = word()?,
            "user" => ssh.user = Some(word()?),
            "port" => {
                ssh.port = Some(text.parse().ok().filter(|port| *port > 0).ok_or_else(|| wrong("from 1 to 65535"))?)
            }
            // ssh expands the tilde itself.
            _ if text.starts_with('~') => ssh.key = Some(text.as_str().into()),
            _ => ssh.key = Some(folder.join(value.as_str().ok_or_else(|| wrong("a path"))?)),
        }
        Ok(())
    }
}

/// ssh hands names to the shell of a `ProxyCommand`.
fn is_plain_name(name: &str) -> bool {
    let is_odd =
        |character: char| character.is_whitespace() || character.is_control() || "'\"`$\\;&|<>(){}".contains(character);
    !name.is_empty() && !name.starts_with('-') && !name.contains(is_odd)
}
