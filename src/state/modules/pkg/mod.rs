//! Packages.

mod manager;

use std::cmp::Ordering;

pub use self::manager::Manager;
use self::manager::{Options, Package, Packages};
use super::file::content::Content;
use crate::host::facts::Login;
use crate::host::{HostError, Shell, capture, quote_all};
use crate::problem::Problem;
use crate::state::plan::{Effect, Plan, Planned, Talked, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};
use crate::template::{version_cmp, wildcard_match};
use crate::value::Value;

const NAMES: &[Parameter] = &[
    ("pkgs", "Several packages instead of `name`, each a name or `name: version`."),
    ("version", "A version, a glob, a comparison such as `>=1.2`, or `latest`."),
    ("ignore_epoch", "Accepted; the epoch counts only if `version` has one."),
    ("normalize", "Accepted; the host's own architecture is always optional in a name."),
];
const INSTALLING: &[Parameter] = &[
    (
        "refresh",
        "Whether to refresh the package lists first. By default once a run, and again when repositories change.",
    ),
    ("cache_valid_time", "Seconds for which the lists count as fresh."),
    ("fromrepo", "The release or repository to install from."),
    ("skip_verify", "Whether to accept unsigned packages."),
    ("install_recommends", "Whether to install recommended packages (true)."),
    ("only_upgrade", "Whether to leave out packages that are not installed."),
    ("hold", "Whether the packages are held at their version (apt)."),
    ("update_holds", "Whether held packages may change."),
    ("force_yes", "Like `update_holds`."),
    ("allow_updates", "Whether a version newer than `version` will do."),
    ("skip_suggestions", "Accepted; nothing is suggested."),
];
const LACKS: &str = "pkg_verify reinstall resolve_capabilities enablerepo disablerepo disableexcludes setopt downloadonly force_conf_new debconf";

pub const FUNCTIONS: &[Function] = &[
    Function::new("pkg.installed", "Packages are installed, by apt, dnf or apk.", |args| read_install(args, false))
        .takes(&[NAMES, &[("sources", "Package files to install, each `name: source`.")], INSTALLING])
        .lacks(LACKS)
        .lenient(),
    Function::new("pkg.latest", "Packages are installed in their newest version.", |args| read_install(args, true))
        .takes(&[NAMES, INSTALLING])
        .lacks(LACKS)
        .lenient(),
    Function::new("pkg.removed", "Packages are not installed.", |args| {
        Ok(Box::new(Remove { wanted: wanted(args)?, purge: false }))
    })
    .takes(&[NAMES])
    .lenient(),
    Function::new("pkg.purged", "Packages are not installed, and their configuration is gone.", |args| {
        Ok(Box::new(Remove { wanted: wanted(args)?, purge: true }))
    })
    .takes(&[NAMES])
    .lenient(),
];

#[derive(Clone)]
struct Wanted {
    name: String,
    version: Option<String>,
}

fn wanted(args: &Args) -> Result<Vec<Wanted>, Problem> {
    let one = |key, name: String, version: Option<&Value>| {
        let version =
            version.filter(|version| !version.is_null()).map(|version| args.scalar("version", version)).transpose()?;
        // To apt, a final dash means removal. It is what an empty variable leaves of `name-{{ x }}`.
        if name.ends_with('-') || version.as_ref().is_some_and(|version| version.ends_with('-')) {
            return Err(args.wrong(key, &format!("names `{name}`, whose name or version ends in a dash")));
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
    fn is_latest(&self) -> bool {
        self.version.as_deref() == Some("latest")
    }

    /// The version to ask the package manager for.
    fn exact_version(&self) -> Option<&str> {
        self.version
            .as_deref()
            .filter(|version| !self.is_latest() && !version.starts_with(['<', '>', '!']))
            .map(|version| version.trim_start_matches('='))
    }

    fn accepts(&self, installed: &str, or_newer: bool) -> bool {
        let Some(wanted) = self.version.as_deref().filter(|_| !self.is_latest()) else { return !installed.is_empty() };
        !installed.is_empty()
            && wanted.split(',').map(str::trim).all(|condition| {
                let version = condition.trim_start_matches(['<', '>', '=', '!', ' ']);
                let installed = if version.contains(':') {
                    installed
                } else {
                    installed.split_once(':').map_or(installed, |(_, rest)| rest)
                };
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

/// A host's package manager and architecture.
#[derive(Clone)]
struct System {
    manager: Manager,
    architecture: String,
}

impl System {
    fn of(plan: &Plan) -> Planned<Self> {
        let manager = Manager::of_host(plan)?;
        Ok(Self {
            manager,
            architecture: plan.site().grains.get("osarch").map(|name| name.to_text().to_string()).unwrap_or_default(),
        })
    }

    fn key<'a>(&self, name: &'a str) -> &'a str {
        name.strip_suffix(&self.architecture).and_then(|name| name.strip_suffix([':', '.'])).unwrap_or(name)
    }

    /// Each named package as it will be when the state's turn comes.
    fn look<'a>(&self, plan: &mut Plan, names: impl Iterator<Item = &'a String>) -> Planned<Vec<Option<Package>>> {
        let listing = plan.stable_probe(self.manager.list())?;
        if !listing.succeeded() {
            return fail(listing.complaint());
        }
        let installed = self.manager.parse(&listing.text(), &self.architecture);
        let package = |name| match plan.recall(&format!("package {name}")) {
            Some("") => None,
            Some(version) => {
                Some(Package { version: version.to_owned(), ..installed.get(name).cloned().unwrap_or_default() })
            }
            None => installed.get(name).cloned(),
        };
        Ok(names.map(|name| package(self.key(name))).collect())
    }

    /// Lets a dry run see what the manager would do. Returns the packages touched, if it can tell.
    fn foresee(plan: &mut Plan, simulation: Option<String>) -> Planned<Option<Vec<String>>> {
        let Some(answer) = simulation.map(|script| plan.forecast(&script)).transpose()?.flatten() else {
            return Ok(None);
        };
        if !answer.succeeded() {
            plan.doubt(format!("with the package lists as they are now: {}", answer.complaint()));
            return Ok(None);
        }
        let mut touched = Vec::new();
        for (name, version) in Manager::parse_simulation(&answer.text()) {
            let key = format!("package {name}");
            if plan.recall(&key) != Some(version) {
                plan.remember(&key, version);
                touched.push(if version.is_empty() { format!("remove {name}") } else { format!("{name} {version}") });
            }
        }
        Ok(Some(touched))
    }

    /// Runs the scripts, and reports how the installed packages changed.
    fn change(
        &self,
        shell: &mut Shell,
        scripts: &[String],
        verify: impl FnOnce(&Packages) -> Option<String>,
    ) -> Result<Talked, HostError> {
        let list = |shell: &mut Shell| {
            shell.run(self.manager.list()).map(|output| self.manager.parse(&output.text(), &self.architecture))
        };
        let before = list(shell)?;
        for script in scripts {
            let output = shell.perform(script)?;
            if !output.succeeded() {
                return Ok(output.into());
            }
        }
        let after = list(shell)?;
        let version = |packages: &Packages, name| {
            packages.get(name).map(|package: &Package| package.version.clone()).filter(|version| !version.is_empty())
        };
        let names: std::collections::BTreeSet<_> =
            before.keys().chain(after.keys()).filter(|name| before.get(*name) != after.get(*name)).collect();
        let lines: Vec<_> = (names.into_iter())
            .map(|name| {
                format!(
                    "{name}: {} -> {}",
                    version(&before, name).unwrap_or("none".into()),
                    version(&after, name).unwrap_or("none".into())
                )
            })
            .collect();
        Ok(match verify(&after) {
            Some(fault) => Talked::Failed(fault),
            None if lines.is_empty() => Talked::Unchanged,
            None => Talked::Changed(lines.join("\n")),
        })
    }
}

struct Install {
    wanted: Vec<Wanted>,
    files: Vec<(String, Content)>,
    options: Options,
    refresh: bool,
    valid_seconds: Option<u64>,
    hold: Option<bool>,
    or_newer: bool,
}

fn read_install(args: &Args, latest: bool) -> Parsed {
    let mut wanted = wanted(args)?;
    wanted.iter_mut().filter(|_| latest).for_each(|package| package.version = Some("latest".into()));
    let file =
        |(name, source): (String, &Value)| Ok((name, Content::at(args, "sources", &args.scalar("sources", source)?)?));
    let hold = args.maybe_flag("hold")?;
    Ok(Box::new(Install {
        wanted,
        files: args.pairs("sources")?.into_iter().map(file).collect::<Result<_, Problem>>()?,
        options: Options {
            repository: args.nonempty("fromrepo")?,
            unverified: args.flag("skip_verify", false)?,
            no_recommends: !args.flag("install_recommends", true)?,
            only_upgrade: args.flag("only_upgrade", false)?,
            override_holds: args.flag("update_holds", false)? || args.flag("force_yes", false)? || hold == Some(false),
        },
        refresh: args.flag("refresh", true)?,
        valid_seconds: args.number("cache_valid_time")?,
        hold,
        or_newer: args.flag("allow_updates", false)?,
    }))
}

impl Install {
    fn install(&self, plan: &mut Plan, system: &System, due: Vec<Wanted>, only_latest: bool) -> Planned {
        let manager = system.manager;
        let requests: Vec<_> =
            due.iter().map(|package| manager.request(&package.name, package.exact_version())).collect();
        let foreseen = System::foresee(plan, manager.simulate_install(&requests, &self.options))?;
        if only_latest && (self.refresh || foreseen.is_none()) {
            plan.doubt("only fresh package lists can tell whether there is a newer version");
        }
        if only_latest && foreseen.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        for package in due.iter().filter(|_| foreseen.is_none()) {
            plan.remember(
                &format!("package {}", system.key(&package.name)),
                package.exact_version().unwrap_or("newest"),
            );
        }
        let refresh = self.refresh.then(|| manager.refresh(self.valid_seconds));
        let scripts: Vec<_> = refresh.into_iter().chain([manager.install(&requests, &self.options)]).collect();
        let (system, or_newer) = (system.clone(), self.or_newer);
        plan.talk(
            format!("{} {}", if only_latest { "upgrade" } else { "install" }, requests.join(", ")),
            Effect::Installs,
            move |shell| {
                system.change(shell, &scripts, |installed| {
                    let has = |package: &&Wanted| {
                        installed
                            .get(system.key(&package.name))
                            .is_some_and(|found| package.accepts(&found.version, or_newer))
                    };
                    let missing = due.iter().find(|package| !has(package))?;
                    Some(format!(
                        "{} is not installed as asked; is it a virtual package?",
                        manager.request(&missing.name, missing.version.as_deref())
                    ))
                })
            },
        );
        foreseen
            .filter(|touched| !touched.is_empty())
            .into_iter()
            .for_each(|touched| plan.comment(format!("as the package lists are now: {}", touched.join(", "))));
        Ok(())
    }
}

impl State for Install {
    fn unsupported(&self, login: &Login) -> Option<&'static str> {
        match Manager::of(login) {
            Ok(manager) => {
                (self.hold == Some(true) && manager != Manager::Apt).then_some("`hold` is implemented only for apt")
            }
            Err(lack) => Some(lack),
        }
    }

    fn plan(&self, plan: &mut Plan) -> Planned {
        let system = System::of(plan)?;
        let names = || self.wanted.iter().map(|package| &package.name).chain(self.files.iter().map(|(name, _)| name));
        let found: Vec<_> = system.look(plan, names())?.into_iter().map(Option::unwrap_or_default).collect();
        let pairs = || {
            self.wanted.iter().zip(&found).filter(|(_, found)| !(self.options.only_upgrade && found.version.is_empty()))
        };
        let is_met = |(package, found): &(&Wanted, &Package)| package.accepts(&found.version, self.or_newer);
        let is_pinned = |found: &Package| found.held && !self.options.override_holds;
        let due: Vec<_> = pairs()
            .filter(|pair| !is_met(pair) || (pair.0.is_latest() && !is_pinned(pair.1)))
            .map(|(package, _)| package.clone())
            .collect();
        let installs = !due.is_empty();
        if installs {
            self.install(plan, &system, due, pairs().all(|pair| is_met(&pair)))?;
        }
        for ((name, content), _) in
            self.files.iter().zip(&found[self.wanted.len()..]).filter(|(_, found)| found.version.is_empty())
        {
            let file = content.load(plan)?;
            plan.act_with_file(
                format!("install {name} from its file"),
                &file,
                system.manager.install_file(),
                Effect::Installs,
            );
            plan.remember(&format!("package {name}"), "newest");
        }
        if let Some(hold) = self.hold {
            // Changing a held package takes the hold off.
            let names: Vec<_> = names()
                .zip(&found)
                .filter(|(_, found)| found.held != hold || (hold && installs && self.options.override_holds))
                .map(|(name, _)| name.as_str())
                .collect();
            let verb = if hold { "hold" } else { "unhold" };
            if !names.is_empty() {
                plan.act(
                    format!("{verb} {}", names.join(", ")),
                    capture(&format!("apt-mark {verb} -- {} >/dev/null", quote_all(&names))),
                    Effect::Incidental,
                );
            }
        }
        Ok(())
    }
}

struct Remove {
    wanted: Vec<Wanted>,
    purge: bool,
}

impl State for Remove {
    fn unsupported(&self, login: &Login) -> Option<&'static str> {
        Manager::of(login).err()
    }

    fn plan(&self, plan: &mut Plan) -> Planned {
        let system = System::of(plan)?;
        let found = system.look(plan, self.wanted.iter().map(|package| &package.name))?;
        let is_due = |package: &Wanted, found: &Package| {
            package.accepts(&found.version, false) || (self.purge && found.version.is_empty())
        };
        let due = self
            .wanted
            .iter()
            .zip(found)
            .filter(|(package, found)| found.as_ref().is_some_and(|found| is_due(package, found)));
        let names: Vec<_> = due.map(|(package, _)| package.name.clone()).collect();
        if names.is_empty() {
            return Ok(());
        }
        if let Some(touched) = System::foresee(plan, system.manager.simulate_removal(&names))?
            .filter(|touched| touched.len() > names.len())
        {
            plan.comment(format!("with what depends on them: {}", touched.join(", ")));
        }
        names.iter().for_each(|name| plan.remember(&format!("package {}", system.key(name)), ""));
        let script = system.manager.remove(&names, self.purge);
        let summary = format!("{} {}", if self.purge { "purge" } else { "remove" }, names.join(", "));
        plan.talk(summary, Effect::Installs, move |shell| system.change(shell, &[script], |_| None));
        Ok(())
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
                Wanted { name: "a".into(), version: Some(wanted.into()) }.accepts(installed, false),
                expected,
                "{wanted} {installed}"
            );
        }
    }
}
