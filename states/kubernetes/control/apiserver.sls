#!tera|yaml
{% include "kubernetes/parts.tera" %}
{% set k8s = pillar.kubernetes %}
{% set pki = "/etc/kubernetes/pki/" %}
{% set internal_name = "kubernetes.default.svc." ~ k8s.network.domain %}

{{ <binary name="kube-apiserver" /> }}
{{ <authority path={pki ~ "etcd-ca.crt"} name={pillar.etcd.authority} /> }}
{{ <authority path={pki ~ "front-proxy-ca.crt"} name={k8s.front_proxy_authority} /> }}
{{ <certificate path={pki ~ "apiserver"} authority={k8s.authority} name="kube-apiserver" hosts={[
  k8s.api.host, ...k8s.api.names, pillar.linux.hostname, pillar.linux.address, "127.0.0.1", <service_address of="api" />,
  "kubernetes", "kubernetes.default", "kubernetes.default.svc", internal_name,
]} /> }}
{{ <certificate path={pki ~ "apiserver-etcd"} authority={pillar.etcd.authority} name="kube-apiserver" /> }}
{{ <certificate path={pki ~ "apiserver-front-proxy"} authority={k8s.front_proxy_authority} name="front-proxy" /> }}

{{ pki }}service-account.key:
  file.managed:
    - contents_pillar: kubernetes:secrets:service_account_key
    - mode: '0600'

kubernetes_service_account_public_key:
  cmd.run:
    - name: openssl pkey -in service-account.key -pubout -out service-account.pub
    - cwd: {{ pki }}
    - unless: openssl pkey -in service-account.key -pubout | cmp -s - service-account.pub
    - require:
      - file: {{ pki }}service-account.key
    - watch_in:
      - service: kube-apiserver

/etc/kubernetes/encryption.yml:
  file.serialize:
    - mode: '0600'
    - dataset:
        apiVersion: apiserver.config.k8s.io/v1
        kind: EncryptionConfiguration
        resources:
          - resources: [secrets]
            providers:
              - secretbox: {keys: [{name: first, secret: {{ k8s.secrets.encryption_key | json }}}]}

{% set files = ["ca.crt", "etcd-ca.crt", "front-proxy-ca.crt", "apiserver.crt", "apiserver-etcd.crt", "apiserver-front-proxy.crt", "service-account.key"] %}
{# The shutdown options let the load balancer take a stopping server out while it still answers. #}
{{ <daemon name="kube-apiserver" after="etcd.service"
  watch={["/usr/local/bin/kube-apiserver", "/etc/kubernetes/encryption.yml", ...[pki ~ file for file in files]]} options={ {
  "advertise-address": pillar.linux.address,
  "service-cluster-ip-range": k8s.network.service_range,
  "allow-privileged": true,
  "authorization-mode": "Node,RBAC",
  "enable-admission-plugins": "NodeRestriction",
  "encryption-provider-config": "/etc/kubernetes/encryption.yml",
  "client-ca-file": pki ~ "ca.crt",
  "tls-cert-file": pki ~ "apiserver.crt",
  "tls-private-key-file": pki ~ "apiserver.key",
  "etcd-servers": ["https://" ~ address ~ ":2379" for name, address in k8s.etcd_servers] | sort,
  "etcd-cafile": pki ~ "etcd-ca.crt",
  "etcd-certfile": pki ~ "apiserver-etcd.crt",
  "etcd-keyfile": pki ~ "apiserver-etcd.key",
  "kubelet-certificate-authority": pki ~ "ca.crt",
  "kubelet-client-certificate": pki ~ "apiserver.crt",
  "kubelet-client-key": pki ~ "apiserver.key",
  "kubelet-preferred-address-types": "InternalIP",
  "service-account-issuer": "https://" ~ internal_name,
  "service-account-key-file": pki ~ "service-account.pub",
  "service-account-signing-key-file": pki ~ "service-account.key",
  "requestheader-client-ca-file": pki ~ "front-proxy-ca.crt",
  "requestheader-allowed-names": "front-proxy",
  "requestheader-username-headers": "X-Remote-User",
  "requestheader-group-headers": "X-Remote-Group",
  "requestheader-extra-headers-prefix": "X-Remote-Extra-",
  "proxy-client-cert-file": pki ~ "apiserver-front-proxy.crt",
  "proxy-client-key-file": pki ~ "apiserver-front-proxy.key",
  "shutdown-delay-duration": "5s",
  "shutdown-send-retry-after": true,
  "shutdown-watch-termination-grace-period": "2s",
  ...k8s.apiserver.options,
} } /> }}

{{ <kubeconfig name="admin" user="admin" group="system:masters" /> }}
{{ <script path="/usr/local/lib/health/20-control" source="kubernetes/control/health.sh.tera" /> }}
