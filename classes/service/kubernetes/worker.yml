classes:
  - service.containerd
  - service.kubernetes
applications:
  - kubernetes.cni
  - containerd
  - kubernetes.worker
