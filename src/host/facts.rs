//! Salt's common grains, from one round trip.

use std::collections::HashMap;
use std::net::IpAddr;

use super::Command;
use crate::record;
use crate::value::{Map, Value};

/// The Salt release whose behaviour kmodel follows. Formulas branch on it.
const SALT_VERSION: [i64; 2] = [3008, 4];

/// Who the shell runs as, and what it has to work with.
#[derive(Clone, Debug, Default)]
pub struct Login {
    pub uid: u32,
    pub gid: u32,
    pub home: String,
    /// The shell for users' commands.
    pub shell: String,
    pub systemd: bool,
    tools: Vec<String>,
}

impl Login {
    /// Knows about the package managers and `useradd`.
    pub fn has(&self, tool: &str) -> bool {
        self.tools.iter().any(|known| known == tool)
    }
}

#[derive(Clone, Debug)]
pub struct Facts {
    pub login: Login,
    pub grains: Value,
}

pub(super) const SCRIPT: &str = include_str!("facts.sh");

/// The lines of the script's output by their source.
struct Report<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Report<'a> {
    fn lines(&self, source: &str) -> impl Iterator<Item = &'a str> {
        self.0.get(source).into_iter().flatten().copied()
    }

    fn first(&self, source: &str) -> &'a str {
        self.lines(source).next().unwrap_or_default()
    }

    /// The value of a `NAME: value` or `NAME=value` line.
    fn field(&self, source: &str, name: &str) -> Option<&'a str> {
        let mut fields = self.lines(source).filter_map(|line| line.split_once([':', '=']));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().trim_matches(['"', '\'']))
    }

    /// The word at `index` of such a value.
    fn number<T: std::str::FromStr>(&self, source: &str, name: &str, index: usize) -> Option<T> {
        self.field(source, name)?.split_whitespace().nth(index)?.parse().ok()
    }
}

/// Reads what the script has printed. `node` becomes the `id` grain.
pub(super) fn parse(node: &str, text: &str) -> Option<Facts> {
    let mut report = Report(HashMap::new());
    for (source, line) in text.lines().filter_map(|line| line.split_once(':')) {
        // `ip` numbers its lines.
        let source = if source.parse::<u32>().is_ok() { "ip" } else { source };
        report.0.entry(source).or_default().push(line);
    }
    let login = Login {
        uid: report.number("/proc/self/status", "Uid", 1)?,
        gid: report.number("/proc/self/status", "Gid", 1)?,
        home: report.first("home").to_owned(),
        shell: Some(report.first("shell"))
            .filter(|shell| Command::is_posix_shell(shell))
            .unwrap_or("/bin/sh")
            .to_owned(),
        systemd: report.0.contains_key("systemd"),
        tools: report.lines("tool").map(str::to_owned).collect(),
    };
    let general = record! {
        "id" => node,
        "uid" => i64::from(login.uid),
        "gid" => i64::from(login.gid),
        "username" => report.first("user"),
        "shell" => login.shell.as_str(),
        "path" => report.first("path"),
    "cwd" => report.first("cwd"),
        "saltversion" => format!("{}.{}", SALT_VERSION[0], SALT_VERSION[1]),
        "saltversioninfo" => Value::list(SALT_VERSION),
        "pythonversion" => Value::list([Value::from(3_i64), 11_i64.into(), 0_i64.into(), "final".into(), 0_i64.into()]),
        "kmodelversion" => env!("CARGO_PKG_VERSION"),
    };
    let parts = [general, system(&report), hardware(&report), names(&report), interfaces(&report)];
    let mut grains: Map =
        parts.iter().flat_map(Value::entries).map(|(key, value)| (key.clone(), value.clone())).collect();
    grains.retain(|_, value| !value.is_null());
    grains.sort_by(|a, _, b, _| a.as_str().cmp(b.as_str()));
    Some(Facts { login, grains: grains.into() })
}

/// `ID` in os-release, and Salt's `os` and `os_family` for it.
const DISTRIBUTIONS: &[(&str, &str, &str)] = &[
    ("debian", "Debian", "Debian"),
    ("ubuntu", "Ubuntu", "Debian"),
    ("raspbian", "Raspbian", "Debian"),
    ("linuxmint", "Mint", "Debian"),
    ("rhel", "RedHat", "RedHat"),
    ("centos", "CentOS", "RedHat"),
    ("fedora", "Fedora", "RedHat"),
    ("rocky", "Rocky", "RedHat"),
    ("almalinux", "AlmaLinux", "RedHat"),
    ("ol", "OEL", "RedHat"),
    ("amzn", "Amazon", "RedHat"),
    ("sles", "SUSE", "Suse"),
    ("suse", "SUSE", "Suse"),
    ("alpine", "Alpine", "Alpine"),
    ("arch", "Arch", "Arch"),
    ("gentoo", "Gentoo", "Gentoo"),
];

fn system(report: &Report) -> Value {
    let release = |name| report.field("/etc/os-release", name).or_else(|| report.field("/usr/lib/os-release", name));
    let known = |id: &str| DISTRIBUTIONS.iter().find(|(known, ..)| *known == id);
    let full_name = release("NAME").unwrap_or("Linux");
    let own = release("ID").and_then(known);
    let os = own.map_or(full_name, |(_, os, _)| os);
    let like = || release("ID_LIKE")?.split(' ').find_map(known);
    let family = own.or_else(like).map_or(os, |(.., family)| family);
    let version = release("VERSION_ID").unwrap_or_default();
    let major = version.split('.').next().unwrap_or_default();
    let codename = release("VERSION_CODENAME").filter(|name| !name.is_empty()).or(release("PRETTY_NAME"));
    let machine = report.first("machine");
    let architecture = Some(report.first("dpkg")).filter(|name| family == "Debian" && !name.is_empty());
    let systemd = report.0.get("systemd").map(|libraries| {
        let mut versions = libraries.iter().filter_map(|path| path.split("shared-").nth(1)?.split(['.', '-']).next());
        record! { "version" => versions.find(|version| *version != "*").unwrap_or_default(), "features" => "" }
    });
    let enforcing = report.first("/sys/fs/selinux/enforce");
    let mode = if enforcing == "1" { "Enforcing" } else { "Permissive" };
    record! {
        "os" => os,
        "os_family" => family,
        "osfullname" => full_name,
        "oscodename" => codename,
        "osrelease" => version,
        "osmajorrelease" => major.parse::<i64>().ok(),
        "osrelease_info" => Value::list(version.split_terminator('.').map(|part| part.parse::<i64>().map_or(part.into(), Value::from))),
        "osfinger" => match (os, family) {
            ("Ubuntu", _) => format!("{os}-{version}"),
            (_, "Debian") => format!("{os}-{major}"),
            _ => format!("{full_name}-{major}"),
        },
        "osarch" => architecture.unwrap_or(machine),
        "cpuarch" => machine,
        "lsb_distrib_id" => full_name,
        "lsb_distrib_codename" => codename,
        "lsb_distrib_release" => version,
        "lsb_distrib_description" => release("PRETTY_NAME"),
        "kernel" => report.first("/proc/sys/kernel/ostype"),
        "kernelrelease" => report.first("/proc/sys/kernel/osrelease"),
        "kernelversion" => report.first("/proc/sys/kernel/version"),
        "machine_id" => report.lines("/etc/machine-id").next(),
        "init" => match report.first("/proc/1/comm") {
            _ if systemd.is_some() => "systemd",
            "init" => "sysvinit",
            "runit" => "runit",
            _ => "unknown",
        },
        "systemd" => systemd,
        "selinux" => (!enforcing.is_empty()).then(|| record! { "enabled" => true, "enforced" => mode }),
    }
}

fn hardware(report: &Report) -> Value {
    let cpu = |name| report.field("/proc/cpuinfo", name);
    let flags: Vec<_> = cpu("flags").or(cpu("Features")).unwrap_or_default().split_whitespace().collect();
    let cpus = report.first("/sys/devices/system/cpu/online").split(',').filter_map(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(last.parse::<i64>().ok()? - first.parse::<i64>().ok()? + 1)
    });
    let megabytes = |name| report.number::<i64>("/proc/meminfo", name, 0).map(|kilobytes| kilobytes / 1024);
    let (vendor, product) =
        (report.first("/sys/class/dmi/id/sys_vendor"), report.first("/sys/class/dmi/id/product_name"));
    let hypervisors = [("VMware", "VMware"), ("VirtualBox", "VirtualBox"), ("Xen", "xen"), ("Microsoft", "HyperV")];
    let virtuality = if report.0.contains_key("/run/systemd/container") {
        "container"
    } else if flags.contains(&"hypervisor") || vendor == "QEMU" {
        hypervisors
            .iter()
            .find(|(word, _)| vendor.contains(word) || product.contains(word))
            .map_or("kvm", |(_, name)| name)
    } else {
        "physical"
    };
    let mut volumes = indexmap::IndexMap::<String, Vec<String>>::new();
    for name in report.lines("volume") {
        // The device mapper doubles the dashes within a name.
        if let [group, volume] = name.replace("--", "\n").split('-').collect::<Vec<_>>()[..] {
            volumes.entry(group.replace('\n', "-")).or_default().push(volume.replace('\n', "-"));
        }
    }
    record! {
        "cpu_model" => cpu("model name"),
        "cpu_flags" => Value::list(flags),
        "num_cpus" => cpus.sum::<i64>().max(1),
        "mem_total" => megabytes("MemTotal"),
        "swap_total" => megabytes("SwapTotal"),
        "manufacturer" => vendor,
        "productname" => product,
        "virtual" => virtuality,
        "lvm" => Value::map(volumes.into_iter().map(|(group, names)| (group, Value::list(names)))),
    }
}

fn names(report: &Report) -> Value {
    let name = report.first("/proc/sys/kernel/hostname");
    let entries: Vec<Vec<&str>> = (report.lines("/etc/hosts").chain(report.lines("resolved")))
        .map(|line| line.split('#').next().unwrap_or_default().split_whitespace().collect::<Vec<_>>())
        .filter(|words| words.iter().skip(1).any(|word| *word == name))
        .collect();
    let canonical = entries.first().map(|words| words[1]).filter(|canonical| !canonical.starts_with("localhost"));
    let fqdn = canonical.filter(|_| !name.contains('.')).unwrap_or(name);
    let (host, domain) = fqdn.split_once('.').unwrap_or((fqdn, ""));
    let addresses =
        |v6: bool| Value::list(entries.iter().map(|words| words[0]).filter(|address| address.contains(':') == v6));
    let resolver = |keyword: &'static str| {
        let lines = report.lines("/etc/resolv.conf").filter_map(move |line| line.strip_prefix(keyword));
        Value::list(lines.flat_map(str::split_whitespace))
    };
    record! {
        "nodename" => name,
        "localhost" => name,
        "host" => host,
        "domain" => domain,
        "fqdn" => fqdn,
        "fqdn_ip4" => addresses(false),
        "fqdn_ip6" => addresses(true),
        "dns" => record! { "nameservers" => resolver("nameserver"), "search" => resolver("search") },
    }
}

fn interfaces(report: &Report) -> Value {
    let mut links: Vec<_> = report
        .0
        .iter()
        .filter_map(|(source, lines)| {
            Some((source.strip_prefix("/sys/class/net/")?.strip_suffix("/address")?, lines[0]))
        })
        .collect();
    links.sort_unstable();
    let addresses: Vec<(&str, IpAddr)> = (report.lines("ip"))
        .filter_map(|line| {
            let mut words = line.split_whitespace();
            Some((words.next()?, words.nth(1)?.split('/').next()?.parse().ok()?))
        })
        .collect();
    if addresses.is_empty() {
        // Without `ip` they are not known, and empty lists would pass for an answer.
        return Value::NULL;
    }
    let all = |wanted: fn(&IpAddr) -> bool| {
        let sorted: std::collections::BTreeSet<_> =
            addresses.iter().map(|(_, address)| *address).filter(wanted).collect();
        Value::list(sorted.iter().map(IpAddr::to_string))
    };
    let by_link = |wanted: fn(&IpAddr) -> bool| {
        Value::map(links.iter().map(|(link, _)| {
            let own = addresses.iter().filter(|(name, address)| name == link && wanted(address));
            (*link, Value::list(own.map(|(_, address)| address.to_string())))
        }))
    };
    record! {
        "ipv4" => all(IpAddr::is_ipv4),
        "ipv6" => all(IpAddr::is_ipv6),
        "ip_interfaces" => by_link(|_| true),
        "ip4_interfaces" => by_link(IpAddr::is_ipv4),
        "ip6_interfaces" => by_link(IpAddr::is_ipv6),
        "hwaddr_interfaces" => Value::map(links.iter().copied()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rocky_host_gets_salts_names() {
        let text = "/etc/os-release:NAME=\"Rocky Linux\"\n/etc/os-release:ID=\"rocky\"\n/etc/os-release:VERSION_ID=\"9.3\"\n\
            /proc/self/status:Uid:\t7\t7\t7\t7\n/proc/self/status:Gid:\t8\t8\t8\t8\n/proc/sys/kernel/hostname:db\n\
            /etc/hosts:192.0.2.4 db.example.org db # primary\n/sys/class/net/eth0/address:02:00:00:00:00:01\n\
            /sys/devices/system/cpu/online:0-3,6\nshell:/usr/bin/fish\nvolume:vg--a-root\n\
            2: eth0    inet 192.0.2.4/24 scope global eth0\n2: eth0    inet6 fe80::1/64 scope link";
        let grains = parse("db01", text).unwrap().grains;
        for (path, expected) in [
            ("os_family", "RedHat"),
            ("osfinger", "Rocky Linux-9"),
            ("osrelease_info", "[9, 3]"),
            ("domain", "example.org"),
            ("fqdn_ip4", "['192.0.2.4']"),
            ("ip_interfaces:eth0", "['192.0.2.4', 'fe80::1']"),
            ("num_cpus", "5"),
            ("shell", "/bin/sh"),
            ("lvm", "{'vg-a': ['root']}"),
        ] {
            assert_eq!(grains.lookup(path).unwrap().to_text(), expected, "{path}");
        }
    }
}
