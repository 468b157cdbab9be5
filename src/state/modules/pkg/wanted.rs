//! The packages that a state names, and which versions will do.

use std::cmp::Ordering;

use super::manager::{Manager, Options};
use crate::host::Output;
use crate::problem::Problem;
use crate::state::Args;
use crate::template::{version_cmp, wildcard_match};
use crate::value::Value;

#[derive(Clone)]
pub struct Wanted {
    pub name: String,
    pub version: Option<String>,
}

pub fn wanted(args: &Args) -> Result<Vec<Wanted>, Problem> {
    let one = |key, name: String, version: Option<&Value>| {
        let version =
            version.filter(|version| !version.is_null()).map(|version| args.scalar("version", version)).transpose()?;
        // To apt, a final dash means removal. It is what an empty variable leaves of `name-{{ x }}`.
        if name.ends_with('-') || version.as_ref().is_some_and(|version| version.ends_with('-')) {
            return Err(args.wrong(key, &format!("names `{name}`, whose name or version ends in a dash")));
        }
        if name.contains(['*', '?', '[']) {
            return Err(args.wrong(key, &format!("names `{name}`; kmodel does not implement patterns in names")));
        }
        Ok(Wanted { name: args.word(key, name)?, version: version.filter(|version| !version.is_empty()) })
    };
    match args.value("pkgs") {
        None if args.value("sources").is_some() => Ok(Vec::new()),
        None => Ok(vec![one("name", args.name(), args.value("version"))?]),
        Some(list) => (list.one_or_many().iter())
            .flat_map(|entry| match entry.as_map() {
                Some(map) => {
                    map.iter().map(|(name, version)| one("pkgs", name.as_str().to_owned(), Some(version))).collect()
                }
                None => vec![args.scalar("pkgs", entry).and_then(|name| one("pkgs", name, None))],
            })
            .collect(),
    }
}

impl Wanted {
    pub fn is_latest(&self) -> bool {
        self.version.as_deref() == Some("latest")
    }

    /// The version to ask the package manager for.
    pub fn exact_version(&self) -> Option<&str> {
        self.version
            .as_deref()
            .filter(|version| !self.is_latest() && !version.starts_with(['<', '>', '!']))
            .map(|version| version.trim_start_matches('='))
    }

    /// How to ask for it, given what [`Manager::list_versions`] has printed, if anything.
    pub fn request(&self, manager: Manager, policy: Option<&Output>) -> Result<String, String> {
        let Some(policy) = policy.map(Output::text) else {
            return Ok(manager.request(&self.name, self.exact_version()));
        };
        let offered: indexmap::IndexSet<_> = Manager::parse_versions(&policy).collect();
        let found = offered.iter().find(|version| self.accepts(manager, version, false));
        found.map(|version| manager.request(&self.name, Some(version))).ok_or_else(|| {
            let (name, wanted) = (&self.name, self.version.as_deref().unwrap_or_default());
            format!("no version of {name} is {wanted}; on offer: [{}]", Vec::from_iter(offered.clone()).join(", "))
        })
    }

    /// apt knows no comparisons, and no version without its epoch.
    pub fn list_versions(&self, manager: Manager, options: &Options) -> Option<String> {
        manager.list_versions(&self.name, options).filter(|_| self.version.is_some() && !self.is_latest())
    }

    pub fn accepts(&self, manager: Manager, installed: &str, or_newer: bool) -> bool {
        let Some(wanted) = self.version.as_deref().filter(|_| !self.is_latest()) else { return !installed.is_empty() };
        !installed.is_empty()
            && wanted.split(',').map(str::trim).all(|condition| {
                let version = condition.trim_start_matches(['<', '>', '=', '!', ' ']);
                let installed = if version.contains(':') {
                    installed
                } else {
                    installed.split_once(':').map_or(installed, |(_, rest)| rest)
                };
                // To rpm, a version without a release stands for all of its releases.
                let is_bare = matches!(manager, Manager::Dnf(_)) && !version.contains(['-', '*']);
                let installed = installed.rsplit_once('-').filter(|_| is_bare).map_or(installed, |(rest, _)| rest);
                let is_match = wildcard_match(version, installed);
                let order = if is_match { Ordering::Equal } else { version_cmp(installed, version) };
                match condition[..condition.len() - version.len()].trim() {
                    "<" => order.is_lt(),
                    "<=" => order.is_le(),
                    ">" => order.is_gt(),
                    ">=" => order.is_ge(),
                    "!=" => order.is_ne(),
                    _ => order.is_eq() || (or_newer && order.is_gt()),
                }
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_match_as_in_salt() {
        for (wanted, installed, expected) in [
            ("1.2-3", "1:1.2-3", true),
            ("2:1.2-3", "1:1.2-3", false),
            ("1.2*", "1.2.9-1", true),
            (">=1.10, <2", "1.9", false),
            (">=1.10, <2", "1.10.1", true),
            ("latest", "", false),
        ] {
            assert_eq!(
                Wanted { name: "a".into(), version: Some(wanted.into()) }.accepts(Manager::Apt, installed, false),
                expected,
                "{wanted} {installed}"
            );
        }
    }
}
