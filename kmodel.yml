# An apply takes these stages in order. A node is in the first one that matches it, and must
# pass its health check before the next batch starts.
stages:
  - {name: etcd, target: C@service.etcd.server and not C@service.kubernetes.control, batch: 1}
  - {name: control, target: C@service.kubernetes.control or C@service.keepalived, batch: 1}
  - {name: workers, target: C@service.kubernetes.worker, batch: 25%}
