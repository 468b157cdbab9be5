use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::merging::{CLASSES, random_file, random_model};
use crate::support::{Run, Sandbox, assert_hides, assert_mentions};

const BASE: &str = "parameters:
  _param:
    port: 80
    db_password: first-Secret-1
  url: http://web:${_param:port}/
  dsn: user=app pw=${_param:db_password}
  packages: [a, b, c]
  motd: |
    one
    two
";

fn committed() -> Sandbox {
    let model = Sandbox::new(&[
        ("classes/base.yml", BASE),
        ("classes/web.yml", "classes:\n  - base\napplications: [web]\n"),
        ("classes/extra.yml", "applications: [extra]\nparameters:\n  extra: 1\n"),
        ("nodes/web1.yml", "classes:\n  - web\n"),
        ("nodes/web2.yml", "classes:\n  - web\n"),
        ("nodes/db1.yml", "parameters:\n  role: db\n"),
    ]);
    model.commit();
    model
}

/// Each change as `KIND SUBJECT KEY <- FILE:LINE`.
fn changes(model: &Sandbox, args: &str) -> Vec<String> {
    let line = |change: &Value| {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let causes =
            change["causes"].as_array().unwrap().iter().map(|it| format!("{}:{}", text(&it["file"]), it["line"]));
        let what = ["kind", "subject", "key"].map(|field| text(&change[field])).join(" ");
        format!("{} <- {}", what.trim_end(), causes.collect::<Vec<_>>().join(" "))
    };
    model.json(&format!("diff {args}"))["changes"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn each_change_names_the_line_that_caused_it() {
    let model = committed();
    model.edit("classes/base.yml", "port: 80", "port: 81");
    model.edit("classes/base.yml", "[a, b, c]", "[c, a, b, d]");
    model.edit("classes/base.yml", "two", "2");
    model.edit("nodes/web2.yml", "- web\n", "- web\n  - extra\n");
    model.write("nodes/db1.yml", "parameters:\n");
    assert_eq!(
        changes(&model, ""),
        [
            "changed parameter _param:port <- classes/base.yml:3",
            "changed parameter url <- classes/base.yml:3",
            "moved parameter packages <- classes/base.yml:7",
            "inserted parameter packages <- classes/base.yml:7",
            "changed parameter motd <- classes/base.yml:10",
            "removed parameter role <- nodes/db1.yml:2",
            "added class <- nodes/web2.yml:3",
            "inserted application <- nodes/web2.yml:3",
            "added parameter extra <- nodes/web2.yml:3",
        ]
    );
    let text = model.run("diff --exit-code").exits(3).stdout;
    assert_mentions(
        &text,
        &[
            "2 nodes: web*",
            "_param:port: 80 → 81",
            "c moved from [2]",
            "-     two\n+     2",
            "(line 10)",
            "3 of 3 nodes",
        ],
    );
}

#[test]
fn a_reference_that_two_layers_make_is_still_traced() {
    let model = committed();
    model.write("nodes/web1.yml", "classes: [web]\nparameters:\n  url: ${_param:port}\n  own: 1\n");
    model.commit();
    model.edit("nodes/web1.yml", "own: 1", "own: 2");
    model.edit("classes/base.yml", "port: 80", "port: 81");
    assert!(changes(&model, "-t web1").contains(&"changed parameter url <- classes/base.yml:3".to_owned()));
}

#[test]
fn a_refactoring_changes_no_node() {
    let model = committed();
    model.edit("classes/base.yml", "    port: 80\n", "");
    model.edit("classes/web.yml", "applications", "parameters: {_param: {port: 80}}\r\napplications");
    assert_mentions(&model.ok("diff --exit-code"), &["No node changes"]);
}

#[test]
fn revisions_read_as_in_git_and_the_repository_stays_untouched() {
    let model = committed();
    model.sh("git checkout -qb topic; sed -i s/80/81/ classes/base.yml; git commit -qam topic");
    model.sh("git checkout -q main; echo '  more: 1' >>nodes/db1.yml; git commit -qam main; git checkout -q topic");
    model.write("nodes/untracked.yml", "");
    let state = || model.sh("find .git -type f | sort | xargs sha256sum");
    let before = state();
    for (range, affected) in [
        ("", json!(["untracked"])),
        ("main", json!(["db1", "untracked", "web1", "web2"])),
        ("main topic", json!(["db1", "web1", "web2"])),
        ("main..", json!(["db1", "web1", "web2"])),
        ("main...topic", json!(["web1", "web2"])),
        ("main topic -t 'db*'", json!(["db1"])),
    ] {
        assert_eq!(model.json(&format!("diff {range}"))["affected"], affected, "{range}");
    }
    assert_eq!(model.ok("nodes -t 'D@main...topic and not web1'"), "web2\n");
    assert_eq!(state(), before);
    assert_mentions(&model.fails("diff mian"), &["`mian` is not a commit"]);
}

#[test]
fn submodules_links_and_ignored_files_are_followed_from_a_subfolder() {
    let sandbox = Sandbox::new(&[
        ("system/ntp.yml", "parameters: {ntp: old}\n"),
        ("repo/common/site.yml", "parameters: {site: old}\n"),
        ("repo/model/nodes/n1.yml", "classes: [system.ntp, site]"),
        ("repo/model/nodes/_generated/n2.yml", "classes: [site]"),
        ("repo/.gitignore", "_generated/"),
    ]);
    sandbox.sh("cd system; git init -q; git add .; git commit -qm one; cd ../repo; git init -q
         git -c protocol.file.allow=always submodule -q add ../system model/classes/system
         ln -s ../../common/site.yml model/classes/site.yml; git add .; git commit -qm one
         sed -i s/old/new/ common/site.yml model/classes/system/ntp.yml; git -C model/classes/system commit -qam two");
    let expected =
        ["changed parameter site <- classes/site.yml:1", "changed parameter ntp <- classes/system/ntp.yml:1"];
    assert_eq!(changes(&sandbox, "-b repo/model"), expected);
    sandbox.sh("cd repo; git commit -qam two; git submodule -q deinit --all");
    assert_eq!(changes(&sandbox, "-b repo/model HEAD^ HEAD"), expected);
    assert_eq!(sandbox.json("diff -b repo/model HEAD^ HEAD")["added"], json!([]));
}

#[test]
fn only_newly_broken_nodes_fail_the_command() {
    let model = committed();
    model.edit("classes/base.yml", "_param:port}", "_param:prot}");
    let run = model.run("diff").exits(1);
    assert_mentions(&run.stdout, &["Newly broken", "web*", "classes/base.yml:5", "_param:prot"]);
    model.commit();
    model.edit("classes/base.yml", "_param:prot}", "_param:port}");
    assert_mentions(&model.ok("diff"), &["only on the old side", "_param:prot"]);
}

#[test]
fn a_state_that_kmodel_lacks_hides_no_other_change() {
    let states = "net: {network.system: [mtu: {{ pillar.mtu }}, watch: [/etc/motd]]}
/etc/motd: {file.managed: [source: 'salt://motd', template: jinja]}";
    let node = "{applications: [s], parameters: {mtu: 1500}}";
    let model = Sandbox::new(&[("nodes/n1.yml", node), ("states/s.sls", states), ("states/motd", "hello\n")]);
    model.commit();
    assert_mentions(&model.ok("diff --states --exit-code"), &["No node changes, of 1 compared"]);

    model.write("states/motd", "welcome\n");
    model.edit("nodes/n1.yml", "1500", "9000");
    let report = model.run("diff --states --exit-code").exits(3).stdout;
    assert_mentions(&report, &["welcome", "network.system net:mtu: 1500 → 9000", "Faulty on both sides"]);
    assert_eq!(model.ok("nodes -t D@HEAD"), "n1\n");

    model.write("states/motd", "{{ nope.x }}");
    assert_mentions(&model.run("diff --states").exits(1).stdout, &["Newly broken", "states/motd:1"]);
    let lint = model.run("lint").exits(1);
    assert_mentions(&(lint.stdout + &lint.stderr), &["network.system", "states/motd:1"]);
}

#[test]
fn a_node_that_cannot_be_compared_does_not_pass_for_unchanged() {
    let model = Sandbox::new(&[("nodes/n1.yml", "applications: [s]"), ("states/s.sls", "{{ nope.x }}")]);
    model.commit();
    model.ok("diff --states --exit-code");
    model.write("states/s.sls", "{{ nope.x }}\na: test.nop");
    assert_mentions(
        &model.run("diff --states --exit-code").exits(3).stdout,
        &["of 0 compared; 1 broken on both sides"],
    );
    assert_eq!(model.ok("nodes -t D@HEAD"), "n1\n");
}

#[test]
fn a_query_is_traced_to_the_node_that_exports() {
    let model = committed();
    model.write("nodes/db1.yml", "parameters:\n  api_token: Zq81-first\nexports:\n  t: x${api_token}\n  ip: 1\n");
    model.write("nodes/lb.yml", "parameters:\n  peers: $[ exports:ip ]\n  all: $[ exports:t ]\n");
    model.commit();
    model.edit("nodes/db1.yml", "ip: 1", "ip: 2");
    model.write("nodes/lb2.yml", "");
    assert!(changes(&model, "").contains(&"changed parameter peers:db1 <- nodes/db1.yml:5".to_owned()));
    model.edit("nodes/db1.yml", "first", "second");
    assert_hides(&model.ok("diff -t lb"), &["Zq81"]);
}

#[test]
fn secrets_are_hidden_in_every_format_and_their_change_is_told() {
    let model = committed();
    model.edit("classes/base.yml", "first-Secret-1", "second-Secret-2");
    model.edit(
        "classes/base.yml",
        "    one\n",
        "    -----BEGIN EC PRIVATE KEY-----\n    MHcCAQEE\n    -----END EC PRIVATE KEY-----\n",
    );
    model.edit("classes/base.yml", "port: 80", "port: 8080");
    for format in ["text", "json", "markdown", "html"] {
        let report = model.ok(&format!("diff -o {format}"));
        assert_hides(&report, &["Secret-", "MHcCAQEE"]);
        assert_mentions(&report, &["db_password", "dsn", "8080"]);
    }
    assert_mentions(&model.ok("diff"), &["dsn: a hidden value changed"]);
    assert_mentions(&model.ok("diff --show-secrets"), &["first-Secret-1 → second-Secret-2"]);
}

#[test]
fn markdown_keeps_text_in_its_fence_and_fits_a_comment() {
    let model = committed();
    model.edit("classes/base.yml", "    two\n", "    ```\n    ````\n    <script>\n");
    let report = model.ok("diff -o markdown");
    assert_eq!(report.lines().filter(|line| line.starts_with("`````")).count(), 2, "{report}");
    assert!(report.ends_with("\n`````\n"));
    model.write(
        "nodes/db1.yml",
        format!("parameters:\n  map:\n{}", (0..9000).map(|n| format!("    key{n}: {n}\n")).collect::<String>()),
    );
    let report = model.ok("diff -o markdown --all");
    assert!(report.len() < 65_536 && report.contains("more lines do not fit"));
    assert!(model.ok("diff").lines().count() < 40);
}

#[test]
fn the_page_filters_in_a_browser_and_runs_none_of_the_model() {
    let model = committed();
    model.edit("classes/base.yml", "port: 80", "port: </pre><script>document.title='ran'</script>");
    model.edit("nodes/db1.yml", "role: db", "role: <img src=x onerror=\"document.title='ran'\">");
    let steps = "<script>const seen = [count.textContent];
        for (const [input, text] of [[node, 'db1'], [node, ''], [change, 'URL']]) {
          input.value = text; input.dispatchEvent(new Event('input'));
          seen.push([...document.querySelectorAll('.change')].filter((row) => row.checkVisibility()).length);
        }
        document.title += '|' + seen.join('|');</script>";
    model.write("page.html", model.ok("diff -o html") + steps);
    let mut browser = model.command("chromium");
    browser.args(
        "--headless --disable-gpu --disable-background-networking --disable-component-update --dump-dom".split(' '),
    );
    browser.args(rustix::process::geteuid().is_root().then_some("--no-sandbox")).arg(model.path("page.html"));
    assert_mentions(&Run::of(&mut browser, "").exits(0).stdout, &["the work tree|3 of 3 changes|1|3|1</title>"]);
}

#[test]
fn states_show_files_and_restarts_without_a_host() {
    let model = committed();
    let states = "config:
  file.managed: [{name: /etc/web.conf}, {source: 'salt://web.conf'}, {template: jinja}]
key:
  file.managed: [{name: /etc/web.key}, {mode: 600}, {contents: 'closed {{ pillar._param.port }}'}]
web:
  service.running: [{watch: [{file: config}]}]
{% set seen = salt['cmd.run']('touch ' ~ pillar.get('marker', 'ran')) %}";
    model.write("states/web.sls", states);
    model.write("states/web.conf", "os {{ grains.os }}\nurl {{ pillar.url }}\ndsn {{ pillar.dsn }}\n");
    model.commit();
    model.edit("classes/base.yml", "port: 80", "port: 81");
    let report = model.ok("diff --states");
    assert_mentions(
        &report,
        &["file /etc/web.conf", "+     url http://web:81/", "restarts service.running web", "Debian 12", "cmd.run"],
    );
    assert_mentions(&report, &["/etc/web.key: a hidden value changed"]);
    assert_hides(&report, &["closed 8", "Secret-"]);
    assert!(!model.path("ran").exists());

    model.commit();
    model.write("facts.yml", "os: Alpine");
    model.edit("states/web.conf", "os {{", "system {{");
    assert_mentions(&model.ok("diff --states --facts facts.yml"), &["states/web.conf:1", "+     system Alpine"]);
    assert_eq!(model.ok("nodes -t D@HEAD"), "web1\nweb2\n");
}

/// The keys at which two renders differ. Below a list, the list stands for its items.
fn differing(old: &Value, new: &Value, path: &str, found: &mut BTreeSet<String>) {
    match (old.as_object(), new.as_object()) {
        (Some(old), Some(new)) => {
            for key in old.keys().chain(new.keys()) {
                let path = format!("{path}/{key}");
                match (old.get(key), new.get(key)) {
                    (Some(old), Some(new)) => differing(old, new, &path, found),
                    _ => _ = found.insert(path),
                }
            }
        }
        _ => found.extend((old != new).then(|| path.to_owned())),
    }
}

/// Edits the model `rounds` times, and holds each `diff` against two whole renders. Gives the count of differences.
fn compare_with_renders(model: &Sandbox, rounds: usize, mut edit: impl FnMut()) -> usize {
    model.commit();
    let render = || model.run("inventory -o json").json()["nodes"].take();
    let (old, mut count) = (render(), 0);
    for _ in 0..rounds {
        edit();
        let (new, report) = (render(), model.run("diff --show-secrets -o json").json());
        let (mut expected, mut reported) = (BTreeSet::new(), BTreeSet::new());
        for (name, node) in old.as_object().unwrap() {
            match new.get(name) {
                Some(after) => differing(&node["parameters"], &after["parameters"], name, &mut expected),
                None => _ = expected.insert(name.clone()),
            }
        }
        let names = |entry: &Value| {
            entry["nodes"].as_array().unwrap().iter().map(|it| it.as_str().unwrap().to_owned()).collect::<Vec<_>>()
        };
        reported.extend(report["broken"].as_array().unwrap().iter().flat_map(names));
        for change in report["changes"].as_array().unwrap().iter().filter(|change| change["subject"] == "parameter") {
            assert_ne!(change["causes"], json!([]), "{change}");
            for name in names(change) {
                let (mut path, mut value) = (name.clone(), &new[&name]["parameters"]);
                for key in change["path"].as_array().unwrap().iter().map(|key| key.as_str().unwrap()) {
                    if !value.is_array() {
                        (path, value) = (format!("{path}/{key}"), &value[key]);
                    }
                }
                reported.insert(path);
            }
        }
        assert_eq!(reported, expected, "{}", model.sh("git diff"));
        count += expected.len();
        model.sh("git checkout -q .");
    }
    count
}

#[test]
fn random_edits_report_exactly_what_two_renders_differ_in() {
    let mut rng = fastrand::Rng::with_seed(11);
    let model = random_model(&mut rng, 12);
    let edit = || {
        let number = rng.usize(..CLASSES);
        model.write(&format!("classes/c{number}.yml"), random_file(&mut rng, number));
    };
    assert!(compare_with_renders(&model, 40, edit) > 100);
}

#[test]
#[ignore = "needs a large model: set KMODEL_TEST_MODEL to its folder, and KMODEL_TEST_BINARY to a release build"]
fn random_edits_of_a_real_model_report_exactly_what_two_renders_differ_in() {
    let model = Sandbox::new(&[]);
    model.sh(&format!("cp -rL --no-preserve=mode '{}'/* .", std::env::var("KMODEL_TEST_MODEL").unwrap()));
    let files: Vec<String> =
        model.sh("find classes nodes -name '*.yml' -size +0 | sort").lines().map(str::to_owned).collect();
    let mut rng = fastrand::Rng::with_seed(5);
    let edit = || {
        for _ in 0..3 {
            let file = rng.choice(&files).unwrap();
            let mut lines: Vec<String> = model.read(file).lines().map(str::to_owned).collect();
            let at = rng.usize(..lines.len());
            match rng.u8(..4) {
                0 => _ = lines.remove(at),
                1 => lines.insert(at, lines[at].clone()),
                _ if lines[at].contains(": ") => lines[at].push('1'),
                _ => {}
            }
            model.write(file, lines.join("\n"));
        }
    };
    let differences = compare_with_renders(&model, 30, edit);
    println!("{differences} differences");
    assert!(differences > 0);
}

#[test]
fn a_count_beside_secrets_hides_nothing() {
    let model = committed();
    model.edit(
        "classes/base.yml",
        "  url:",
        "  tokens: {max_active_keys: 3}\n  pin: {password: 4711}\n  v: 2016.${tokens:max_active_keys}\n  url:",
    );
    let report = model.ok("diff");
    assert_mentions(&report, &["max_active_keys: 3", "'2016.3'"]);
    assert_hides(&report, &["4711"]);
}

#[test]
fn any_source_of_a_state_counts() {
    let model = committed();
    model.write(
        "states/web.sls",
        "s: {cmd.script: [source: 'salt://s.sh']}\n/a: {file.append: [source: 'salt://s.sh']}",
    );
    model.write("states/s.sh", "echo 1\n");
    model.commit();
    model.write("states/s.sh", "echo 2\n");
    assert_mentions(&model.run("diff --states --exit-code").exits(3).stdout, &["file salt://s.sh", "echo 2"]);
}

#[test]
fn a_submodule_that_is_not_there_is_an_error() {
    let sandbox = Sandbox::new(&[("system/ntp.yml", ""), ("repo/nodes/n1.yml", "classes: [system.ntp]")]);
    sandbox.sh("cd system; git init -q; git add .; git commit -qm one; cd ../repo; git init -q
         git -c protocol.file.allow=always submodule -q add ../system classes/system; git add .; git commit -qm one
         git clone -q . ../clone");
    assert_mentions(&sandbox.fails("-b clone diff HEAD HEAD"), &["the submodule classes/system"]);
}

#[test]
fn a_new_order_of_keys_is_a_note_and_a_reason_to_apply() {
    let model = committed();
    model.write("nodes/db1.yml", "parameters: {a: 1, b: 2, env: [{name: DB_PASSWORD, value: Stoat77}]}");
    assert_hides(&model.ok("diff"), &["Stoat77"]);
    model.commit();
    model.edit("nodes/db1.yml", "a: 1, b: 2", "b: 2, a: 1");
    assert_mentions(&model.ok("diff --exit-code"), &["another order"]);
    assert_eq!(model.ok("nodes -t D@HEAD"), "db1\n");
}

#[test]
fn a_target_reads_as_elsewhere_but_may_name_what_only_the_old_side_has() {
    let model = committed();
    model.edit("classes/base.yml", "port: 80", "port: 81");
    model.sh("rm nodes/db1.yml classes/extra.yml");
    assert_mentions(&model.fails("diff -t 'C@wbe or web1'"), &["there is no class `wbe`"]);
    assert_mentions(&model.fails("diff -t 'not D@HEAD'"), &["no node matches"]);
    assert_mentions(&model.fails("diff -t D@mian"), &["`mian` is not a commit"]);
    assert_eq!(model.json("diff -t 'C@extra or db1'")["affected"], json!(["db1"]));
    assert_eq!(model.json("diff -t 'D@HEAD and not web1'")["affected"], json!(["db1", "web2"]));
}

#[test]
fn removing_every_state_affects_the_nodes_that_had_them() {
    let model = committed();
    model.write("states/web.sls", "nothing: test.nop");
    model.commit();
    model.sh("rm -r states");
    assert_eq!(model.ok("nodes -t D@HEAD"), "web1\nweb2\n");
}
