# shellcheck shell=bash disable=SC2034,SC2154
# A cluster from a Kismatic plan, reached as a user with sudo, with images from the plan's registry.

write_plan() {
    cat >plan.yaml <<END
cluster:
  name: planned
  admin_password: $(openssl rand -hex 12)
  disconnected_installation: true
  networking: {pod_cidr_block: 172.24.0.0/16, service_cidr_block: 172.28.0.0/16, update_hosts_files: true}
  certificates: {expiry: 2400h, ca_expiry: 17520h}
  ssh: {user: deploy, ssh_key: $PWD/deploy.key, ssh_port: 22}
  kube_apiserver: {option_overrides: {event-ttl: 2h}}
  kubelet: {option_overrides: {max-pods: "50"}}
docker_registry: {address: $hub, port: 5000, CA: $PWD/registry/ca.pem, username: puller, password: "$(<registry-password)"}
add_ons:
  cni: {provider: custom}
etcd:
  expected_count: 1
  nodes: [{host: ctl01, ip: ${address[ctl01]}}]
master:
  expected_count: 1
  load_balanced_fqdn: ${address[ctl01]}
  load_balanced_short_name: ctl01
  nodes: [{host: ctl01, ip: ${address[ctl01]}}]
worker:
  expected_count: 1
  nodes: [{host: cmp01, ip: ${address[cmp01]}, labels: {tier: worker}, kubelet: {option_overrides: {max-pods: "42"}}}]
ingress:
  expected_count: 1
  nodes: [{host: cmp01, ip: ${address[cmp01]}, labels: {tier: ingress}, kubelet: {option_overrides: {max-pods: "42"}}}]
END
}

add_deploy_user() {
    on "$1" 'useradd -m -p "*" deploy && echo "deploy ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/deploy &&
        runuser deploy -c "mkdir ~/.ssh && cat >~/.ssh/authorized_keys"' <deploy.key.pub
}

imported_cluster() {
    local node
    nodes=(ctl01 cmp01) workers=(cmp01)
    address+=([cmp01]=10.77.1.2)
    prepare
    ssh-keygen -q -t ed25519 -N '' -f deploy.key
    for node in "${nodes[@]}"; do add_deploy_user "$node"; done

    step "a Kismatic plan"
    mv model example
    write_plan
    HOME=$PWD kmodel import kismatic plan.yaml --into model
    ! grep -rqFf registry-password model || die "the model holds the registry's password"
    # What these hosts need, without what the plan sets. Calico cannot run on them, so the plan asks for no pod network.
    mkdir model/classes/test
    sed -E '/^    (registry|offline|api|network):/d; s/^    cni:/&\n      provider: bridge/' \
        example/classes/test/overrides.yml >model/classes/test/overrides.yml
    ! grep -q ^/ /proc/swaps || sed -i 's/^  linux:/&\n    disable_swap: false/' model/classes/test/overrides.yml
    sed -i '/^parameters:/i\  - test.overrides' model/classes/cluster/planned/init.yml
    kmodel secret generate
    kmodel pki init
    apply --target '*'

    fetch_kubeconfig
    expect "the API" ok "$(kubectl get --raw /readyz)"
    expect "the API's address for pods" 172.28.0.1 "$(kubectl get service kubernetes -o 'jsonpath={.spec.clusterIP}')"
    expect "the API server's option" 1 "$(on ctl01 pgrep -fc '^/usr/local/bin/kube-apiserver.*--event-ttl=2h')"
    expect "ready nodes" cmp01 "$(ready_nodes)"
    expect "the later role's label, and the node's own option" "ingress 42" \
        "$(kubectl get node cmp01 -o 'jsonpath={.metadata.labels.tier} {.status.capacity.pods}')"
    on ctl01 "openssl x509 -in /etc/kubernetes/pki/apiserver.crt -checkend $((2390 * 3600)) &&
        ! openssl x509 -in /etc/kubernetes/pki/apiserver.crt -checkend $((2410 * 3600))" >/dev/null ||
        die "the API's certificate does not have the plan's lifetime"
    kubectl --namespace kube-system wait --for condition=Available --timeout 120s deployment/coredns
    apply --target '*' --exit-code
}
