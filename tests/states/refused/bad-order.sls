# line 3: `order` must be
x:
  test.nop: [order: soon]
