# A system class joins services together. This one is on every node of a cluster, so its values
# are merged before the cluster's own, in whatever order a node lists its classes.
classes:
  - service.linux
  - service.etcd
  - service.containerd
  - service.kubernetes
# Nodes find each other through what they export: there is no list of members to keep.
exports:
  cluster: ${kubernetes:name}
  address: ${linux:address}
parameters:
  linux:
    hosts: $[ exports:address if exports:cluster == self:kubernetes:name ]
    disable_swap: true
    proxy:
      bypass:
        - ${kubernetes:api:host}
        - ${kubernetes:network:pod_range}
        - ${kubernetes:network:service_range}
        - .${kubernetes:network:domain}
  etcd:
    cluster: ${kubernetes:name}
    authority: ${kubernetes:name}-etcd
  kubernetes:
    authority: ${kubernetes:name}-kubernetes
    front_proxy_authority: ${kubernetes:name}-front-proxy
  kmodel:
    ssh:
      host: ${linux:address}
    rollout:
      # Each role's states leave their own check in this folder.
      health_check: for check in /usr/local/lib/health/*; do [ ! -e "$check" ] || "$check" || exit; done
      health_timeout: 180
schema:
  checks:
    own-address: {unique: 'linux:address', per: '/kubernetes:name'}
    own-hostname: {unique: 'linux:hostname', per: '/kubernetes:name'}
    same-pod-range: {equal: 'kubernetes:network:pod_range', per: '/kubernetes:name'}
    same-service-range: {equal: 'kubernetes:network:service_range', per: '/kubernetes:name'}
