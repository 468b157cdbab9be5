include:
  - .deep.leaf
  - includes.glob.*
  - includes.sibling

own:
  test.nop:
    - comment: {{ [sls, slspath, tpldir, tplfile]|join(' ') }}
