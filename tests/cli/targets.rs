use kmodel::target::{Candidate, Target};
use kmodel::value::Value;
use proptest::prelude::*;

use crate::support::{Sandbox, assert_mentions, property};

#[test]
fn every_kind_of_test_picks_its_nodes() {
    let model = Sandbox::new(&[
        ("kmodel.yml", "node_groups:\n  control: ctl*\n  rest: not N@control\n  listed: [ctl01, db01]\n"),
        ("classes/system/etcd.yml", "applications: [etcd]\nparameters: {etcd: {roles: [server], port: 2379}}"),
        ("nodes/ctl01.yml", "classes: [system.etcd]"),
        ("nodes/ctl02.yml", "classes: [system.etcd]\nparameters: {etcd: {port: 4001}}"),
        ("nodes/db01.yml", ""),
    ]);
    assert_mentions(&model.fails("nodes -t G@os:Debian"), &["kmodel facts"]);
    for (node, os, address) in
        [("ctl01", "Debian", "10.0.0.1"), ("ctl02", "Alpine", "10.0.0.2"), ("db01", "Debian", "10.1.0.1")]
    {
        let facts = serde_json::json!({"version": 1, "grains": {"os": os, "ipv4": [address]}});
        model.write(&format!(".kmodel/facts/{node}.json"), facts.to_string());
    }
    for (target, expected) in [
        ("ctl*", "ctl01 ctl02"),
        ("ctl0[2-9],db01", "ctl02 db01"),
        ("L@db01,ctl01", "ctl01 db01"),
        ("E@(ctl|db)01$", "ctl01 db01"),
        ("I@etcd:port:2379", "ctl01"),
        ("I@etcd:roles:server and not ctl01", "ctl02"),
        ("J@etcd:port:4.*", "ctl02"),
        ("G@os:deb*", "ctl01 db01"),
        ("P@os:(Alpine|Arch)", "ctl02"),
        ("S@10.1.0.0/16", "db01"),
        ("C@system.*", "ctl01 ctl02"),
        ("not A@etcd", "db01"),
        ("N@rest or (N@listed and ctl*)", "ctl01 db01"),
    ] {
        assert_eq!(model.ok(&format!("nodes -t '{target}'")).replace('\n', " ").trim(), expected, "{target}");
    }
    assert_mentions(&model.fails("nodes -t ctl01,ctl2"), &["did you mean `ctl02`"]);
    assert_mentions(&model.fails("nodes -t 'not C@system.ectd'"), &["did you mean `system.etcd`"]);
    assert_mentions(&model.fails("nodes -t 'web*'"), &["no node matches"]);
    assert_mentions(&model.run("nodes -t 'ctl* and'").exits(2).stderr, &["ends where a test should follow"]);
}

#[test]
fn operators_follow_boolean_logic() {
    let leaf = any::<bool>().prop_map(|holds| (if holds { "n*" } else { "x*" }.to_owned(), holds));
    let expression = leaf.prop_recursive(5, 30, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(|(text, holds)| (format!("not ({text})"), !holds)),
            [inner.clone(), inner.clone(), inner]
                .prop_map(|[a, b, c]| (format!("({}) or ( {} ) and ({})", a.0, b.0, c.0), a.1 || (b.1 && c.1))),
        ]
    });
    let check = |(text, holds): (String, bool)| {
        let target = Target::parse(&text, &Value::NULL).unwrap();
        prop_assert_eq!(target.matches(&Candidate { name: "n1", ..Candidate::default() }), Some(holds));
        Ok(())
    };
    property(100).run(&expression, check).unwrap();
}
