#!jinja|json
{"a": {"test.nop": [{"comment": "{{ 1 + 1 }}"}]}}
