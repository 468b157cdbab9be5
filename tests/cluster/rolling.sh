# shellcheck shell=bash disable=SC2154
# Changes and failures, while a client keeps asking.

# One request through the shared address, never repeated. Prints its status.
request() {
    curl --silent --max-time 10 --output /dev/null --write-out '%{http_code}\n' --cacert client/certificate-authority \
        --cert client/client-certificate --key client/client-key "$@" \
        "https://$shared:8443/api/v1/namespaces/default/configmaps/counter" || true
}

read_and_write() {
    local count=0
    until [[ -e client/stop ]]; do
        request
        request -X PATCH -H 'Content-Type: application/merge-patch+json' --data "{\"data\": {\"n\": \"$((count += 1))\"}}"
        sleep 0.2
    done
}

# with_client COMMAND...: leaves the status of each request made meanwhile in logs/requests.
with_client() {
    local part client
    if [[ ! -d client ]]; then
        mkdir client
        for part in certificate-authority client-certificate client-key; do
            kubectl config view --raw -o "jsonpath={..$part-data}" | base64 -d >"client/$part"
        done
        kubectl create configmap counter >/dev/null
    fi
    rm -f client/stop
    background requests read_and_write
    client=$!
    "$@"
    touch client/stop
    wait "$client"
    (($(wc -l <logs/requests) >= 10)) || die "the client hardly ran"
}

# under_load COMMAND...: fails if any request fails while the command runs.
under_load() {
    with_client "$@"
    expect "failures among $(wc -l <logs/requests) reads and writes" none "$(grep -v '^200$' logs/requests || echo none)"
}

# of_controls COMMAND: its output on each control node, in one line.
of_controls() {
    local node
    for node in "${controls[@]}"; do on "$node" "$1"; done | xargs
}

count_running_with() { of_controls "pgrep -cf -- '^/usr/local/bin/$1 .*$2' || true"; }

check_rolling_option() {
    step "a changed API server option rolls through"
    change option '{kubernetes: {apiserver: {options: {event-ttl: 2h}}}}'
    under_load apply --target 'ctl*'
    expect "API servers that run with it" "1 1 1" "$(count_running_with kube-apiserver --event-ttl=2h)"
}

check_rolling_etcd() {
    step "a changed etcd option rolls through"
    change etcd '{etcd: {options: {snapshot-count: 20000}}}'
    with_client apply --target 'ctl*'
    # A write that is on its way when a member stops may fail, and the API server cannot safely repeat it.
    local failed
    failed=$(grep -vc '^200$' logs/requests || true)
    ((failed <= ${#controls[@]})) || die "$failed requests failed: more than one for each restarted member"
    echo "ok: $failed of $(wc -l <logs/requests) requests failed"
    expect "members that run with it" "1 1 1" "$(count_running_with etcd --snapshot-count=20000)"
}

# The serial numbers in every certificate file, and those that the servers present.
serials() {
    local node port
    for node in "${nodes[@]}"; do
        on "$node" "find /etc/etcd /etc/kubernetes -name '*.crt' ! -name '*ca.crt' -exec openssl x509 -noout -serial -in {} ';' 2>/dev/null" || true
        for port in 2379 2380 6443 10250; do
            openssl s_client -connect "${address[$node]}:$port" </dev/null 2>/dev/null | openssl x509 -noout -serial 2>/dev/null || true
        done
    done | sort
}

check_rolling_renewal() {
    step "renewing every certificate rolls through"
    serials >logs/serials-before
    kmodel pki renew
    under_load apply --target 'ctl* or cmp*'
    serials >logs/serials-after
    # 7 files and 3 ports on a control node; 3 files and 1 port on a worker.
    expect "certificates on disk and in use" 38 "$(wc -l <logs/serials-after)"
    expect "those not renewed" 0 "$(comm -12 logs/serials-{before,after} | wc -l)"
    eventually 30 in_pod cmp01 wget -qO- http://web.default.svc.cluster.local
    apply --target 'ctl* or cmp*' --exit-code
}

check_certificates() {
    step "openssl verifies every certificate against its own authority"
    local node file authority count=0
    for node in "${nodes[@]}"; do
        mkdir -p "certificates/$node"
        on "$node" "find /etc -name '*.crt' ! -path '/etc/ssl/*' ! -path '/etc/containerd/*' | tar -cT - 2>/dev/null" | tar -xC "certificates/$node"
    done
    while read -r file; do
        case $file in
        *etcd*) authority=etcd-ca ;;
        *front-proxy*) authority=front-proxy-ca ;;
        *) authority=ca ;;
        esac
        openssl verify -x509_strict -no-CApath -no-CAstore -CAfile "certificates/ctl01/etc/kubernetes/pki/$authority.crt" "$file" >/dev/null
        count=$((count + 1))
    done < <(find certificates -type f)
    expect "verified, the authorities' copies included" 44 "$count"
    kmodel pki status --target 'ctl* or cmp*' >logs/status
}

fail_to_apply() { ! kmodel apply "$@" &>logs/apply || die "apply $* succeeded"; }

check_bad_option_stops() {
    step "an option that breaks the API server stops at the first node"
    change bad '{kubernetes: {apiserver: {options: {no-such-flag: 1}}}, kmodel: {rollout: {health_timeout: 5}}}'
    under_load fail_to_apply --target 'ctl*'
    expect "nodes that were given it" "1 0 0" "$(of_controls 'grep -c no-such-flag /etc/systemd/system/kube-apiserver.service || true')"
    undo bad
    apply --target 'ctl*'
}

check_loss_of_a_node() {
    step "the control node that holds the shared address is lost"
    local node holder='' survivors=() since
    for node in "${controls[@]}"; do
        if on "$node" "ip address | grep -qF $shared/"; then holder=$node; else survivors+=("$node"); fi
    done
    expect "control nodes without the address" 2 "${#survivors[@]}"
    # The hub's end of its cable: nothing on the node gets to say goodbye.
    ip link set "host00${holder: -1}" down
    since=$SECONDS
    eventually 60 kubectl --request-timeout 3s create configmap after-the-loss --dry-run=server
    eventually 60 kubectl --request-timeout 3s label configmap counter --overwrite after=loss
    echo "ok: a write succeeded $((SECONDS - since)) s after $holder was lost"
    eventually 90 kubectl --request-timeout 5s create deployment late --image "$registry/pause:3.10.1"
    eventually 120 kubectl --request-timeout 5s wait --for condition=Available --timeout 5s deployment/late
    echo "ok: a new deployment was running after $((SECONDS - since)) s"

    change risky '{etcd: {options: {snapshot-count: 30000}}}'
    under_load fail_to_apply --target "${survivors[0]}"
    expect "refusals to restart a second etcd member" 1 "$(grep -c -m1 'would cost etcd its quorum' logs/apply)"
}
