#!tera|yaml
{% for path, share in pillar.linux.nfs %}
{{ path | json }}:
  mount.mounted:
    - device: {{ (share.host ~ ":" ~ share.path) | json }}
    - fstype: nfs
    - opts: {{ share.options | default(value="defaults") | json }}
    - mkmnt: true
{% endfor %}
