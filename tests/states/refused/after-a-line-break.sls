# line 3: cannot use `+`
{% set a = 1 %}
{{ a + "x\n" + ("y\n"|upper) }}
