{% include "kubernetes/addons/parts.tera" -%}
{% set calico = pillar.kubernetes.cni.calico -%}
{% set group = "crd.projectcalico.org" -%}
{% set namespaced = ["NetworkPolicy", "NetworkSet", "StagedKubernetesNetworkPolicy", "StagedNetworkPolicy"] -%}
{% set kinds = [
  "BGPConfiguration", "BGPFilter", "BGPPeer", "BlockAffinity", "CalicoNodeStatus", "ClusterInformation",
  "FelixConfiguration", "GlobalNetworkPolicy", "GlobalNetworkSet", "HostEndpoint", "IPAMBlock", "IPAMConfig", "IPAMHandle",
  "IPPool", "IPReservation", "KubeControllersConfiguration", "StagedGlobalNetworkPolicy", "Tier", ...namespaced,
] -%}
{% set allocations = [group, "blockaffinities ipamblocks ipamconfigs ipamhandles", "get list watch create update delete"] -%}
{% set reading = [[group, "*", "get list watch"], ["", "namespaces nodes pods", "get list watch"]] -%}
# Calico keeps its data in these kinds. They have no schema here: calicoctl checks what you write.
{%- for kind in kinds %}
{%- set plural = (kind | lower ~ "s") | regex_replace(args=["ys$", "ies"]) | regex_replace(args=["ss$", "ses"]) %}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: {{ plural }}.{{ group }}}
spec:
  group: {{ group }}
  names: {kind: {{ kind }}, plural: {{ plural }}}
  scope: {{ "Namespaced" if kind in namespaced else "Cluster" }}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
{%- endfor %}
{{ <account name="calico-cni-plugin" rules={[...reading, allocations, ["", "pods/status", "patch"]]} /> }}
---
{{ <account name="calico-node" rules={[
  ...reading, allocations,
  [group, "bgpconfigurations caliconodestatuses clusterinformations felixconfigurations ippools tiers", "create update"],
  ["", "endpoints serviceaccounts services", "get list watch"],
  ["", "configmaps", "get"],
  ["", "nodes/status pods/status", "patch update"],
  ["", "serviceaccounts/token", "create", "calico-cni-plugin"],
  ["discovery.k8s.io", "endpointslices", "list watch"],
  ["networking.k8s.io", "networkpolicies", "list watch"],
  ["policy.networking.k8s.io", "*", "list watch"],
]} /> }}
---
{{ <account name="calico-controllers" rules={[
  ...reading, allocations,
  [group, "clusterinformations hostendpoints kubecontrollersconfigurations tiers", "create update delete"],
  ["", "services", "get list watch"],
]} /> }}
---
{{ <on_every_node name="calico-node" mounts={ {
  "plugins": "/opt/cni/bin", "networks": "/etc/cni/net.d", "modules": "/lib/modules", "run": "/var/run/calico", "data": "/var/lib/calico",
} } /> }}
      terminationGracePeriodSeconds: 0
      initContainers:
        - name: plugin
          image: {{ <image name="calico_cni" /> }}
          command: [/opt/cni/bin/install]
          securityContext: {privileged: true}
          volumeMounts: [{name: plugins, mountPath: /host/opt/cni/bin}, {name: networks, mountPath: /host/etc/cni/net.d}]
          env:
            - {name: KUBERNETES_NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            {{- <variables values={ {
              "SLEEP": false,
              "CNI_CONF_NAME": "10-calico.conflist",
              "CNI_NETWORK_CONFIG": {"cniVersion": "0.3.1", "name": "k8s-pod-network", "plugins": [
                {
                  "type": "calico", "datastore_type": "kubernetes", "nodename": "__KUBERNETES_NODE_NAME__",
                  "kubernetes": {"kubeconfig": "__KUBECONFIG_FILEPATH__"}, "ipam": {"type": "calico-ipam"}, "policy": {"type": "k8s"},
                  "mtu": calico.workload_mtu, "log_level": calico.log_level,
                },
                {"type": "portmap", "capabilities": {"portMappings": true} },
              ]} | json,
            } } /> }}
      containers:
        - name: calico
          image: {{ <image name="calico_node" /> }}
          securityContext: {privileged: true}
          readinessProbe: {exec: {command: [/bin/calico-node, -felix-ready, -bird-ready]}, timeoutSeconds: 10}
          livenessProbe: {exec: {command: [/bin/calico-node, -felix-live, -bird-live]}, timeoutSeconds: 10, failureThreshold: 9}
          volumeMounts:
            - {name: networks, mountPath: /host/etc/cni/net.d}
            - {name: modules, mountPath: /lib/modules, readOnly: true}
            - {name: run, mountPath: /var/run/calico}
            - {name: data, mountPath: /var/lib/calico}
            - {name: xtables, mountPath: /run/xtables.lock}
          env:
            - {name: NODENAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            {{- <variables values={ {
              "DATASTORE_TYPE": "kubernetes",
              "WAIT_FOR_DATASTORE": true,
              "CLUSTER_TYPE": "k8s,bgp",
              "IP": "autodetect",
              "IP_AUTODETECTION_METHOD": "kubernetes-internal-ip",
              "CALICO_NETWORKING_BACKEND": "bird",
              "CALICO_IPV4POOL_CIDR": pillar.kubernetes.network.pod_range,
              "CALICO_IPV4POOL_IPIP": "Always" if calico.mode == "overlay" else "Never",
              "CALICO_DISABLE_FILE_LOGGING": true,
              "FELIX_IPINIPMTU": calico.tunnel_mtu,
              "FELIX_LOGSEVERITYSCREEN": calico.log_level,
              "FELIX_DEFAULTENDPOINTTOHOSTACTION": "ACCEPT",
              "FELIX_IPV6SUPPORT": false,
              "FELIX_HEALTHENABLED": true,
            } } /> }}
---
# Frees the addresses of pods and nodes that are gone.
apiVersion: apps/v1
kind: Deployment
metadata: {name: calico-controllers, namespace: kube-system}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {k8s-app: calico-controllers}}
  template:
    metadata: {labels: {k8s-app: calico-controllers}}
    spec:
      serviceAccountName: calico-controllers
      priorityClassName: system-cluster-critical
      containers:
        - name: controllers
          image: {{ <image name="calico_controllers" /> }}
          readinessProbe: {exec: {command: [/usr/bin/check-status, -r]}}
          env: [{name: DATASTORE_TYPE, value: kubernetes}, {name: ENABLED_CONTROLLERS, value: node}]
