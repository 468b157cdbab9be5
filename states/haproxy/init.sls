#!tera|yaml
{% include "lib/states.tera" %}

{{ <packages id="haproxy" names={["haproxy"]} /> }}

{% for name, listen in pillar.haproxy.listen %}
{{ <authority path={"/etc/haproxy/" ~ name ~ "-ca.crt"} name={listen.authority} /> }}
{% endfor %}

/etc/haproxy/haproxy.cfg:
  file.managed:
    - source: salt://haproxy/files/haproxy.cfg
    - template: tera
    - check_cmd: haproxy -c -f

haproxy:
  service.running:
    - enable: true
    - reload: true
    - watch:
      - file: /etc/haproxy/haproxy.cfg
      - x509: /etc/haproxy/*
