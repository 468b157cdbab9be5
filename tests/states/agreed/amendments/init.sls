include:
  - .base
  - .unwanted

extend:
  by id:
    cmd:
      - cwd: /new
      - require:
        - test: added
  echo by name:
    cmd.run:
      - runas: nobody

exclude:
  - sls: amendments.unwanted
  - id: dropped

added: test.nop
borrower:
  cmd.wait:
    - shell: /bin/bash
    - use:
      - cmd: lender
lender:
  cmd.wait:
    - cwd: /lent
    - shell: /bin/dash
    - use_in:
      - cmd: given
given: cmd.wait
