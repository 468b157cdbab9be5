#!yaml
b:
  test.nop: [comment: "{{ plain }}"]
