use std::fs;

use serde_json::json;

use crate::support::{Run, Sandbox, assert_hides, assert_mentions, project};

/// Each folder of `tests/render` is a model, with what its node `n1` renders or the words of its error.
#[test]
fn cases_render_as_in_reclass() {
    let sandbox = Sandbox::new(&[]);
    let cases: Vec<_> = fs::read_dir(project("tests/render")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(cases.len() > 70);
    for case in cases {
        let run = sandbox.run(&format!("-b '{}' render n1 -o json", case.display()));
        if let Ok(words) = fs::read_to_string(case.join("expected-error.txt")) {
            assert_mentions(&run.exits(1).stderr, &words.lines().collect::<Vec<_>>());
            continue;
        }
        let expected: serde_json::Value =
            serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        for field in ["classes", "applications", "environment", "parameters", "exports"] {
            assert_eq!(run.json()[field], expected[field], "{field} of {}", case.display());
        }
    }
}

#[test]
fn errors_come_once_with_place_chain_and_suggestion() {
    let model = Sandbox::new(&[
        ("classes/base.yml", "parameters:\n  _param: {port: 1}\n  a: ${_param:prot}\n  b: ${nothing}\n"),
        ("classes/role.yml", "classes: [base]"),
        ("nodes/n1.yml", "classes: [role]"),
        ("nodes/n2.yml", "classes: [role]"),
        ("nodes/whole.yml", "parameters: {x: 1}"),
    ]);
    let run = model.run("inventory -o json").exits(1);
    assert_mentions(
        &run.stderr,
        &["classes/base.yml:3", "n1 → role → base", "`_param:port`?", "`nothing`", "nodes n1, n2"],
    );
    assert_eq!(run.stderr.matches("refers to `_param:prot`").count(), 1);
    assert_eq!(run.json()["nodes"]["whole"]["parameters"]["x"], 1);
    assert_mentions(&model.fails("render whoel"), &["did you mean `whole`"]);
}

#[test]
fn a_key_prints_one_value() {
    let model = Sandbox::new(&[("nodes/n1.yml", "parameters: {a: {list: [x, y], b: '${c::[1, 2]}'}}")]);
    assert_eq!(model.ok("render n1 a:list:1"), "y\n");
    assert_eq!(model.json("render n1 a:b"), json!([1, 2]));
    assert_mentions(&model.fails("render n1 a:lits"), &["did you mean `list`"]);
}

#[test]
fn nodes_share_the_answer_of_a_query_only_if_it_is_theirs() {
    let class = "exports: {rack: '${rack}'}\nparameters:\n  first: $[ if exports:rack == 1 ]\n  near: $[ if exports:rack == self:rack ]";
    let model = Sandbox::new(&[
        ("classes/c.yml", class),
        ("nodes/a.yml", "{classes: [c], parameters: {rack: 1}}"),
        ("nodes/b.yml", "{classes: [c], parameters: {rack: 2}}"),
        ("nodes/c.yml", "{classes: [c], parameters: {rack: 1}, environment: test}"),
    ]);
    let nodes = &model.json("inventory")["nodes"];
    let answers = ["a", "b", "c"].map(|node| ["first", "near"].map(|key| nodes[node]["parameters"][key].clone()));
    assert_eq!(json!(answers), json!([[["a"], ["a"]], [["a"], ["b"]], [["c"], ["c"]]]));
}

#[test]
fn an_application_is_listed_once_where_it_first_stays() {
    let model = Sandbox::new(&[
        ("classes/early.yml", "applications: [a, b, a]"),
        ("classes/inner.yml", "applications: [c, a, d]"),
        ("classes/late.yml", "{classes: [inner], applications: [~a, ~c, b, c]}"),
        ("nodes/n1.yml", "classes: [early, late]"),
    ]);
    assert_eq!(model.json("render n1 applications"), json!(["a", "b", "d", "c"]));
}

#[test]
fn thousands_of_errors_on_one_line_show_no_secret() {
    let entries: String = (0..3000).map(|n| format!("k{n}: '${{v{n}}}', ")).collect();
    let model =
        Sandbox::new(&[("nodes/n1.yml", &format!("parameters: {{a: '${{b}}', password: hunter22, {entries}}}"))]);
    let errors = model.fails("render n1");
    assert_mentions(&errors, &["password: ********", "and 2801 more errors"]);
    assert_hides(&errors, &["hunter22"]);
}

#[test]
fn runaway_input_meets_a_limit() {
    let doubling = |line: &dyn Fn(usize) -> String| (1..60).map(line).collect::<String>();
    let chain: String = (0..5000).map(|n| format!("  k{n}: x${{k{}}}\n", n + 1)).collect();
    for parameters in [
        format!("  a0: &a0 [x]\n{}", doubling(&|n| format!("  a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1))),
        format!("  a0: xx\n{}", doubling(&|n| format!("  a{n}: ${{a{0}}}${{a{0}}}\n", n - 1))),
        format!("  a0: [x]\n{}", doubling(&|n| format!("  a{n}: ['${{a{0}}}', '${{a{0}}}']\n", n - 1))),
        format!("  a: {}{}", "[".repeat(100_000), "]".repeat(100_000)),
        format!("  a: {}x{}", "${".repeat(100_000), "}".repeat(100_000)),
        format!("{chain}  k5000: end"),
    ] {
        let model = Sandbox::new(&[("nodes/n1.yml", &format!("parameters:\n{parameters}"))]);
        for command in ["render n1", "inventory"] {
            let capped = format!("ulimit -d 4000000; exec {} {command}", crate::support::KMODEL);
            let run = Run::of(model.command("sh").args(["-c", &capped]), "").exits(1);
            assert_mentions(&run.stderr, &["limit", "nodes/n1.yml"]);
        }
    }
}

#[test]
fn links_and_class_names_stay_inside_the_model() {
    let sandbox =
        Sandbox::new(&[("outside.yml", "parameters: {leak: hidden}"), ("model/nodes/n1.yml", "classes: [link]")]);
    sandbox.write("model/nodes/n2.yml", "classes: ['../../outside']");
    sandbox.sh("mkdir model/classes; ln -s ../../outside.yml model/classes/link.yml");
    let run = sandbox.run("-b model inventory").exits(1);
    assert_mentions(&run.stderr, &["leads outside the model", "is not a class name"]);
    assert_hides(&run.stdout, &["hidden"]);
    assert_eq!(sandbox.ok("-b model --allow-outside . render n1 leak"), "hidden\n");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let items: String = (0..50_000).map(|n| format!("    - item{n}\n")).collect();
    let model = Sandbox::new(&[("nodes/n1.yml", &format!("parameters:\n  list:\n{items}"))]);
    assert_eq!(model.sh("{ $KMODEL inventory 2>&1; echo $? >status; } | head -c 1; cat status"), "_0\n");
}

#[test]
fn classes_nest_up_to_a_limit() {
    let model = Sandbox::new(&[
        ("nodes/n1.yml", "classes: [c200]"),
        ("nodes/n2.yml", "classes: [c0]"),
        ("classes/c600.yml", ""),
    ]);
    (0..600).for_each(|n| model.write(&format!("classes/c{n}.yml"), format!("classes: [c{}]", n + 1)));
    let run = model.run("inventory -o json").exits(1);
    assert_mentions(&run.stderr, &["limit of 500 levels"]);
    assert_eq!(run.json()["nodes"]["n1"]["classes"].as_array().unwrap().len(), 401);
}

#[test]
fn a_closed_pipe_hides_no_failure() {
    let model = Sandbox::new(&[("nodes/n1.yml", "classes: [gone]")]);
    assert_eq!(model.sh("{ sleep 0.2; $KMODEL lint 2>&1 || echo $? >status; } | true; cat status"), "1\n");
}
