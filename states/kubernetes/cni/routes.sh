#!/bin/bash
# For the bridge network: routes each other node's pod range to that node, as nodes come and go.
set -euo pipefail
pods={{ pillar.kubernetes.network.pod_range | quote }}
self={{ pillar.linux.address | quote }}

# Only traffic that leaves the pod network takes the node's address.
rule=(POSTROUTING --table nat --source "$pods" ! --destination "$pods" --jump MASQUERADE)
iptables --wait --check "${rule[@]}" 2>/dev/null || iptables --wait --append "${rule[@]}"

/usr/local/bin/kubectl --kubeconfig /etc/kubernetes/kube-proxy.conf get nodes --watch \
    -o 'jsonpath={.spec.podCIDR} {.status.addresses[?(@.type=="InternalIP")].address}{"\n"}' |
    while read -r range address _; do
        [[ -z $address || $address == "$self" ]] || ip route replace "$range" via "$address" || true
    done
