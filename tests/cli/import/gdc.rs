use serde_json::json;

use super::{IP_BLOCK, USER_CLUSTER, assert_keeps, edited, parsed};
use crate::support::{Sandbox, assert_hides, assert_mentions};

const DEFINITION: &str = "m/classes/cluster/shop/definition.yml";

fn import(edits: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[("in/cluster.yaml", &edited(USER_CLUSTER, edits)), ("in/ip-block.yaml", IP_BLOCK)]);
    let said = sandbox.ok("import gdc in/cluster.yaml --into m");
    assert_mentions(&said, &["  vCenter\n", "  nodePools:*:cpus\n", "  loadBalancer:vips:ingressVIP\n"]);
    assert_hides(&said, &["podCIDR", "replicas", "labels"]);
    sandbox
}

#[test]
fn pools_become_nodes_and_the_files_come_back() {
    let sandbox = import("");
    assert_keeps(&parsed(USER_CLUSTER), &sandbox.imported("cp1", "gdc"));
    assert_eq!(sandbox.imported("cp1", "gdc_ip_blocks"), parsed(IP_BLOCK));
    assert_eq!(
        sandbox.ok("-b m nodes").replace('\n', " "),
        "cp1 cp2 shop-batch-1 shop-batch-2 shop-control-3 shop-web-2 shop-web-3 w1 "
    );
    for (node, wanted) in [
        (
            "cp2",
            "{linux: {address: 198.51.100.3}, kmodel: {rollout: {batch: 1}}, kubernetes: {network: {pod_range: 192.168.0.0/16}}}",
        ),
        (
            "w1",
            "{linux: {address: 198.51.100.10}, kmodel: {rollout: {batch: 3}}, kubernetes: {node: {labels: {tier: web}}}}",
        ),
        (
            "shop-batch-2",
            "{kmodel: {ssh: {host: 198.51.100.19}, rollout: {batch: 2}}, kubernetes: {node: {taints: [{key: batch, value: 'true', effect: NoSchedule}]}}}",
        ),
    ] {
        assert_keeps(&parsed(wanted), &sandbox.imported(node, "parameters"));
        assert_eq!(sandbox.imported(node, "applications"), json!([]));
    }
    let stages = parsed(&sandbox.read("m/kmodel.yml"))["stages"].clone();
    let members = |stage: &serde_json::Value| sandbox.ok(&format!("-b m nodes -t {}", stage["target"])).lines().count();
    assert_eq!(stages.as_array().unwrap().iter().map(members).collect::<Vec<_>>(), [3, 3, 2]);
    let lint = sandbox.run("-b m lint").exits(0);
    assert_hides(&(lint.stdout + &lint.stderr), &["warning:"]);
    assert!(!sandbox.path(".config").exists(), "an identity was made, though nothing is secret");
}

#[test]
fn defaults_follow_the_version() {
    let sandbox = import(
        "-network.ipMode; -network.podCIDR; -masterNode; -antiAffinityGroups; network.controlPlaneIPBlock.ips = [{ip: 198.51.100.2}];
         dataplaneV2 = {}; storage = {}; gkeOnPremAPI = {}; componentAccessServiceAccountKey.secretRef = {}",
    );
    let defaults = "{enableAdvancedCluster: false, enableControlplaneV2: true, enableDataplaneV2: true, advancedNetworking: false,
        multipleNetworkInterfaces: false, disableBundledIngress: false, antiAffinityGroups: {enabled: true},
        network: {ipMode: {type: dhcp}, podCIDR: 192.168.0.0/16}, masterNode: {cpus: 4, memoryMB: 8192, replicas: 1},
        dataplaneV2: {forwardMode: snat}, storage: {vSphereCSIDisabled: false}, gkeOnPremAPI: {enabled: true},
        componentAccessServiceAccountKey: {secretRef: {version: latest}}, stackdriver: {disableVsphereResourceMetrics: false},
        loadBalancer: {metalLB: {addressPools: [{avoidBuggyIPs: false, manualAssign: false}, {}]}},
        nodePools: [{}, {bootDiskSizeGB: 40, osImageType: ubuntu_containerd, enableLoadBalancer: false}]}";
    assert_keeps(&parsed(defaults), &sandbox.imported("shop-web-1", "gdc"));
    sandbox.edit(DEFINITION, "1.31.100", "1.29.100");
    let old = sandbox.imported("shop-web-1", "gdc");
    assert_eq!((&old["enableDataplaneV2"], old.get("enableAdvancedCluster")), (&json!(false), None));
}

#[test]
fn diff_rejects_a_new_pod_range_and_accepts_more_replicas() {
    let sandbox = import("");
    sandbox.commit();
    sandbox.edit(DEFINITION, "podCIDR: 192.168.0.0/16", "podCIDR: 172.24.0.0/16");
    let refused = sandbox.run("-b m diff").exits(1);
    assert_mentions(&(refused.stdout + &refused.stderr), &["`gdc:network:podCIDR` is immutable"]);
    sandbox.sh("git checkout -q m");
    sandbox.edit(DEFINITION, "replicas: 3\n        labels", "replicas: 4\n        labels");
    assert_mentions(&sandbox.ok("-b m diff"), &["replicas"]);
    let stale = sandbox.run("-b m lint").exits(0);
    assert_mentions(&(stale.stdout + &stale.stderr), &["generated-files-are-current"]);
    assert_mentions(
        &sandbox.run("-b m generate --check").exits(1).stdout,
        &["missing nodes/_generated/shop-web-4.yml"],
    );
    sandbox.ok("-b m generate");
    assert_mentions(&sandbox.ok("-b m diff"), &["shop-web-4"]);
    sandbox.write(
        DEFINITION,
        edited(
            &sandbox.read(DEFINITION),
            "parameters.gdc.nodePools = [{name: web, cpus: 4, memoryMB: 8192, replicas: 3}]",
        ),
    );
    assert_mentions(&sandbox.ok("-b m generate"), &["removed classes/_generated/shop/pool/batch.yml"]);
    sandbox.ok("-b m lint");
}

#[test]
fn a_deprecated_section_warns_from_its_version_on() {
    let metering = "usageMetering = {bigQueryProjectID: p, bigQueryDatasetID: d, bigQueryServiceAccountKeyPath: k, enableConsumptionMetering: true}";
    for (version, warnings) in [("1.29.0", 0), ("1.30.0", 1)] {
        let cluster =
            edited(USER_CLUSTER, &format!("{metering}; gkeOnPremVersion = {version}; enableDataplaneV2 = true"));
        let files = [("cluster.yaml", cluster.as_str()), ("ip-block.yaml", IP_BLOCK)];
        let imported = super::checked(kmodel::import::Format::Gdc, &files, &[]).unwrap();
        assert_eq!(imported.warnings.to_string().matches("usageMetering` is deprecated").count(), warnings);
    }
}
