- __id__: kept
  __sls__: amendments.base
  state: test
  fun: nop
  name: kept
  order: 10000
- __id__: by id
  __sls__: amendments.base
  state: cmd
  fun: wait
  name: by id
  runas: daemon
  cwd: /new
  require:
    - test: kept
    - test: added
  order: 10002
- __id__: named
  __sls__: amendments.base
  state: cmd
  fun: run
  name: echo by name
  runas: nobody
  order: 10003
- __id__: added
  __sls__: amendments
  state: test
  fun: nop
  name: added
  order: 10005
- __id__: borrower
  __sls__: amendments
  state: cmd
  fun: wait
  name: borrower
  shell: /bin/bash
  cwd: /lent
  order: 10006
- __id__: lender
  __sls__: amendments
  state: cmd
  fun: wait
  name: lender
  cwd: /lent
  shell: /bin/dash
  order: 10007
- __id__: given
  __sls__: amendments
  state: cmd
  fun: wait
  name: given
  cwd: /lent
  shell: /bin/dash
  order: 10008
