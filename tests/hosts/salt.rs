//! The same state files, applied by real Salt to one fresh host and by kmodel to another.

use serde_json::{Value, json};

use crate::lab::Lab;

const STATES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hosts/salt");
const OUTCOME: &str = "
find /srv /home /etc/apt/sources.list.d -printf '%p %y %m %u %g %l\n' | sort
find /srv /etc/apt/sources.list.d -type f | sort | xargs tail -v -n +1
cat /etc/passwd /etc/group; grep -E '^(ann|bob)' /etc/shadow; dpkg-query -Wf '${Package} ${Version} ${Status}\n' 'demo-*'
systemctl show -p Id,ActiveState,UnitFileState app idle cron unwanted
";
/// Applied as it is, and then again with the drift of the second part.
const ROUNDS: [&str; 2] =
    [":", "echo drift >/srv/files/plain; chmod 777 /srv/files; rm /srv/services/conf; usermod -s /bin/sh ann"];

/// Puts Salt on the second host, as salt-ssh ships it.
fn install_salt(lab: &Lab) {
    let bin = std::env::var("KMODEL_TEST_VENV").expect("tests/run says where Salt is");
    lab.on_hub(&format!("{bin}/python -c 'import salt.utils.thin as thin, sys; thin.gen_thin(sys.argv[1])' $PWD/salt; install -m644 salt/thin/thin.tgz share"));
    lab.sh_on(
        "host002",
        "mkdir /opt/salt; cd /opt/salt; tar xf /mnt/thin.tgz; echo 'enable_fqdns_grains: false' >minion",
    );
}

fn salt_call(lab: &Lab, arguments: &str) -> Value {
    let call = format!(
        "python3 /opt/salt/salt-call -c /opt/salt --local --file-root /mnt/states --id host002 --out json {arguments} || :"
    );
    serde_json::from_str::<Value>(&lab.sh_on("host002", &call)).unwrap()["local"].take()
}

#[test]
fn salt_and_kmodel_run_in_the_same_order_and_leave_the_same_host() {
    let lab = Lab::with_systemd(2);
    install_salt(&lab);
    lab.on_hub(&format!("cp -r {STATES} states; chmod 755 states/script.sh states/tree/top; cp -a states share"));
    ["1", "2"].iter().for_each(|version| lab.package("demo-app", version, "", &[]));
    lab.package("demo-lib", "1", "", &[]);
    assert_same_runs(&lab, "main", ROUNDS, OUTCOME);
    assert_equal_grains(&lab);
}

#[test]
fn the_system_modules_leave_the_same_files_as_salts() {
    let lab = Lab::with_systemd(2);
    install_salt(&lab);
    lab.on_hub(&format!(
        "cp -r {STATES} states; cd states; tar -czf tree.tgz tree; cp -a . ../share/states; cd tree; git init -qb main
        git add .; git -c user.name=test -c user.email=test@example.com commit -qm first
        git bundle create -q ../../share/repository.bundle HEAD main"
    ));
    let drift = "echo 0 >/proc/sys/net/ipv4/ip_forward; umount /srv/cache; rm /srv/unpacked/tree/top ~carl/.ssh/*
        crontab -l | sed 's/ 3 / 4 /' | crontab -; sed -i s/80/81/ /srv/settings.ini; sed -i /db/d /etc/hosts";
    let outcome = "
        find /srv/unpacked /home -printf '%p %y %m %u %g\n' | sort
        cd /etc; tail sysctl.d/99-salt.conf fstab hosts timezone /srv/settings.ini ~carl/.ssh/* ~carl/.gitconfig
        crontab -l; crontab -u carl -l; date +%Z; locale -a; findmnt -no FSTYPE,SIZE /srv/cache
        git -C /opt/checkout status -sb; git -C /opt/checkout log --oneline";
    assert_same_runs(&lab, "system", [":", drift], outcome);
}

/// After each script of `rounds`, both tools apply `sls`, and `outcome` must print the same on their hosts.
fn assert_same_runs(lab: &Lab, sls: &str, rounds: [&str; 2], outcome: &str) {
    for drift in rounds {
        lab.hosts.iter().for_each(|host| _ = lab.sh_on(host, drift));
        let answer = salt_call(lab, &format!("state.apply {sls}"));
        let mut theirs: Vec<_> = answer.as_object().unwrap_or_else(|| panic!("{answer:#}")).iter().collect();
        theirs.sort_by_key(|(_, state)| state["__run_num__"].as_u64());
        let theirs = theirs.iter().map(|(tag, state)| {
            let changed = state["changes"] != json!({}) && state["result"] == true;
            format!("{} result {} changed {changed}\n", tag.split("_|-").nth(1).unwrap(), state["result"])
        });
        let ours = lab.kmodel(&["apply", "-t", "host001", sls, "-o", "json"]).states();
        // Salt lists a listener only if it has heard something.
        let ours = ours.iter().filter(|state| !state["comment"].as_str().unwrap().contains("`listen`"));
        let ours = ours.map(|state| {
            format!("{} result {} changed {}\n", state["id"].as_str().unwrap(), state["result"], state["changed"])
        });
        let theirs = theirs.collect::<String>() + &lab.sh_on("host002", outcome);
        let ours = ours.collect::<String>() + &lab.sh(outcome);
        assert!(
            ours == theirs,
            "{}",
            similar::TextDiff::from_lines(&theirs, &ours).unified_diff().header("Salt", "kmodel")
        );
    }
}

fn assert_equal_grains(lab: &Lab) {
    let theirs = salt_call(lab, "grains.items");
    let ours = &lab.kmodel(&["facts", "-t", "host002", "-o", "json"]).exits(0).json()["host002"];
    let names = "id os os_family oscodename osrelease osrelease_info osmajorrelease osfinger osfullname osarch cpuarch \
        kernel kernelrelease nodename host domain fqdn init ipv4 ipv6 ip4_interfaces ip6_interfaces ip_interfaces \
        hwaddr_interfaces num_cpus mem_total cpu_model cpu_flags machine_id shell uid username lsb_distrib_codename";
    for name in names.split_whitespace() {
        assert!(ours[name] == theirs[name] && !ours[name].is_null(), "{name} is {}, not {}", ours[name], theirs[name]);
    }
}
