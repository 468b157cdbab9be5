kept: test.nop
dropped: test.nop
by id:
  cmd.wait:
    - cwd: /old
    - runas: daemon
    - require:
      - test: kept
named:
  cmd.wait:
    - name: echo by name
