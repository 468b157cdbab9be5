//! `explain`, `lint` and `graph`.

use serde_json::json;

use crate::support::{Sandbox, assert_hides, assert_mentions};

fn layered() -> Sandbox {
    Sandbox::new(&[
        (
            "classes/base.yml",
            "parameters:\n  _param:\n    port: 80\n    db_password: Xy7-hidden\n  url: web:${_param:port}\n",
        ),
        ("classes/role.yml", "classes: [base]\nparameters:\n  link: <${url}>\n  dsn: pw=${_param:db_password}\n"),
        ("nodes/n1.yml", "classes: [role, base]\napplications: [app]\nparameters:\n  _param:\n    port: 81\n"),
        ("states/app.sls", "'say \"a\"':\n  cmd.run: [{require: [{test: first}]}]\nfirst: test.nop\n"),
    ])
}

#[test]
fn explain_shows_each_layer_and_reference() {
    let expected = "url = web:81
└─ classes/base.yml:5  web:${_param:port}  [final]
   │ through n1 → role → base
   └─ _param:port = 81
      ├─ classes/base.yml:3  80  [overridden]
      │    through n1 → role → base
      └─ nodes/n1.yml:5  81  [final]
";
    let model = layered();
    assert_eq!(model.ok("explain n1 url"), expected);
    assert_eq!(model.json("explain n1 url")["layers"][0]["references"][0]["value"], 81);
    assert_mentions(&model.fails("explain n1 _param:prot"), &["did you mean `port`"]);
    for key in ["dsn", "_param", "dsn -o json"] {
        assert_hides(&model.ok(&format!("explain n1 {key}")), &["Xy7"]);
    }
    assert_mentions(&model.ok("explain n1 dsn --show-secrets"), &["pw=Xy7-hidden"]);
}

#[test]
fn explain_works_on_a_broken_node() {
    let model = layered();
    model.edit("classes/role.yml", "<${url}>", "${nothing}");
    assert_mentions(&model.ok("explain n1 url"), &["web:81"]);
    assert_mentions(&model.run("explain n1 link").exits(1).stdout, &["nothing is not set"]);
}

#[test]
fn uses_follow_chains_of_references() {
    let expected = "url ← _param:port  (classes/base.yml:5)\nlink ← url  (classes/role.yml:3)\n";
    assert_eq!(layered().ok("explain n1 _param:port --uses"), expected);
    assert_eq!(layered().ok("nodes -t C@base"), "n1\n");
}

#[test]
fn graphs_draw_classes_and_states() {
    let model = layered();
    assert_eq!(model.ok("graph n1"), "n1\n├─ role\n│  └─ base\n└─ base (see above)\n");
    assert_eq!(
        model.ok("graph n1 --states"),
        "1. test.nop first\n2. cmd.run say \"a\"\n└─ require 1. test.nop first\n"
    );
    assert_mentions(
        &model.ok("graph n1 --states -o dot"),
        &[r#"n1 [label="cmd.run say \"a\""]"#, "n1 -> n0 [label=\"require\"]"],
    );
    assert_mentions(&model.ok("graph n1 --states -o mermaid"), &["say #34;a#34;", "n1 -->|require| n0"]);
}

const FAULTY: &str = "_param: {misplaced: 1}
parameters:
  _param: {read: 1, raed: 2, by_state: 3, pick: picked, picked: 4}
  network: {etcd: {tls: true}}
  network: {mtu: '${_param:read}${_param:${_param:pick}}'}
  version: 1.10
  ports: [22:22]
  country: no
  id: 010
  gone: ${missing}
  fine: {enabled: yes, mode: 0644, ratio: 1.0, quoted: 'no'}
";

fn faulty() -> Sandbox {
    Sandbox::new(&[
        ("classes/base.yml", FAULTY),
        ("classes/old/a.yml", ""),
        ("classes/old/b.yml", ""),
        ("nodes/n1.yml", "classes: [base]\napplications: [app]\nparameters: {gone: 1}"),
        ("states/app.sls", "x{{ pillar._param.by_state }}: test.nop\n{% if false %}{{ salt['no.such']() }}{% endif %}"),
    ])
}

fn findings(model: &Sandbox, args: &str) -> Vec<String> {
    let found = model.run(&format!("lint -o json {args}")).json();
    let line = |it: &serde_json::Value| format!("{} {}", it["rule"].as_str().unwrap(), it["places"][0]["line"]);
    found.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn lint_finds_each_kind_of_fault_and_nothing_else() {
    let model = faulty();
    let expected = "ignored-key 1, unused-param 3, repeated-key 5, yaml-float 6, yaml-sexagesimal 7, yaml-boolean 8, \
                    yaml-octal 9, overwritten-missing-reference 10, unused-class 1, unsupported 2";
    assert_eq!(findings(&model, "").join(", "), expected);
    assert_mentions(
        &model.ok("lint"),
        &["drops `network:etcd:tls`", "`22:22` is read as 1342", "did you mean `read`", "2 classes in classes/old/"],
    );
    model.run("lint --strict").exits(1);
    let result = &model.run("lint --rule yaml-float -o sarif").json()["runs"][0]["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"]["region"],
        json!({"startLine": 6, "startColumn": 12, "endColumn": 16})
    );
}

#[test]
fn lint_fails_on_what_does_not_render_or_compile() {
    let model = layered();
    assert_eq!(model.ok("lint --strict"), "0 errors, 0 warnings\n");
    model.edit("states/app.sls", "test: first", "test: frist");
    model.write("classes/unused.yml", "a: [");
    model.write("nodes/n2.yml", "parameters: {a: '${b}'}");
    let rules: Vec<String> = findings(&model, "").iter().map(|it| it.split(' ').next().unwrap().to_owned()).collect();
    assert_eq!(rules, ["render", "unresolved-reference", "compile"]);
    assert_mentions(&model.run("lint").exits(1).stdout, &["states/app.sls:2", "`first`?"]);
}

#[test]
fn rules_are_silenced_by_flag_setting_and_comment() {
    let model = faulty();
    model.write(
        "kmodel.yml",
        "lint:\n  allow:\n    - unused-param\n    - unused-class: classes/old/*\n    - yaml-octal: nodes/*\n",
    );
    model.edit("classes/base.yml", "1.10", "1.10  # kmodel: allow yaml-float");
    model.edit("classes/base.yml", "  ports", "  # kmodel: allow yaml-sexagesimal, yaml-boolean\n  ports");
    let left = findings(&model, "--allow ignored-key --allow unsupported --allow repeated-key");
    assert_eq!(left, ["yaml-boolean 9", "yaml-octal 10", "overwritten-missing-reference 11"]);
    assert_mentions(&model.run("lint --allow yaml-flaot").exits(2).stderr, &["did you mean `yaml-float`"]);
}
