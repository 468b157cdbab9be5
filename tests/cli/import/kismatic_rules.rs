//! Each rule of a plan file, broken.

use kmodel::import::Format;

use super::{PLAN, assert_rules, checked, edited};

#[track_caller]
fn assert_plan_rules(table: &str) {
    assert_rules(table, |edits| checked(Format::Kismatic, &[("plan.yaml", &edited(PLAN, edits))], &[]));
}

#[test]
fn required_fields_cannot_be_missing_or_blank() {
    let own = "cluster.name cluster.admin_password cluster.networking.pod_cidr_block cluster.networking.service_cidr_block \
        cluster.certificates.expiry cluster.certificates.ca_expiry cluster.ssh.user cluster.ssh.ssh_key cluster.ssh.ssh_port \
        add_ons.package_manager.provider master.load_balanced_fqdn master.load_balanced_short_name \
        nfs.nfs_volume.0.nfs_host nfs.nfs_volume.0.mount_path cluster etcd master worker etcd.nodes master.nodes worker.nodes";
    let of_roles = ["etcd", "master", "worker", "ingress", "storage"]
        .map(|role| format!("{role}.expected_count {role}.nodes.0.host {role}.nodes.0.ip"))
        .join(" ");
    let case =
        |path: &str| format!("-{path} => {0}` is required\n{path} = '' => {0}` is required\n", path.replace('.', ":"));
    assert_plan_rules(&own.split_whitespace().chain(of_roles.split(' ')).map(case).collect::<String>());
}

#[test]
fn every_field_has_a_kind() {
    fn paths(path: &str, value: &serde_json::Value) -> Vec<String> {
        match (value.as_object(), value.as_array()) {
            (Some(map), _) if !map.is_empty() => {
                map.iter().flat_map(|(key, item)| paths(&format!("{path}.{key}"), item)).collect()
            }
            (_, Some(items)) => paths(&format!("{path}.0"), &items[0]),
            _ => vec![path[1..].to_owned()],
        }
    }
    let case = |path: &String| format!("{path} = [x] => {}`\n", path.replace('.', ":"));
    assert_plan_rules(&paths("", &super::parsed(PLAN)).iter().map(case).collect::<String>());
}

#[test]
fn choices_formats_and_rules_across_fields_hold() {
    assert_plan_rules(
        "
        => ok
        cluster.disable_package_installation = maybe => not of type \"boolean\"
        cluster.allow_package_installation = maybe => not of type \"boolean\"
        features.package_manager.enabled = maybe => not of type \"boolean\"
        add_ons.dashbard.disable = maybe; -add_ons.dashboard => not of type \"boolean\"
        add_ons.heapster.options.heapster_replicas = two => not of type \"integer\"
        docker_registry.address = a; docker_registry.port = b => not of type \"integer\"
        cluster.ssh.ssh_port = ssh => not of type \"integer\"
        cluster.ssh.ssh_port = 70000 => maximum
        cluster.ssh.ssh_key = keys/deploy => ssh_key` does not match
        cluster.ssh.ssh_key = keys/deploy; -cluster.admin_password; cluster.version = v1.10.5 => ok
        cluster.networking.type = bridged => must be one of [overlay, routed]
        cluster.networking.pod_cidr_block = 172.16.0.0 => cidr
        cluster.networking.service_cidr_block = 172.20.0.0/40 => cidr
        cluster.networking.service_cidr_block = 172.16.4.0/24 => overlaps
        cluster.networking.https_proxy = proxy.example => does not match
        cluster.certificates.expiry = soon => duration
        cluster.certificates.ca_expiry = 17520 => duration
        cluster.cloud_provider.provider = azur => must be one of [aws, azure,
        cluster.cloud_provider.provider = rackspace => ok
        cluster.disconnected_installation = true; -docker_registry => docker_registry` is required
        cluster.disconnected_installation = true; -docker_registry.server => docker_registry` breaks
        cluster.netwroking = {a: b} => not a known key
        cluster.from_the_future = true => ok
        docker.storage.direct_lvm.enabled = true => block_device` is required
        docker_registry.server = https://registry.example => server` does not match
        docker_registry.CA = ca.pem => CA` does not match
        -docker_registry.password => password
        add_ons.cni.provider = flannel => must be one of [calico, weave, contiv, custom]
        add_ons.cni.options.calico.mode = vxlan => must be one of [overlay, routed]
        add_ons.cni.options.calico.log_level = error => must be one of [warning, info, debug]
        add_ons.cni.options.calico.workload_mtu = 100 => minimum
        add_ons.heapster.options.heapster.service_type = Ingress => must be one of [ClusterIP,
        add_ons.package_manager.provider = apt => must be one of [helm]
        etcd.expected_count = 3 => there are 1 of `kismatic:etcd:nodes:*`, but must be exactly 3
        master.expected_count = 2 => expected-count
        worker.expected_count = 1 => expected-count
        ingress.expected_count = 0 => expected-count
        storage.nodes = [] => expected-count
        storage = {expected_count: 0, nodes: []}; -ingress => ok
        worker.nodes.1.ip = three.example => address
        worker.nodes.1.internalip = 10.0.0 => address
        worker.nodes.1.host = ../three => hostname
        worker.nodes.1.host = two.example => listed-once
        worker.nodes.1.ip = 192.0.2.4 => four has the same `ip` as three
        worker.nodes.1.internalip = 10.0.0.1 => own-address
        worker.nodes.1.internalip = 172.16.0.9 => overlaps
        worker.nodes.1.labels = {a b: c} => `a b` is not allowed as a key
        master.nodes.0.ip = 192.0.2.9 => `ip` of one differs between its roles etcd and master
        storage.nodes.0.kubelet.option_overrides.v = 5 => differs between its roles worker and storage
        storage.nodes.0.kubelet.option_overrides.v = 4 => ok
        -ingress.nodes.0.kubelet => differs between its roles worker and ingress
        nfs.nfs_volume.0.mount_path = data => does not match
        nfs.nfs_volume.0.mount_path = /../../../etc => breaks
        ",
    );
}
