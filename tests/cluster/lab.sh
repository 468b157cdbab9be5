# shellcheck shell=bash disable=SC2034,SC2154
# Five hosts, a copy of the bundled model that points at them, and ways to talk to both.

hub=10.77.0.1
shared=10.77.1.100
controls=(ctl01 ctl02 ctl03)
workers=(cmp01 cmp02)
nodes=("${controls[@]}" "${workers[@]}")
declare -A address=([ctl01]=10.77.1.1 [ctl02]=10.77.1.2 [ctl03]=10.77.1.3 [cmp01]=10.77.1.4 [cmp02]=10.77.1.5)

step() { printf '\n== %s (%d s)\n' "$*" "$SECONDS"; }

# expect WHAT WANTED GOT
expect() {
    [[ $2 == "$3" ]] || die "$1: expected '$2', got '$3'"
    echo "ok: $1: $3"
}

# eventually SECONDS COMMAND...
eventually() {
    local deadline=$((SECONDS + $1))
    until "${@:2}" &>logs/last-try; do
        ((SECONDS < deadline)) || die "not within $1 s: ${*:2}: $(<logs/last-try)"
        sleep 1
    done
}

# background NAME COMMAND...: runs until the test ends.
background() { "${@:2}" </dev/null &>"logs/$1" & }

on() { ssh -F fleet/ssh_config.direct "${address[$1]}" "${@:2}"; }

# All that kmodel prints is kept, to be searched for secrets.
kmodel() {
    "$KMODEL" --base model --ssh-config fleet/ssh_config.direct "$@" 2> >(tee -a logs/kmodel >&2) | tee -a logs/kmodel
}

# apply ARGUMENT...: leaves the report in logs/apply.
apply() {
    kmodel apply "$@" >logs/apply || die "apply $* failed: $(grep -A25 '^failed' logs/apply | head -80; tail -20 logs/apply)"
    grep -E '^(ctl|cmp|etcd)[0-9]+ ' logs/apply
}

kubectl() { "$programs/kubectl" --kubeconfig admin.conf --cache-dir kube-cache "$@"; }

etcdctl() {
    on "$1" etcdctl --cacert /etc/etcd/ca.crt --cert /etc/etcd/member.crt --key /etc/etcd/member.key \
        --endpoints https://127.0.0.1:2379 "${@:2}"
}

# change NAME YAML: adds a class with these parameters to the end of every node's list.
change() {
    echo "parameters: $2" >"model/classes/test/$1.yml"
    sed -i "/^parameters:/i\\  - test.$1" model/nodes/c*.yml
}

# undo NAME
undo() {
    rm "model/classes/test/$1.yml"
    sed -i "/^  - test.$1\$/d" model/nodes/c*.yml
}

copy_model() {
    local node
    mkdir -p model/classes/test
    cp -r "$repository"/{classes,nodes,states,kmodel.yml} model
    for node in "${nodes[@]}"; do
        sed -i "s/address: .*/address: ${address[$node]}/; /^parameters:/i\\  - test.overrides" "model/nodes/$node.yml"
    done
    cp "$repository/tests/cluster/overrides.yml" model/classes/test
    change registry "{containerd: {registry: {ca: \"$(sed -z 's/\n/\\n/g' registry/ca.pem)\", password: 'ENC[generate:password]'}}}"
    # A user namespace sees this machine's swap, but cannot turn it off.
    ! grep -q ^/ /proc/swaps || change swap '{linux: {disable_swap: false}}'
}

prepare() {
    local node
    openssl rand -hex 16 | tr -d '\n' >registry-password
    background mirror python3 -m http.server --bind "$hub" --directory "$cache/mirror" 8000
    start_registry
    push_image pause:3.10.1 '["busybox", "sleep", "inf"]' "$tools/bin/busybox"
    push_image busybox:test '["busybox"]' "$tools/bin/busybox"
    push_image coredns/coredns:v1.12.1 '["coredns"]' "$programs/coredns"
    copy_model
    for node in "${nodes[@]}"; do on "$node" 'systemctl is-system-running --wait >/dev/null || true'; done
    # Overlay mounts cannot be stacked on the hosts' overlay root.
    for node in "${workers[@]}"; do on "$node" 'mount --mkdir -t tmpfs tmpfs /var/lib/containerd'; done
}
