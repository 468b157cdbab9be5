{% for topic in ['calls', 'filters', 'methods', 'operators', 'scopes', 'serializers', 'spelling', 'trimmed'] %}
/nowhere/{{ topic }}:
  file.managed:
    - source: salt://jinja/files/{{ topic }}.jinja
    - template: jinja
{% endfor %}
