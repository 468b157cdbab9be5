//! The user's own OpenSSH setup, rosters, and hosts with odd logins.

use crate::lab::{Background, Lab, Ran, eventually};

fn run_true(lab: &Lab, options: &[&str]) -> Ran {
    lab.kmodel(&[&["run", "-t", "*"], options, &["--", "true"]].concat())
}

fn edit_config(lab: &Lab, edit: impl Fn(String) -> String) {
    lab.write("fleet/ssh_config.direct", edit(std::fs::read_to_string(lab.path("fleet/ssh_config.direct")).unwrap()));
}

#[test]
fn unknown_and_changed_host_keys_are_refused_with_the_remedy() {
    let lab = Lab::new(1);
    edit_config(&lab, |config| {
        config.replace("  StrictHostKeyChecking yes\n", "").replace("BatchMode yes", "LogLevel QUIET")
    });
    lab.write("fleet/known_hosts", "");
    run_true(&lab, &[]).exits(1).says("is not known").says("--accept-new-host-keys");
    run_true(&lab, &["--accept-new-host-keys"]).exits(0);
    run_true(&lab, &[]).exits(0);
    lab.on_hub("echo 10.77.1.1 $(cat fleet/id.pub) >fleet/known_hosts");
    let refusal = run_true(&lab, &["--accept-new-host-keys"]).exits(1).says("has changed").all();
    lab.on_hub(refusal.split('`').nth(1).unwrap());
    run_true(&lab, &["--accept-new-host-keys"]).exits(0);
}

#[test]
fn an_agent_and_a_jump_host_with_few_places_for_logins_work() {
    let lab = Lab::new(2);
    lab.sh("echo MaxStartups 3 >/etc/ssh/sshd_config.d/few.conf; kill -HUP $(cat /run/sshd.pid)");
    for number in 0..8 {
        lab.write(&format!("nodes/behind{number}.yml"), "parameters: {kmodel: {ssh: {host: host002}}}");
    }
    let socket = lab.path("agent");
    let _agent = Background(
        lab.on_network("ssh-agent").arg("-Da").arg(&socket).stdout(std::process::Stdio::null()).spawn().unwrap(),
    );
    eventually("the agent listens", || socket.exists());
    edit_config(&lab, |config| {
        format!(
            "IdentityAgent {}\nHost host002\n  ProxyJump host001\n{}",
            socket.display(),
            config.replace("  Ident", "#")
        )
    });
    lab.kmodel(&["run", "-t", "host001", "--", "true"]).exits(1).says("load a key into ssh-agent");
    lab.on_hub("SSH_AUTH_SOCK=agent ssh-add fleet/id");
    let ran = lab.kmodel(&["run", "-t", "behind*", "--", "echo from ${SSH_CONNECTION%% *}"]).exits(0);
    assert!(ran.stdout.ends_with("behind6, behind7:\n  from 10.77.1.1\n"), "{}", ran.stdout);
}

#[test]
fn a_salt_roster_says_where_nodes_are() {
    let lab = Lab::new(2);
    lab.write("nodes/db.yml", "");
    lab.write("nodes/web.yml", "");
    lab.write(
        "roster",
        "db: 10.77.1.1\nweb:\n  host: 10.77.1.2\n  port: 22\n  user: root\n  priv: fleet/id\n  thin_dir: /tmp\n",
    );
    let hostnames =
        |options: &[&str]| lab.kmodel(&[&["run", "-t", "db or web"], options, &["--", "hostname"]].concat());
    assert_eq!(hostnames(&["--roster", "roster"]).exits(0).stdout, "db:\n  host001\nweb:\n  host002\n");
    lab.write("kmodel.yml", "roster: roster");
    hostnames(&[]).exits(0);
    lab.write("roster", "db: {host: 10.77.1.1, passwd: hunter2-x}");
    hostnames(&[]).exits(1).says("roster:1").says("log in with a key").never_says("hunter2-x");
}

#[test]
fn banners_profiles_and_odd_login_shells_do_no_harm() {
    let lab = Lab::new(1);
    lab.states("/srv/a: {file.managed: [contents: \"{{ salt['cmd.shell']('echo asked') }}\"]}\necho ran: cmd.run");
    let works = || {
        lab.apply(&[]).exits(0).says(r#""output": "ran""#).says(r"+asked\n");
        lab.sh("rm /srv/a");
    };
    lab.sh(r#"echo 'No entry' >/etc/banner; echo Banner /etc/banner >/etc/ssh/sshd_config.d/banner.conf; kill -HUP $(cat /run/sshd.pid)
        echo 'printf "hello\0\377"; echo sudo: warning >&2; cd /tmp; umask 077' >~/.bashrc"#);
    eventually("sshd listens again", || run_true(&lab, &[]).status == 0);
    works();
    // Like csh or fish, this shell has only plain words in common with sh.
    let shell = "#!/usr/bin/python3\nimport os, re, sys\nassert re.fullmatch('[-a-zA-Z ]+', sys.argv[2])\nwords = sys.argv[2].split()\nos.execvp(words[0], words)\n";
    lab.write("share/shell", shell);
    lab.sh("install /mnt/shell /bin/odd; usermod -s /bin/odd root");
    works();
}

#[test]
fn run_groups_equal_outputs_and_facts_are_saved_and_targeted() {
    let lab = Lab::new(3);
    let ran =
        lab.kmodel(&["run", "-t", "*", "--", "[ $(hostname) = host002 ] && exit 4; printf 'same\\033[0m'"]).exits(1);
    assert_eq!(ran.stdout, "host001, host003:\n  same\\u{1b}[0m\nhost002 (exit status 4):\n");
    let ran = lab.kmodel(&["run", "-t", "host001", "-o", "json", "--", "echo", "$HOME; a"]).exits(0);
    assert_eq!(ran.json()["nodes"]["host001"], serde_json::json!({"exit_status": 0, "output": "$HOME; a"}));

    lab.kmodel(&["run", "-t", "host001", "--timeout", "1", "--", "sleep 9"]).exits(1).says("killed after 1 seconds");
    std::fs::remove_dir_all(lab.path(".kmodel")).unwrap();
    lab.kmodel(&["nodes", "-t", "G@os:Debian"]).exits(1).says("kmodel facts");
    let facts = lab.kmodel(&["facts", "-t", "G@ip4_interfaces:eth0:10.77.1.2", "os_family", "host"]).exits(0);
    assert_eq!(facts.stdout, "host002:\n  os_family: Debian\n  host: host002\n");
    assert_eq!(
        lab.kmodel(&["nodes", "-t", "G@os:Debian and not G@host:host003"]).exits(0).stdout,
        "host001\nhost002\n"
    );
}

#[test]
fn settings_for_tunnels_and_a_token_in_the_temporary_folder_do_no_harm() {
    let lab = Lab::new(1);
    edit_config(&lab, |config| config + "  ForkAfterAuthentication yes\n  SessionType none\n  StdinNull yes\n");
    std::fs::create_dir(lab.path("%h")).unwrap();
    let mut run = lab.command(&["run", "-t", "*", "--", "true"]);
    Ran::from(run.env("TMPDIR", lab.path("%h")).output().unwrap()).exits(0);
}
