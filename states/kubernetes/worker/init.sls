#!tera|yaml
{% include "kubernetes/parts.tera" %}
{% set k8s = pillar.kubernetes %}
{% set name = pillar.linux.hostname %}
{% set serving = "/etc/kubernetes/pki/kubelet-server" %}

include:
  - kubernetes.common

{{ <certificate path={serving} authority={k8s.authority} name={"kubelet:" ~ name} hosts={[name, pillar.linux.address]} /> }}

{# A pod cannot reach systemd-resolved's loopback address, so it gets the servers behind it. #}
{% set resolved = "127.0.0.53" in grains_get(key="dns:nameservers", default=[]) %}
/etc/kubernetes/kubelet.yml:
  file.serialize:
    - dataset: {{ slsutil_merge(obj_a={
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {"x509": {"clientCAFile": "/etc/kubernetes/pki/ca.crt"} },
        "tlsCertFile": serving ~ ".crt",
        "tlsPrivateKeyFile": serving ~ ".key",
        "cgroupDriver": "systemd" if pillar.containerd.runc.SystemdCgroup else "cgroupfs",
        "clusterDomain": k8s.network.domain,
        "clusterDNS": [<service_address of="dns" />],
        "resolvConf": "/run/systemd/resolve/resolv.conf" if resolved else "/etc/resolv.conf",
        "failSwapOn": pillar.linux.disable_swap,
        "registerWithTaints": k8s.node.taints,
      }, obj_b=k8s.kubelet.config) | json }}

{{ <client name="kubelet" user={"system:node:" ~ name} group="system:nodes" after="containerd.service"
  watch={["/etc/kubernetes/kubelet.yml", serving ~ ".crt"]} options={ {
  "config": "/etc/kubernetes/kubelet.yml",
  "hostname-override": name,
  "node-ip": pillar.linux.address,
  ...k8s.kubelet.options,
} } /> }}

{{ <client name="kube-proxy" user="system:kube-proxy" options={ {
  "hostname-override": name,
  "cluster-cidr": k8s.network.pod_range,
  ...k8s.proxy.options,
} } /> }}

{% if k8s.cni.provider == "bridge" %}
{{ <script path="/usr/local/bin/pod-routes" source="kubernetes/cni/routes.sh.tera" /> }}
{{ <daemon name="pod-routes" options={ {} } watch={["/usr/local/bin/pod-routes", "/etc/kubernetes/pki/kube-proxy.crt"]} /> }}
{% endif %}

{{ <script path="/usr/local/lib/health/30-worker" source="kubernetes/worker/health.sh.tera" /> }}
