use proptest::prelude::*;

use crate::support::{KMODEL, Run, Sandbox, assert_hides, assert_mentions, project, property};

const CLASS: &str = "\u{feff}parameters:\r
  _param:\r
    word: plain-Text-1  # a comment\r
    block: |\r
      line-one-é\r
      line-two\r
    fresh: ENC[generate:password]\r
  dsn: db://${_param:word}/x";

/// A node that writes `dsn` to the file `out`, and echoes it.
fn sealed_model() -> Sandbox {
    let states =
        "{{ grains.cwd }}/out:\n  file.managed: [{contents: '{{ pillar.dsn }} {{ pillar.dsn | base64_encode }}'}]
echo:\n  cmd.run: [{name: 'cat out'}]";
    let node = "classes: [db]\napplications: [app]\nparameters: {kmodel: {transport: local, ledger: .kmodel/ledger}}";
    let model = Sandbox::new(&[("classes/db.yml", CLASS), ("nodes/n1.yml", node), ("states/app.sls", states)]);
    model.ok("secret init");
    model.ok("secret encrypt classes/db.yml _param:word _param:block");
    model.ok("secret generate");
    model
}

fn lose_key(model: &Sandbox) {
    model.sh("mv .config/kmodel/identity lost");
}

#[test]
fn values_are_encrypted_in_place_and_nothing_else_moves() {
    let model = sealed_model();
    let shape =
        regex::Regex::new(r"ENC\[age1:[^\]]+\]").unwrap().replace_all(&model.read("classes/db.yml"), "X").into_owned();
    let expected = "\u{feff}parameters:\r\n  _param:\r\n    word: 'X'  # a comment\r\n    block: 'X'\r\n    fresh: X\r\n  dsn: db://${_param:word}/x";
    assert_eq!(shape, expected);
    assert_eq!(model.ok("secret show classes/db.yml _param:block"), "line-one-é\nline-two\n");
    assert_eq!(model.ok("secret show classes/db.yml _param:fresh").trim().len(), 32);
    assert_eq!(model.ok("render n1 dsn --show-secrets"), "db://plain-Text-1/x\n");
    assert_mentions(&model.fails("secret encrypt classes/db.yml dsn"), &["holds a reference"]);
    assert_mentions(&model.fails("secret encrypt classes/db.yml _param:word"), &["encrypted already"]);
    assert_eq!(model.sh("stat -c %a .config/kmodel/identity"), "600\n");
}

#[test]
fn reviewing_needs_no_key_and_shows_no_plain_text() {
    let model = sealed_model();
    model.commit();
    model.feed("secret edit classes/db.yml _param:word", "plain-Text-2\n").exits(0);
    assert_mentions(&model.ok("diff --show-secrets"), &["db://plain-Text-1/x → db://plain-Text-2/x"]);
    lose_key(&model);
    for command in ["render n1", "inventory", "explain n1 dsn", "lint", "diff --states", "show n1", "graph n1 --states"]
    {
        let run = model.run(command).exits(0);
        assert_hides(&(run.stdout + &run.stderr), &["plain-Text"]);
    }
    assert_mentions(&model.ok("diff"), &["dsn: a hidden value changed"]);
}

#[test]
fn apply_decrypts_what_the_node_uses_and_prints_none_of_it() {
    let model = sealed_model();
    model.edit("classes/db.yml", "    fresh:", "    unused: ENC[age1:AAAA]\r\n    fresh:");
    for command in ["apply -t n1 --dry-run", "apply -t n1", "apply -t n1 -o json", "apply -t n1 -o events"] {
        let run = model.run(command).exits(0);
        assert_hides(
            &(run.stdout + &run.stderr),
            &["plain-Text", "cGxhaW4tVGV4dC0x", "BsYWluLVRleHQt", "wbGFpbi1UZXh0"],
        );
    }
    assert!(model.read("out").starts_with("db://plain-Text-1/x "));

    model.feed("secret edit classes/db.yml _param:word", "plain-Text-2").exits(0);
    assert_hides(&model.ok("apply -t n1 --dry-run"), &["plain-Text"]);
    lose_key(&model);
    assert_mentions(&model.fails("apply -t n1"), &["none of your keys", "classes/db.yml"]);
    assert!(model.read("out").starts_with("db://plain-Text-1/x "));
}

#[test]
fn a_placeholder_passes_a_dry_run_and_stops_a_real_one() {
    let model = sealed_model();
    model.edit("classes/db.yml", "db://${_param:word}", "ENC[generate:password]");
    assert_mentions(&model.run("apply -t n1 --dry-run").exits(0).stderr, &["kmodel secret generate"]);
    assert_mentions(&model.fails("apply -t n1"), &["kmodel secret generate"]);
    assert!(!model.path("out").exists());
}

#[test]
fn rekeying_admits_an_ssh_key_or_changes_nothing() {
    let model = sealed_model();
    model.sh("ssh-keygen -qt ed25519 -N '' -f other; echo \"    - $(cat other.pub)\" >>kmodel.yml");
    model.fails("render n1 dsn --show-secrets --identity other");
    let before = model.read("classes/db.yml");
    model.write("nodes/n2.yml", "parameters:\n  x: ENC[age1:AAAA]\n");
    assert_mentions(&model.fails("secret rekey"), &["nodes/n2.yml:2"]);
    assert_eq!(model.read("classes/db.yml"), before);
    model.write("nodes/n2.yml", "");
    model.ok("secret rekey");
    assert_eq!(model.ok("render n1 dsn --show-secrets --identity other"), "db://plain-Text-1/x\n");
}

#[test]
fn an_editor_changes_a_secret_and_leaves_no_file() {
    let model = sealed_model();
    model.write("editor", "sed -i s/1/9/ \"$1\"; echo \"$1\" >edited");
    let line = format!("VISUAL='sh editor' {KMODEL} secret edit classes/db.yml _param:word");
    Run::of(model.command("script").args(["-qec", &line, "/dev/null"]), "").exits(0);
    assert_eq!(model.ok("secret show classes/db.yml _param:word"), "plain-Text-9\n");
    assert!(!std::path::Path::new(model.read("edited").trim()).parent().unwrap().exists());
}

/// `tests/stored` holds what each format version wrote. Every later kmodel must open it.
#[test]
fn stored_secrets_and_authorities_of_version_1_open() {
    let model = Sandbox::new(&[]);
    model.sh(&format!("cp -r '{}'/. .", project("tests/stored/1").display()));
    assert_eq!(model.ok("render n1 word --show-secrets --identity test-identity"), "stored with version 1\n");
    model.ok("apply -t n1 --identity test-identity");
    assert_eq!(model.sh("openssl verify -CAfile out/ca.crt out/n1.crt"), "out/n1.crt: OK\n");
}

#[test]
fn the_mask_hides_any_strong_secret_in_its_usual_encodings() {
    use base64::Engine;
    let check = |(secret, before, after): (String, String, String)| {
        let mut mask = kmodel::secret::Mask::default();
        mask.add(&secret);
        let text = format!("{before}{secret}{after}");
        let base64 = base64::prelude::BASE64_STANDARD.encode(&text);
        prop_assert!(!mask.text(&text).contains(&secret));
        prop_assert_eq!(mask.text(&base64), kmodel::secret::HIDDEN);
        let json = serde_json::to_string(&secret).unwrap();
        prop_assert_eq!(mask.text(&json), "\"********\"");
        Ok(())
    };
    property(200).run(&("[A-Z][!-~é]{9,40}", "[a-z ]{0,5}", "[a-z ]{0,5}"), check).unwrap();
}

#[test]
fn a_wrapped_value_opens_and_a_cut_one_is_an_error() {
    let model = sealed_model();
    model.sh(r"sed -i -E 's/(word: .ENC\[age1:.{60})/\1\n      /' classes/db.yml");
    assert_eq!(model.ok("render n1 dsn --show-secrets"), "db://plain-Text-1/x\n");
    for damaged in ["ENC[age1:YWdlLWVu", "ENC[age1:YWdl]", "ENC[generate:pasword]"] {
        model.write(
            "nodes/n1.yml",
            model.read("nodes/n1.yml").replace("parameters: {", &format!("parameters: {{x: '{damaged}', ")),
        );
        assert_mentions(&model.run("lint").exits(1).stdout, &["[damaged-secret]", "nodes/n1.yml:3"]);
        model.fails("apply -t n1");
        model.edit("nodes/n1.yml", &format!("x: '{damaged}', "), "");
    }
}

#[test]
fn run_hides_what_a_host_was_given() {
    let model = sealed_model();
    model.ok("apply -t n1");
    assert_hides(&model.ok("run -t n1 -- cat out"), &["plain-Text"]);
}

#[test]
fn the_commit_that_encrypts_a_value_does_not_show_it() {
    let model = sealed_model();
    model.write("nodes/n2.yml", "parameters:\n  lic: Plain77Before\n  line: x ${lic}\n");
    model.commit();
    model.ok("secret encrypt nodes/n2.yml lic");
    assert_hides(&model.ok("diff"), &["Plain77"]);
}

#[test]
fn escaped_secrets_and_their_parts_stay_hidden() {
    let model = sealed_model();
    for (secret, template, telling) in [
        ("p&ss<77>W0rd", "{'pw': s} | tojson", "W0rd"),
        ("Qu\"o te$&<x>\\9Llama", "s | regex_escape", "Llama"),
        ("Qu$o-9Llama", "s | replace('$', '$$')", "Llama"),
        ("Qu\"o-9Llama", "{'a': s} | json | base64_encode", "TGxhbWE"),
        ("pä77ßwörd€x9", "s | yaml", "rd"),
        ("SGVsbG83N1NlY3JldEtleQ==", "s | base64_decode", "Hello77"),
        ("{\"user\":\"u\",\"key\":\"Json77Inner\"}", "s | load_json | traverse('key')", "Json77"),
        ("alice:Split77Pw", "s.split(':')[1]", "Split77"),
        ("hunter", "'-p' ~ s", "hunter"),
    ] {
        model.feed("secret edit classes/db.yml _param:word", secret).exits(0);
        model
            .write("states/app.sls", "{{ grains.cwd }}/out:\n  file.managed: [source: 'salt://file', template: jinja]");
        model.write("states/file", format!("{{% set s = pillar._param.word %}}line {{{{ {template} }}}}\n"));
        let report = model.ok("apply -t n1 --dry-run");
        let line = report.lines().find(|line| line.contains("+line")).unwrap();
        assert!(line.contains("********") && !line.contains(telling), "{line}");
        model.ok("lint");
    }
}

#[test]
fn text_that_gives_a_password_away_is_hidden_and_other_text_is_not() {
    let mask = kmodel::secret::Mask::default();
    for text in [
        "DB_PASSWORD=Finch77",
        "jdbc:mysql://h/db?user=a&password=Finch77&ssl=1",
        "amqp://u:Sla/Finch77+pw@h/0",
        "Authorization: Bearer abcFinch77",
        "api_token = 'two Finch77'",
    ] {
        assert_hides(&mask.text(text), &["Finch77"]);
    }
    for text in
        ["http://host:8080/a@b", "password=$FROM_ENV", "--token-file=/etc/token", "token_ttl=3600", "use_password=true"]
    {
        assert_eq!(mask.text(text), text);
    }
}

#[test]
fn encrypting_never_changes_what_a_value_says() {
    let model = sealed_model();
    model.write("nodes/n2.yml", "parameters: {pin: 0123456, port: 80, url: 'db://${pin}'}");
    assert_mentions(&model.fails("secret encrypt nodes/n2.yml pin"), &["put it in quotes"]);
    assert_mentions(&model.feed("secret edit nodes/n2.yml url", "x").exits(1).stderr, &["holds a reference"]);
    model.ok("secret encrypt nodes/n2.yml port");
}

#[test]
fn an_immutable_secret_is_kept_and_compared_as_a_hash() {
    let model = sealed_model();
    model.write("nodes/n1.yml", model.read("nodes/n1.yml") + "\nschema: {properties: {dsn: {immutable: true}}}");
    model.ok("apply -t n1");
    assert_hides(&model.sh("cat .kmodel/ledger/records1/*"), &["plain-Text"]);
    model.ok("secret rekey");
    model.ok("apply -t n1");
    model.feed("secret edit classes/db.yml _param:word", "other-Text").exits(0);
    assert_mentions(&model.fails("apply -t n1"), &["`dsn` is immutable, and was a secret"]);
}

#[test]
fn encrypting_an_immutable_value_is_no_change_and_dropping_the_keyword_allows_none() {
    let model = sealed_model();
    model.edit(
        "nodes/n1.yml",
        "parameters: {",
        "schema: {properties: {site: {immutable: true}}}\nparameters: {site: north, ",
    );
    model.commit();
    model.ok("apply -t n1");
    model.ok("secret encrypt nodes/n1.yml site");
    model.ok("diff");
    model.ok("apply -t n1");
    assert_hides(&model.sh("cat .kmodel/ledger/records1/*"), &["north"]);
    model.edit("nodes/n1.yml", "immutable: true", "type: string");
    model.feed("secret edit nodes/n1.yml site", "south").exits(0);
    assert_mentions(&model.fails("apply -t n1"), &["`site` is immutable, and was a secret"]);
}

#[test]
fn lint_excuses_a_failed_decoding_only_if_its_input_is_encrypted() {
    let model = sealed_model();
    let state = |engine: &str, value: &str| format!("#!{engine}|yaml\n{{% set x = {value} %}}\nnothing: test.nop");
    for (states, rule, status) in [
        (state("jinja", "pillar.dsn | base64_decode"), "closed-secret", 0),
        (state("jinja", "salt['slsutil.deserialize']('json', pillar.dsn)"), "closed-secret", 0),
        (state("tera", "pillar.dsn | load_json"), "closed-secret", 0),
        ("#!jinja|json\n{{ pillar.dsn }}".to_owned(), "closed-secret", 0),
        (state("jinja", "'?' | base64_decode"), "compile", 1),
        (state("tera", "'{' | load_json"), "compile", 1),
        (state("jinja", "pillar.dsn | base64_decod"), "compile", 1),
    ] {
        model.write("states/app.sls", &states);
        let found = model.run("lint --allow unused-param --allow unsupported -o json").exits(status).json();
        assert_eq!(found[0]["rule"], rule, "{states}");
        assert_eq!(found[0]["places"][0]["file"], "states/app.sls");
    }
}

#[test]
fn checks_agree_whether_secrets_are_open_or_closed() {
    let model = sealed_model();
    let open = kmodel::model::Model::open(model.path("")).unwrap();
    let checksum = open.render("n1").unwrap().checksum(&"dsn".into());
    let checks =
        format!("{{same: {{equal: [a, b]}}, current: {{unchanged: {{values: dsn, checksum: '{checksum}'}}}}}}");
    model.edit("nodes/n1.yml", "parameters: {", &format!("schema: {{checks: {checks}}}\nparameters: {{a: x, b: x, "));
    model.ok("secret encrypt nodes/n1.yml a b");
    model.ok("lint");
    model.ok("apply -t n1 --dry-run");
    model.feed("secret edit nodes/n1.yml b", "y").exits(0);
    assert_mentions(&model.fails("apply -t n1 --dry-run"), &["(check `same`)"]);
}
