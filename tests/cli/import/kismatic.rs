use serde_json::json;

use super::{PLAN, assert_keeps, edited, parsed};
use crate::support::{Sandbox, assert_hides, assert_mentions};

const DEFINITION: &str = "m/classes/cluster/harbour/definition.yml";

/// The model, and all that the import printed.
fn import(edits: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new(&[("plan.yaml", &edited(PLAN, edits))]);
    let run = sandbox.run("import kismatic plan.yaml --into m").exits(0);
    (sandbox, run.stdout + &run.stderr)
}

#[test]
fn a_plan_comes_back_whole_and_its_secrets_are_encrypted() {
    let (sandbox, said) = import("");
    assert_eq!(sandbox.imported("one", "kismatic"), parsed(PLAN));
    assert_hides(&(sandbox.model_text() + &said), &["tr0ub4dor", "r3gistry-pass", "pr0xy-pass"]);
    let (_, listed) = said.split_once("without effect:\n").unwrap();
    let listed: Vec<&str> = listed.lines().map_while(|line| line.strip_prefix("  ")).collect();
    let add_ons = ["heapster", "dashboard", "package_manager", "rescheduler"].map(|name| format!("add_ons:{name}"));
    assert_eq!(listed.join(" "), format!("cluster:admin_password cluster:cloud_provider docker {}", add_ons.join(" ")));
    assert_mentions(&sandbox.read(DEFINITION), &["#   cluster:cloud_provider\n"]);
    let lint = sandbox.run("-b m lint").exits(0);
    assert_hides(&(lint.stdout + &lint.stderr), &["warning:"]);
    sandbox.ok("-b m generate --check");
    assert_mentions(&sandbox.ok("-b m docs"), &["kismatic:cluster:ssh:ssh_port"]);
}

#[test]
fn each_host_is_one_node_with_the_plans_settings() {
    let (sandbox, _) = import("");
    assert_eq!(sandbox.ok("-b m nodes"), "four\none\nthree\ntwo.example\n");
    assert_eq!(sandbox.ok("-b m nodes -t 'C@system.kubernetes.etcd and C@system.kubernetes.control'"), "one\n");
    assert_eq!(sandbox.ok("-b m nodes -t C@system.kubernetes.worker"), "four\nthree\ntwo.example\n");
    let one = "
        linux: {address: 10.0.0.1, install_packages: true, update_hosts_file: true, proxy: {http: 'http://walker:pr0xy-passphrase@proxy.example:3128'}}
        containerd: {registry: {server: 'registry.example:5000', username: puller, password: r3gistry-passphrase}}
        kmodel:
          ssh: {host: 192.0.2.1, user: deploy, port: 2222, key: /keys/deploy, sudo: true}
          pki: {authorities: {harbour-etcd: {lifetime: 43800h, certificate_lifetime: 8760h}}}
        kubernetes:
          name: harbour
          api: {host: api.example, port: 6443, names: [api, 192.0.2.1]}
          network: {pod_range: 172.16.0.0/16, service_range: 172.20.0.0/16}
          cni: {provider: calico, calico: {mode: routed, log_level: warning, workload_mtu: 1400, tunnel_mtu: 1380}}
          apiserver: {options: {v: 3, event-ttl: 2h}}
          controller_manager: {options: {node-monitor-period: 10s}}
          scheduler: {options: {v: '2'}}
          node: {labels: {a: etcd, b: master, c: master}}";
    sandbox.ok("-b m secret generate");
    assert_keeps(&parsed(one), &sandbox.imported("one", "parameters"));
    let two = "
        linux: {hostname: two.example, nfs: {/mnt/nfs/nas.example/exports/data: {host: nas.example, path: /exports/data}}}
        kubernetes: {node: {labels: {a: worker, b: ingress, c: storage}, taints: []}, kubelet: {options: {max-pods: '50', v: '4'}}}";
    assert_keeps(&parsed(two), &sandbox.imported("two.example", "parameters"));
    assert_mentions(&sandbox.imported("one", "linux:proxy:bypass").to_string(), &["\"git.example\",\".corp.example\""]);
    let dedicated = json!([{"key": "dedicated", "value": "ingress", "effect": "NoSchedule"}]);
    assert_eq!(sandbox.imported("four", "kubernetes:node:taints"), dedicated);
}

#[test]
fn deprecated_fields_move_and_defaults_fill_in() {
    let (sandbox, said) = import(
        "cluster.allow_package_installation = false; cluster.networking.type = routed; features.package_manager.enabled = false;
         docker_registry = {address: old.example, port: 8443};
         add_ons = {dashbard: {disable: true}, heapster: {options: {heapster_replicas: 5, influxdb_pvc_name: claim}}}",
    );
    let plan = sandbox.imported("one", "kismatic");
    let add_ons = "
        dashboard: {disable: true}
        package_manager: {disable: true, provider: helm}
        cni: {disable: false, provider: calico, options: {calico: {mode: routed, log_level: info, workload_mtu: 1500, felix_input_mtu: 1440}}}
        heapster:
          disable: false
          options:
            influxdb: {pvc_name: claim}
            heapster: {replicas: 5, service_type: ClusterIP, sink: 'influxdb:http://heapster-influxdb.kube-system.svc:8086'}";
    assert_eq!(
        (&plan["add_ons"], &plan["docker_registry"]),
        (&parsed(add_ons), &json!({"server": "old.example:8443"}))
    );
    assert_hides(&plan.to_string(), &["allow_package", "features", "\"type\""]);
    assert_eq!(sandbox.imported("one", "linux:install_packages"), false);
    assert_eq!(said.matches("is deprecated").count(), 7);
    assert_mentions(&said, &["replaces the other value of `cluster:disable_package_installation`"]);
}

#[test]
fn the_fields_of_later_releases_import() {
    let edits = "cluster.version = v1.10.5; -cluster.admin_password; cluster.certificates.apiserver_cert_extra_sans = 'a.example,192.0.2.99';
        docker = {disable: false, logs: {driver: json-file, opts: {max-size: 50m}}, storage: {direct_lvm_block_device: {path: '', thinpool_percent: '95'}}};
        additional_files = [{hosts: [all], source: /a, destination: /b, skip_validation: true}];
        add_ons.cni.provider = weave; add_ons.cni.options.weave.password = w3ave-passphrase; add_ons.cni.options.portmap.disable = true;
        add_ons.dns = {provider: coredns, options: {replicas: 3}}; add_ons.metrics_server.disable = true;
        add_ons.dashboard.options = {service_type: NodePort, node_port: '30443'}; add_ons.package_manager.options.helm.namespace = tools;
        -master.load_balanced_fqdn; -master.load_balanced_short_name; master.load_balancer = lb.example:443;
        worker.nodes.1.taints = [{key: gpu, value: '', effect: NoExecute}]; cluster.invented_later = 1";
    let (sandbox, said) = import(edits);
    assert_keeps(&parsed(&edited(PLAN, edits)), &sandbox.imported("one", "kismatic"));
    assert_mentions(
        &said,
        &["weave is not bundled", "  cluster:invented_later\n", "  additional_files\n", "  cluster:version\n"],
    );
    assert_eq!(said.matches("not a known key").count(), 1);
    assert_hides(&sandbox.model_text(), &["w3ave"]);
    let wanted =
        "{api: {host: lb.example, port: 443, names: [a.example, 192.0.2.99, 192.0.2.1]}, cni: {provider: none},
        addons: {dns: {replicas: 3}}, node: {taints: [{key: gpu, effect: NoExecute}]}}";
    assert_keeps(&parsed(wanted), &sandbox.json("-b m render three kubernetes"));
}

#[test]
fn an_edit_has_effect_at_once_or_is_refused_until_generate() {
    let (sandbox, _) = import("");
    sandbox.edit(DEFINITION, "event-ttl: 2h", "event-ttl: 5h");
    assert_eq!(sandbox.imported("one", "kubernetes:apiserver:options:event-ttl"), "5h");
    sandbox.ok("-b m secret rekey");
    sandbox.ok("-b m generate --check");
    sandbox.edit(DEFINITION, "host: three", "host: five");
    let stale = sandbox.run("-b m lint -t one").exits(1);
    assert_mentions(&(stale.stdout + &stale.stderr), &["kmodel generate"]);
    assert_mentions(
        &sandbox.ok("-b m generate"),
        &["wrote nodes/_generated/five.yml", "removed nodes/_generated/three.yml"],
    );
    sandbox.ok("-b m lint -t one");
    sandbox.edit(DEFINITION, "expected_count: 2", "expected_count: 3");
    assert_mentions(&sandbox.fails("-b m generate"), &["expected-count", "definition.yml"]);
}

#[test]
fn the_registrys_certificate_is_copied_without_its_key() {
    let sandbox = Sandbox::new(&[]);
    sandbox.sh("openssl req -x509 -newkey ed25519 -nodes -subj /CN=ca -keyout key -out crt; cat key crt >both");
    sandbox.write("plan.yaml", edited(PLAN, &format!("docker_registry.CA = {}", sandbox.path("both").display())));
    sandbox.ok("import kismatic plan.yaml --into m");
    assert_eq!(sandbox.imported("three", "containerd:registry:ca"), sandbox.read("crt"));
    sandbox.sh("rm both");
    assert_mentions(
        &sandbox.run("import kismatic plan.yaml --into n").exits(0).stderr,
        &["set containerd:registry:ca"],
    );
}
