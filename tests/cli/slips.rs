//! Mistakes that people make, none of which may pass in silence.

use crate::support::{Sandbox, assert_hides, assert_mentions};

const LOCAL: &str = "applications: [s]\nparameters: {kmodel: {transport: local, ledger: .kmodel/ledger}}";

fn lint(model: &Sandbox, status: i32) -> String {
    let run = model.run("lint").exits(status);
    run.stdout + &run.stderr
}

#[test]
fn init_adds_this_machine_to_no_other_model() {
    let sandbox = Sandbox::new(&[("site/nodes/web.yml", ""), ("site/classes/a.yml", "")]);
    for folder in ["site", "site/classes", "site/nodes/new"] {
        assert_mentions(&sandbox.fails(&format!("init {folder}")), &["holds a model already"]);
    }
    assert_eq!(sandbox.sh("find site -type f | wc -l"), "2\n");
    sandbox.ok("init demo");
    sandbox.ok("init demo --kubernetes");
}

#[test]
fn encrypting_several_values_is_all_or_nothing() {
    let node = "parameters:\n  a: first-one\n  m: {b: second-one}\n";
    let model = Sandbox::new(&[("nodes/n1.yml", node)]);
    model.ok("secret init");
    assert_mentions(&model.fails("secret encrypt nodes/n1.yml a typo"), &["does not set `typo`"]);
    assert_mentions(&model.fails("secret encrypt nodes/n1.yml a m"), &["name each value in it"]);
    assert_eq!(model.read("nodes/n1.yml"), node);
    model.ok("secret encrypt nodes/n1.yml a m:b");
    assert_hides(&model.read("nodes/n1.yml"), &["-one"]);
    assert_eq!(model.ok("secret show nodes/n1.yml parameters"), "a: first-one\nm:\n  b: second-one\n");
}

#[test]
fn run_says_when_it_has_no_key_to_hide_secrets_with() {
    let model = Sandbox::new(&[("nodes/n1.yml", "parameters: {a: first-one, kmodel: {transport: local}}")]);
    model.ok("secret init");
    model.ok("secret encrypt nodes/n1.yml a");
    assert_eq!(model.run("run -t n1 -- true").exits(0).stderr, "");
    model.sh("rm -r .config");
    assert_mentions(&model.run("run -t n1 -- true").exits(0).stderr, &["cannot be hidden"]);
}

#[test]
fn a_private_key_among_the_recipients_fails_lint_unseen() {
    let model = Sandbox::new(&[("nodes/n1.yml", "")]);
    model.ok("secret init");
    let key = model.sh("grep ^AGE-SECRET .config/kmodel/identity");
    model.write("kmodel.yml", format!("secrets:\n  recipients:\n    - {key}"));
    let report = lint(&model, 1);
    assert_mentions(&report, &["public key", "kmodel.yml:3"]);
    assert_hides(&report, &[&key[20..40]]);
}

#[test]
fn settings_are_not_dropped_for_a_typo() {
    let model = Sandbox::new(&[("nodes/host1.yml", LOCAL), ("states/s.sls", "a: test.nop")]);
    model.write("kmodel.yaml", "stages: [{name: a, target: 'hots*', batch: 1}]");
    assert_mentions(&model.fails("apply -t host1"), &["name it kmodel.yml"]);
    model.sh("mv kmodel.yaml kmodel.yml");
    assert_mentions(&model.fails("apply -t host1"), &["no node matches the target `hots*`", "kmodel.yml:1"]);
    assert_mentions(&lint(&model, 1), &["hots*"]);
}

#[test]
fn a_mistyped_section_is_a_warning_of_every_command() {
    let model = Sandbox::new(&[("nodes/n1.yml", "paramters: {a: 1}\nremark: ours")]);
    assert_eq!(
        model.run("render n1").exits(0).stderr,
        "warning: nodes/n1.yml:1: the top-level key `paramters` is ignored\n"
    );
    assert_eq!(lint(&model, 0).matches("`paramters`").count(), 1);
}

#[test]
fn a_non_breaking_space_is_named() {
    let model = Sandbox::new(&[("nodes/n1.yml", "parameters:\n  a:\n  \u{a0}\u{a0}b: 1")]);
    assert_mentions(&lint(&model, 0), &["odd-space", "nodes/n1.yml:3"]);
    model.write("nodes/n1.yml", "parameters:\n  a:\u{a0}1");
    assert_mentions(&model.fails("render n1"), &["non-breaking space"]);
}

#[test]
fn a_relative_base_in_the_settings_counts() {
    let settings = ("reclass-config.yml", "inventory_base_uri: inner");
    assert_eq!(Sandbox::new(&[settings, ("nodes/outer.yml", ""), ("inner/nodes/n1.yml", "")]).ok("nodes"), "n1\n");
}

#[test]
fn a_script_saved_on_windows_stops_the_run_before_any_change() {
    let states = "first: {cmd.run: [name: touch ran, cwd: {{ grains.cwd }}]}\n'salt://job': cmd.script";
    let model =
        Sandbox::new(&[("nodes/n1.yml", LOCAL), ("states/s.sls", states), ("states/job", "#!/bin/sh\r\ntrue\r\n")]);
    let run = model.run("apply -t n1").exits(1);
    assert_mentions(&(run.stdout + &run.stderr), &["Windows line ends"]);
    assert!(!model.path("ran").exists());
}

#[test]
fn salts_words_for_a_dry_run_change_nothing() {
    let states = "first: {cmd.run: [name: touch ran, cwd: {{ grains.cwd }}]}";
    let model = Sandbox::new(&[("nodes/n1.yml", LOCAL), ("states/s.sls", states)]);
    model.ok("apply -t n1 --test");
    let run = model.run("apply -t n1 s test=True").exits(1);
    assert_mentions(&(run.stdout + &run.stderr), &["--dry-run"]);
    assert!(!model.path("ran").exists());
}
