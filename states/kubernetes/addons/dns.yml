{% include "kubernetes/addons/parts.tera" -%}
{% set dns = pillar.kubernetes.addons.dns -%}
{{ <account name="coredns" rules={[
  ["", "services endpoints namespaces pods", "list watch"],
  ["discovery.k8s.io", "endpointslices", "list watch"],
]} /> }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:1053 {
        kubernetes {{ pillar.kubernetes.network.domain }} in-addr.arpa {
            fallthrough in-addr.arpa
        }
        forward . {{ dns.upstream }}
        cache 30
        errors
        health
        ready
        reload
    }
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: kube-system, labels: {k8s-app: kube-dns}}
spec:
  clusterIP: {{ <service_address of="dns" /> }}
  selector: {k8s-app: kube-dns}
  ports:
    - {name: dns, protocol: UDP, port: 53, targetPort: 1053}
    - {name: dns-tcp, protocol: TCP, port: 53, targetPort: 1053}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  replicas: {{ dns.replicas }}
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}}
    spec:
      serviceAccountName: coredns
      priorityClassName: system-cluster-critical
      dnsPolicy: Default
      topologySpreadConstraints:
        - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {k8s-app: kube-dns}}}
      volumes: [{name: config, configMap: {name: coredns}}]
      containers:
        - name: coredns
          image: {{ <image name="coredns" /> }}
          args: [-conf, /config/Corefile]
          volumeMounts: [{name: config, mountPath: /config}]
          resources: {requests: {cpu: 50m, memory: 64Mi}}
          livenessProbe: {httpGet: {path: /health, port: 8080}, initialDelaySeconds: 30, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /ready, port: 8181}, periodSeconds: 3}
          securityContext:
            runAsUser: 65534
            runAsGroup: 65534
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            # The image's binary carries this capability, and does not start without it.
            capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}
