# shellcheck shell=bash disable=SC2154
# What runs on the cluster, and what only its API server gets to see.

in_pod() { kubectl exec "on-$1" -- busybox "${@:2}"; }

check_pods() {
    step "pods from the private registry, their network and DNS"
    local node peer
    for node in "${workers[@]}"; do
        eventually 60 kubectl run "on-$node" --image "$registry/busybox:test" --labels "on=$node" \
            --overrides "{\"spec\": {\"nodeSelector\": {\"kubernetes.io/hostname\": \"$node\"}}}" \
            -- sh -c 'busybox hostname >/index.html; exec busybox httpd -f -h /'
    done
    kubectl wait --for condition=Ready --timeout 120s pod/on-cmp01 pod/on-cmp02
    peer=$(kubectl get pod on-cmp02 -o 'jsonpath={.status.podIP}')
    expect "a pod on the other node, by address" on-cmp02 "$(in_pod cmp01 wget -qO- "http://$peer")"
    kubectl expose pod on-cmp02 --name web --port 80
    kubectl --namespace kube-system rollout status --timeout 120s deployment/coredns
    eventually 60 in_pod cmp01 wget -qO- http://web.default.svc.cluster.local
    expect "the same, by a service's name" on-cmp02 "$(<logs/last-try)"
    expect "the pods' name server" "nameserver 172.20.0.10" "$(in_pod cmp01 grep nameserver /etc/resolv.conf)"
}

describe_cmp02() {
    kubectl get node cmp02 -o 'jsonpath={.metadata.labels.topology\.kubernetes\.io/zone} {.spec.taints[*].key}' |
        xargs -n1 | LC_ALL=C sort | xargs
}

check_labels_and_taints() {
    step "labels and taints follow the model, and leave others' alone"
    kubectl taint node cmp02 by-hand:PreferNoSchedule
    expect "before" "by-hand example.com/spare rack2" "$(describe_cmp02)"
    sed -i 's/rack2/rack3/; s,example.com/spare,example.com/slow,' model/nodes/cmp02.yml
    apply --target 'ctl* or cmp*'
    expect "after" "by-hand example.com/slow rack3" "$(describe_cmp02)"
}

check_other_networks() {
    step "the API server accepts the manifests whose images cannot be had here"
    local provider
    for provider in calico flannel; do
        change network "{kubernetes: {cni: {provider: $provider}}}"
        kmodel show ctl01 --files -o json |
            python3 -c 'import json, sys; print(*[s["__file__"] for s in json.load(sys.stdin) if s["name"] == sys.argv[1]])' \
                "/etc/kubernetes/addons/$provider.yml" >"$provider.yml"
        undo network
        kubectl apply --dry-run=server --validate=strict --warnings-as-errors --filename "$provider.yml" >"logs/$provider"
        expect "daemon sets among $provider's $(wc -l <"logs/$provider") objects" 1 "$(grep -c ^daemonset "logs/$provider")"
    done
}
