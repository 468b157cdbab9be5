classes:
  - service.kubernetes
applications:
  - kubernetes.control
  - kubernetes.addons
