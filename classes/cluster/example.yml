# A cluster class holds all that sets one cluster apart. See docs/kubernetes.md.
classes:
  - system.kubernetes
parameters:
  kubernetes:
    name: example
    api:
      host: 192.0.2.10
    network:
      pod_range: 10.244.0.0/16
      service_range: 10.96.0.0/16
    cni:
      provider: bridge
    # `kmodel secret generate` encrypts fresh values over these.
    secrets:
      service_account_key: ENC[generate:ecdsa]
      encryption_key: ENC[generate:base64]
      vrrp_password: ENC[generate:password]
  # `kmodel pki init` makes these.
  kmodel:
    pki:
      authorities:
        example-kubernetes: {common_name: example Kubernetes, lifetime: 3650d, certificate_lifetime: 365d}
        example-etcd: {common_name: example etcd, lifetime: 3650d, certificate_lifetime: 365d}
        example-front-proxy: {common_name: example front proxy, lifetime: 3650d, certificate_lifetime: 365d}
