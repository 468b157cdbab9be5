classes:
  - system.kubernetes.worker
  - cluster.example
parameters:
  linux:
    address: 192.0.2.21
  kubernetes:
    node:
      labels:
        topology.kubernetes.io/zone: rack1
