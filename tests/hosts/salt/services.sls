app:
  service.running:
    - enable: true
    - watch:
      - file: /srv/services/*
    - require:
      - file: /etc/systemd/system/app.service

idle:
  service.enabled:
    - require:
      - /etc/systemd/system/idle.service

unwanted: service.masked

cron:
  service.dead:
    - enable: false

/srv/services/conf:
  file.managed:
    - makedirs: true
    - contents: a

{% for name in ['app', 'idle'] %}
/etc/systemd/system/{{ name }}.service:
  file.managed:
    - contents: |
        [Service]
        ExecStartPre=/bin/sh -c 'echo started >>/srv/services/log'
        ExecStart=/bin/sleep infinity
        [Install]
        WantedBy=multi-user.target
{% endfor %}
