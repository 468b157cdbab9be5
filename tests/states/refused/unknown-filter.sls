# line 2: there is no filter `uper` | did you mean `upper`
{{ "a"|uper }}: test.nop
