# line 3: same
{% for i in [1, 2] %}
same: test.nop
{% endfor %}
