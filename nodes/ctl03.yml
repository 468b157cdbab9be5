classes:
  - system.kubernetes.etcd
  - system.kubernetes.control
  - system.kubernetes.balancer
  - cluster.example
parameters:
  linux:
    address: 192.0.2.13
