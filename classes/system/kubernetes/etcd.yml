# Role: a member of the cluster's etcd, on a control node or on a node of its own.
classes:
  - system.kubernetes
  - service.etcd.server
exports:
  etcd: ${kubernetes:name}
parameters:
  etcd:
    members: $[ exports:address if exports:etcd == self:kubernetes:name ]
