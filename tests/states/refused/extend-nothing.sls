# line 3: cannot extend `ghost`
extend:
  ghost:
    test: [comment: x]
