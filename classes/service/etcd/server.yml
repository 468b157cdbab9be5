classes:
  - service.etcd
applications:
  - etcd
