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
schema:
  properties:
    kubernetes:
      additionalProperties: false
      required: [name, secrets]
      properties:
        name: {type: string, pattern: '^[\w.-]+$', immutable: true, description: The cluster's name. Nodes that share it belong together.}
        version: {type: string, pattern: '^v\d+\.\d+\.\d+', description: The release to install.}
        download_url: {type: string, description: The folder that holds each binary and its .sha256 file.}
        binaries: {type: object, additionalProperties: {$ref: '#/$defs/file'}, description: Where each program comes from.}
        offline: {type: boolean, description: 'Whether all images come from containerd:registry, under their usual paths.'}
        images: {type: object, additionalProperties: {type: string, pattern: '^[^/\s]+/\S+$'}, description: 'Images, each with its registry.'}
        authority: {type: string, immutable: true, description: The authority of the API server and its clients.}
        front_proxy_authority: {type: string, description: The authority by which extension API servers know the API server.}
        api:
          additionalProperties: false
          required: [host]
          properties:
            host: {type: string, pattern: '^[\w.-]+$', description: 'The shared address, or the name of your own load balancer.'}
            port: {type: integer, minimum: 1, maximum: 65535, description: Its port. API servers themselves listen on 6443.}
            names: {type: array, items: {type: string}, description: Further names and addresses for the API's certificate.}
            interface: {type: string, description: 'Where the shared address goes; by default beside linux:address.'}
            router_id: {type: integer, description: The VRRP group of the shared address.}
        network:
          additionalProperties: false
          properties:
            pod_range: {$ref: '#/$defs/range', description: The addresses of pods. Each worker gets a /24 of it.}
            service_range: {$ref: '#/$defs/range', description: 'The addresses of services. The API has the 1st, and DNS the 10th.'}
            domain: {type: string, format: hostname, immutable: true, description: The DNS domain of services.}
          checks:
            ranges-apart: {disjoint: [pod_range, service_range, '/linux:address']}
            room-for-pods: {size: {ranges: pod_range, at_least: 256}}
            room-for-services: {size: {ranges: service_range, at_least: 16}}
        cni:
          additionalProperties: false
          properties:
            provider: {enum: [bridge, calico, flannel, none], immutable: {from: none}, description: The pod network.}
            version: {type: string, description: The release of the standard CNI plugins.}
            download_url: {type: string, description: The folder that holds their archive and its .sha256 file.}
            plugins: {$ref: '#/$defs/file', description: That archive.}
            flannel:
              additionalProperties: false
              properties:
                backend: {enum: [vxlan, host-gw], immutable: true, description: How packets travel between nodes.}
            calico:
              additionalProperties: false
              properties:
                mode: {enum: [overlay, routed], immutable: true, description: Whether packets between nodes go through an IP-in-IP tunnel.}
                log_level: {enum: [warning, info, debug], description: How much Calico logs.}
                workload_mtu: {type: integer, minimum: 576, description: The MTU of pods' interfaces.}
                tunnel_mtu: {type: integer, minimum: 576, description: The MTU of the tunnel.}
        addons:
          additionalProperties: false
          properties:
            dns:
              additionalProperties: false
              properties:
                enabled: {type: boolean, description: Whether to run CoreDNS.}
                replicas: {type: integer, minimum: 1, description: How many copies.}
                upstream: {type: string, pattern: '^[\w./: -]+$', description: 'The servers for all other names, or a resolv.conf.'}
            manifests:
              type: object
              propertyNames: {pattern: '^[\w-]+$'}
              additionalProperties: {$ref: '#/$defs/file'}
              description: Manifests of your own to apply, by name.
        apiserver: {$ref: '#/$defs/program', description: kube-apiserver.}
        controller_manager: {$ref: '#/$defs/program', description: kube-controller-manager.}
        scheduler: {$ref: '#/$defs/program', description: kube-scheduler.}
        proxy: {$ref: '#/$defs/program', description: kube-proxy.}
        kubelet:
          additionalProperties: false
          properties:
            options: {$ref: '#/$defs/options'}
            config: {type: object, description: Merged into the KubeletConfiguration.}
        node:
          additionalProperties: false
          properties:
            labels: {type: object, additionalProperties: {type: string}, description: The worker's labels.}
            taints:
              type: array
              description: The worker's taints.
              items:
                additionalProperties: false
                required: [key, effect]
                properties:
                  key: {type: string, pattern: '^\w[\w./-]*$'}
                  value: {type: string, pattern: '^[\w.-]*$'}
                  effect: {enum: [NoSchedule, PreferNoSchedule, NoExecute]}
        secrets:
          additionalProperties: false
          required: [service_account_key, encryption_key]
          properties:
            service_account_key: {type: string, secret: true, immutable: true, description: The PEM key that signs pods' tokens.}
            encryption_key: {type: string, secret: true, immutable: true, description: '32 bytes in base64, which encrypt Secrets in etcd.'}
            vrrp_password: {type: string, secret: true, description: For the nodes that share the API's address.}
        etcd_servers: {type: object, minProperties: 1, message: No node has the etcd role., description: 'Filled in: etcd''s addresses.'}
        workers: {type: object, description: 'Filled in: each worker''s name, labels and taints.'}
  if: {properties: {kubernetes: {properties: {offline: {const: true}}}}}
  then:
    properties:
      containerd: {properties: {registry: {properties: {server: {minLength: 1, message: An offline cluster needs a registry.}}}}}
  $defs:
    range: {type: string, format: cidr, pattern: '^[\d./]+$', immutable: true}
    options: {type: object, propertyNames: {pattern: '^[a-z]'}, description: 'Flags, without their dashes; null drops one.'}
    program: {additionalProperties: false, properties: {options: {$ref: '#/$defs/options'}}}
    file:
      additionalProperties: false
      required: [source]
      properties:
        source: {type: string, description: 'A URL, a salt:// path or a path on the host.'}
        source_hash: {type: string, description: 'A URL''s checksum, or the URL of a file that lists it.'}
