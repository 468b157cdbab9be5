shortest: test.nop
no arguments:
  test.nop: []
function in the list:
  test:
    - comment: before
    - nop
two modules:
  test.nop: []
  cmd:
    - wait
    - name: 'true'
several:
  cmd.wait:
    - cwd: /srv
    - names:
      - second
      - first:
        - cwd: /opt
      - second
last:
  test.nop: [order: last]
early:
  test.nop: [order: 1]
first:
  test.nop: [order: first]
from the end:
  test.nop: [order: -1]
repeated argument:
  test.nop:
    - comment: old
    - comment: new
