#!/bin/bash
# Succeeds if kubelet and kube-proxy answer, and the cluster counts this node as ready.
set -e
# A worker that is also one of a new cluster's first etcd members has no API to talk to yet.
! /usr/local/lib/health/10-etcd waiting 2>/dev/null || exit 0
for port in 10248 10256; do
    curl --silent --show-error --fail --noproxy '*' --max-time 5 --output /dev/null "http://127.0.0.1:$port/healthz"
done
{#- Without a pod network, no node becomes ready. #}
{%- if pillar.kubernetes.cni.provider != "none" %}
ready=$(/usr/local/bin/kubectl --kubeconfig /etc/kubernetes/kubelet.conf get node {{ pillar.linux.hostname | quote }} \
    -o 'jsonpath={.status.conditions[?(@.type=="Ready")]}')
[[ $ready == *'"status":"True"'* ]] || { echo "the node is not ready: $ready" >&2 && exit 1; }
{%- endif %}
