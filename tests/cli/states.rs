//! Compiling states. `tests/states/agreed` is a checkout of formulas on which kmodel and Salt agree, each with
//! what it compiles to; `tests/states/refused` holds files that say in a comment what is wrong with them.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{KMODEL, Run, Sandbox, assert_hides, assert_mentions, project};

pub const NODE: &str = "web01.example.com";

/// A model whose one node is this machine, with `parameters` in YAML's block style.
pub fn model(parameters: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(files);
    let parameters: String = parameters.lines().map(|line| format!("  {line}\n")).collect();
    sandbox.write(&format!("nodes/{NODE}.yml"), format!("parameters:\n  kmodel: {{transport: local}}\n{parameters}"));
    sandbox.write("classes/none.yml", "");
    sandbox.write("grains.json", fs::read(project("tests/formulas/grains.json")).unwrap());
    sandbox
}

pub fn show(sandbox: &Sandbox, arguments: &str) -> Run {
    sandbox.run(&format!("show {NODE} --facts grains.json {arguments}"))
}

fn ids(run: Run) -> Vec<String> {
    run.exits(0).json().as_array().unwrap().iter().map(|chunk| chunk["__id__"].as_str().unwrap().into()).collect()
}

fn entries(folder: &str) -> Vec<(String, PathBuf)> {
    let paths = fs::read_dir(project(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.file_stem().unwrap().to_string_lossy().into_owned(), path)).collect()
}

fn agreed_model() -> Sandbox {
    let sandbox = model(&fs::read_to_string(project("tests/states/agreed/tests/pillar/site.sls")).unwrap(), &[]);
    sandbox.sh(&format!("cp -r '{}' states", project("tests/states/agreed").display()));
    sandbox
}

fn assert_agreed(sandbox: &Sandbox) {
    for (name, folder) in entries("tests/states/agreed").into_iter().filter(|(name, _)| name != "tests") {
        let shown = show(sandbox, &format!("{name} --files --show-secrets -o yaml")).exits(0).stdout;
        if std::env::var_os("UPDATE_EXPECTED").is_some() {
            fs::write(folder.join("expected.yml"), &shown).unwrap();
        }
        assert_eq!(shown, fs::read_to_string(folder.join("expected.yml")).unwrap(), "{name}");
    }
}

#[test]
fn formulas_compile_as_recorded() {
    assert_agreed(&agreed_model());
}

#[test]
fn salt_compiles_those_formulas_alike() {
    let venv = std::env::var_os("KMODEL_TEST_VENV").expect("KMODEL_TEST_VENV names Salt's bin folder; see tests/run");
    let mut compare = Command::new(PathBuf::from(venv).join("python"));
    compare.arg(project("tests/formulas/compare.py")).arg(KMODEL).arg(project("tests/states/agreed"));
    let (report, count) = (Run::of(&mut compare, "").exits(0).stdout, entries("tests/states/agreed").len() - 1);
    assert_mentions(&report, &[&format!("{count} of {count} cases match")]);
    assert_hides(&report, &["Salt cannot"]);
}

#[test]
fn a_byte_order_mark_and_other_line_ends_make_no_difference() {
    for edit in [r"s/\n/\r\n/g; s/^/\xef\xbb\xbf/", r"s/\n/\r/g"] {
        let sandbox = agreed_model();
        sandbox.sh(&format!("find states -name '*.sls' -o -name '*.jinja' | xargs sed -i -z '{edit}'"));
        assert_agreed(&sandbox);
    }
}

#[test]
fn faults_are_reported_at_the_users_own_line() {
    for (name, path) in entries("tests/states/refused") {
        let text = fs::read_to_string(path).unwrap();
        let (line, words) = text.split_once("# line ").unwrap().1.lines().next().unwrap().split_once(": ").unwrap();
        let sandbox = model("", &[(&format!("states/{name}.sls"), &text), ("secret", "kept outside")]);
        let errors = show(&sandbox, &name).exits(1).stderr;
        assert_mentions(&errors, &[&format!("states/{name}.sls:{line}:")]);
        assert_mentions(&errors, &words.split(" | ").collect::<Vec<_>>());
        assert_hides(&errors, &["_kmodel", "kept outside"]);
    }
}

#[test]
fn the_highstate_is_the_top_file_and_then_the_applications() {
    let top =
        "base:\n  'web*': [a]\n  'db*': [b]\n  'os:Debian': [match: grain, c]\n  'I@role:shop and not db*': [d, a]\n";
    let sandbox = model("role: shop", &[("states/top.sls", top)]);
    "abcde".chars().for_each(|name| sandbox.write(&format!("states/{name}.sls"), format!("{name}: test.nop")));
    sandbox.edit(&format!("nodes/{NODE}.yml"), "parameters:", "applications: [e, c]\nparameters:");
    assert_eq!(ids(show(&sandbox, "-o json")), ["a", "c", "d", "e"]);
    assert_eq!(ids(show(&sandbox, "b -o json")), ["b"]);
}

#[test]
fn a_checkout_provides_states_and_service_classes_and_the_model_overrides_it() {
    let sandbox = Sandbox::new(&[
        ("nodes/n.yml", "classes: [service.shop.single]"),
        ("classes/none.yml", ""),
        ("grains.json", "{}"),
        ("formulas/shop/metadata/service/single.yml", "applications: [shop]\nparameters: {shop: {name: corner}}"),
        ("formulas/shop/shop/init.sls", "include: [.extra]\n{{ pillar.shop.name }}: test.nop"),
        ("formulas/shop/shop/extra.sls", "theirs: test.nop"),
        ("states/shop/extra.sls", "ours: test.nop"),
    ]);
    assert_eq!(ids(sandbox.run("show n --facts grains.json -o json")), ["ours", "corner"]);
}

#[test]
fn a_state_can_have_very_many_names() {
    let sandbox = model("", &[("states/a.sls", "x:\n  test.nop: [names: {{ range(50000)|list + [7] }}]")]);
    assert_eq!(ids(show(&sandbox, "a -o json")).len(), 50000);
}

#[test]
fn a_link_cannot_lead_out_of_the_model() {
    let outside = Sandbox::new(&[("key", "kept outside")]);
    let sandbox = model("", &[("states/a.sls", "/x:\n  file.managed: [source: 'salt://link']")]);
    std::os::unix::fs::symlink(outside.path("key"), sandbox.path("states/link")).unwrap();
    let run = show(&sandbox, "a --files --show-secrets").exits(1);
    assert_hides(&(run.stdout + &run.stderr), &["kept outside"]);
}

#[test]
fn no_path_leads_out_of_the_model_in_a_folder_or_a_revision() {
    let outside = Sandbox::new(&[("key.sls", "kept outside: test.nop")]);
    let far = outside.path("key.sls").display().to_string();
    let up = format!("{}{far}", "../".repeat(20));
    let sandbox = model("", &[("states/top.sls", "base: {'*': [a]}"), ("states/a.sls", "")]);
    sandbox.sh(&format!("ln -s {far} states/far.sls; ln -s {up} states/up.sls; ln -s ../.git states/git; ln -s $(dirname {far}) states/all"));
    sandbox.commit();
    sandbox.sh("git config remote.origin.url 'kept outside'");
    let paths = [&far, &up, "far.sls", "up.sls", "all/key.sls", "git/config", "../.git/config"];
    let uses = [
        "/x: {file.managed: [source: 'salt://PATH']}",
        "{% import_text 'PATH' as text %}\n/x: {file.managed: [contents: {{ text|json }}]}",
        "{% include 'PATH' %}",
    ];
    let by_path = paths.iter().flat_map(|path| uses.map(|sls| sls.replace("PATH", path)));
    let by_name = ["far", "up", "all.key", up.trim_end_matches(".sls")].map(|name| format!("include: ['{name}']"));
    for sls in by_path.chain(by_name).chain(["/x: {file.recurse: [source: 'salt://all']}".into()]) {
        sandbox.write("states/a.sls", &sls);
        sandbox.commit();
        let compared = sandbox.run("diff HEAD~ HEAD --states --facts grains.json --show-secrets");
        for run in [show(&sandbox, "--files --show-secrets").exits(1), compared] {
            assert_hides(&format!("{sls}\n{}{}", run.stdout, run.stderr), &["kept outside"]);
        }
    }
}

#[test]
fn gits_settings_and_a_hooks_variables_do_not_reach_a_diff() {
    let sandbox = model("port: 80", &[(".gitattributes", "* filter=x diff=x"), ("other/a", "")]);
    sandbox.commit();
    sandbox.edit(&format!("nodes/{NODE}.yml"), "80", "81");
    let plain = sandbox.ok("diff --states --facts grains.json");
    assert_mentions(&plain, &["80 → 81"]);
    let changed = sandbox.sh(r#"git init -q other
        for key in filter.x.clean filter.x.smudge diff.x.textconv diff.external core.fsmonitor core.pager; do
            git config $key "touch $PWD/ran; cat"
        done
        git config color.ui always; git config core.abbrev 5
        GIT_DIR=$PWD/other/.git GIT_WORK_TREE=$PWD/other GIT_INDEX_FILE=none $KMODEL diff --states --facts grains.json"#);
    assert_eq!(changed, plain);
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn a_mode_written_0644_in_a_class_stays_rw_r_r() {
    let sandbox =
        model("file: {mode: 0644}", &[("states/a.sls", "/x:\n  file.managed: [mode: {{ pillar.file.mode }}]")]);
    assert_eq!(show(&sandbox, "a -o json").exits(0).json()[0]["mode"], 644);
}

#[test]
fn secrets_and_private_files_are_hidden_unless_asked_for() {
    let states = "
login:
  cmd.run: [name: 'login -p {{ pillar.db.password }} -u {{ pillar.db.user }}']
encoded:
  cmd.run: [name: 'login {{ pillar.db.password|base64_encode }}']
/etc/private:
  file.managed: [contents: 'plain words', mode: 600]
/etc/public:
  file.managed: [contents_pillar: 'db:password']";
    let sandbox = model("db:\n  user: keeper\n  password: correct-horse", &[("states/a.sls", states)]);
    let hidden = show(&sandbox, "a --files").exits(0).stdout;
    assert_hides(&hidden, &["correct-horse", "Y29ycmVjdC1ob3JzZQ", "plain words"]);
    assert_mentions(&hidden, &["-u keeper"]);
    sandbox.ok("secret init");
    sandbox.ok(&format!("secret encrypt nodes/{NODE}.yml db:password"));
    let shown = show(&sandbox, "a --files --show-secrets").exits(0).stdout;
    assert_mentions(&shown, &["correct-horse", "Y29ycmVjdC1ob3JzZQ", "plain words"]);
}

#[test]
fn show_asks_the_host_unless_it_is_offline() {
    let states = "{{ grains.kernel }}-{{ salt['cmd.shell']('touch ~/asked; echo answer') }}: test.nop";
    let sandbox = model("", &[("states/a.sls", states)]);
    assert_mentions(&sandbox.fails(&format!("show {NODE} a --offline")), &["no grains are saved"]);
    let offline = show(&sandbox, "a --offline -o json");
    assert_mentions(&offline.stderr, &["cmd.shell in states/a.sls"]);
    assert_eq!(ids(offline), ["Linux-"]);
    assert!(!sandbox.path("asked").exists());
    assert_eq!(ids(sandbox.run(&format!("show {NODE} a -o json"))), ["Linux-answer"]);
    assert!(sandbox.path("asked").exists());
}

#[test]
fn the_mine_answers_from_other_nodes_pillars_and_saved_facts() {
    let states = "
{% for node, found in salt['mine.get']('role:db', 'addresses', 'pillar').items() %}
{{ node }} {{ found|join(',') }} {{ salt['mine.get'](node, 'grains.items')[node].os }}: test.nop
{% endfor %}";
    let db = "parameters: {role: db, mine_functions: {addresses: {mine_function: network.ip_addrs, cidr: 10.0.0.0/8}}}";
    let facts = r#"{"version": 1, "grains": {"os": "Alpine", "ip_interfaces": {"eth0": ["192.0.2.1", "10.0.0.5"]}}}"#;
    let files =
        [("states/a.sls", states), ("nodes/db1.yml", db), ("nodes/db2.yml", db), (".kmodel/facts/db1.json", facts)];
    let run = show(&model("", &files), "a --offline -o json");
    assert_mentions(&run.stderr, &["the facts of db2"]);
    assert_eq!(ids(run), ["db1 10.0.0.5 Alpine"]);
}

#[test]
fn an_executable_provides_a_template_call_but_never_runs_offline() {
    let program = "#!/usr/bin/env python3
import json, pathlib, sys
request = json.load(sys.stdin)
pathlib.Path.home().joinpath('ran').touch()
json.dump([request['args'][0] * request['kwargs']['times'], request['pillar']['role']], sys.stdout)";
    let jinja = "{{ (salt['site.echo']('ab', times=2) or ['unknown'])|join(' ') }}: test.nop";
    let tera = "#!tera|yaml\n{{ salt(call='site.echo', args=['c'], times=3) | join(sep=' ') }}: test.nop";
    let sandbox =
        model("role: shop", &[("states/_modules/site.echo", program), ("states/j.sls", jinja), ("states/t.sls", tera)]);
    sandbox.sh("chmod +x states/_modules/site.echo");
    assert_eq!(ids(show(&sandbox, "j --offline -o json")), ["unknown"]);
    assert!(!sandbox.path("ran").exists());
    assert_eq!(ids(show(&sandbox, "j t -o json")), ["abab shop", "ccc shop"]);
}

#[test]
fn local_changes_and_checksums_are_respected() {
    let node = "applications: [s]\nparameters: {kmodel: {transport: local, ledger: .kmodel/ledger}}";
    let model = Sandbox::new(&[("nodes/n1.yml", node), ("app/a", ""), ("my.cnf", "[a]\nskip\n[b] # note\nx = 1\n")]);
    let apply = |state: &str| {
        model.write("states/s.sls", format!("{{% set here = grains.cwd %}}\n{state}"));
        model.run("apply -t n1")
    };
    model.sh("mkdir states; tar -cf states/a.tar app");
    let unpack = "{{ here }}/out:\n  archive.extracted: [source: 'salt://a.tar'";
    assert_mentions(
        &apply(&format!("{unpack}, source_hash: 'md5={}']", "0".repeat(32))).exits(1).stdout,
        &["does not match `source_hash`"],
    );
    apply(&format!("{unpack}]")).exits(0);
    assert!(model.path("out/app/a").exists());

    apply("{{ here }}/my.cnf:\n  ini.options_absent: [sections: {a: [skip, x]}]").exits(0);
    assert_eq!(model.read("my.cnf"), "[a]\n[b] # note\nx = 1\n");

    model.sh(
        "cd app; git init -qb main; git add .; git commit -qm a; git checkout -qb next; echo theirs >notes; git add .
         git commit -qm b; git checkout -q main; git clone -q . ../clone; echo mine >../clone/notes",
    );
    apply("{{ here }}/app:\n  git.latest: [target: {{ here }}/clone, rev: next, branch: next]").exits(1);
    assert_eq!(model.read("clone/notes"), "mine\n");
}
