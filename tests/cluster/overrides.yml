# What the test changes in the example cluster. Its hosts live in a user namespace, without internet access.
parameters:
  linux:
    repositories:
      mirror: {source: 'deb [trusted=yes] file:/mnt ./'}
    ~modules: []
  etcd:
    version: test
    download_url: http://10.77.0.1:8000
  containerd:
    registry: {server: '10.77.0.1:5000', username: puller}
    cri:
      disable_cgroup: true
      disable_apparmor: true
      disable_hugetlb_controller: true
      restrict_oom_score_adj: true
    runc: {SystemdCgroup: false}
  kubernetes:
    offline: true
    download_url: ${etcd:download_url}
    api: {host: 10.77.1.100}
    network: {pod_range: 172.16.0.0/16, service_range: 172.20.0.0/16}
    cni:
      version: test
      download_url: ${etcd:download_url}
    addons:
      dns: {upstream: 10.77.0.1}
    proxy:
      options: {conntrack-max-per-core: 0, conntrack-tcp-timeout-established: 0s, conntrack-tcp-timeout-close-wait: 0s}
    kubelet:
      config:
        featureGates: {KubeletInUserNamespace: true}
        cgroupsPerQOS: false
        enforceNodeAllocatable: []
        localStorageCapacityIsolation: false
