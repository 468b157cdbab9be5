{% include "kubernetes/addons/parts.tera" -%}
{% set k8s = pillar.kubernetes -%}
{{ <account name="flannel" rules={[["", "pods", "get"], ["", "nodes", "get list watch"], ["", "nodes/status", "patch"]]} /> }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: flannel, namespace: kube-system}
data:
  net-conf.json: {{ {"Network": k8s.network.pod_range, "Backend": {"Type": k8s.cni.flannel.backend} } | json | json }}
---
{{ <on_every_node name="flannel" mounts={ {"plugins": "/opt/cni/bin", "run": "/run/flannel"} }
  volumes={[{"name": "config", "configMap": {"name": "flannel"} }]} /> }}
      initContainers:
        - name: plugin
          image: {{ <image name="flannel_cni" /> }}
          command: [cp, -f, /flannel, /plugins/]
          volumeMounts: [{name: plugins, mountPath: /plugins}]
      containers:
        - name: flannel
          image: {{ <image name="flannel" /> }}
          command: [/opt/bin/flanneld, --kube-subnet-mgr, --ip-masq, --iface=$(NODE_ADDRESS)]
          env:
            - {name: NODE_ADDRESS, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, value: kube-system}
          securityContext: {capabilities: {add: [NET_ADMIN, NET_RAW]}}
          volumeMounts:
            - {name: config, mountPath: /etc/kube-flannel}
            - {name: run, mountPath: /run/flannel}
            - {name: xtables, mountPath: /run/xtables.lock}
