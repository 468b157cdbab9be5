#!tera|yaml
{% include "lib/states.tera" %}

{% for name, repository in pillar.linux.repositories %}
{{ ("linux_repository_" ~ name) | json }}:
  pkgrepo.managed:
    - name: {{ repository.source | json }}
    - file: {{ ("/etc/apt/sources.list.d/" ~ name ~ ".list") | json }}
    - clean_file: true
    {%- if repository.key_url %}
    - key_url: {{ repository.key_url | json }}
    {%- endif %}
{% endfor %}

{{ <packages id="linux" names={["openssl", "curl", ...(["kmod"] if pillar.linux.modules else []), ...(["nfs-common"] if pillar.linux.nfs else [])]} /> }}
