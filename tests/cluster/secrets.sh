# shellcheck shell=bash disable=SC2154
# The cluster's secrets, and the places where they must not turn up.

# The lines of private keys that are long enough to be unique.
key_lines() { sed -n '/BEGIN.*PRIVATE KEY/,/END.*PRIVATE KEY/p' | grep -oE '[A-Za-z0-9+/]{64}'; }

watch_processes() {
    while sleep 0.2; do
        pgrep --list-full . | grep -oF -f needles -e "--service-cluster-ip-range=172.20" || true
    done
}

make_secrets() {
    step "secrets and authorities"
    local key file
    fail_to_apply --target 'ctl*'
    grep -q 'kmodel secret generate' logs/apply || die "an apply without secrets gave no advice: $(<logs/apply)"
    kmodel secret init
    kmodel secret edit "$PWD/model/classes/test/registry.yml" containerd:registry:password <registry-password
    kmodel secret generate
    kmodel pki init
    {
        for key in containerd:registry:password kubernetes:secrets:{vrrp_password,encryption_key}; do
            "$KMODEL" --base model render ctl01 "$key" --show-secrets -o json | tr -d '"'
        done
        printf 'puller:%s' "$(<registry-password)" | base64 -w0 && echo
        for file in "$PWD"/model/{classes/cluster/example.yml,pki/*.yml}; do "$KMODEL" --base model secret show "$file" | key_lines; done
    } >needles
    background processes watch_processes
}

collect_host_logs() {
    local node
    kmodel show ctl01 --files >/dev/null
    kmodel show cmp01 --files >/dev/null
    kmodel inventory >/dev/null
    for node in "${nodes[@]}"; do
        on "$node" 'journalctl --no-pager --all; find /var/log /var/lib/kmodel /tmp /var/tmp -type f ! -name "*.journal" -exec cat {} +' >"logs/$node"
        on "$node" "find /etc -name '*.key' -exec cat {} +" | key_lines >>needles
    done
}

check_secrets() {
    step "no secret is in any output, log, process list or file of the model"
    # The search must find them where they belong, or it proves nothing.
    expect "found in containerd's own file" 1 "$(on cmp01 cat /etc/containerd/config.toml | grep -cFf needles)"
    grep -q service-cluster logs/processes || die "the process lists were not watched"
    grep -q 'Started kube-apiserver' logs/ctl01 || die "the journals were not collected"
    expect "files with any of $(sort -u needles | wc -l) secret strings" none "$(grep -rlaFf needles logs model || echo none)"
}
