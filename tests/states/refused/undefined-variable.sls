# line 4: `pillar.port` is undefined
{% load_yaml as a %}b: 1{% endload %}
x:
  test.nop: [comment: {{ pillar.port }}]
