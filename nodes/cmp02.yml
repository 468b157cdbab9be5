classes:
  - system.kubernetes.worker
  - cluster.example
parameters:
  linux:
    address: 192.0.2.22
  kubernetes:
    node:
      labels:
        topology.kubernetes.io/zone: rack2
      taints:
        - {key: example.com/spare, value: 'true', effect: PreferNoSchedule}
