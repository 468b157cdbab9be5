#!/bin/bash
# Gives the cluster its add-ons, and its nodes their labels and taints.
set -euo pipefail

kubectl() {
    env -u https_proxy /usr/local/bin/kubectl --kubeconfig /etc/kubernetes/admin.conf --server https://127.0.0.1:6443 "$@"
}

until kubectl get --raw /readyz &>/dev/null; do
    ((SECONDS < 120)) || { echo "the API server is not ready: see journalctl -u kube-apiserver" >&2 && exit 1; }
    sleep 1
done
kubectl apply --filename /etc/kubernetes/addons

# Kubernetes and operators set taints too, so an annotation remembers which ones came from the model.
taint() {
    local node=$1 old present
    shift
    present=$(kubectl get node "$node" -o 'jsonpath={range .spec.taints[*]} {.key}={.value}:{.effect}{end}')
    for old in $(kubectl get node "$node" -o 'jsonpath={.metadata.annotations.kmodel/taints}'); do
        [[ " $* " == *" $old "* || "$present " != *" $old "* ]] || kubectl taint node "$node" "$old-"
    done
    (($# == 0)) || kubectl taint --overwrite node "$node" "$@"
    kubectl annotate --overwrite node "$node" "kmodel/taints=$*"
}
{% for _, node in pillar.kubernetes.workers %}
taint {{ node.name | quote }}
{%- for taint in node.taints %} {{ (taint.key ~ "=" ~ taint.value | default(value="") ~ ":" ~ taint.effect) | quote }}{% endfor %}
{%- endfor %}
