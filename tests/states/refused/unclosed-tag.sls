# line 3: invalid template
a: test.nop
{% for x in %}
