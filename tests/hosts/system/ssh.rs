//! ssh_auth and ssh_known_hosts, judged by OpenSSH itself.

use super::fails;
use crate::lab::{Lab, eventually};

#[test]
fn a_key_logs_in_until_it_is_absent() {
    let lab = Lab::new(1);
    let line = lab.sh("ssh-keygen -qt ed25519 -N '' -C laptop -f /root/key; cat /root/key.pub");
    let bare = line.split(' ').nth(1).unwrap();
    let log_in =
        "ssh -i /root/key -oBatchMode=yes -oStrictHostKeyChecking=no keeper@localhost echo in 2>/dev/null || echo out";
    let user = "keeper: {user.present: [password: '*']}\n";
    lab.converges(&format!(
        "{user}{bare}: {{ssh_auth.present: [user: keeper, options: ['command=\"echo ssh-rsa x\"']]}}"
    ));
    assert_eq!(lab.sh(log_in), "ssh-rsa x");
    assert_eq!(lab.sh("cd ~keeper; stat -c '%U %a' .ssh .ssh/authorized_keys"), "keeper 700\nkeeper 600");

    lab.write("states/keys", format!("\u{feff}# staff\r\n{line}\r\n"));
    lab.converges("keys: {ssh_auth.present: [user: keeper, source: 'salt://keys']}");
    assert_eq!(lab.sh("cat ~keeper/.ssh/authorized_keys"), line);
    lab.repairs("echo '# emptied' >~keeper/.ssh/authorized_keys");
    assert_eq!(lab.sh(log_in), "in");
    lab.converges(&format!("{bare}: {{ssh_auth.absent: [user: keeper]}}"));
    assert_eq!(lab.sh(log_in), "out");

    lab.sh("rm -r ~keeper/.ssh; su keeper -c 'ln -s /root/.ssh ~/.ssh'");
    fails(&lab, &format!("{bare}: {{ssh_auth.present: [user: keeper]}}"), "not theirs");
}

#[test]
fn keys_of_any_curve_log_in_from_a_shared_folder() {
    let lab = Lab::new(1);
    let key = lab.sh("ssh-keygen -qt ecdsa -b 384 -N '' -f /root/key; cut -d' ' -f2 /root/key.pub");
    lab.sh("useradd -mp '*' ann; useradd -mp '*' bob
        echo AuthorizedKeysFile .ssh/authorized_keys /etc/ssh/keys/%u >/etc/ssh/sshd_config.d/keys.conf; kill -HUP $(cat /run/sshd.pid)");
    eventually("sshd listens again", || lab.kmodel(&["run", "-t", "*", "--", "true"]).status == 0);
    let states = ["ann", "bob"].map(|user| {
        format!("{user}: {{ssh_auth.present: [name: {key}, user: {user}, enc: ecdsa, config: /etc/ssh/keys/%u]}}\n")
    });
    lab.converges(&states.concat());
    lab.sh("for user in ann bob; do ssh -i /root/key -oBatchMode=yes -oStrictHostKeyChecking=no $user@localhost true; done");
}

#[test]
fn host_keys_are_fetched_checked_and_replaced() {
    let lab = Lab::new(1);
    let print = lab.sh("ssh-keygen -E md5 -lf /etc/ssh/ssh_host_ed25519_key | cut -d' ' -f2 | cut -d: -f2-");
    let key = lab.sh("ssh-keygen -yf /etc/ssh/ssh_host_ed25519_key | cut -d' ' -f2");
    let other = lab.sh("cut -d' ' -f2 /root/.ssh/authorized_keys");
    fails(
        &lab,
        "localhost: {ssh_known_hosts.present: [user: root, fingerprint: 'SHA256:wrong']}",
        "has that fingerprint",
    );
    lab.converges(&format!(
        "
localhost: {{ssh_known_hosts.present: [user: root, fingerprint: '{print}']}}
git.example.com: {{ssh_known_hosts.present: [key: '{other}', enc: ed25519, port: 2222, hash_known_hosts: false]}}"
    ));
    let found = "ssh-keygen -F localhost | grep '^|1|' | cut -d' ' -f3";
    assert_eq!(lab.sh(found), key);
    assert_eq!(lab.sh("cat /etc/ssh/ssh_known_hosts"), format!("[git.example.com]:2222 ssh-ed25519 {other}"));
    lab.repairs(&format!("echo 'localhost ssh-ed25519 {other}' >.ssh/known_hosts; ssh-keygen -H"));
    assert_eq!(lab.sh(found), key);
    lab.converges("localhost: {ssh_known_hosts.absent: [user: root]}");
    assert_eq!(lab.sh("cat .ssh/known_hosts"), "");
}
