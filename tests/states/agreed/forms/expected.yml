- __id__: first
  __sls__: forms
  state: test
  fun: nop
  name: first
  order: 0
- __id__: early
  __sls__: forms
  state: test
  fun: nop
  name: early
  order: 1
- __id__: shortest
  __sls__: forms
  state: test
  fun: nop
  name: shortest
  order: 10000
- __id__: no arguments
  __sls__: forms
  state: test
  fun: nop
  name: no arguments
  order: 10001
- __id__: function in the list
  __sls__: forms
  state: test
  fun: nop
  name: function in the list
  comment: before
  order: 10002
- __id__: two modules
  __sls__: forms
  state: cmd
  fun: wait
  name: 'true'
  order: 10003
- __id__: two modules
  __sls__: forms
  state: test
  fun: nop
  name: two modules
  order: 10004
- __id__: several
  __sls__: forms
  state: cmd
  fun: wait
  name: second
  cwd: /srv
  order: 10005.0001
- __id__: several
  __sls__: forms
  state: cmd
  fun: wait
  name: first
  cwd: /opt
  order: 10005.0002
- __id__: repeated argument
  __sls__: forms
  state: test
  fun: nop
  name: repeated argument
  comment: new
  order: 10006
- __id__: from the end
  __sls__: forms
  state: test
  fun: nop
  name: from the end
  order: 1010099
- __id__: last
  __sls__: forms
  state: test
  fun: nop
  name: last
  order: 1010100
