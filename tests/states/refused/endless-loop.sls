# line 2: limit
{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}
