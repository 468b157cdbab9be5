//! Packages and repositories, with real apt.

use crate::lab::Lab;

const REPOSITORY: &str = "repo: {pkgrepo.managed: [name: 'deb [trusted=yes] file:/mnt/debs ./']}\n";
const VERSIONS: &str = "dpkg-query -Wf '${Package} ${Version} ${db:Status-Abbrev}\n' 'demo-*' | sed 's/ *$//'";

#[test]
fn packages_are_installed_pinned_upgraded_and_removed() {
    let lab = Lab::new(1);
    let configured = [("etc/demo.conf", "a\n"), ("DEBIAN/conffiles", "/etc/demo.conf\n")];
    lab.package("demo-app", "1.0", "Depends: demo-lib\n", &configured);
    lab.package("demo-app", "2.0", "Depends: demo-lib\n", &configured);
    lab.package("demo-lib", "1", "", &[]);
    lab.package("demo-file", "1", "", &[]);
    lab.converges(&format!(
        "{REPOSITORY}demo-app: {{pkg.installed: [version: '1.0', hold: true]}}\n\
         files: {{pkg.installed: [sources: [demo-file: /mnt/debs/demo-file_1_all.deb]]}}\n\
         /etc/demo.conf: {{file.append: [text: b]}}"
    ));
    assert_eq!(lab.sh(VERSIONS), "demo-app 1.0 hi\ndemo-file 1 ii\ndemo-lib 1 ii");
    assert_eq!(lab.repairs("dpkg -r demo-file; apt-mark unhold demo-app").ids("changed"), ["demo-app", "files"]);

    lab.converges("demo-app: {pkg.latest: [hold: false]}").says("demo-app: 1.0 -> 2.0");
    lab.repairs("apt-get -y --allow-downgrades install demo-app=1.0");
    assert_eq!(lab.sh("cat /etc/demo.conf"), "a\nb");
    lab.converges("demo-lib: pkg.removed\ndemo-app: pkg.removed");
    assert_eq!(lab.sh(VERSIONS), "demo-app 2.0 rc\ndemo-file 1 ii\ndemo-lib  un");
    lab.repairs("apt-get -y install demo-lib");
    lab.converges("all: {pkg.purged: [pkgs: [demo-app, demo-file]]}");
    lab.repairs("apt-get -y install demo-file");
    lab.sh("test ! -e /etc/demo.conf");

    lab.states("unzip-: pkg.installed");
    lab.apply(&[]).exits(1).says("ends in a dash");
    lab.states("demo-missing: pkg.installed");
    lab.apply(&[]).exits(1).says("Unable to locate package demo-missing");
}

#[test]
fn a_version_is_chosen_among_those_on_offer_and_a_hold_stays() {
    let lab = Lab::new(1);
    ["1.0", "1:1.5", "1:2.0"].iter().for_each(|version| lab.package("demo-app", version, "", &[]));
    lab.converges(&format!("{REPOSITORY}demo-app: {{pkg.installed: [version: '>1.0, <2']}}"));
    assert_eq!(lab.sh(VERSIONS), "demo-app 1:1.5 ii");
    lab.states("demo-app: {pkg.installed: [version: '>3']}");
    lab.as_foretold(1).says("on offer: [1:2.0, 1:1.5, 1.0]");
    assert_eq!(lab.sh(VERSIONS), "demo-app 1:1.5 ii");

    lab.sh("apt-mark hold demo-app");
    lab.converges("demo-app: {pkg.installed: [version: '2.0', update_holds: true]}");
    assert_eq!(lab.sh(VERSIONS), "demo-app 1:2.0 hi");
    lab.states("demo-app: {pkg.latest: [hold: true, update_holds: true]}\ndemo-lib: {pkg.installed: [hold: true, only_upgrade: true]}");
    assert_eq!(lab.apply(&[]).exits(0).ids("unchanged"), ["demo-app", "demo-lib"]);
    lab.states("demo-*: pkg.removed");
    lab.apply(&[]).exits(1).says("patterns in names");
}

#[test]
fn nothing_is_left_half_installed() {
    let lab = Lab::new(1);
    lab.package("demo-app", "1", "Depends: demo-lib\nRecommends: demo-more\n", &[]);
    ["demo-lib", "demo-more"].iter().for_each(|name| lab.package(name, "1", "", &[]));
    let from_file = |name| {
        format!("f: {{pkg.installed: [install_recommends: true, sources: [{name}: /mnt/debs/demo-app_1_all.deb]]}}")
    };
    lab.states(&from_file("demo-app"));
    lab.apply(&[]).exits(1).says("Depends: demo-lib");
    lab.sh("! dpkg -s demo-app; echo 'APT::Install-Recommends false;' >/etc/apt/apt.conf.d/lean");
    lab.states(&from_file("demo-other"));
    lab.apply(&[]).exits(1).says("the file holds demo-app");
    lab.converges(&format!("{REPOSITORY}{}", from_file("demo-app")));
    assert_eq!(lab.sh(VERSIONS), "demo-app 1 ii\ndemo-lib 1 ii\ndemo-more 1 ii");

    lab.sh("dpkg --unpack /mnt/debs/demo-app_1_all.deb");
    lab.converges("demo-app: pkg.removed");
    lab.sh("! dpkg -s demo-app");
}

#[test]
fn apts_locks_are_waited_for() {
    let lab = Lab::new(1);
    lab.package("demo-lib", "1", "", &[]);
    let lock = |path| {
        let holder = format!(
            "import fcntl, time; f = open('{path}', 'w'); fcntl.lockf(f, fcntl.LOCK_EX); print(flush=True); time.sleep(3)"
        );
        lab.sh(&format!("(python3 -c \"{holder}\" 2>&1 &) | read -r _"))
    };
    lock("/var/lib/apt/lists/lock");
    lab.states(&format!("{REPOSITORY}demo-lib: pkg.installed"));
    lab.apply(&[]).exits(0);
    lock("/var/lib/dpkg/lock-frontend");
    lab.states("demo-lib: {pkg.installed: [hold: true]}");
    lab.apply(&[]).exits(0);
    assert_eq!(lab.sh(VERSIONS), "demo-lib 1 hi");
}

#[test]
fn the_architecture_is_that_of_the_packages_and_not_the_kernels() {
    let lab = Lab::new(1);
    lab.sh(r#"printf '#!/bin/sh\nexec linux32 sh "$@"' >/bin/odd; chmod +x /bin/odd; usermod -s /bin/odd root"#);
    lab.converges("unzip: pkg.removed\n/srv/arch: {file.managed: [contents: {{ grains.osarch }}]}");
    lab.sh("! command -v unzip && dpkg --print-architecture | cmp - /srv/arch");
}

#[test]
fn a_paragraph_is_read_as_apt_reads_it_and_keeps_its_key() {
    let lab = Lab::new(1);
    let kept = "# mine\nX-Name: demo\nSigned-By:\n -----BEGIN PGP PUBLIC KEY BLOCK-----\n .\n AAAA\n -----END PGP PUBLIC KEY BLOCK-----\n";
    let paragraph =
        format!("{kept}Types: deb\nURIs:\n file:/mnt\nSuites: stable\nComponents: main extra\nEnabled: False\n");
    let line = "deb file:/mnt stable main extra";
    lab.sh(&format!("cd /etc/apt/sources.list.d; printf %s '{paragraph}' >a.sources; echo {line} >'not read.list'"));
    let used = "apt-get indextargets --no-release-info --format '$(COMPONENT)' | sort -u | xargs";
    assert_eq!(lab.sh(used), "");
    lab.converges(&format!("{line}: {{pkgrepo.managed: [refresh: false]}}"));
    assert_eq!(lab.sh(used), "extra main");
    lab.converges("deb file:/mnt stable extra: {pkgrepo.absent: [refresh: false]}");
    let expected = format!("{kept}Types: deb\nURIs: file:/mnt\nSuites: stable\nComponents: main");
    assert_eq!(lab.sh("cat /etc/apt/sources.list /etc/apt/sources.list.d/a.sources"), expected);
    lab.states(&format!("{line}: {{pkgrepo.managed: [file: /etc/apt/sources.list.d/a+b.list]}}"));
    lab.apply(&[]).exits(1).says("would be ignored by apt");
}

#[test]
fn a_dry_run_on_a_fresh_host_does_not_fail_on_what_a_package_brings() {
    let lab = Lab::with_systemd(1);
    let unit = "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n";
    let files = [
        ("etc/demo/conf", "a\n"),
        ("lib/systemd/system/demo.service", unit),
        ("DEBIAN/postinst", "#!/bin/sh\nuseradd -r demo\n"),
    ];
    lab.package("demo", "1", "", &files);
    let states = format!(
        "{REPOSITORY}package: {{pkg.installed: [name: demo]}}\n/etc/demo/extra: {{file.managed: [user: demo, contents: b]}}\n\
         /etc/demo/conf: {{file.replace: [pattern: a, repl: c]}}\ndemo: {{service.running: [enable: true, watch: [file: /etc/demo/*]]}}"
    );
    lab.states(&states);
    assert_eq!(lab.apply(&["-n"]).exits(0).ids("unknown"), ["package", "/etc/demo/extra", "/etc/demo/conf", "demo"]);
    assert_eq!(lab.converges(&states).ids("changed").len(), 5);
}

#[test]
fn a_signed_repository_is_set_up_with_its_key_and_taken_out() {
    let lab = Lab::new(1);
    lab.package("demo-lib", "1", "", &[]);
    let sign =
        "mkdir -m700 gpg share/pks; chmod 755 share/pks; export GNUPGHOME=$PWD/gpg; trap 'gpgconf --kill all' EXIT
        for name in own other; do gpg --batch --passphrase '' --quick-gen-key $name@example.org ed25519; done
        gpg -a --export own@example.org >share/key.asc; gpg -a --export >share/pks/lookup
        cd share/debs; apt-ftparchive release . | gpg -u own@example.org --clearsign >../InRelease; mv ../InRelease .
        gpg --with-colons -k own@example.org | grep ^fpr | cut -d: -f10";
    let id = lab.on_hub(sign);
    let _server = lab.serve();
    let line = "deb [signed-by=/etc/apt/keyrings/demo.gpg] http://10.77.0.1:8000/debs ./";
    let key = "key_url: 'http://10.77.0.1:8000/key.asc'";
    lab.converges(&format!(
        "{line}: {{pkgrepo.managed: [file: /etc/apt/sources.list.d/demo.list, {key}]}}\ndemo-lib: pkg.installed"
    ));
    lab.repairs("sed -i 's/^/# /' /etc/apt/sources.list.d/demo.list; rm /etc/apt/keyrings/demo.gpg");
    assert_eq!(lab.sh("cat /etc/apt/sources.list.d/*"), line);
    lab.converges(&format!("{line}: pkgrepo.absent"));
    assert_eq!(lab.sh("ls /etc/apt/sources.list.d"), "");
    lab.repairs(&format!("echo '{line}' >>/etc/apt/sources.list"));

    let served = format!(
        "file: /etc/apt/sources.list.d/demo.sources, keyserver: 'hkp://10.77.0.1:8000', keyid: '{}'",
        id.lines().last().unwrap()
    );
    lab.converges(&format!("deb http://10.77.0.1:8000/debs ./: {{pkgrepo.managed: [{served}]}}"));
    assert_eq!(lab.sh("cat /etc/apt/trusted.gpg.d/kmodel-* | grep -aoE '(own|other)@'; apt-get -y --reinstall install demo-lib >&2"), "own@");
}

#[test]
#[ignore = "long"]
fn dnf_installs_upgrades_and_removes() {
    let lab = Lab::with_packages("dnf,rpm");
    lab.sh(r"rm /usr/bin/apt-get; ln -sf bash /bin/sh; mkdir -p /etc/yum.repos.d /etc/dnf/vars; echo 9 >/etc/dnf/vars/releasever; rpm --initdb");
    for (name, version) in [("demo-app", 1), ("demo-app", 2), ("demo-file", 1)] {
        lab.write("demo.spec", format!("Name: {name}\nVersion: {version}\nRelease: 1\nSummary: -\nLicense: MIT\nBuildArch: noarch\n%description\n%files\n"));
        lab.on_hub(r#"rpmbuild -bb -D "_topdir $PWD/rpm" -D "_dbpath $PWD/rpm/db" -D "_rpmdir $PWD/share" demo.spec; createrepo_c share/noarch"#);
    }
    let versions = "rpm -qa | sort";
    lab.converges("demo: {pkgrepo.managed: [humanname: Demo, baseurl: 'file:///mnt/noarch', gpgcheck: false]}");
    lab.repairs("sed -i s/enabled=1/enabled=0/ /etc/yum.repos.d/demo.repo");
    lab.converges("demo-app: {pkg.installed: [version: 1-1]}\nf: {pkg.installed: [sources: [demo-file: /mnt/noarch/demo-file-1-1.noarch.rpm]]}");
    lab.repairs("dnf -y upgrade demo-app");
    assert_eq!(lab.sh(versions), "demo-app-1-1.noarch\ndemo-file-1-1.noarch");
    lab.converges("demo-app: {pkg.installed: [version: 2]}");
    for (sls, words) in [
        ("demo-app: {pkg.installed: [version: <2]}", "only for apt"),
        ("demo: {pkgrepo.managed: [throttle: 1k]}", "only the options of dnf"),
        ("f: {pkg.installed: [sources: [other: /mnt/noarch/demo-file-1-1.noarch.rpm]]}", "the file holds demo-file"),
    ] {
        lab.states(sls);
        lab.apply(&[]).exits(1).says(words);
    }
    lab.converges("demo-app: pkg.latest\ndemo-file: pkg.removed");
    assert_eq!(lab.sh(versions), "demo-app-2-1.noarch");
    lab.converges("demo: pkgrepo.absent");
    assert_eq!(lab.sh("ls /etc/yum.repos.d"), "");
}
