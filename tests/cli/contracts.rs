use serde_json::json;

use crate::support::{Run, Sandbox, assert_hides, assert_mentions};

const CONTRACT: &str = "schema:
  required: [net]
  properties:
    net:
      additionalProperties: false
      required: [pods, address]
      properties:
        pods: {type: string, format: cidr, immutable: true, description: 'The pods | <b>'}
        services: {format: cidr, default: 10.96.0.0/16}
        hosts: {format: address-range, default: 192.0.2.1-192.0.2.9}
        address: {format: address}
        cni: {enum: [bridge, calico], default: bridge}
        mtu: {type: integer, minimum: 576}
        lease: {format: duration}
        encrypted: {type: boolean, default: false, immutable: {from: false, to: true}}
        plugin: {replacement: 'net:cni'}
        join: {secret: true, minLength: 8, immutable: true}
        members: {default: 2}
        pools:
          identity: name
          items: {properties: {cpus: {default: 4, immutable: true}}}
      if: {properties: {cni: {const: calico}}}
      then: {required: [mtu], message: Calico needs an MTU.}
      checks:
        ranges-apart: {disjoint: [pods, services, hosts]}
        address-in-range: {within: {addresses: address, ranges: hosts}}
        enough-pods: {size: {ranges: pods, at_least: 256}}
        pool-names: {unique: 'pools:*:name'}
        own-address: {unique: address, across: nodes, per: /site}
        all-there: {count: {nodes: 'n*', equals: members}}
parameters:
  site: a
  first_service: ${net:services}
  kmodel: {transport: local, ledger: .kmodel/ledger}
  net:
    pods: 10.0.0.0/16
    join: Quiet-word-1
    pools: [{name: a}, {name: b, cpus: 8}]
";

fn bound() -> Sandbox {
    let node =
        |address: &str| format!("classes: [net]\napplications: [app]\nparameters:\n  net:\n    address: {address}\n");
    Sandbox::new(&[
        ("classes/net.yml", CONTRACT),
        ("nodes/n1.yml", &node("192.0.2.1")),
        ("nodes/n2.yml", &node("192.0.2.2")),
        ("states/app.sls", "{{ grains.cwd }}/out:\n  file.managed: [{contents: '{{ pillar.net.pods }}'}]"),
    ])
}

#[test]
fn defaults_fill_what_no_class_sets() {
    let model = bound();
    assert_eq!(model.ok("lint --strict"), "0 errors, 0 warnings\n");
    assert_eq!(model.json("render n1 net:pools"), json!([{"name": "a", "cpus": 4}, {"name": "b", "cpus": 8}]));
    assert_eq!(model.ok("render n1 first_service"), "10.96.0.0/16\n");
    assert_mentions(&model.ok("explain n1 first_service"), &["classes/net.yml:9  10.96.0.0/16  [default]"]);
}

#[test]
fn a_violation_points_at_the_value_and_at_the_rule() {
    for (line, words) in [
        ("pods: 10.0.0.1/16", &["`net:pods` is not a \"cidr\"", "classes/net.yml:8"][..]),
        ("mtu: big", &["`net:mtu` is not of type \"integer\""]),
        ("mtu: 5", &["minimum of 576"]),
        ("lease: soon", &["duration"]),
        ("cni: calcio", &["must be one of [bridge, calico]", "did you mean `calico`"]),
        ("mut: 1500", &["`net:mut` is not a known key", "did you mean `mtu`"]),
        ("join: Short-1", &["`net:join` is shorter than 8"]),
        (
            "services: 10.0.128.0/24",
            &["`net:services` overlaps `net:pods` (check `ranges-apart`)", "classes/net.yml:25"],
        ),
        ("hosts: 192.0.2.128/25", &["`net:address` is outside `net:hosts`"]),
        ("pods: 10.0.0.0/25", &["there are 128 addresses in `net:pods`, but must be at least 256"]),
        ("pools: [{name: b}]", &["`net:pools:2:name` is the same as `net:pools:1:name`"]),
        ("members: 3", &["there are 2 nodes that match `n*`, but must be exactly 3"]),
    ] {
        let model = bound();
        model.commit();
        model.edit("nodes/n1.yml", "  net:\n", &format!("  net:\n    {line}\n"));
        let reports = [model.run("lint").exits(1).stdout, model.fails("diff"), model.fails("apply -t n1")];
        for report in reports {
            assert_mentions(&report, &[words, &["nodes/n1.yml:5"]].concat());
            assert_hides(&report, &["Short-1"]);
        }
        assert!(!model.path("out").exists());
    }
}

#[test]
fn conditions_deprecations_and_checks_across_nodes() {
    let model = bound();
    model.edit("nodes/n1.yml", "  net:\n", "  net:\n    cni: calico\n    plugin: x\n");
    model.edit("nodes/n2.yml", "192.0.2.2", "192.0.2.1");
    let words = [
        "`net:mtu` is required",
        "Calico needs an MTU.",
        "`net:plugin` is deprecated; use `net:cni`",
        "of n2 is the same as `net:address` of n1",
    ];
    assert_mentions(&model.run("lint").exits(1).stdout, &words);
    model.fails("apply -t n2");
    model.edit("nodes/n2.yml", "  net:\n", "  site: b\n  net:\n");
    model.ok("apply -t n2");
}

#[test]
fn immutable_values_stop_diff_and_apply_until_they_are_allowed() {
    let model = bound();
    model.commit();
    model.ok("apply -t n1");
    assert_hides(&model.sh("cat .kmodel/ledger/records1/*"), &["Quiet-word"]);
    let attempt = |old: &str, new: &str, forbidden: Option<&str>| {
        model.edit("classes/net.yml", old, new);
        for command in ["diff", "apply -t n1 --dry-run", "apply -t n1"] {
            let Run { stdout, stderr, .. } = model.run(command).exits(i32::from(forbidden.is_some()));
            assert_hides(&(stdout + &stderr), &["Quiet-word"]);
            if let Some(key) = forbidden {
                assert_mentions(&stderr, &[&format!("`{key}` is immutable")]);
                model.ok(&format!("{command} --allow-change {key}"));
            }
        }
        model.ok("apply -t n1");
        model.commit();
    };
    attempt("pods: 10.0.0.0/16", "pods: 10.1.0.0/16", Some("net:pods"));
    attempt("word-1", "word-2", Some("net:join"));
    attempt("[{name: a}, {name: b, cpus: 8}]", "[{name: c}, {name: b, cpus: 8}, {name: a}]", None);
    attempt("cpus: 8", "cpus: 9", Some("net:pools:b:cpus"));
    attempt("    join: Q", "    encrypted: true\n    join: Q", None);
    attempt("    encrypted: true\n", "", Some("net:encrypted"));
    model.edit("classes/net.yml", "format: cidr, immutable: true", "format: cidr");
    attempt("pods: 10.1.0.0/16", "pods: 10.2.0.0/16", Some("net:pods"));
    attempt("pods: 10.2.0.0/16", "pods: 10.3.0.0/16", None);
}

#[test]
fn a_record_of_version_1_is_honoured() {
    let model = bound();
    model.write(".kmodel/ledger/records1/immutable.n1", r#"{"version": 1, "values": {"net:pods": "10.9.0.0/16"}}"#);
    assert_mentions(&model.fails("apply -t n1"), &["was 10.9.0.0/16 when the host was last applied"]);
}

#[test]
fn a_slip_in_a_schema_is_an_error() {
    for (old, new, words) in [
        ("required: [pods", "requierd: [pods", &["did you mean `required`", "net.yml:6"]),
        ("type: integer", "type: interger", &["not a valid schema", "net.yml:13"]),
        ("format: duration", "format: duraton", &["duraton", "net.yml:14"]),
        ("disjoint:", "disjiont:", &["did you mean `disjoint`", "net.yml:25"]),
        ("ranges: hosts", "ranges: hsots", &["did you mean `hosts`", "net.yml:26"]),
        ("nodes: 'n*'", "nodes: 'n* and'", &["bad target", "net.yml:30"]),
        ("{default: 2}", "{anyOf: [{immutable: true}]}", &["no effect under `anyOf`", "net.yml:18"]),
        ("{default: 2}", "{$ref: 'file:///etc/passwd'}", &["#/$defs/NAME", "net.yml:18"]),
    ] {
        let model = bound();
        model.edit("classes/net.yml", old, new);
        assert_mentions(&model.run("lint").exits(1).stdout, words);
    }
}

#[test]
fn docs_list_each_parameter() {
    let page = bound().ok("docs");
    let rows = [
        "| `net:pods` | string, cidr | yes |  |  | immutable | The pods \\| \\<b\\> |",
        "| `net:cni` |  | no | `bridge` | `bridge`, `calico` | mutable |  |",
        "| `net:mtu` | integer, minimum `576` | conditional |",
        "only `{from: false, to: true}`",
        "`net:pools:*:cpus`",
        "check `ranges-apart`",
    ];
    assert_mentions(&page, &rows);
}

#[test]
fn reclass_still_reads_a_class_with_a_schema() {
    let model = bound();
    model.edit("classes/net.yml", "${net:services}", "x");
    let script = "import collections.abc, sys; collections.Iterable = collections.abc.Iterable; from reclass.cli import main; main()";
    let mut reclass = model.command("/usr/bin/python3");
    let info = Run::of(reclass.args(["-c", script, "-b", ".", "-n", "n1", "-o", "json"]), "").exits(0).json();
    assert_eq!(info["parameters"]["net"]["pods"], "10.0.0.0/16");
}

#[test]
fn blanks_can_count_as_unset_and_far_unknown_keys_only_warn() {
    let schema = "schema: {blankIsUnset: true, unknownKeysWarn: true, properties: {web: {additionalProperties: false,
        required: [name], properties: {name: {}, range: {format: cidr}}}}}";
    for (web, status, words) in [
        ("{name: a, range: ''}", 0, ""),
        ("{name: '', range: 10.0.0.0/8}", 1, "`web:name` is required"),
        ("{name: a, rnage: b}", 1, "did you mean `range`?"),
        ("{name: a, colour: b}", 0, "`web:colour` is not a known key"),
    ] {
        let sandbox = Sandbox::new(&[("nodes/a.yml", &format!("{schema}\nparameters: {{web: {web}}}"))]);
        let run = sandbox.run("lint").exits(status);
        assert_mentions(&(run.stdout + &run.stderr), &[words]);
    }
}

#[test]
fn docs_hide_the_defaults_that_are_secrets() {
    let class = "schema:
  properties:
    db_password: {type: string, default: Named77}
    url: {default: 'amqp://app:InUrl77@queue/'}
    pin: {secret: true, default: Declared77}
    vault: {secret: true, properties: {word: {default: Inside77}}}
    login: {default: {user: visible, word: Part77}, properties: {word: {secret: true}}}
  if: {required: [tls]}
  then: {properties: {api_token: {type: string, default: Branch77}}}";
    let model = Sandbox::new(&[("classes/app.yml", class), ("nodes/n1.yml", "classes: [app]")]);
    let secrets = ["Named77", "InUrl77", "Declared77", "Inside77", "Part77", "Branch77"];
    let page = model.ok("docs");
    assert_hides(&page, &secrets);
    assert_mentions(&page, &["user: visible", "api_token: {type: string"]);
    assert_mentions(&model.ok("docs --show-secrets"), &secrets);
}

#[test]
fn docs_hide_a_param_that_only_a_broken_node_uses_as_a_secret() {
    let model = Sandbox::new(&[
        ("classes/app.yml", "parameters: {_param: {word: Quiet-word-1}, password: '${_param:word}'}"),
        ("nodes/n1.yml", "classes: [app]\nparameters: {broken: '${missing}'}"),
    ]);
    assert_hides(&model.ok("docs"), &["Quiet-word"]);
}
