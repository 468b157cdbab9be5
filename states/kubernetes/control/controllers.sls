#!tera|yaml
{% include "kubernetes/parts.tera" %}
{% set k8s = pillar.kubernetes %}
{% set key = "/etc/kubernetes/pki/service-account.key" %}

{{ <client name="kube-controller-manager" user="system:kube-controller-manager" local={true} watch={[key]} options={ {
  "bind-address": "127.0.0.1",
  "cluster-name": k8s.name,
  "allocate-node-cidrs": true,
  "cluster-cidr": k8s.network.pod_range,
  "service-cluster-ip-range": k8s.network.service_range,
  "root-ca-file": "/etc/kubernetes/pki/ca.crt",
  "service-account-private-key-file": key,
  "use-service-account-credentials": true,
  ...k8s.controller_manager.options,
} } /> }}

{{ <client name="kube-scheduler" user="system:kube-scheduler" local={true} options={ {
  "bind-address": "127.0.0.1",
  ...k8s.scheduler.options,
} } /> }}
