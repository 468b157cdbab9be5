//! Each rule of a user-cluster file, broken.

use kmodel::enforce::Fixed;
use kmodel::import::{Assumption, Format, Imported};
use kmodel::model::Model;
use kmodel::problem::Problems;
use kmodel::value::Value;

use super::{IP_BLOCK, USER_CLUSTER, assert_rules, checked, edited, parsed};
use crate::support::{Sandbox, project};

/// Words that stand for several edits.
const SHORTHANDS: [(&str, &str); 10] = [
    (
        "SEESAW",
        "OLD; -loadBalancer.metalLB; loadBalancer.kind = Seesaw; loadBalancer.seesaw = {ipBlockFilePath: s.yaml, vrid: 7, masterIP: 198.51.100.41, cpus: 4, memoryMB: 3072}",
    ),
    (
        "BIGIP",
        "OLD; -loadBalancer.metalLB; loadBalancer.kind = F5BigIP; loadBalancer.f5BigIP = {address: 203.0.113.9, partition: p, credentials: {fileRef: {path: a, entry: b}}}",
    ),
    (
        "OLD",
        "gkeOnPremVersion = 1.29.0-gke.1; enableControlplaneV2 = false; -network.controlPlaneIPBlock; -privateRegistry",
    ),
    (
        "TOPOLOGY",
        "ADVANCED; MANUAL; -vCenter; -network.hostConfig; -network.vCenter; -network.controlPlaneIPBlock; -masterNode.vsphere; -nodePools.1.vsphere.datastore; storage.vSphereCSIDisabled = true",
    ),
    ("MANUAL", "-loadBalancer.metalLB; loadBalancer.kind = ManualLB"),
    (
        "PORTS",
        "loadBalancer.manualLB = {ingressHTTPNodePort: 30001, ingressHTTPSNodePort: 30002, controlPlaneNodePort: 30003, konnectivityServerNodePort: 30004}",
    ),
    ("ADVANCED", "enableAdvancedCluster = true"),
    (
        "PREPARED",
        "preparedSecrets.namespace = gke-onprem-secrets-shop; vCenter.credentials = {secretRef: {version: '1'}}",
    ),
    (
        "NICS",
        "multipleNetworkInterfaces = true; network.additionalNodeInterfaces = [{networkName: n, type: static, ipBlockFilePath: n.yaml}]",
    ),
    (
        "EXTRAS",
        "secretsEncryption = {mode: GeneratedKey, generatedKey: {keyVersion: 1}}; usageMetering = {bigQueryProjectID: p, bigQueryDatasetID: d, bigQueryServiceAccountKeyPath: k, enableConsumptionMetering: false}",
    ),
];

fn cluster(edits: &str) -> String {
    edited(
        USER_CLUSTER,
        &SHORTHANDS.iter().fold(edits.to_owned(), |edits, (word, meaning)| edits.replace(word, meaning)),
    )
}

fn import(edits: &str, admin: &str, assumptions: &[Assumption]) -> Result<Imported, Problems> {
    let (cluster, admin) = (cluster(edits), format!("{{kind: AdminCluster, {admin}}}"));
    checked(
        Format::Gdc,
        &[("cluster.yaml", &cluster), ("ip-block.yaml", IP_BLOCK), ("admin.yaml", &admin)],
        assumptions,
    )
}

const SAME_VCENTER: &str = "vCenter: {address: 203.0.113.20}";

#[track_caller]
fn assert_cluster_rules(table: &str) {
    assert_rules(table, |edits| import(edits, SAME_VCENTER, &[]));
}

/// Expands lines `EDITS: PATH PATH…` to one case for each path.
fn each(table: &str, case: impl Fn(&str, &str) -> String) -> String {
    let lines = table.lines().filter_map(|line| line.rsplit_once(':'));
    lines
        .flat_map(|(edits, paths)| paths.split_whitespace().map(move |path| (edits, path)))
        .map(|(edits, path)| case(edits, path) + "\n")
        .collect()
}

#[test]
fn required_fields_cannot_be_missing() {
    let table = "
        : name gkeOnPremVersion loadBalancer nodePools gkeConnect stackdriver
        : network.hostConfig network.hostConfig.dnsServers network.hostConfig.ntpServers network.ipMode.ipBlockFilePath
        : network.controlPlaneIPBlock network.controlPlaneIPBlock.netmask network.controlPlaneIPBlock.gateway
        : network.controlPlaneIPBlock.ips network.controlPlaneIPBlock.ips.0.ip network.vCenter vCenter.datacenter
        : loadBalancer.kind loadBalancer.vips.controlPlaneVIP loadBalancer.vips.ingressVIP loadBalancer.metalLB
        : loadBalancer.metalLB.addressPools.0.name loadBalancer.metalLB.addressPools.0.addresses
        : nodePools.0.name nodePools.0.cpus nodePools.0.memoryMB nodePools.0.replicas nodePools.1.taints.0.effect
        : nodePools.1.vsphere.tags.0.category nodePools.1.vsphere.tags.0.name
        : gkeConnect.projectID gkeConnect.registerServiceAccountKeyPath
        : stackdriver.projectID stackdriver.clusterLocation stackdriver.serviceAccountKeyPath
        : cloudAuditLogging.projectID cloudAuditLogging.clusterLocation cloudAuditLogging.serviceAccountKeyPath
        EXTRAS: secretsEncryption.mode secretsEncryption.generatedKey usageMetering.bigQueryProjectID usageMetering.bigQueryDatasetID
        EXTRAS: usageMetering.bigQueryServiceAccountKeyPath usageMetering.enableConsumptionMetering
        EXTRAS; secretsEncryption.generatedKey.disabled = true: secretsEncryption.generatedKey.keyVersion
        NICS: network.additionalNodeInterfaces network.additionalNodeInterfaces.0.networkName
        NICS: network.additionalNodeInterfaces.0.type network.additionalNodeInterfaces.0.ipBlockFilePath
        OLD: network.hostConfig
        OLD; MANUAL; PORTS: loadBalancer.manualLB loadBalancer.manualLB.ingressHTTPNodePort loadBalancer.manualLB.ingressHTTPSNodePort
        OLD; MANUAL; PORTS: loadBalancer.manualLB.controlPlaneNodePort loadBalancer.manualLB.konnectivityServerNodePort
        SEESAW; -network.ipMode: network.hostConfig
        SEESAW: loadBalancer.seesaw loadBalancer.seesaw.ipBlockFilePath loadBalancer.seesaw.vrid loadBalancer.seesaw.masterIP
        SEESAW: loadBalancer.seesaw.cpus loadBalancer.seesaw.memoryMB
        BIGIP: loadBalancer.f5BigIP loadBalancer.f5BigIP.address loadBalancer.f5BigIP.partition
        BIGIP: loadBalancer.f5BigIP.credentials.fileRef.path loadBalancer.f5BigIP.credentials.fileRef.entry";
    assert_cluster_rules(&each(table, |edits, path| {
        format!("{edits}; -{path} => {}` is required", path.replace('.', ":"))
    }));
}

#[test]
fn values_are_checked() {
    assert_cluster_rules(
        "
        name = a-name-of-exactly-forty-characters-12345 => ok
        name = a-name-of-exactly-forty-characters-123456 => longer than 40
        name = Shop => name` does not match
        name = 1shop => name` does not match
        name = shop- => name` does not match
        nodePools.0.name = a-name-of-exactly-forty-characters-123456 => longer than 40
        nodePools.0.name = web_1 => name` does not match
        nodePools.0.name = -web => name` does not match
        nodePools.0.name = web- => name` does not match
        nodePools.0.name = batch => pool-names
        gkeOnPremVersion = latest => does not match
        nodePool = [{name: a}] => not a known key
        autoRepair.enabled = sometimes => not of type \"boolean\"
        masterNode.cpus = many => not of type \"integer\"
        PREPARED; preparedSecrets.namespace = shop => namespace` does not match
        PREPARED; vCenter.credentials.secretRef.version = newest => version` does not match
        componentAccessServiceAccountKey.secretRef.version = v1 => version` does not match
        stackdriver.serviceAccountKey.secretRef.version = v1 => version` does not match
        vCenter.datastore = disks/fast => datastore` does not match
        masterNode.vsphere.datastore = disks/fast => datastore` does not match
        network.vCenter.networkName = 100% => networkName` does not match
        network.vCenter.networkName = /north/network/100%25 => ok
        network.hostConfig.dnsServers = [203.0.113.1, 203.0.113.2, 203.0.113.3, 203.0.113.4] => more than 3 items
        network.ipMode.type = manual => must be one of [dhcp, static]
        network.serviceCIDR = 10.96.0.0/24; network.podCIDR = 192.168.0.0/18 => ok
        network.serviceCIDR = 10.96.0.0/25 => room-for-services
        network.podCIDR = 192.168.0.0/19 => room-for-pods
        network.podCIDR = 192.168.0.0 => cidr
        network.serviceCIDR = 192.168.4.0/24 => overlaps `gdc:network:podCIDR`
        network.controlPlaneIPBlock.ips.0.ip = 192.168.0.9 => overlaps `gdc:network:podCIDR`
        network.controlPlaneIPBlock.ips.0.ip = 198.51.100.17 => overlaps `gdc_ip_blocks
        network.serviceCIDR = 198.51.100.0/24 => ips:0:ip` overlaps `gdc:network:serviceCIDR`
        loadBalancer.vips.controlPlaneVIP = 10.96.0.9 => overlaps `gdc:network:serviceCIDR`
        loadBalancer.vips.ingressVIP = 192.168.0.9 => overlaps `gdc:network:podCIDR`
        loadBalancer.vips.ingressVIP = front => ipv4
        vCenter.address = 192.168.0.9 => servers-outside
        network.hostConfig.dnsServers.0 = 10.96.0.9 => servers-outside
        network.hostConfig.ntpServers.0 = 192.168.0.9 => servers-outside
        BIGIP; loadBalancer.f5BigIP.address = 192.168.0.9 => servers-outside
        SEESAW; loadBalancer.seesaw.masterIP = 192.168.0.9 => overlaps
        SEESAW; loadBalancer.seesaw.vrid = 0 => minimum
        SEESAW; loadBalancer.seesaw.vrid = 256 => maximum
        loadBalancer.kind = Nginx => must be one of
        loadBalancer.metalLB.addressPools.0.addresses.0 = 198.51.100.64 => does not match
        loadBalancer.metalLB.addressPools.0.addresses.0 = 198.51.100.70-198.51.100.64 => address-range
        loadBalancer.metalLB.addressPools.0.addresses.0 = 192.168.0.0/28 => pools-apart
        dataplaneV2.forwardMode = nat => must be one of [snat, dsr]
        masterNode.memoryMB = 8190 => multiple of 4
        masterNode.replicas = 2 => must be one of [1, 3]
        masterNode.replicas = 1 => one-address-each
        nodePools.0.memoryMB = 8190 => multiple of 4
        nodePools.0.replicas = 2 => there are 2 `replicas` of `gdc:nodePools:*` without `taints`
        nodePools.0.replicas = 1; -nodePools.1.taints => ok
        nodePools.0.replicas = 8 => no address left for shop-batch-2
        -network.ipMode; nodePools.0.replicas = 99999999999 => limit of 1000
        nodePools.0.gkeOnPremVersion = 1.30.0-gke.1; nodePools.1.gkeOnPremVersion = '' => ok
        nodePools.0.gkeOnPremVersion = 1.32.0-gke.1 => not-ahead-of-the-cluster
        nodePools.0.osImageType = debian => must be one of
        nodePools.0.osImageType = windows => osImage` is required
        nodePools.0.labels = {kubernetes.io/role: a} => /role` is not allowed as a key
        nodePools.0.labels = {node.k8s.io/role: a} => /role` is not allowed as a key
        nodePools.0.labels = {googleapis.com/role: a} => /role` is not allowed as a key
        nodePools.0.labels = {notk8s.io/role: a} => ok
        nodePools.1.taints.0.effect = Never => must be one of
        nodePools.1.vsphere.hostgroups = [a, b] => more than 1 item
        nodePools.1.autoscaling.minReplicas = 0 => minimum
        nodePools.1.autoscaling.minReplicas = 5 => bounds-in-order
        nodePoolUpdatePolicy.maximumConcurrentNodePoolUpdate = 2 => must be one of [0, 1]
        EXTRAS; secretsEncryption.mode = KMS => must be one of [GeneratedKey]
        ",
    );
}

#[test]
fn conditions_and_versions_are_checked() {
    assert_cluster_rules(
        "
        SEESAW => ok
        BIGIP => ok
        OLD; MANUAL; PORTS => ok
        MANUAL; PREPARED; NICS; EXTRAS => ok
        ADVANCED => ok
        gkeOnPremVersion = 1.30.0-gke.1; enableAdvancedCluster = false => enableAdvancedCluster` must not be set
        OLD; gkeOnPremVersion = 1.16.0-gke.1 => location` must not be set
        OLD; gkeOnPremVersion = 1.30.0-gke.1 => true was expected
        SEESAW; gkeOnPremVersion = 1.30.0-gke.1 => must be one of [MetalLB, ManualLB]
        BIGIP; gkeOnPremVersion = 1.30.0-gke.1 => must be one of [MetalLB, ManualLB]
        SEESAW; enableControlplaneV2 = true => kind` breaks
        gkeOnPremVersion = 1.29.0-gke.1; enableDataplaneV2 = true; MANUAL => manualLB` is required
        gkeOnPremVersion = 1.29.0-gke.1; enableDataplaneV2 = false => true was expected
        enableDataplaneV2 = false => true was expected
        OLD; advancedNetworking = true; enableDataplaneV2 = false => true was expected
        OLD; network.controlPlaneIPBlock.gateway = 198.51.100.1 => controlPlaneIPBlock` must not be set
        OLD; privateRegistry.address = other.example => address` must not be set
        PORTS => manualLB` must not be set
        loadBalancer.kind = ManualLB => metalLB` must not be set
        loadBalancer.seesaw.vrid = 1 => seesaw` must not be set
        loadBalancer.f5BigIP.partition = p => f5BigIP` must not be set
        NICS; multipleNetworkInterfaces = false => additionalNodeInterfaces` must not be set
        vCenter.storagePolicyName = gold => storagePolicyName` must not be set
        vCenter.storagePolicyName = gold; vCenter.datastore = '' => ok
        masterNode.vsphere.storagePolicyName = gold => storagePolicyName` must not be set
        nodePools.1.vsphere.storagePolicyName = gold => storagePolicyName` must not be set
        -vCenter.datastore => vCenter` breaks
        -vCenter.cluster; -vCenter.resourcePool => vCenter` breaks
        -vCenter; -network.vCenter => ok
        preparedSecrets.namespace = gke-onprem-secrets-shop => fileRef` must not be set
        PREPARED; -preparedSecrets => secretRef` must not be set
        privateRegistry.credentials.secretRef.version = latest => secretRef` must not be set
        PREPARED; privateRegistry.credentials = {secretRef: {version: latest}, fileRef: {path: a}} => fileRef` must not be set
        ADVANCED; EXTRAS => secretsEncryption` must not be set
        ADVANCED; antiAffinityGroups.enabled = true => false was expected
        ADVANCED; nodePools.0.osImageType = cos => must be one of [ubuntu_cgv2, ubuntu_containerd]
        ADVANCED; cloudAuditLogging.serviceAccountKeyPath = other.json => one-logging-key
        masterNode.topologyDomains = [a] => topologyDomains` must not be set
        nodePools.0.topologyDomains = [a] => topologyDomains` must not be set
        authentication.oidc.clientID = a => oidc` must not be set
        stackdriver.projectID = other => one-project
        cloudAuditLogging.projectID = other => one-project
        cloudAuditLogging.clusterLocation = us-east1 => one-region
        gkeOnPremAPI.location = us-east1 => one-region
        gkeConnect.location = us-east1 => fleet-region
        gkeConnect.location = global => ok
        gkeOnPremAPI.enabled = false => location` must not be set
        ",
    );
}

#[test]
fn the_admin_cluster_and_assumptions_change_the_rules() {
    let removed =
        ": preparedSecrets vCenter network.hostConfig network.vCenter network.controlPlaneIPBlock masterNode.vsphere
        : nodePools.1.vsphere.datastore nodePools.1.vsphere.storagePolicyName nodePools.1.vsphere.hostgroups";
    let topology =
        each(removed, |_, path| format!("TOPOLOGY; {path} = a => {}` must not be set", path.replace('.', ":")))
            + "TOPOLOGY; masterNode.topologyDomains = [a]; nodePools.0.topologyDomains = [a] => ok
        TOPOLOGY; masterNode.topologyDomains = [a, b] => more than 1 item
        TOPOLOGY; nodePools.0.topologyDomains = [a, b] => more than 1 item
        TOPOLOGY; gkeOnPremVersion = 1.30.0-gke.1 => gkeOnPremVersion` does not match
        TOPOLOGY; enableAdvancedCluster = false => true was expected
        TOPOLOGY; network.ipMode = {type: dhcp} => ipBlockFilePath` is required
        TOPOLOGY; loadBalancer.kind = MetalLB => \"ManualLB\" was expected
        TOPOLOGY; NICS => false was expected
        TOPOLOGY; storage.vSphereCSIDisabled = false => true was expected
        TOPOLOGY; masterNode.replicas = 1 => 3 was expected";
    assert_rules(&topology, |edits| import(edits, "infraConfigFilePath: infra.yaml", &[]));
    let other_vcenter = "=> ok
        OLD => true was expected
        vCenter = {address: a.example}; -network.vCenter => network:vCenter` is required
        -vCenter.credentials => credentials` is required";
    assert_rules(other_vcenter, |edits| import(edits, "vCenter: {address: admin.example}", &[]));
    let existing =
        "stackdriver.projectID = other; gkeConnect.location = us-east1; authentication.oidc.clientID = a => ok
        -stackdriver => ok
        SEESAW; gkeOnPremVersion = 1.30.0-gke.1; enableDataplaneV2 = false => ok
        SEESAW; gkeOnPremVersion = 1.30.0-gke.1; enableDataplaneV2 = true => kind` breaks";
    assert_rules(existing, |edits| import(edits, SAME_VCENTER, &[Assumption::Existing, Assumption::NoStackdriver]));
}

#[test]
fn immutable_fields_cannot_change() {
    let immutable = "
        : name enableAdvancedCluster multipleNetworkInterfaces advancedNetworking enableVMTracking dataplaneV2.forwardMode
        : vCenter.address vCenter.datacenter vCenter.cluster vCenter.resourcePool vCenter.datastore vCenter.folder
        : privateRegistry.address network.hostConfig.dnsServers network.hostConfig.ntpServers network.hostConfig.searchDomainsForDNS
        : network.ipMode.type network.ipMode.ipBlockFilePath network.serviceCIDR network.podCIDR network.vCenter.networkName
        : network.controlPlaneIPBlock.netmask network.controlPlaneIPBlock.gateway network.controlPlaneIPBlock.ips
        : loadBalancer.vips.controlPlaneVIP loadBalancer.vips.ingressVIP loadBalancer.kind
        : masterNode.replicas masterNode.vsphere.datastore masterNode.topologyDomains
        : gkeConnect.projectID gkeConnect.location gkeOnPremAPI.location stackdriver.projectID stackdriver.clusterLocation
        : stackdriver.enableVPC cloudAuditLogging.projectID cloudAuditLogging.clusterLocation
        vCenter.storagePolicyName = a; masterNode.vsphere.storagePolicyName = a: vCenter.storagePolicyName masterNode.vsphere.storagePolicyName
        PREPARED; NICS: preparedSecrets.namespace network.additionalNodeInterfaces
        PORTS: loadBalancer.manualLB.ingressHTTPNodePort loadBalancer.manualLB.ingressHTTPSNodePort
        PORTS: loadBalancer.manualLB.controlPlaneNodePort loadBalancer.manualLB.konnectivityServerNodePort
        SEESAW: loadBalancer.seesaw.ipBlockFilePath loadBalancer.seesaw.vrid loadBalancer.seesaw.masterIP
        SEESAW: loadBalancer.seesaw.vCenter.networkName loadBalancer.seesaw.enableHA loadBalancer.seesaw.disableVRRPMAC
        EXTRAS: secretsEncryption.mode usageMetering.bigQueryProjectID usageMetering.bigQueryDatasetID
        EXTRAS: usageMetering.bigQueryServiceAccountKeyPath usageMetering.enableConsumptionMetering";
    let mutable = "
        : vCenter.caCertPath vCenter.credentials.fileRef.path componentAccessServiceAccountKeyPath privateRegistry.caCertPath
        : disableBundledIngress storage.vSphereCSIDisabled masterNode.cpus masterNode.memoryMB masterNode.autoResize.enabled
        : nodePools.0.cpus nodePools.0.replicas nodePools.0.labels nodePools.1.taints nodePools.1.vsphere.datastore
        : loadBalancer.metalLB.addressPools.0.name loadBalancer.metalLB.addressPools.0.addresses antiAffinityGroups.enabled
        : gkeConnect.registerServiceAccountKeyPath stackdriver.serviceAccountKeyPath autoRepair.enabled
        SEESAW; EXTRAS: loadBalancer.seesaw.cpus secretsEncryption.generatedKey.keyVersion";
    let table = each(immutable, |edits, path| format!("{edits} | {path} = other => {}`", path.replace('.', ":")))
        + &each(mutable, |edits, path| format!("{edits} | {path} = other => ok"))
        + "| gkeOnPremVersion = 1.32.0-gke.1 => ok
        | vCenter.datastore = ''; vCenter.storagePolicyName = gold; masterNode.vsphere.datastore = '' => ok
        | enableControlplaneV2 = false => enableControlplaneV2`
        | enableDataplaneV2 = false => enableDataplaneV2`
        enableControlplaneV2 = false; enableDataplaneV2 = false | enableControlplaneV2 = true; enableDataplaneV2 = true => ok
        OLD | enableControlplaneV2 = true => enableControlplaneV2`
        OLD | enableDataplaneV2 = true => enableDataplaneV2`
        | nodePools.0.name = front => nodePools`
        | nodePools.0.topologyDomains = [a] => nodePools:web:topologyDomains`
        | nodePools = [{name: batch}] => ok
        | nodePools = [{name: new}, {name: batch}, {name: web}] => ok
        | -gkeOnPremAPI => gkeOnPremAPI:enabled`
        | gkeOnPremAPI = {enabled: false}; -stackdriver => ok
        ADVANCED | loadBalancer.metalLB.addressPools.1.name = other => addressPools`
        ADVANCED | loadBalancer.metalLB.addressPools.0.addresses = [198.51.100.64/28] => addressPools:front:addresses`
        ADVANCED | loadBalancer.metalLB.addressPools.1 = {name: back, addresses: [198.51.100.96/30, 198.51.100.100/30]} => ok";
    let cases: Vec<(&str, &str, &str)> = (table.lines().map(|line| line.split_once('|').unwrap()))
        .map(|(before, rest)| rest.split_once("=> ").map(|(change, words)| (before, change, words)).unwrap())
        .collect();
    let sandbox =
        Sandbox::new(&[("classes/gdc.yml", &std::fs::read_to_string(project("src/import/gdc/contract.yml")).unwrap())]);
    for (index, (before, change, _)) in cases.iter().enumerate() {
        for (side, edits) in [("old", before.to_string()), ("new", format!("{before}; {change}"))] {
            let node = serde_json::json!({"classes": ["gdc"], "parameters": {"gdc": parsed(&cluster(&edits))}});
            sandbox.write(&format!("nodes/{side}{index}.yml"), kmodel::yaml::emit::document(&Value::from(&node)));
        }
    }
    let model = Model::open(sandbox.path("")).unwrap();
    for (index, (_, change, words)) in cases.iter().enumerate() {
        let [old, new] = ["old", "new"].map(|side| model.render(&format!("{side}{index}")).unwrap());
        let refused =
            Fixed::of(&new).forbidden_changes(&new.parameters, &Fixed::of(&old).record(), "before", &[]).to_string();
        assert!(if *words == "ok" { refused.is_empty() } else { refused.contains(words) }, "{change}: {refused}");
    }
}
