//! Salt's flat roster file.

use std::path::{Path, PathBuf};

use crate::host::Address;
use crate::problem::Problem;
use crate::source::Source;
use crate::value::Value;
use crate::yaml::{self, Dialect};

/// These tune how salt-ssh ships and starts its Python.
const WITHOUT_EFFECT: [&str; 7] =
    ["tty", "timeout", "thin_dir", "minion_opts", "python2_bin", "python3_bin", "identities_only"];

#[derive(Default)]
pub struct Roster {
    entries: Value,
    folder: PathBuf,
}

impl Roster {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let entries = yaml::load(Source::read(path)?, Dialect::Salt)?.value;
        if entries.as_map().is_none() {
            return Err(entries.expected(&format!("the roster {}", path.display()), "a map of node names"));
        }
        Ok(Self { entries, folder: path.with_file_name("") })
    }

    /// Lays a node's entry, if it has one, over what the model says.
    pub(super) fn amend(&self, node: &str, address: &mut Address) -> Result<(), Problem> {
        let Some(entry) = self.entries.get(node) else { return Ok(()) };
        if entry.as_map().is_none() {
            return address.set(node, "host", entry, &self.folder);
        }
        for (key, value) in entry.entries().filter(|(_, value)| !value.is_null()) {
            match key.as_str() {
                "host" | "port" | "user" | "sudo" => address.set(node, key, value, &self.folder)?,
                "priv" if value.as_str() == Some("agent-forwarding") => {}
                "priv" => address.set(node, "key", value, &self.folder)?,
                "ssh_options" => {
                    let options = value.one_or_many().iter().map(|option| option.to_text().to_string());
                    address.ssh.iter_mut().for_each(|ssh| ssh.options.extend(options.clone()));
                }
                "sudo_user" if value.as_str() == Some("root") => {}
                key if WITHOUT_EFFECT.contains(&key) => {}
                "passwd" | "priv_passwd" => {
                    return Err(Problem::new(format!("the roster gives {node} a password, which kmodel does not use"))
                        .at(key.span(), "here")
                        .help("log in with a key, and load it into ssh-agent if it has a passphrase"));
                }
                _ => {
                    let problem = Problem::new(format!("kmodel does not implement the roster's `{key}`"));
                    let known = ["host", "port", "user", "sudo", "priv", "ssh_options"];
                    return Err(problem.at(key.span(), "here").suggest(key, known));
                }
            }
        }
        Ok(())
    }
}
