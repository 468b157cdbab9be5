//! What holds for the files of any format.

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::{IP_BLOCK, PLAN, USER_CLUSTER, edited};
use crate::support::{Sandbox, assert_hides, assert_mentions, property};

#[test]
fn a_fault_points_at_the_users_line_hides_secrets_and_writes_nothing() {
    let sandbox = Sandbox::new(&[("plan.yaml", &PLAN.replace("CA: \"\"", "CA: ca.pem"))]);
    let said = sandbox.fails("import kismatic plan.yaml --into m");
    assert_mentions(&said, &["plan.yaml:24:", "must be absolute"]);
    assert_hides(&said, &["r3gistry-pass"]);
    sandbox.write("v.tf", "variable \"a\" {\n  type = list(string)\n  sensitive = true\n}");
    for value in ["\"0pen-sesame\"", "\"0pen-sesame", "0pen-sesame", "open-sesame", "\"${open-sesame}\""] {
        sandbox.write("v.tfvars", format!("\na = {value}"));
        let said = sandbox.fails("import terraform v.tf v.tfvars --into m");
        assert_mentions(&said, &["v.tfvars:2"]);
        assert_hides(&said, &["sesame"]);
    }
    assert_eq!(sandbox.sh("ls -A"), "plan.yaml\nv.tf\nv.tfvars\n");
}

#[test]
fn unreadable_input_is_refused() {
    let deep = "[".repeat(100_000);
    for (format, name, text, words) in [
        ("kismatic", "a.yaml", "", "must be a map of fields"),
        ("kismatic", "a.yaml", "cluster: [", "invalid YAML"),
        ("kismatic", "a.yaml", "cluster: 1\ncluster: 2", "written twice"),
        ("kismatic", "a.yaml", USER_CLUSTER, "cluster` is required"),
        ("kismatic", "a.yaml", &"#".repeat(5 << 20), "limit of 4 MiB"),
        ("gdc", "a.yaml", &deep, "a.yaml:1"),
        ("gdc", "a.yaml", IP_BLOCK, "name one user-cluster file"),
        ("gdc", "a.yaml", USER_CLUSTER, "name the IP block file"),
        ("terraform", "a.tfvars", &format!("a = {deep}"), "nest"),
        ("terraform", "a.tfvars.json", r#"{"a": 1, "a": 2}"#, "written twice"),
        ("terraform", "a.tfvars", "a = 1", "declare no variable"),
        ("terraform", "a.tfvars.json", "{\n\"a\": }", "a.tfvars.json:2: invalid JSON"),
    ] {
        let sandbox = Sandbox::new(&[(name, text)]);
        assert_mentions(&sandbox.fails(&format!("import {format} {name} --into m")), &[words]);
    }
}

#[test]
fn a_model_gains_clusters_and_loses_no_file() {
    let sandbox = Sandbox::new(&[("plan.yaml", PLAN), ("cluster.yaml", USER_CLUSTER), ("ip-block.yaml", IP_BLOCK)]);
    sandbox.ok("import kismatic plan.yaml --into m");
    let before = sandbox.model_text();
    assert_mentions(&sandbox.fails("import kismatic plan.yaml --into m --name other"), &["has a node `one` already"]);
    assert_eq!(sandbox.model_text(), before);
    sandbox.write("m/classes/cluster/shop/init.yml", "# mine\n");
    assert_mentions(&sandbox.fails("import gdc cluster.yaml --into m"), &["init.yml exists"]);
    sandbox.sh("rm m/classes/cluster/shop/init.yml");
    assert_eq!(sandbox.model_text(), before);
    assert_mentions(&sandbox.run("import gdc cluster.yaml --into m").exits(0).stderr, &["add these to its `stages`"]);
    assert_eq!(sandbox.ok("-b m nodes").lines().count(), 12);
    sandbox.ok("-b m generate --check");
}

#[test]
fn windows_files_and_odd_scalars_give_the_same_values() {
    let plan = edited(PLAN, "cluster.kubelet.option_overrides = FLAGS; cluster.admin_password = 0123");
    let plan = plan
        .replace("FLAGS", "{a: 1.10, b: no, c: 0644, on: 12:30, e: 2001-02-03, f: é, g: true}")
        .replace("83", "0123");
    let (declared, values) = (include_str!("module.tf"), include_str!("module.tfvars"));
    let [unix, windows] = [("", "\n"), ("\u{feff}", "\r\n")].map(|(mark, line_end)| {
        let sandbox = Sandbox::new(&[]);
        for (name, text) in [("plan.yaml", plan.as_str()), ("v.tf", declared), ("v.tfvars", values)] {
            sandbox.write(name, format!("{mark}{}", text.trim_end().replace('\n', line_end)));
        }
        sandbox.ok("import kismatic plan.yaml --into m");
        sandbox.ok("import terraform v.tf v.tfvars --into m");
        (sandbox.imported("one", "kismatic:cluster"), sandbox.imported("main", "terraform"))
    });
    assert_eq!(unix, windows);
    let flags = json!({"a": "1.10", "b": "no", "c": "0644", "on": "12:30", "e": "2001-02-03", "f": "é", "g": true});
    assert_eq!((&unix.0["kubelet"]["option_overrides"], &unix.0["admin_password"]), (&flags, &json!("0123")));
}

#[test]
fn any_value_comes_back_as_it_went_in() {
    let pieces = [
        "${",
        "$[",
        "$<_param:a>",
        "$<_param:",
        "}",
        "]",
        ">",
        "\\",
        "$",
        "~",
        "=",
        "a",
        ":",
        " ",
        "\n",
        "é",
        "'",
        "<<",
        "1",
        "null",
        "ENC[generate:rsa]",
        "password",
    ];
    let text =
        proptest::collection::vec(proptest::sample::select(pieces.to_vec()), 0..6).prop_map(|parts| parts.concat());
    let scalar = prop_oneof![6 => text.clone().prop_map(Json::from), 1 => any::<i64>().prop_map(Json::from), 1 => Just(Json::Null)];
    let value = scalar.prop_recursive(3, 30, 5, move |inner| {
        let map = proptest::collection::vec((text.clone(), inner.clone()), 0..5).prop_map(Json::from_iter);
        prop_oneof![1 => proptest::collection::vec(inner, 0..5).prop_map(Json::from), 3 => map]
    });
    let round_trip = |values: Vec<Json>| {
        let given = Json::from_iter(values.into_iter().enumerate().map(|(index, value)| (format!("v{index}"), value)));
        let declared: String =
            given.as_object().unwrap().keys().map(|name| format!("variable {name} {{}}\n")).collect();
        let sandbox = Sandbox::new(&[("v.tf", &declared), ("v.tfvars.json", &given.to_string())]);
        sandbox.ok("import terraform v.tf v.tfvars.json --into m");
        prop_assert_eq!(sandbox.imported("main", "terraform"), given);
        Ok(())
    };
    property(40).run(&proptest::collection::vec(value, 1..12), round_trip).unwrap();
}

#[test]
fn only_the_secret_fields_are_encrypted() {
    let values = r#"{"a": {"ssh": {"user": "walker", "password": "0pen-sesame"}, "max_tokens": 5,
        "env": [{"name": "DB_PASSWORD", "value": "hunter2-but-longer"}]}}"#;
    let plan = edited(PLAN, "cluster.name = same-as-the-password1; cluster.admin_password = same-as-the-password1");
    let sandbox = Sandbox::new(&[("v.tf", "variable a {}"), ("v.tfvars.json", values), ("plan.yaml", &plan)]);
    sandbox.ok("import terraform v.tf v.tfvars.json --into m");
    assert_hides(&sandbox.model_text(), &["sesame", "hunter2"]);
    assert_mentions(&sandbox.model_text(), &["user: walker", "max_tokens: 5"]);
    sandbox.ok("import kismatic plan.yaml --into m");
    assert_eq!(sandbox.json("-b m render one kubernetes:name"), "same-as-the-password1");
}
