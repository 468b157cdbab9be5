# Role: API server, controller manager and scheduler.
classes:
  - system.kubernetes
  - service.kubernetes.control
exports:
  control: ${kubernetes:name}
parameters:
  kubernetes:
    etcd_servers: $[ exports:address if exports:etcd == self:kubernetes:name ]
    workers: $[ exports:node if exports:worker == self:kubernetes:name ]
