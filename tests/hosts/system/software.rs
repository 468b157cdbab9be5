//! git and pip, and when packages get their turn.

use super::fails;
use crate::lab::Lab;

const COMMIT: &str = "git -c user.name=test -c user.email=test@example.com commit -qam";

#[test]
fn a_checkout_follows_its_branch_and_keeps_local_work() {
    let lab = Lab::new(1);
    lab.sh(&format!("git init -qb main /srv/origin; cd /srv/origin; echo 1 >file; git add .; {COMMIT} 1; git tag v1"));
    lab.sh("git config --system safe.directory '*'");
    let states = |more: &str| {
        format!("keeper: user.present\n/srv/origin: {{git.latest: [target: /srv/new/work, user: keeper, {more}]}}")
    };
    lab.converges(&states("rev: main"));
    assert_eq!(lab.sh("cd /srv/new/work; cat file; stat -c %U file"), "1\nkeeper");
    lab.repairs(&format!("cd /srv/origin; echo 2 >file; {COMMIT} 2"));

    lab.sh(&format!("echo mine >/srv/new/work/file; cd /srv/origin; echo 3 >file; {COMMIT} 3"));
    fails(&lab, &states("rev: main"), "has local changes");
    lab.sh(&format!("su keeper -c 'cd /srv/new/work; {COMMIT} mine'"));
    lab.apply(&[]).exits(1).says("not a fast-forward");
    assert_eq!(lab.sh("cat /srv/new/work/file"), "mine");
    lab.converges(&states("rev: v1, branch: release, force_reset: true"));
    assert_eq!(lab.sh("cd /srv/new/work; cat file; git branch --show-current"), "1\nrelease");
    fails(&lab, &states("rev: v9"), "no branch or tag v9");
    fails(&lab, "/srv/origin: {git.latest: [target: /etc]}", "force_clone");
}

#[test]
fn a_shallow_checkout_changes_its_branch_and_gets_its_submodules_in_the_end() {
    let lab = Lab::new(1);
    lab.sh(&format!(
        "git config --system protocol.file.allow always; cd /srv; git init -qb main part; git init -qb main origin
        cd part; echo 1 >file; git add .; {COMMIT} 1
        cd ../origin; git submodule -q add /srv/part; {COMMIT} 1
        git checkout -qb next; echo 2 >new; git add .; {COMMIT} 2; mv ../part ../away"
    ));
    let states = |rev| {
        format!("file:///srv/origin: {{git.latest: [target: /srv/work, rev: {rev}, depth: 1, submodules: true]}}")
    };
    lab.states(&states("main"));
    lab.apply(&[]).exits(1);
    lab.repairs("mv /srv/away /srv/part");
    assert_eq!(lab.sh("cat /srv/work/part/file"), "1");
    lab.converges(&states("next"));
    assert_eq!(lab.sh("cat /srv/work/new"), "2");
}

#[test]
fn a_package_and_all_it_needs_come_before_what_is_written_after_its_first_user() {
    let lab = Lab::new(1);
    lab.states(
        "
site: {test.nop: [require: [pkg: git]]}
link: test.nop
policy: {test.nop: [require_in: [pkg: git]]}
git: pkg.installed",
    );
    assert_eq!(lab.apply(&[]).exits(0).ids("unchanged"), ["policy", "git", "site", "link"]);
}

#[test]
fn git_settings_are_set_and_unset() {
    let lab = Lab::new(1);
    lab.converges("keeper: user.present\nalias.st: {git.config_set: [value: status -s, user: keeper, global: true]}");
    lab.repairs("su keeper -c 'git config --global --add alias.st other'");
    assert_eq!(lab.sh("git config -f ~keeper/.gitconfig --get-all alias.st"), "status -s");
    lab.converges("alias.st: {git.config_unset: [user: keeper, global: true]}");
}

#[test]
fn python_packages_are_installed_upgraded_and_removed() {
    const WHEELS: &str = r#"
import zipfile
for version in "1.0", "2.0":
    with zipfile.ZipFile(f"/srv/tiny_tool-{version}-py3-none-any.whl", "w") as wheel:
        info = f"tiny_tool-{version}.dist-info"
        wheel.writestr("tiny_tool.py", f"print({version})")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: tiny-tool\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
"#;
    let lab = Lab::new(1);
    lab.sh(&format!("python3 -c '{WHEELS}'; python3 -m venv --without-pip --system-site-packages /srv/env"));
    let states =
        |more: &str| format!("tool: {{pip.installed: [bin_env: /srv/env, no_index: true, find_links: /srv, {more}]}}");
    let version = "/srv/env/bin/python -Bm tiny_tool 2>/dev/null || echo none";
    lab.converges(&states("name: Tiny_Tool<2"));
    assert_eq!(lab.sh(version), "1.0");
    lab.write("states/requirements.txt", "tiny-tool\n");
    lab.converges(&states("requirements: 'salt://requirements.txt', upgrade: true"));
    assert_eq!(lab.sh(version), "2.0");
    lab.converges("tiny-tool: {pip.removed: [bin_env: /srv/env]}");
    assert_eq!(lab.sh(version), "none");
}
