# line 5: of the template's output is | a: b: c
{% set text = "a: b: c" %}
x:
  test.nop:
    - comment: {{ text }}
