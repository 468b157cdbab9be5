# line 3: must be a list | test.nop: []
x:
  test.nop:
