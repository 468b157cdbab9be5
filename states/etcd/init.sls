#!tera|yaml
{% include "lib/states.tera" %}
{% set etcd = pillar.etcd %}
{% set name = pillar._reclass_.name.full %}
{% set address = pillar.linux.address %}

etcd_user:
  user.present:
    - name: etcd
    - system: true
    - home: /var/lib/etcd
    - createhome: false
    - shell: /usr/sbin/nologin

/var/lib/etcd:
  file.directory:
    - user: etcd
    - mode: '0700'

etcd_archive:
  archive.extracted:
    - name: /opt/etcd
    - source: {{ etcd.archive.source | json }}
    - source_hash: {{ etcd.archive.source_hash | json }}
    - source_hash_update: true
    - options: --strip-components=1 --no-same-owner
    - enforce_toplevel: false

{% for program in ["etcd", "etcdctl"] %}
/usr/local/bin/{{ program }}:
  file.symlink:
    - target: /opt/etcd/{{ program }}
{% endfor %}

{{ <authority path="/etc/etcd/ca.crt" name={etcd.authority} /> }}
{{ <certificate path="/etc/etcd/member" authority={etcd.authority} name={name} hosts={[name, address, "127.0.0.1"]} user="etcd" /> }}
{{ <script path="/usr/local/lib/health/10-etcd" source="etcd/files/health.sh.tera" /> }}

{% set causes = ["etcd_archive", "/etc/etcd/ca.crt"] %}
{# etcd reads its own certificate anew for each connection, so a renewal needs no restart. #}
{{ <daemon name="etcd" user="etcd" watch={causes} options={ {
  "name": name,
  "data-dir": "/var/lib/etcd",
  "logger": "zap",
  "listen-client-urls": "https://" ~ address ~ ":2379,https://127.0.0.1:2379",
  "advertise-client-urls": "https://" ~ address ~ ":2379",
  "listen-peer-urls": "https://" ~ address ~ ":2380",
  "initial-advertise-peer-urls": "https://" ~ address ~ ":2380",
  "initial-cluster": [member ~ "=https://" ~ ip ~ ":2380" for member, ip in etcd.members] | sort,
  "initial-cluster-token": etcd.cluster,
  "client-cert-auth": true,
  "trusted-ca-file": "/etc/etcd/ca.crt",
  "cert-file": "/etc/etcd/member.crt",
  "key-file": "/etc/etcd/member.key",
  "peer-client-cert-auth": true,
  "peer-trusted-ca-file": "/etc/etcd/ca.crt",
  "peer-cert-file": "/etc/etcd/member.crt",
  "peer-key-file": "/etc/etcd/member.key",
  ...etcd.options,
} } /> }}

etcd_keeps_quorum:
  cmd.run:
    - name: /usr/local/lib/health/10-etcd may-restart
    - onchanges: {{ [...causes, "/etc/systemd/system/etcd.service"] | json }}
    - require:
      - /usr/local/lib/health/10-etcd
      - /etc/etcd/member.crt
    - require_in:
      - service: etcd
