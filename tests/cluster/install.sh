# shellcheck shell=bash disable=SC2154
# From fresh hosts to a cluster.

fetch_kubeconfig() { on ctl01 kubectl --kubeconfig /etc/kubernetes/admin.conf config view --flatten >admin.conf; }

ready_nodes() { kubectl get nodes | awk '$2 == "Ready" { print $1 }' | xargs; }

files_of_hosts() {
    local node
    for node in "${nodes[@]}"; do on "$node" 'hostname; find /etc /opt /usr/local /var/lib -printf "%p %C@\n"'; done | sha256sum
}

check_dry_run() {
    step "a dry run, before any secret, authority or package exists"
    local before
    before=$(files_of_hosts)
    change extras '{linux: {proxy: {http: "http://proxy.example:3128"}, nfs: {/srv/data: {host: nas.example, path: /data}}}}'
    apply --target 'ctl* or cmp*' --dry-run
    undo extras
    expect "planned NFS mounts" 1 "$(grep -c 'mount nas.example:/data at /srv/data' logs/apply)"
    expect "planned proxy settings" 1 "$(grep -c '+no_proxy=.*172.20.0.0/16.*ctl01' logs/apply)"
    expect "the hosts' files" "$before" "$(files_of_hosts)"
}

check_control_plane() {
    step "the control plane"
    local node
    apply --target 'ctl*'
    expect "healthy etcd members" 3 "$(etcdctl ctl01 endpoint health --cluster 2>&1 | grep -c 'is healthy')"
    ! on ctl01 curl -s --cacert /etc/etcd/ca.crt https://127.0.0.1:2379/health || die "etcd serves a client without a certificate"
    fetch_kubeconfig
    expect "kubectl's server" "https://$shared:8443" "$(kubectl config view -o 'jsonpath={..server}')"
    expect "the API through the shared address" ok "$(kubectl get --raw /readyz)"
    expect "the API's address for pods" 172.20.0.1 "$(kubectl get service kubernetes -o 'jsonpath={.spec.clusterIP}')"
    for node in "${controls[@]}"; do expect "the name of $node" "$node" "$(on "$node" hostname)"; done
}

check_workers() {
    step "the workers"
    apply --target 'cmp*'
    expect "ready nodes" "cmp01 cmp02" "$(ready_nodes)"
    # The scripts are templates, so only their results can be checked.
    mkdir scripts
    on ctl01 'tar -cC /usr/local lib/health sbin/kube-addons' | tar -xC scripts
    on cmp01 'tar -cC /usr/local lib/health bin/pod-routes' | tar -xC scripts
    find scripts -type f -exec shellcheck {} +
}

check_nothing_changes() {
    step "a second apply"
    apply --target 'ctl* or cmp*' --exit-code
}
