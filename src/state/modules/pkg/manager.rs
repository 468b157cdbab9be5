//! How apt, dnf and apk are spoken to.

use std::collections::BTreeMap;

use crate::host::facts::Login;
use crate::host::{capture, quote, quote_all};
use crate::state::plan::{Plan, Planned, fail};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manager {
    Apt,
    /// With the program's name, which may be `yum`.
    Dnf(&'static str),
    Apk,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Package {
    /// Empty if only its configuration is left, or if it is unfinished.
    pub version: String,
    pub held: bool,
    /// Half installed, so that it needs installing, or removing, again.
    pub unfinished: bool,
}

/// By name. A package of another architecture is under `name:arch`.
pub type Packages = BTreeMap<String, Package>;

/// How to install.
#[derive(Clone, Default)]
pub struct Options {
    pub repository: Option<String>,
    pub unverified: bool,
    /// By default the host's own setting holds.
    pub recommends: Option<bool>,
    pub only_upgrade: bool,
    pub override_holds: bool,
}

const APT: &str = "DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none APT_LISTBUGS_FRONTEND=none UCF_FORCE_CONFFOLD=1 \
    apt-get -q -y -o DPkg::Lock::Timeout=300 -o DPkg::Options::=--force-confold -o DPkg::Options::=--force-confdef";
/// Without these settings, even a simulation writes apt's caches and logs.
const NO_CACHES: &str = "-o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o Dir::Log::Planner=";

/// Runs `command` again, for as long as apt-get itself waits, while another process has a lock that it needs.
fn patiently(command: &str) -> String {
    format!(
        r#"tries=300
        until said=$({command} 2>&1); do
            case $said in *'Could not get lock'* | *'locked by another'*) tries=$((tries - 1)) ;; *) tries=0 ;; esac
            [ $tries -gt 0 ] || {{ printf %s "$said"; exit 100; }}
            sleep 1
        done"#
    )
}

impl Manager {
    pub fn of(login: &Login) -> Result<Self, &'static str> {
        let all = [("apt-get", Self::Apt), ("dnf", Self::Dnf("dnf")), ("yum", Self::Dnf("yum")), ("apk", Self::Apk)];
        let found = all.into_iter().find(|(program, _)| login.has(program));
        found.map(|(_, manager)| manager).ok_or("the host has none of apt, dnf, yum and apk")
    }

    pub fn of_host(plan: &Plan) -> Planned<Self> {
        Self::of(plan.login()).or_else(fail)
    }

    /// A script that lists what is installed, for [`Self::parse`].
    pub fn list(self) -> &'static str {
        match self {
            Self::Apt => r"exec dpkg-query -W -f '${Package} ${Version} ${Architecture} ${Status}\n'",
            Self::Dnf(_) => r"exec rpm -qa --qf '%{NAME} %|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE} %{ARCH}\n'",
            Self::Apk => "exec sed -n '/^[PV]:/p' /lib/apk/db/installed",
        }
    }

    pub fn parse(self, listing: &str, native: &str) -> Packages {
        let listing =
            if self == Self::Apk { listing.replace("\nV:", " ").replace("P:", "") } else { listing.to_owned() };
        let mut packages = Packages::new();
        for words in listing.lines().map(|line| line.split(' ').collect::<Vec<_>>()) {
            let (name, package) = match words[..] {
                [name, version, architecture, want, _, state] if state != "not-installed" => {
                    let is_native = [native, "all"].contains(&architecture);
                    let works = state == "installed" || state.starts_with("triggers");
                    let package = Package {
                        version: if works { version } else { "" }.to_owned(),
                        held: want == "hold",
                        unfinished: !works && state != "config-files",
                    };
                    (if is_native { name.to_owned() } else { format!("{name}:{architecture}") }, package)
                }
                [name, version] | [name, version, _] => {
                    (name.to_owned(), Package { version: version.to_owned(), ..Package::default() })
                }
                _ => continue,
            };
            packages.insert(name, package);
        }
        packages
    }

    /// A script that refreshes the package lists, unless this run has done so for the same
    /// repositories or the lists are younger than `valid_seconds`.
    pub fn refresh(self, valid_seconds: Option<u64>) -> String {
        let (sources, lists, update) = match self {
            Self::Apt => (
                "/etc/apt/sources.list /etc/apt/sources.list.d/*",
                "/var/lib/apt/lists",
                patiently(&format!("{APT} update")),
            ),
            Self::Dnf(program) => {
                ("/etc/yum.repos.d/*", "/var/cache/dnf", format!("{program} -q -y clean expire-cache"))
            }
            Self::Apk => ("/etc/apk/repositories", "/var/cache/apk", "apk update".to_owned()),
        };
        let is_young = valid_seconds
            .map(|seconds| format!("[ $(($(date +%s) - $(stat -c %Y {lists} || echo 0))) -lt {seconds} ] || "));
        format!(
            "k_sources=$(cat {sources} 2>/dev/null | sha256sum); [ \"$k_sources\" = \"${{k_refreshed-}}\" ] || {}{{ {} && k_refreshed=$k_sources; }}",
            is_young.unwrap_or_default(),
            capture(&update)
        )
    }

    /// A script that refreshes the package lists in any case.
    pub fn refresh_anew(self) -> String {
        format!("k_refreshed=''; {}", self.refresh(None))
    }

    /// How to ask for a package, perhaps in one version.
    pub fn request(self, name: &str, version: Option<&str>) -> String {
        version.map_or(name.to_owned(), |version| {
            format!("{name}{}{version}", if matches!(self, Self::Dnf(_)) { '-' } else { '=' })
        })
    }

    /// A script that lists the versions on offer for [`Self::parse_versions`], where the manager cannot choose among them.
    pub fn list_versions(self, name: &str, options: &Options) -> Option<String> {
        (self == Self::Apt)
            .then(|| format!("exec apt-cache {NO_CACHES} {} policy -- {}", Self::apt_choice(options), quote(name)))
    }

    /// The versions that may be installed: the one that apt prefers, and then all from the newest down.
    pub fn parse_versions(policy: &str) -> impl Iterator<Item = &str> {
        policy.lines().filter_map(|line| {
            match line.trim_start_matches(" ***").split_whitespace().collect::<Vec<_>>()[..] {
                ["Candidate:", version] if version != "(none)" => Some(version),
                [version, priority, ..] if priority.parse::<u32>().is_ok() && !version.ends_with(':') => Some(version),
                _ => None,
            }
        })
    }

    /// What decides the package and the version that a name stands for.
    fn apt_choice(options: &Options) -> String {
        let release = options.repository.as_ref().map(|release| format!(" -t {}", quote(release)));
        format!("-o APT::Cmd::Pattern-Only=true{}", release.unwrap_or_default())
    }

    fn apt_install(options: &Options) -> String {
        let flags = [
            (options.unverified, " --allow-unauthenticated"),
            (options.recommends == Some(true), " --install-recommends"),
            (options.recommends == Some(false), " --no-install-recommends"),
            (options.only_upgrade, " --only-upgrade"),
            (options.override_holds, " --allow-change-held-packages"),
        ];
        let mut words = format!("install {} --allow-downgrades", Self::apt_choice(options));
        words.extend(flags.into_iter().filter_map(|(wanted, flag)| wanted.then_some(flag)));
        words + " --"
    }

    /// Installs packages, or upgrades those that are there.
    pub fn install(self, requests: &[String], options: &Options) -> String {
        let (names, repository) = (quote_all(requests), options.repository.as_ref().map(quote));
        capture(&match self {
            Self::Apt => format!("{APT} {} {names}", Self::apt_install(options)),
            Self::Dnf(program) => {
                let mut words = format!("{program} -y");
                words.extend(repository.map(|repository| format!(" --disablerepo='*' --enablerepo={repository}")));
                words.extend(options.unverified.then_some(" --nogpgcheck"));
                words.extend(options.recommends.map(|wanted| format!(" --setopt=install_weak_deps={wanted}")));
                words.extend((program == "dnf").then_some(" --best"));
                let verb = if options.only_upgrade { "upgrade" } else { "install" };
                // dnf 5 refuses `--`, and no name starts with a dash.
                format!("{words} {verb} {names}")
            }
            Self::Apk => {
                let mut words = String::from("apk add --upgrade");
                words.extend(repository.map(|repository| format!(" --repository {repository}")));
                words.extend(options.unverified.then_some(" --allow-untrusted"));
                format!("{words} -- {names}")
            }
        })
    }

    /// Installs the package file at `$k_tmp`, which must be that of `name`, or no run would find it installed.
    pub fn install_file(self, name: &str, options: &Options) -> String {
        let options = &Options { repository: None, only_upgrade: false, ..options.clone() };
        let (ending, command) = match self {
            // dpkg alone would leave a package with missing dependencies unpacked, after which apt refuses all work.
            Self::Apt => ("deb", format!("{APT} {}", Self::apt_install(options))),
            Self::Dnf(program) => ("rpm", format!("{program} -y install")),
            Self::Apk => ("apk", "apk add --allow-untrusted".to_owned()),
        };
        // Only its ending tells a file from a package's name.
        let rename = format!("mv -- \"$k_tmp\" \"$k_tmp.{ending}\" && k_tmp=$k_tmp.{ending}");
        let own_name = match self {
            Self::Apt => Some("dpkg-deb -f \"$k_tmp\" Package"),
            Self::Dnf(_) => Some("rpm -qp --qf '%{NAME}' \"$k_tmp\""),
            Self::Apk => None,
        };
        let check = own_name.map(|query| {
            let name = quote(name);
            format!(r#"own=$({query}) && case {name} in "$own" | "$own"[:.]*) ;; *) ! echo "the file holds $own" ;; esac && "#)
        });
        format!("{rename} && {}", capture(&format!("{}{command} \"$k_tmp\"", check.unwrap_or_default())))
    }

    /// Only apt has holds.
    pub fn hold(names: &[&str], hold: bool) -> String {
        let command = format!("apt-mark {} -- {}", if hold { "hold" } else { "unhold" }, quote_all(names));
        capture(&patiently(&command))
    }

    pub fn remove(self, names: &[String], purge: bool) -> String {
        let names = quote_all(names);
        capture(&match self {
            Self::Apt => format!("{APT} {} -- {names}", if purge { "purge" } else { "remove" }),
            Self::Dnf(program) => format!("{program} -y remove {names}"),
            Self::Apk => format!("apk del {}-- {names}", if purge { "--purge " } else { "" }),
        })
    }

    /// Scripts that change nothing and print what [`Self::install`] or [`Self::remove`] would do,
    /// where the manager can tell.
    pub fn simulate_install(self, requests: &[String], options: &Options) -> Option<String> {
        (self == Self::Apt)
            .then(|| format!("exec apt-get -s {NO_CACHES} {} {}", Self::apt_install(options), quote_all(requests)))
    }

    pub fn simulate_removal(self, names: &[String]) -> Option<String> {
        (self == Self::Apt).then(|| format!("exec apt-get -s {NO_CACHES} remove -- {}", quote_all(names)))
    }

    /// The packages that a simulation touches, each with its new version, which is empty if it goes.
    pub fn parse_simulation(output: &str) -> impl Iterator<Item = (&str, &str)> {
        output.lines().filter_map(|line| {
            let mut words = line.split(' ');
            match (words.next()?, words.next()?) {
                ("Inst", name) => Some((name, words.find_map(|word| word.strip_prefix('('))?)),
                ("Remv", name) => Some((name, "")),
                _ => None,
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_managers_listing_is_read() {
        let versions = |manager: Manager, listing| {
            manager
                .parse(listing, "amd64")
                .into_iter()
                .map(|(name, package)| format!("{name}={}", package.version))
                .collect::<Vec<_>>()
        };
        let dpkg = "a 1:2-3 amd64 hold ok installed\nb 1 all deinstall ok config-files\nc 4 i386 install ok installed\nd  all unknown ok not-installed";
        assert_eq!(versions(Manager::Apt, dpkg), ["a=1:2-3", "b=", "c:i386=4"]);
        assert_eq!(versions(Manager::Dnf("dnf"), "bash 5.1.8-6.el9 x86_64"), ["bash=5.1.8-6.el9"]);
        assert_eq!(versions(Manager::Apk, "P:musl\nV:1.2.4-r2\nP:zlib\nV:1.3-r0"), ["musl=1.2.4-r2", "zlib=1.3-r0"]);
    }
}
