# shellcheck shell=bash disable=SC2034,SC2154
# Another shape from the same classes: etcd on a node of its own, one node that is both control node and
# worker, no load balancer, and packages that the operator installs.

small_cluster() {
    nodes=(ctl01 ctl02) workers=(ctl01)
    prepare
    rm model/nodes/{ctl03,cmp01,cmp02}.yml
    sed -i '/kubernetes.etcd/d; s/kubernetes.balancer/kubernetes.worker/' model/nodes/ctl01.yml
    sed -i '/kubernetes.control/d; /kubernetes.balancer/d' model/nodes/ctl02.yml
    change small "{linux: {install_packages: false}, kubernetes: {api: {host: ${address[ctl01]}, port: 6443},
        addons: {dns: {enabled: false}, manifests: {own: {source: 'salt://own.yml'}}}}}"
    echo '{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "own"}}' >model/states/own.yml
    make_secrets

    step "a small cluster, whose packages are missing at first"
    fail_to_apply --target 'ctl*'
    expect "the first batch" 1 "$(grep -c 'batch 1 of 2, stage etcd: ctl02' logs/apply)"
    expect "requests to install them" 1 "$(grep -c 'install these first: iptables' logs/apply)"
    on ctl01 'apt-get -qy install --no-install-recommends containerd runc iptables conntrack' &>logs/apt
    apply --target 'ctl*'
    fetch_kubeconfig
    expect "ready nodes" ctl01 "$(ready_nodes)"
    expect "the user's own add-on" namespace/own "$(kubectl get namespace own -o name)"
    expect "deployments, with DNS turned off" 0 "$(kubectl get deployments --all-namespaces -o name | wc -l)"
    apply --target 'ctl*' --exit-code

    step "a changed pod range is refused"
    change range '{kubernetes: {network: {pod_range: 172.17.0.0/16}}}'
    fail_to_apply --target 'ctl*'
    grep -q -- '--allow-change kubernetes:network:pod_range' logs/apply || die "the refusal names no way on: $(<logs/apply)"
    expect "kube-proxy's range" 1 "$(on ctl01 grep -c 172.16.0.0/16 /etc/systemd/system/kube-proxy.service)"
}
