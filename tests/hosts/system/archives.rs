//! archive.extracted.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::fails;
use crate::lab::{Lab, Ran, with_each_shell};

with_each_shell!(links_in_the_folder_are_kept_and_lead_no_member_out);

/// Runs a script in the model's `share`, beside a folder `app` to make archives of.
fn pack(lab: &Lab, version: &str, script: &str) -> String {
    lab.write("share/app/bin/run é", version);
    lab.write("states/main.sls", "");
    let script = format!("cd share; ln -sfn bin app/link; {script}");
    Ran::from(lab.on_network("sh").args(["-ec", &script]).output().unwrap()).exits(0).stdout.trim().to_owned()
}

#[test]
fn a_selection_of_members_is_unpacked_once() {
    let lab = Lab::new(1);
    pack(&lab, "1", "touch app/notes app/big.log; tar -cf ../states/app.tar app");
    let states =
        |options: &str| format!("/opt: {{archive.extracted: [source: 'salt://app.tar', options: '{options}']}}");
    lab.converges(&states("--strip-components 0 app/notes"));
    assert_eq!(lab.sh("ls /opt/app"), "notes");
    lab.converges(&states("--exclude=*.log"));
    lab.sh("test -d /opt/app/bin && ! test -e /opt/app/big.log && rm -r /opt/app/*");
    lab.converges(&states("--exclude=*.log"));
    assert_eq!(lab.sh("ls /opt/app"), "bin\nlink\nnotes");
}

#[test]
fn tar_and_zip_archives_are_unpacked_and_completed() {
    let lab = Lab::new(1);
    pack(
        &lab,
        "1",
        "tar -czf ../states/app.tgz app; tar -cJf app.txz app; python3 -m zipfile -c ../states/app.zip app",
    );
    let states = "
keeper: user.present
/opt/a: {archive.extracted: [source: 'salt://app.tgz', user: keeper, source_hash_update: true]}
/opt/b: {archive.extracted: [source: /mnt/app.txz, options: xJf --strip-components=1, enforce_toplevel: false]}
/opt/c: {archive.extracted: [source: 'salt://app.zip', if_missing: /opt/c/app]}
/opt/copy: {file.copy: [source: /opt/b/bin/run é]}";
    lab.converges(states);
    assert_eq!(
        lab.sh("cd /opt; cat a/app/link/run* b/bin/run* c/app/bin/run* copy; stat -c %U a/app/bin/*"),
        "1111keeper"
    );
    assert_eq!(lab.repairs("rm /opt/b/link; chown root /opt/a/app/bin/*").ids("changed"), ["/opt/a", "/opt/b"]);
    assert_eq!(lab.repairs("sed -i 1s/.*/unfinished/ /var/lib/kmodel/archives1/*").ids("changed").len(), 3);
    pack(&lab, "2", "tar -czf ../states/app.tgz app; tar -cJf app.txz app");
    assert_eq!(lab.converges(states).ids("changed"), ["/opt/a"]);
    assert_eq!(lab.sh("cat /opt/a/app/bin/*"), "2");
}

#[test]
fn a_download_is_checked_and_not_repeated() {
    let lab = Lab::new(1);
    let sum = pack(&lab, "1", "tar -cf app.tar app; sha256sum <app.tar | cut -c-64");
    let mut python = lab.on_network("python3");
    python.args(["-u", "-m", "http.server", "-b", "127.0.0.1", "-d", "share", "8000"]);
    let mut server = python.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let states = |sum: &str| {
        format!("/opt: {{archive.extracted: [source: 'http://127.0.0.1:8000/app.tar', source_hash: 'sha256={sum}']}}")
    };
    let served = std::panic::catch_unwind(|| {
        fails(&lab, &states(&"0".repeat(64)), &sum);
        lab.converges(&states(&sum));
    });
    server.kill().unwrap();
    server.wait().unwrap();
    served.unwrap();
    assert!(lab.apply(&[]).exits(0).ids("changed").is_empty());
}

#[test]
fn nothing_is_unpacked_outside_the_folder_or_over_what_is_in_the_way() {
    let lab = Lab::new(1);
    let script = "tar -cPf up.tar app/../app/bin; tar -cf link.tar app/link 'app/link/run é'; tar -cf app.tar app; tar -cf flat.tar -C app .";
    pack(&lab, "1", script);
    lab.sh("mkdir /opt/app; echo mine >/opt/app/bin");
    let before = lab.sh("find /opt");
    for (archive, words) in
        [("up", "leads outside"), ("link", "under a link"), ("app", "force: True"), ("flat", "enforce_toplevel")]
    {
        fails(&lab, &format!("/opt: {{archive.extracted: [source: /mnt/{archive}.tar]}}"), words);
    }
    lab.states("/opt: {archive.extracted: [source: /mnt/app.tar, options: '--xf=s,app,../srv,']}");
    lab.apply(&[]).exits(1).says("changes where the members go");
    assert_eq!(lab.sh("find /opt"), before);
    lab.converges("/opt: {archive.extracted: [source: /mnt/app.tar, force: true]}");
}

fn links_in_the_folder_are_kept_and_lead_no_member_out(lab: &Lab) {
    pack(
        lab,
        "1",
        "tar -cf ../states/app.tar app; tar -cf ../states/bare.tar app/bin/*; python3 -m zipfile -c ../states/app.zip app",
    );
    let states =
        |archive: &str, more: &str| format!("/opt: {{archive.extracted: [source: 'salt://{archive}', {more}]}}");
    lab.sh("mkdir -p /opt/app/real; ln -s real /opt/app/bin");
    lab.converges(&states("app.tar", ""));
    assert_eq!(lab.sh("readlink /opt/app/bin; cat /opt/app/real/*"), "real\n1");

    lab.sh("ln -sfn /srv /opt/app/bin");
    for archive in ["app.tar", "bare.tar", "app.zip"] {
        fails(lab, &states(archive, ""), "/opt/app/bin is in the archive's way");
    }
    lab.converges(&states("bare.tar", "force: true"));
    assert_eq!(lab.sh("ls /srv; cat /opt/app/bin/*"), "1");
}
