use kmodel::import::Format;
use serde_json::json;

use super::{assert_keeps, assert_rules, checked};
use crate::support::{Sandbox, assert_hides, assert_mentions};

const TYPHOON: [&str; 2] = [include_str!("typhoon.tf"), include_str!("typhoon.tfvars")];
const MODULE: [&str; 2] = [include_str!("module.tf"), include_str!("module.tfvars")];

fn import([declared, values]: [&str; 2]) -> (Sandbox, String) {
    let sandbox = Sandbox::new(&[("variables.tf", declared), ("own.tfvars", values)]);
    let run = sandbox.run("import terraform variables.tf own.tfvars --into m").exits(0);
    (sandbox, run.stdout + &run.stderr)
}

/// An edit is `-NAME`, or a line of a further .tfvars file.
#[track_caller]
fn assert_value_rules([declared, values]: [&str; 2], table: &str) {
    assert_rules(table, |edit| {
        let (removed, added) = edit.strip_prefix('-').map_or(("#", edit), |name| (name, ""));
        let values: Vec<&str> = values.lines().filter(|line| !line.starts_with(removed)).collect();
        checked(
            Format::Terraform,
            &[("variables.tf", declared), ("a.tfvars", &values.join("\n")), ("b.tfvars", added)],
            &[],
        )
    });
}

#[test]
fn typhoons_counts_become_nodes_with_its_reserved_addresses() {
    let (sandbox, said) = import(TYPHOON);
    assert_mentions(&said, &["nodes: gale-controller-0 gale-worker-0 gale-worker-1\n", "  zone\n"]);
    let reserved =
        json!({"apiserver": "10.7.4.1", "dns": "10.7.4.10", "etcd": "10.7.4.15", "bootstrap_etcd": "10.7.4.200"});
    assert_eq!(sandbox.imported("gale-worker-1", "typhoon"), json!({"role": "worker", "service_addresses": reserved}));
    let values =
        json!({"zone": "europe-west1-b", "worker_count": "2", "machine_type": "n1-standard-1", "networking": "calico"});
    assert_keeps(&values, &sandbox.imported("gale-worker-1", "terraform"));
    assert_mentions(
        &sandbox.ok("-b m docs"),
        &[r"The addresses of services, of which \${four} are taken.", "`flannel`, `calico`"],
    );
    sandbox.ok("-b m lint");
    sandbox.edit("m/classes/cluster/gale/definition.yml", "worker_count: '2'", "worker_count: '1'");
    assert_mentions(&sandbox.ok("-b m generate"), &["removed nodes/_generated/gale-worker-1.yml"]);
}

#[test]
fn typhoons_rules_hold() {
    let required = ["cluster_name", "zone", "dns_zone", "dns_zone_name", "ssh_authorized_key", "os_image", "asset_dir"];
    assert_value_rules(TYPHOON, &required.map(|name| format!("-{name} => :{name}` is required\n")).concat());
    assert_value_rules(
        TYPHOON,
        r#"
        zone = ["a"] => zone` is not of type
        networking = "flannel" => ok
        networking = "weave" => must be one of [flannel, calico]
        controller_count = 0 => controller_count` does not match
        worker_count = "some" => worker_count` does not match
        worker_count = 1000000000 => limit of 1000
        worker_preemptible = true => ok
        worker_preemptible = "perhaps" => worker_preemptible` does not match
        pod_cidr = "10.2.0.0" => cidr
        pod_cidr = "10.0.0.0/8" => overlaps
        service_cidr = "10.3.0.0/25" => room-for-reserved-addresses
        cluster_name = "../gale" => a node's name takes
        workers_count = 3 => not a known key
        undeclared = 3 => ok
        "#,
    );
}

#[test]
fn todays_types_convert_as_in_terraform_and_secrets_are_encrypted() {
    let (sandbox, said) = import(MODULE);
    // What `jsonencode(var)` gives in Terraform 1.11, but for `pin`: a decrypted value is text.
    let values = json!({
        "tier": "test", "size": 3, "prefix": "ab", "public": true, "pair": ["a", -1.5],
        "disks": [{"name": "7", "gb": 20, "tags": {"~odd": "true", "=é": "1.5"}}],
        "note": {
            "~drop": {"=keep": "${not:a:reference} $[ x ] \\${y} %{z}"},
            "db_password": "hunter2-but-longer",
            "script": "echo \"${HOME}\"\n  \\n indented\n",
        },
        "unlock": "0pen-sesame-please", "pin": "86753091",
    });
    assert_eq!(sandbox.imported("main", "terraform"), values);
    assert_hides(&(sandbox.model_text() + &said), &["sesame", "86753091", "hunter2"]);
    sandbox.ok("-b m lint");
    sandbox.write("back.tfvars.json", sandbox.ok("-b m render main terraform -o json --show-secrets"));
    sandbox.ok("import terraform variables.tf back.tfvars.json --into m --name again");
    assert_eq!(sandbox.imported("again", "terraform"), values);
}

#[test]
fn types_and_validations_are_checked() {
    assert_value_rules(
        MODULE,
        r#"
        -size => size` is required
        size = "three" => size` is not of type
        size = -1 => ok
        size = 10 => size` breaks
        size = 0 => size` breaks
        tier = "staging" => must be one of [test, live]
        prefix = "AB" => does not match
        prefix = "abcde" => longer than 4
        public = "yes" => public` is not of type
        disks = {} => disks` is not of type
        disks = [{ gb = 1 }] => disks:0:name` is required
        disks = [{ name = "a", tags = { a = [] } }] => tags:a` is not of type
        pair = ["a"] => less than 2 items
        pair = ["a", "b"] => pair:1` is not of type
        note = var.size => b.tfvars:1: this value is not a constant
        note = "${size}" => b.tfvars:1: this value is not a constant
        note = { a = 1, "a" = 2 } => `a` is written twice
        note = [1, => invalid HCL
        "#,
    );
}

#[test]
fn declarations_are_checked() {
    let declare = |text: &str| checked(Format::Terraform, &[("variables.tf", &text.replace('|', "\n"))], &[]);
    assert_rules(
        r#"
        variable a {| type = "map"| default {| b = "c"| }|} => ok
        variable "a" { type = strin } => this is not a type
        variable "a" { defualt = 1 } => a variable has no `defualt`
        variable "a b" {} => not a valid name
        variable "a" {}|variable "a" {} => declared twice
        variable "a" {| type = number| default = "b"|} => a` is not of type
        a = 1 => values belong in a .tfvars file
        "#,
        declare,
    );
    let said =
        declare("locals {}|variable a {|default = 1|validation {|condition = floor(var.a) == 1|}|}").unwrap().warnings;
    assert_mentions(&said.to_string(), &[":1: this `locals` block", ":4: this validation of `a` is left to Terraform"]);
}
