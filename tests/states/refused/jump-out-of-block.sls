# line 3: `break` cannot leave
{% for i in [1] %}{% with %}
{% break %}{% endwith %}{% endfor %}
