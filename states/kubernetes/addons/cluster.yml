# Lets the API server reach kubelets, for `kubectl logs` and `kubectl exec`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kube-apiserver-to-kubelet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kubelet-api-admin"}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: kube-apiserver}]
{%- for _, node in pillar.kubernetes.workers %}
---
apiVersion: v1
kind: Node
metadata:
  name: {{ node.name | json }}
  labels: {{ node.labels | json }}
{%- endfor %}
