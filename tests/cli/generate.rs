//! `generate` and `init`.

use serde_json::json;

use crate::support::{Sandbox, assert_mentions};

const MASTER: &str = "parameters:
  reclass:
    storage:
      node:
        master: {name: cfg01, domain: lab}
        rack:
          name: cmp<<count>>
          domain: lab
          classes: [base]
          params: {priority: '110'}
          repeat:
            count: 3
            start: 9
            digits: 3
            ip_ranges: {mgmt: '10.0.0.254-10.0.0.255,10.0.5.1-10.0.5.9'}
            network_ranges: {pods: 10.8.0.0/24-10.8.9.0/24}
            params:
              address: {value: <<mgmt>>}
              gateway: {value: <<pods>>}
              rack: {value: 'rack<<count>>', start: 4, digits: 2, interpolate: true}
        special: {name: cmp010, classes: [extra]}
";

fn generating() -> Sandbox {
    let base = "parameters: {_param: {rack04: a, rack05: b, rack06: c}}";
    Sandbox::new(&[("nodes/cfg01.lab.yml", MASTER), ("classes/base.yml", base), ("classes/extra.yml", "")])
}

#[test]
fn repeats_counts_and_ranges_expand() {
    let model = generating();
    assert_mentions(&model.run("generate --check").exits(1).stdout, &["missing nodes/_generated/cmp009.lab.yml"]);
    model.ok("generate");
    assert_eq!(model.ok("nodes"), "cfg01.lab\ncmp009.lab\ncmp010.lab\ncmp011.lab\n");
    let params = model.json("render cmp011.lab _param");
    assert_eq!(
        ["priority", "address", "gateway", "rack"].map(|key| &params[key]),
        [&json!(110), &json!("10.0.5.1"), &json!("10.8.2.1"), &json!("c")]
    );
    assert_eq!(model.json("render cmp010.lab classes"), json!(["base", "extra"]));
    assert_eq!(
        model.json("render cmp010.lab linux:system"),
        json!({"name": "cmp010", "domain": "lab", "cluster": "default", "environment": "prd"})
    );
    assert_eq!(model.ok("generate --check"), "");
    model.edit("nodes/cfg01.lab.yml", "count: 3", "count: 12");
    assert_mentions(&model.fails("generate"), &["11 addresses for 12 nodes", "cfg01.lab.yml:15"]);
}

#[test]
fn only_untouched_files_of_its_own_are_replaced_or_removed() {
    let model = generating();
    model.ok("generate");
    model.write("nodes/_generated/foreign.yml", "");
    model.write("nodes/_generated/cmp009.lab.yml", model.read("nodes/_generated/cmp009.lab.yml").replace('\n', "\r\n"));
    model.edit("nodes/_generated/cmp010.lab.yml", "prd", "dev");
    model.edit("nodes/cfg01.lab.yml", "count: 3", "count: 2");
    model.edit("nodes/cfg01.lab.yml", "'110'", "7");
    assert_mentions(&model.fails("generate"), &["cmp010.lab.yml is out of date, and kmodel did not write it"]);
    assert_mentions(&model.read("nodes/_generated/cmp010.lab.yml"), &["dev"]);
    model.sh("rm nodes/_generated/cmp010.lab.yml");
    let expected = "wrote nodes/_generated/cmp009.lab.yml\nwrote nodes/_generated/cmp010.lab.yml\nremoved nodes/_generated/cmp011.lab.yml\n";
    assert_eq!(model.ok("generate"), expected);
    assert!(model.path("nodes/_generated/foreign.yml").exists());
}

#[test]
fn a_name_cannot_leave_the_folder() {
    let model = generating();
    model.edit("nodes/cfg01.lab.yml", "name: cfg01", "name: a/../../../x");
    assert_mentions(&model.fails("generate"), &["no name for a node"]);
}

#[test]
fn a_new_model_lints_and_applies() {
    for line in ["init new", "init new --kubernetes"] {
        let sandbox = Sandbox::new(&[]);
        sandbox.ok(line);
        assert_eq!(sandbox.ok("-b new lint --strict"), "0 errors, 0 warnings\n");
        sandbox.ok("-b new apply -t node01");
        assert_eq!(sandbox.read("new/demo-out/greeting.txt"), "Hello, node01!\n");
        sandbox.write("new/nodes/node01.yml", "mine");
        assert_mentions(&sandbox.fails(line), &["node01.yml exists"]);
    }
}
