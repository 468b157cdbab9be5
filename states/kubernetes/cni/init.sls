#!tera|yaml
{% include "kubernetes/parts.tera" %}
{% set cni = pillar.kubernetes.cni %}

{{ <packages id="kubernetes" names={["iptables", "iproute2", "conntrack"]} /> }}

kubernetes_cni_plugins:
  archive.extracted:
    - name: /opt/cni/bin
    - source: {{ cni.plugins.source | json }}
    - source_hash: {{ cni.plugins.source_hash | json }}
    - source_hash_update: true
    - options: --no-same-owner
    - enforce_toplevel: false

{# Calico and flannel are add-ons too: a pod on each node does the rest. #}
{% if cni.provider == "bridge" %}
/etc/cni/bridge.template:
  file.managed:
    - source: salt://kubernetes/cni/bridge.template
    - makedirs: true
{% elif cni.provider == "flannel" %}
/etc/cni/net.d/10-flannel.conflist:
  file.serialize:
    - serializer: json
    - makedirs: true
    - dataset:
        cniVersion: 0.3.1
        name: pods
        plugins:
          - {type: flannel, delegate: {isDefaultGateway: true, hairpinMode: true}}
          - {type: portmap, capabilities: {portMappings: true}}
{% endif %}
