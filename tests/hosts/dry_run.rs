//! A dry run tells the truth, and no report tells a secret.

use serde_json::{Value, json};

use crate::lab::Lab;

const GRAPHS: usize = 12;
const STATES: usize = 25;

/// States on a few paths under `root`, which get in each other's way, with requisites on earlier ones.
/// With `commands`, no state fails: a dry run cannot know that a command does not mend the cause.
fn random_graph(random: &mut fastrand::Rng, root: &str, commands: bool) -> Vec<(String, Value)> {
    let paths: &[&str] =
        if commands { &["a", "b", "d/a", "d/b"] } else { &["a", "b", "d", "e", "d/a", "d/e", "d/e/a", "e/a"] };
    let kinds: &[&str] = if commands {
        &["require", "watch", "onchanges", "watch_any", "onchanges_any"]
    } else {
        &["require", "watch", "onchanges", "onfail", "require_any", "watch_any", "onchanges_any", "onfail_all"]
    };
    let state = |index: usize| {
        let mut path = || format!("{root}/{}", paths[random.usize(..paths.len())]);
        let (name, other, text) = (path(), path(), random.choice(["x", "y", "z"]));
        let (makedirs, force) = (commands || random.bool(), random.bool());
        let (mode, user) = (random.choice([755, 700]), random.choice(["root", "daemon"]));
        let (function, mut arguments) = match (random.usize(..12), commands) {
            (0..2, _) => ("file.managed", json!({"contents": text, "makedirs": makedirs, "mode": mode, "user": user})),
            (2, _) => ("file.append", json!({"text": text, "makedirs": makedirs})),
            (3, _) => ("file.absent", json!({})),
            (4, _) => ("test.succeed_without_changes", json!({})),
            (5..7, true) => ("cmd.wait", json!({"name": "true"})),
            (7, true) => ("cmd.run", json!({"name": "true", "creates": other})),
            (_, true) => ("cmd.run", json!({"name": "true", "unless": random.bool()})),
            (5..7, _) => (
                "file.directory",
                json!({"makedirs": makedirs, "force": force, "mode": mode, "user": user, "recurse": if force { vec!["user"] } else { vec![] }}),
            ),
            (7, _) => ("file.symlink", json!({"target": other, "makedirs": makedirs, "force": force})),
            (8, _) => ("file.copy", json!({"source": other, "makedirs": makedirs, "force": force})),
            (9, _) => ("file.rename", json!({"source": other, "makedirs": makedirs, "force": force})),
            (10, _) => ("file.replace", json!({"pattern": "x", "repl": "y"})),
            _ => ("test.configurable_test_state", json!({"result": force, "changes": makedirs})),
        };
        if function.starts_with("file") {
            arguments["name"] = name.into();
        }
        for _ in 0..random.usize(..3).min(index) {
            let reacts = !function.starts_with("file") && random.usize(..6) == 0;
            let kind = if reacts { "listen" } else { kinds[random.usize(..kinds.len())] };
            arguments[kind] = (0..random.usize(1..3)).map(|_| format!("{root} {}", random.usize(..index))).collect();
        }
        if random.usize(..8) == 0 {
            arguments["onlyif"] = random.bool().into();
        }
        let arguments: Vec<_> = arguments.as_object().unwrap().iter().map(|(key, value)| json!({key: value})).collect();
        (format!("{root} {index}"), json!({function: arguments}))
    };
    (0..STATES).map(state).collect()
}

#[test]
fn on_random_graphs_the_dry_run_names_exactly_the_changes_of_the_real_run() {
    let lab = Lab::new(1);
    let seeds = std::env::var("KMODEL_TEST_SEEDS").map_or(6, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (mut random, commands) = (fastrand::Rng::with_seed(seed), seed % 3 == 2);
        // Later seeds start from what earlier ones have left.
        let graphs =
            (0..GRAPHS).flat_map(|graph| random_graph(&mut random, &format!("/srv/{commands}{graph}"), commands));
        lab.states(&format!("#!yaml\n{:#}", Value::Object(graphs.collect())));
        let (dry, real) = (lab.apply(&["--dry-run"]).states(), lab.apply(&[]).states());
        assert!(
            dry.len() == real.len() && real.iter().filter(|state| state["changed"] == true).count() > 20,
            "seed {seed}"
        );
        for (foretold, done) in dry.iter().zip(&real) {
            let facts = |state: &Value| {
                (state["changed"].clone(), state["changes"].clone(), state["diff"].clone(), state["status"] == "failed")
            };
            assert!(
                facts(foretold) == facts(done),
                "seed {seed}: the dry run said {foretold:#}\nthe real run did {done:#}"
            );
        }
    }
}

#[test]
fn what_hangs_on_a_command_is_unknown_and_only_guards_run() {
    let lab = Lab::new(1);
    lab.states(
        "
unpack: {cmd.run: [name: mkdir /srv/app]}
/srv/app/conf: {file.managed: [contents: a]}
tidy: {cmd.run: [name: 'true', onlyif: test -e /srv/app, require: [unpack]]}
after tidy: {cmd.run: [name: 'true', onchanges: [tidy]]}
",
    );
    let dry = lab.apply(&["-n"]).exits(0);
    assert_eq!(dry.ids("changed"), ["unpack"]);
    assert_eq!(dry.ids("unknown"), ["/srv/app/conf", "tidy", "after tidy"]);
    assert_eq!(lab.as_foretold(0).ids("changed").len(), 4);
}

#[test]
fn secrets_stay_out_of_reports_and_command_lines() {
    let lab = Lab::new(1);
    lab.parameters("{db: {password: n3w-Secret, user: harmless}}");
    lab.sh("cd /srv; echo 'dsn harmless:0ld-Secret' | tee public private; chmod 600 private");
    let contents = "contents: 'dsn {{ pillar.db.user }}:{{ pillar.db.password }}'";
    // The guard runs in a dry run too, and fails if any command line on this machine holds the secret.
    let spy = "! grep -qs 'n3w-S[e]cret' /proc/*/cmdline";
    lab.states(&format!(
        "/srv/public: {{file.managed: [{contents}]}}\n/srv/private: {{file.managed: [contents: confidential]}}\n\
         'echo {{{{ pillar.db.password }}}}; exit 1': {{cmd.run: [onlyif: \"{spy} && : {{{{ pillar.db.password }}}}\"]}}"
    ));
    for options in [&["-n"][..], &["-n", "-o", "json"], &["-o", "events"]] {
        let ran = lab.kmodel(&[&["apply", "-t", "*"], options].concat());
        ran.never_says("-Secret").never_says("confidential").says("+dsn harmless:********").says("run echo ********");
    }
    lab.kmodel(&["run", "-t", "*", "--", "cat", "/srv/public"]).exits(0).says("dsn harmless:********");
    lab.sh("echo old >/srv/private");
    lab.apply(&["-n", "--show-secrets"]).says("+confidential").says("echo n3w-Secret");
}

#[test]
fn a_guard_that_may_see_a_planned_change_is_not_trusted() {
    let lab = Lab::new(1);
    lab.sh("ln -s /srv /link");
    let guards = ["cd /srv && test -e new", "ls /srv/n?w", "test -e /link/new", "test -e /etc/other"];
    let states = guards.map(|guard| format!("{guard}: {{cmd.run: [name: 'true', onlyif: '{guard}']}}\n"));
    lab.states(&format!("/srv/new: file.managed\n{}", states.concat()));
    assert_eq!(lab.apply(&["-n"]).ids("unknown"), guards[..3]);
    assert_eq!(lab.as_foretold(0).ids("unchanged"), guards[3..]);
}

#[test]
fn a_retired_secret_and_another_nodes_stay_hidden() {
    let lab = Lab::new(1);
    lab.parameters("{app: {token: 0wn-Secret}}");
    let peer = "{kmodel: {transport: local}, db: {password: p33r-Secret}, mine_functions: {db: {mine_function: pillar.get, key: 'db:password'}}}";
    lab.write("nodes/peer.yml", format!("parameters: {peer}"));
    let apply = || lab.kmodel(&["apply", "-t", "host001"]).exits(0).never_says("-Secret");
    lab.states("/srv/a: {file.managed: [contents: [port 1, 'licence {{ pillar.app.token }}', \"db {{ salt['mine.get']('peer', 'db').peer }}\"]]}");
    apply().says("+db ********");
    lab.parameters("{}");
    lab.states("/srv/a: {file.managed: [contents: port 2]}");
    apply().says("-port 1").says("-licence ********");
}
