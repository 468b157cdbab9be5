# line 4: two states of the module `file`
x:
  file.managed: []
  file.absent: []
