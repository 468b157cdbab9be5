# What all nodes of a cluster agree on. The two classes beside this one add the states.
parameters:
  kubernetes:
    version: v1.34.3
    download_url: https://dl.k8s.io/release/${kubernetes:version}/bin/linux/${linux:architecture}
    binaries:
      kubectl:
        source: ${kubernetes:download_url}/kubectl
        source_hash: ${kubernetes:download_url}/kubectl.sha256
      kube-apiserver:
        source: ${kubernetes:download_url}/kube-apiserver
        source_hash: ${kubernetes:download_url}/kube-apiserver.sha256
      kube-controller-manager:
        source: ${kubernetes:download_url}/kube-controller-manager
        source_hash: ${kubernetes:download_url}/kube-controller-manager.sha256
      kube-scheduler:
        source: ${kubernetes:download_url}/kube-scheduler
        source_hash: ${kubernetes:download_url}/kube-scheduler.sha256
      kubelet:
        source: ${kubernetes:download_url}/kubelet
        source_hash: ${kubernetes:download_url}/kubelet.sha256
      kube-proxy:
        source: ${kubernetes:download_url}/kube-proxy
        source_hash: ${kubernetes:download_url}/kube-proxy.sha256
    offline: false
    images:
      pause: registry.k8s.io/pause:3.10.1
      coredns: registry.k8s.io/coredns/coredns:v1.12.1
      flannel: ghcr.io/flannel-io/flannel:v0.27.4
      flannel_cni: ghcr.io/flannel-io/flannel-cni-plugin:v1.8.0-flannel1
      calico_node: quay.io/calico/node:v3.31.3
      calico_cni: quay.io/calico/cni:v3.31.3
      calico_controllers: quay.io/calico/kube-controllers:v3.31.3
    api: {port: 8443, names: [], interface: '', router_id: 51}
    network:
      pod_range: 10.244.0.0/16
      service_range: 10.96.0.0/16
      domain: cluster.local
    cni:
      provider: bridge
      version: v1.8.0
      download_url: https://github.com/containernetworking/plugins/releases/download/${kubernetes:cni:version}
      plugins:
        source: ${kubernetes:cni:download_url}/cni-plugins-linux-${linux:architecture}-${kubernetes:cni:version}.tgz
        source_hash: ${kubernetes:cni:plugins:source}.sha256
      flannel: {backend: vxlan}
      calico: {mode: overlay, log_level: info, workload_mtu: 1480, tunnel_mtu: 1480}
    addons:
      dns: {enabled: true, replicas: 2, upstream: /etc/resolv.conf}
      manifests: {}
    apiserver: {options: {}}
    controller_manager: {options: {}}
    scheduler: {options: {}}
    proxy: {options: {}}
    kubelet: {options: {}, config: {}}
    node: {labels: {}, taints: []}
