# line 2: cannot compare a string with an integer
{% if "1.8" > 1 %}{% endif %}
