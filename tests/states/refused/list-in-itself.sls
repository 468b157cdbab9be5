# line 2: cannot hold itself
{% set l = [] %}{% do l.append(l) %}
