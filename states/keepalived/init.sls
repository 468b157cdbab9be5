#!tera|yaml
{% include "lib/states.tera" %}

{{ <packages id="keepalived" names={["keepalived"]} /> }}

/etc/keepalived/keepalived.conf:
  file.managed:
    - source: salt://keepalived/files/keepalived.conf
    - template: tera
    - mode: '0600'
    - makedirs: true

keepalived:
  service.running:
    - enable: true
    - reload: true
    - watch:
      - file: /etc/keepalived/keepalived.conf
