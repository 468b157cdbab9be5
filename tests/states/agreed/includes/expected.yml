- __id__: sibling
  __sls__: includes.sibling
  state: test
  fun: nop
  name: sibling
  order: 10000
- __id__: leaf
  __sls__: includes.deep.leaf
  state: test
  fun: nop
  name: leaf
  comment: includes.deep.leaf includes/deep includes_deep includes.deep includes:deep includes.deep green green
  order: 10001
- __id__: a
  __sls__: includes.glob.a
  state: test
  fun: nop
  name: a
  comment: '2'
  order: 10002
- __id__: b
  __sls__: includes.glob.b
  state: test
  fun: nop
  name: b
  comment: '{{ plain }}'
  order: 10003
- __id__: own
  __sls__: includes
  state: test
  fun: nop
  name: own
  comment: includes includes includes includes/init.sls
  order: 10004
