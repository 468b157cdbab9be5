#!tera|yaml
{% include "kubernetes/parts.tera" %}
{% set k8s = pillar.kubernetes %}
{% set bundled = [
  "cluster",
  ...([k8s.cni.provider] if k8s.cni.provider in ["calico", "flannel"] else []),
  ...(["dns"] if k8s.addons.dns.enabled else []),
] %}

include:
  - kubernetes.control

{% for name in bundled %}
/etc/kubernetes/addons/{{ name }}.yml:
  file.managed:
    - source: salt://kubernetes/addons/{{ name }}.yml
    - template: tera
    - makedirs: true
{% endfor %}

{% for name, manifest in k8s.addons.manifests %}
{{ ("/etc/kubernetes/addons/extra-" ~ name ~ ".yml") | json }}:
  file.managed:
    - source: {{ manifest.source | json }}
    - source_hash: {{ manifest.source_hash | default(value=none) | json }}
    - mode: '0600'
{% endfor %}

kubernetes_addons_folder:
  file.directory:
    - name: /etc/kubernetes/addons
    - clean: true
    - require:
      - file: /etc/kubernetes/addons/*

{{ <script path="/usr/local/sbin/kube-addons" source="kubernetes/addons/apply.sh.tera" /> }}

{# On a first install, the node that completes etcd's quorum is the first that can do this. #}
kubernetes_addons:
  cmd.run:
    - name: /usr/local/sbin/kube-addons
    - unless: /usr/local/lib/health/10-etcd waiting
    - order: last
    - onchanges:
      - file: /etc/kubernetes/addons/*
      - file: /usr/local/sbin/kube-addons
    - require:
      - sls: kubernetes.control.apiserver
      - file: kubernetes_addons_folder
