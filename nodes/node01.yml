# This machine. It needs no root, and writes only to demo-out/ and .kmodel/ in this folder.
classes:
  - service.demo
parameters:
  _param:
    demo_audience: node01
  kmodel:
    transport: local
    ledger: .kmodel/ledger
