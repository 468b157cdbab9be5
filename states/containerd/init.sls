#!tera|yaml
{% include "lib/states.tera" %}
{% set registry = pillar.containerd.registry %}

{{ <packages id="containerd" names={pillar.containerd.packages} /> }}

/etc/containerd/config.toml:
  file.managed:
    - source: salt://containerd/files/config.toml
    - template: tera
    - mode: '0600'
    - makedirs: true
    - dir_mode: '0755'

{% if registry.ca %}
containerd_registry_ca:
  file.managed:
    - name: {{ ("/etc/containerd/certs.d/" ~ registry.server ~ "/ca.crt") | json }}
    - contents_pillar: containerd:registry:ca
    - makedirs: true
{% endif %}

/etc/systemd/system/containerd.service.d/proxy.conf:
  file.managed:
    - contents: ['[Service]', EnvironmentFile=-/etc/default/kmodel-proxy]
    - makedirs: true

include:
  - linux.proxy

{# Containers keep running while containerd restarts. #}
containerd:
  service.running:
    - enable: true
    - watch:
      - file: /etc/containerd/config.toml
      - file: /etc/systemd/system/containerd.service.d/proxy.conf
      - file: /etc/default/kmodel-proxy
