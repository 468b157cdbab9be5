//! Package repositories. What the name and the arguments mean depends on the host's package manager.

mod apt;
mod deb822;
mod key;

use std::path::{Path, PathBuf};

use self::key::Key;
use super::pkg::Manager;
use super::system::{edit_lines, ini, one_line, own_arguments};
use crate::host::facts::Login;
use crate::host::probe::Kind;
use crate::problem::Problem;
use crate::state::plan::{Effect, Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};

const COMMON: &[Parameter] = &[
    ("enabled", "Whether the repository is used (true)."),
    ("disabled", "The opposite of `enabled`."),
    ("humanname", "dnf: its description."),
];
const REFRESH: &[Parameter] = &[
    ("refresh", "Whether to refresh the package lists after a change (true)."),
    ("refresh_db", "The older name of `refresh`."),
];
const AS_WRITTEN: &str = "dnf: the option of this name.";
const DNF: &[Parameter] = &[
    ("baseurl", AS_WRITTEN),
    ("mirrorlist", AS_WRITTEN),
    ("metalink", AS_WRITTEN),
    ("gpgcheck", AS_WRITTEN),
    ("repo_gpgcheck", AS_WRITTEN),
    ("gpgkey", AS_WRITTEN),
    ("failovermethod", AS_WRITTEN),
    ("priority", AS_WRITTEN),
    ("exclude", AS_WRITTEN),
    ("includepkgs", AS_WRITTEN),
    ("metadata_expire", AS_WRITTEN),
    ("module_hotfixes", AS_WRITTEN),
    ("skip_if_unavailable", AS_WRITTEN),
    ("sslverify", AS_WRITTEN),
    ("sslcacert", AS_WRITTEN),
    ("sslclientcert", AS_WRITTEN),
    ("sslclientkey", AS_WRITTEN),
    ("username", AS_WRITTEN),
    ("password", AS_WRITTEN),
    ("cost", AS_WRITTEN),
    ("proxy", AS_WRITTEN),
];
const LOCATIONS: [&str; 3] = ["baseurl", "mirrorlist", "metalink"];
const DNF_FOLDER: &str = "/etc/yum.repos.d";
const APK_LIST: &str = "/etc/apk/repositories";

pub const FUNCTIONS: &[Function] = &[
    Function::new(
        "pkgrepo.managed",
        "A repository is set up. The name is a line of `sources.list` for apt, an id for dnf, and a URL for apk.",
        |args| read(args, true),
    )
    .takes(&[COMMON, REFRESH, apt::PARAMETERS, key::PARAMETERS, DNF])
    .lacks("ppa ppa_auth copr repo uri uris suites types")
    .lenient(),
    Function::new("pkgrepo.absent", "A repository is not set up.", |args| read(args, false))
        .takes(&[REFRESH, &[("keyid", "apt: keys that `pkgrepo.managed` has fetched, which go too.")]])
        .lacks("ppa ppa_auth keyid_ppa copr")
        .lenient(),
];

struct Repository {
    name: String,
    present: bool,
    enabled: bool,
    refresh: bool,
    apt: apt::Settings,
    keys: Vec<Key>,
    /// For dnf.
    options: Vec<(String, Option<String>)>,
    /// Salt writes any argument that it does not know into a repository for dnf.
    has_other_options: bool,
}

fn dnf_options(args: &Args, enabled: bool) -> Result<Vec<(String, Option<String>)>, Problem> {
    let locations = LOCATIONS.iter().filter(|key| args.value(key).is_some_and(|value| value.is_truthy())).count();
    if locations > 1 {
        return Err(args.wrong("baseurl", "excludes `mirrorlist` and `metalink`, as they do each other"));
    }
    let mut options = Vec::new();
    for (key, _) in COMMON[2..].iter().chain(DNF) {
        let value = match args.value(key) {
            Some(value) if value.as_bool().is_some() => u8::from(value.is_truthy()).to_string(),
            Some(_) => one_line(args, key, &args.list(key)?.join(" "))?,
            None if locations > 0 && LOCATIONS.contains(key) => String::new(),
            None => continue,
        };
        options.push((key.replace("humanname", "name"), Some(value).filter(|value| !value.is_empty())));
    }
    options.push(("enabled".into(), Some(u8::from(enabled).to_string())));
    Ok(options)
}

fn read(args: &Args, present: bool) -> Parsed {
    let name = one_line(args, "name", &args.name())?;
    if name.starts_with("ppa:") || name.starts_with("copr:") {
        return Err(args.wrong("name", "must spell the repository out; kmodel does not implement `ppa:` and `copr:`"));
    }
    let enabled = args.flag("enabled", true)? && !args.flag("disabled", false)?;
    let has_other_options = present && own_arguments(args.chunk).keys().any(|key| !FUNCTIONS[0].accepts(key));
    Ok(Box::new(Repository {
        has_other_options,
        name,
        present,
        enabled,
        refresh: args.flag("refresh_db", args.flag("refresh", true)?)?,
        apt: apt::Settings::read(args)?,
        keys: Key::read(args, present)?,
        options: dnf_options(args, enabled)?,
    }))
}

/// The text of each file in `folder` that has one of the endings.
fn files_in(plan: &mut Plan, folder: &str, endings: &[&str]) -> Planned<Vec<(PathBuf, String)>> {
    let mut found = plan.descendants(Path::new(folder))?;
    found.retain(|(path, stat)| {
        let has_ending = path.extension().is_some_and(|ending| endings.iter().any(|wanted| ending == *wanted));
        has_ending && stat.kind != Kind::Directory && path.parent() == Some(Path::new(folder))
    });
    // Going on past a question gathers those of all files into one round trip.
    let texts: Vec<_> =
        found.into_iter().map(|(path, _)| Ok((path.clone(), plan.read_text(path)?.unwrap_or_default()))).collect();
    texts.into_iter().collect()
}

impl Repository {
    fn plan_dnf(&self, plan: &mut Plan) -> Planned {
        if self.name.contains(|character: char| !character.is_ascii_alphanumeric() && !"-_.:".contains(character)) {
            return fail(format!("`{}` is no repository id for dnf", self.name));
        }
        let heading = format!("[{}]", self.name);
        let files = files_in(plan, DNF_FOLDER, &["repo"])?;
        let holder = files.into_iter().find(|(_, text)| text.lines().any(|line| line.trim() == heading));
        let options = WriteOptions::default();
        match holder {
            Some((path, text)) if !self.present && text.lines().filter(|line| line.starts_with('[')).count() == 1 => {
                plan.remove(path)
            }
            Some((path, _)) if !self.present => {
                let remove = |lines: &mut Vec<String>| {
                    ini::bodies(lines, Some(&self.name))
                        .into_iter()
                        .rev()
                        .for_each(|body| drop(lines.drain(body.start - 1..body.end)));
                };
                edit_lines(plan, &path, &options, remove).map(drop)
            }
            None if !self.present => Ok(()),
            None if !self.options.iter().any(|(key, value)| LOCATIONS.contains(&key.as_str()) && value.is_some()) => {
                fail("a new repository needs `baseurl`, `mirrorlist` or `metalink`")
            }
            holder => {
                let path = holder.map_or(format!("{DNF_FOLDER}/{}.repo", self.name).into(), |(path, _)| path);
                edit_lines(plan, &path, &options, |lines| ini::set_options(lines, &self.name, &self.options)).map(drop)
            }
        }
    }

    fn plan_apk(&self, plan: &mut Plan) -> Planned {
        let is_it = |line: &String| line.trim_start_matches('#').trim() == self.name;
        let wanted = format!("{}{}", if self.enabled { "" } else { "#" }, self.name);
        let change = |lines: &mut Vec<String>| match lines.iter().position(is_it) {
            _ if !self.present => lines.retain(|line| !is_it(line)),
            Some(index) => lines[index] = wanted,
            None => lines.push(wanted),
        };
        edit_lines(plan, Path::new(APK_LIST), &WriteOptions::default(), change).map(drop)
    }
}

impl State for Repository {
    fn unsupported(&self, login: &Login) -> Option<&'static str> {
        match Manager::of(login) {
            Ok(Manager::Apt) => apt::is_no_line(&self.name).then_some(apt::NO_LINE),
            Ok(Manager::Dnf(_)) if self.has_other_options => {
                Some("kmodel writes only the options of dnf that docs/modules.md lists")
            }
            Ok(_) => (!self.keys.is_empty())
                .then_some("keys are implemented only for apt; dnf has `gpgkey`, and apk /etc/apk/keys"),
            Err(lack) => Some(lack),
        }
    }

    fn plan(&self, plan: &mut Plan) -> Planned {
        let manager = Manager::of_host(plan)?;
        match manager {
            Manager::Apt => apt::plan(self, plan)?,
            Manager::Dnf(_) => self.plan_dnf(plan)?,
            Manager::Apk => self.plan_apk(plan)?,
        }
        if plan.has_changed() && self.refresh {
            plan.act("refresh the package lists", manager.refresh_anew(), Effect::Incidental);
        }
        Ok(())
    }
}
