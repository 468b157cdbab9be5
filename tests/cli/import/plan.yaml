cluster:
  name: harbour
  admin_password: tr0ub4dor-and-three
  disable_package_installation: false
  disconnected_installation: false
  networking:
    pod_cidr_block: 172.16.0.0/16
    service_cidr_block: 172.20.0.0/16
    update_hosts_files: true
    http_proxy: http://walker:pr0xy-passphrase@proxy.example:3128
    https_proxy: ""
    no_proxy: git.example, .corp.example
  certificates: {expiry: 8760h, ca_expiry: 43800h}
  ssh: {user: deploy, ssh_key: /keys/deploy, ssh_port: 2222}
  kube_apiserver: {option_overrides: {v: 3, event-ttl: 2h}}
  kube_controller_manager: {option_overrides: {node-monitor-period: 10s}}
  kube_scheduler: {option_overrides: {v: "2"}}
  kube_proxy: {option_overrides: {}}
  kubelet: {option_overrides: {max-pods: "50", v: "1"}}
  cloud_provider: {provider: "", config: ""}
docker:
  storage:
    direct_lvm: {enabled: false, block_device: "", enable_deferred_deletion: false}
docker_registry: {server: "registry.example:5000", CA: "", username: puller, password: r3gistry-passphrase}
add_ons:
  cni:
    disable: false
    provider: calico
    options:
      calico: {mode: routed, log_level: warning, workload_mtu: 1400, felix_input_mtu: 1380}
  dns: {disable: false}
  heapster:
    disable: true
    options:
      heapster: {replicas: 1, service_type: NodePort, sink: "influxdb:http://metrics.example:8086"}
      influxdb: {pvc_name: metrics}
  dashboard: {disable: true}
  package_manager: {disable: false, provider: helm}
  rescheduler: {disable: true}
etcd:
  expected_count: 1
  nodes:
    - {host: one, ip: 192.0.2.1, internalip: 10.0.0.1, labels: {a: etcd, b: etcd}}
master:
  expected_count: 1
  load_balanced_fqdn: api.example
  load_balanced_short_name: api
  nodes:
    - {host: one, ip: 192.0.2.1, internalip: 10.0.0.1, labels: {b: master, c: master}}
worker:
  expected_count: 2
  nodes:
    - {host: two.example, ip: 192.0.2.2, labels: {a: worker, b: worker, c: worker}, kubelet: {option_overrides: {v: "4"}}}
    - {host: three, ip: 192.0.2.3, internalip: ""}
ingress:
  expected_count: 2
  nodes:
    - {host: two.example, ip: 192.0.2.2, labels: {b: ingress, c: ingress}, kubelet: {option_overrides: {v: "4"}}}
    - {host: four, ip: 192.0.2.4}
storage:
  expected_count: 1
  nodes:
    - {host: two.example, ip: 192.0.2.2, labels: {c: storage}, kubelet: {option_overrides: {v: "4"}}}
nfs:
  nfs_volume:
    - {nfs_host: nas.example, mount_path: /exports/data}
