//! Packages.

mod manager;
mod wanted;

pub use self::manager::Manager;
use self::manager::{Options, Package, Packages};
use self::wanted::{Wanted, wanted};
use super::file::content::Content;
use crate::host::facts::Login;
use crate::host::{HostError, Output, Shell};
use crate::problem::Problem;
use crate::state::plan::{Effect, Plan, Planned, Talked, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};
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
    ("install_recommends", "Whether to install recommended packages; by default as the host is set up."),
    ("only_upgrade", "Whether to leave out packages that are not installed."),
    ("hold", "Whether the packages are held at their version (apt)."),
    ("update_holds", "Whether held packages may change. They stay held."),
    ("force_yes", "Like `update_holds`."),
    ("allow_updates", "Whether a version newer than `version` will do."),
    ("skip_suggestions", "Accepted; nothing is suggested."),
];
const LACKS: &str = "pkg_verify reinstall resolve_capabilities enablerepo disablerepo disableexcludes setopt downloadonly force_conf_new debconf repo env";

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

/// Inside is how a step ended, and outside whether the host is still there.
type Attempt = Result<Result<(), String>, HostError>;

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

    /// Runs `act`, and reports how the installed packages changed.
    fn change(
        &self,
        shell: &mut Shell,
        act: impl FnOnce(&mut Shell) -> Attempt,
        verify: impl FnOnce(&Packages) -> Option<String>,
    ) -> Result<Talked, HostError> {
        let list = |shell: &mut Shell| {
            shell.run(self.manager.list()).map(|output| self.manager.parse(&output.text(), &self.architecture))
        };
        let before = list(shell)?;
        if let Err(fault) = act(shell)? {
            return Ok(Talked::Failed(fault));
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

fn perform(shell: &mut Shell, script: &str) -> Attempt {
    shell.perform(script).map(|output| if output.succeeded() { Ok(()) } else { Err(output.complaint()) })
}

/// The steps of an installation, between which the versions are chosen.
struct Installation {
    manager: Manager,
    due: Vec<Wanted>,
    options: Options,
    refresh: Option<String>,
    /// Changing a held package takes its hold off.
    hold_again: Option<String>,
}

impl Installation {
    fn requests<E>(
        &self,
        mut ask: impl FnMut(&str) -> Result<Option<Output>, E>,
    ) -> Result<Result<Vec<String>, String>, E> {
        let mut requests = Vec::new();
        for package in &self.due {
            let policy = package.list_versions(self.manager, &self.options).map(|script| ask(&script)).transpose()?;
            requests.push(package.request(self.manager, policy.flatten().as_ref()));
        }
        Ok(requests.into_iter().collect())
    }

    fn run(&self, shell: &mut Shell) -> Attempt {
        let optional = |shell: &mut Shell, script: &Option<String>| {
            script.as_ref().map_or(Ok(Ok(())), |script| perform(shell, script))
        };
        if let Err(fault) = optional(shell, &self.refresh)? {
            return Ok(Err(fault));
        }
        let installed = match self.requests(|script| shell.run(script).map(Some))? {
            Ok(requests) => perform(shell, &self.manager.install(&requests, &self.options))?,
            Err(fault) => return Ok(Err(fault)),
        };
        Ok(installed.and(optional(shell, &self.hold_again)?))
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
            recommends: args.maybe_flag("install_recommends")?,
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
    fn install(&self, plan: &mut Plan, system: &System, due: Vec<Wanted>, held: &[&str], only_latest: bool) -> Planned {
        let manager = system.manager;
        let installation = Installation {
            manager,
            due: due.clone(),
            options: self.options.clone(),
            refresh: self.refresh.then(|| manager.refresh(self.valid_seconds)),
            hold_again: (!held.is_empty() && self.hold != Some(false)).then(|| Manager::hold(held, true)),
        };
        let forecast = |script: &str| plan.forecast(script).map(|answer| answer.as_deref().cloned());
        let foreseen = match installation.requests(forecast)? {
            Ok(requests) => System::foresee(plan, manager.simulate_install(&requests, &self.options))?,
            Err(fault) => {
                plan.doubt(format!("with the package lists as they are now: {fault}"));
                None
            }
        };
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
        let requests: Vec<_> =
            due.iter().map(|package| manager.request(&package.name, package.exact_version())).collect();
        let (system, or_newer) = (system.clone(), self.or_newer);
        plan.talk(
            format!("{} {}", if only_latest { "upgrade" } else { "install" }, requests.join(", ")),
            Effect::Installs,
            move |shell| {
                system.change(
                    shell,
                    |shell| installation.run(shell),
                    |installed| {
                        let has = |package: &&Wanted| {
                            installed
                                .get(system.key(&package.name))
                                .is_some_and(|found| package.accepts(manager, &found.version, or_newer))
                        };
                        let missing = due.iter().find(|package| !has(package))?;
                        Some(format!(
                            "{} is not installed as asked; is it a virtual package?",
                            manager.request(&missing.name, missing.version.as_deref())
                        ))
                    },
                )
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
            Ok(Manager::Apt) => None,
            Ok(_) if self.hold == Some(true) => Some("`hold` is implemented only for apt"),
            // The newest version would be installed first, and found wanting afterwards.
            Ok(_) => (self.wanted.iter().flat_map(|package| &package.version))
                .any(|version| version.contains(['<', '!']))
                .then_some("`<` and `!=` in a version are implemented only for apt"),
            Err(lack) => Some(lack),
        }
    }

    fn plan(&self, plan: &mut Plan) -> Planned {
        let system = System::of(plan)?;
        let names = || self.wanted.iter().map(|package| &package.name).chain(self.files.iter().map(|(name, _)| name));
        let found: Vec<_> = system.look(plan, names())?.into_iter().map(Option::unwrap_or_default).collect();
        let is_left_out = |found: &Package| self.options.only_upgrade && found.version.is_empty();
        let pairs = || self.wanted.iter().zip(&found).filter(|(_, found)| !is_left_out(found));
        let is_met =
            |(package, found): &(&Wanted, &Package)| package.accepts(system.manager, &found.version, self.or_newer);
        let is_pinned = |found: &Package| found.held && !self.options.override_holds;
        let due: Vec<_> = pairs().filter(|pair| !is_met(pair) || (pair.0.is_latest() && !is_pinned(pair.1))).collect();
        if !due.is_empty() {
            let held: Vec<_> =
                due.iter().filter(|(_, found)| found.held).map(|(package, _)| package.name.as_str()).collect();
            let due = due.into_iter().map(|(package, _)| package.clone()).collect();
            self.install(plan, &system, due, &held, pairs().all(|pair| is_met(&pair)))?;
        }
        for ((name, content), _) in
            self.files.iter().zip(&found[self.wanted.len()..]).filter(|(_, found)| found.version.is_empty())
        {
            let file = content.load(plan)?;
            plan.act_with_file(
                format!("install {name} from its file"),
                &file,
                system.manager.install_file(name, &self.options),
                Effect::Installs,
            );
            plan.remember(&format!("package {name}"), "newest");
        }
        if let Some(hold) = self.hold {
            let differing = names().zip(&found).filter(|(_, found)| found.held != hold && !is_left_out(found));
            let names: Vec<_> = differing.map(|(name, _)| name.as_str()).collect();
            if !names.is_empty() {
                let summary = format!("{} {}", if hold { "hold" } else { "unhold" }, names.join(", "));
                plan.act(summary, Manager::hold(&names, hold), Effect::Incidental);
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
            package.accepts(system.manager, &found.version, false)
                || (self.purge && found.version.is_empty())
                || (found.unfinished && package.version.is_none())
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
        plan.talk(summary, Effect::Installs, move |shell| {
            system.change(shell, |shell| perform(shell, &script), |_| None)
        });
        Ok(())
    }
}
