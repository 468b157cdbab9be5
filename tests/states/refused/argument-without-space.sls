# line 4: is not a `name: value` pair
x:
  test.nop:
    - comment:text
