# Role: runs pods.
classes:
  - system.kubernetes
  - service.kubernetes.worker
exports:
  worker: ${kubernetes:name}
  node:
    name: ${linux:hostname}
    labels: ${kubernetes:node:labels}
    taints: ${kubernetes:node:taints}
parameters:
  linux:
    modules: [overlay, br_netfilter]
    sysctl:
      net.ipv4.ip_forward: 1
      net.bridge.bridge-nf-call-iptables: 1
