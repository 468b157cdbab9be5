//! Authorities and the x509 states, on a local node with the real openssl.

use crate::support::{Sandbox, assert_hides, assert_mentions};

const NODE: &str = "applications: [certs]
parameters:
  kmodel:
    transport: local
    ledger: .kmodel/ledger
    pki: {authorities: {main: {common_name: Main, lifetime: 17520h, certificate_lifetime: 90d}}}
  key: {algo: ec, keysize: 256}
  cert: {authority: main, CN: web, O: [a, b], subjectAltName: 'DNS:web, IP:192.0.2.1', extendedKeyUsage: serverAuth}
";

const STATES: &str = "{% set out = grains.cwd ~ '/out' %}
{{ out }}/web.key:
  x509.private_key_managed: [{makedirs: true}{% for k, v in pillar.key.items() %}, {{ {k: v} | json }}{% endfor %}]
{{ out }}/web.crt:
  x509.certificate_managed: [{private_key: {{ out }}/web.key}{% for k, v in pillar.cert.items() %}, {{ {k: v} | json }}{% endfor %}]
{{ out }}/ca.crt:
  x509.pem_managed: [{authority: main}]
";

fn declared() -> Sandbox {
    let model = Sandbox::new(&[("nodes/n1.yml", NODE), ("states/certs.sls", STATES)]);
    model.ok("secret init");
    model
}

fn applied() -> Sandbox {
    let model = declared();
    model.ok("pki init");
    model.ok("apply -t n1");
    model
}

fn changed(model: &Sandbox, args: &str) -> u64 {
    model.json(&format!("apply -t n1 {args}"))["nodes"]["n1"]["changed"].as_u64().unwrap()
}

fn verified(model: &Sandbox) -> String {
    model.sh("openssl verify -x509_strict -CAfile out/ca.crt out/web.crt; openssl x509 -in out/web.crt -noout -text -nameopt oneline")
}

#[test]
fn a_dry_run_needs_no_authority_and_a_real_one_stops_without() {
    let model = declared();
    assert_eq!(changed(&model, "--dry-run"), 3);
    assert_mentions(&model.fails("apply -t n1"), &["kmodel pki init"]);
    model.ok("pki init");
    assert_hides(&model.read("pki/main.yml"), &["PRIVATE KEY"]);
    model.sh("mv .config lost");
    assert_eq!(changed(&model, "--dry-run"), 3);
    assert_mentions(&model.fails("apply -t n1"), &["none of your keys"]);
    assert!(!model.path("out").exists());
}

#[test]
fn a_certificate_is_reissued_for_a_reason_and_not_otherwise() {
    let model = applied();
    assert_mentions(&verified(&model), &["O = a, O = b, CN = web", "DNS:web, IP Address:192.0.2.1", "TLS Web Server"]);
    assert_eq!(model.sh("stat -c %a out/web.key"), "400\n");
    let edit =
        |old: &'static str, new: &'static str| Box::new(move |model: &Sandbox| model.edit("nodes/n1.yml", old, new));
    type Step = Box<dyn Fn(&Sandbox)>;
    let steps: [(&str, Step); 7] = [
        ("its names have changed", edit("DNS:web", "DNS:www")),
        ("its usages have changed", edit("serverAuth", "'serverAuth, clientAuth'")),
        ("its key has changed", edit("keysize: 256", "keysize: 384")),
        ("its key has changed", edit("ec, keysize: 384", "rsa")),
        ("its end is near", edit("CN: web", "CN: web, days_remaining: 100, days_valid: 200")),
        ("it is to be renewed", Box::new(|model| _ = model.ok("pki renew"))),
        ("its authority has changed", Box::new(|model| _ = model.sh("rm pki/main.yml; $KMODEL pki init"))),
    ];
    for (reason, step) in steps {
        assert_eq!(changed(&model, ""), 0, "before: {reason}");
        let before = model.read("out/web.crt");
        step(&model);
        assert_mentions(&model.ok("apply -t n1 --dry-run"), &[reason]);
        assert_eq!(model.read("out/web.crt"), before);
        assert_mentions(&model.ok("apply -t n1"), &[reason]);
        verified(&model);
    }
    let status = model.json("pki status -t n1");
    assert_eq!(
        (&status[0]["owner"], &status[0]["days_left"], &status[1]["days_left"]),
        (&"n1".into(), &199.into(), &729.into())
    );
}

#[test]
fn renewing_an_authority_keeps_its_certificates() {
    let model = applied();
    model.ok("pki renew --authority");
    assert_eq!(changed(&model, ""), 1);
    verified(&model);
    model.commit();
    model.ok("pki renew");
    assert_mentions(&model.ok("diff --states"), &["issuer:reissue_before", "pki/main.yml"]);
}

#[test]
fn authorities_made_by_openssl_import() {
    for key in ["genrsa -traditional -out ca.key 2048", "ecparam -genkey -name secp384r1 -out ca.key"] {
        let model = declared();
        model.sh(&format!("openssl {key}; openssl genrsa -out wrong.key 2048"));
        model.sh("openssl req -x509 -key ca.key -subj /C=CZ/O=Old/CN=old -addext keyUsage=keyCertSign -out ca.crt");
        assert_mentions(&model.fails("pki import main --cert ca.crt --key wrong.key"), &["not that of the authority"]);
        model.ok("pki import main --cert ca.crt --key ca.key");
        assert_mentions(&model.fails("pki import main --cert ca.crt --key ca.key"), &["exists"]);
        model.ok("apply -t n1");
        assert_mentions(&verified(&model), &["Issuer: C = CZ, O = Old, CN = old"]);
    }
}

#[test]
fn a_mirantis_policy_is_answered_without_its_server() {
    let model = declared();
    let server = "parameters:
  salt: {minion: {ca: {master: {common_name: Master, organization: Forced, bits: 2048, days_valid: {authority: 3650, certificate: 365},
    signing_policy: {client: {type: v3_edge_cert_client, minions: 'n*'}, closed: {type: v3_edge_ca, minions: 'x*'}}}}}}
  kmodel: {transport: local}";
    model.write("nodes/cfg01.yml", server);
    model.edit("nodes/n1.yml", "authority: main,", "ca_server: cfg01, signing_policy: master_client,");
    let from_mine = "{text: '{{ salt['mine.get']('cfg01', 'x509.get_pem_entries').cfg01['/etc/pki/all_cas/master.crt'] | replace('\\n', '') }}'}";
    model.edit("states/certs.sls", "{authority: main}", from_mine);
    assert_eq!(changed(&model, "--dry-run"), 3);
    model.ok("pki init master");
    model.ok("apply -t n1");
    assert!(model.path("pki/cfg01/master.yml").exists());
    let text = verified(&model);
    assert_mentions(&text, &["Subject: O = Forced, CN = web", "TLS Web Client"]);
    assert_hides(&text, &["TLS Web Server"]);
    model.edit("nodes/n1.yml", "master_client", "master_closed");
    assert_mentions(&model.fails("apply -t n1"), &["is not open to n1"]);
}

#[test]
fn a_key_on_the_host_signs_there() {
    let model = declared();
    let own = "{{ out }}/ca.key:\n  x509.private_key_managed: [{makedirs: true}]
{{ out }}/ca.crt:\n  x509.certificate_managed:
    [{signing_private_key: {{ out }}/ca.key}, {CN: own}, {basicConstraints: 'critical,CA:TRUE'}, {keyUsage: 'critical cRLSign,keyCertSign'}]
{{ out }}/web.key:";
    model.edit("states/certs.sls", "{{ out }}/ca.crt:\n  x509.pem_managed: [{authority: main}]", "");
    model.edit("states/certs.sls", "{{ out }}/web.key:", own);
    let signer = format!("signing_private_key: {0}/ca.key, signing_cert: {0}/ca.crt,", model.path("out").display());
    model.edit("nodes/n1.yml", "authority: main,", &signer);
    assert_eq!([changed(&model, "--dry-run"), changed(&model, ""), changed(&model, "")], [4, 4, 0]);
    assert_mentions(&verified(&model), &["Issuer: CN = own"]);
}
