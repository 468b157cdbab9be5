apiVersion: v1
kind: UserCluster
name: shop
gkeOnPremVersion: 1.31.100-gke.136
vCenter:
  address: 203.0.113.20
  datacenter: north
  cluster: racks
  resourcePool: racks/Resources
  datastore: fast
  caCertPath: certs/vcenter.pem
  credentials: {fileRef: {path: logins.yaml, entry: vcenter}}
  folder: shop
privateRegistry: {address: registry.example, caCertPath: certs/registry.pem}
network:
  hostConfig: {dnsServers: [203.0.113.2], ntpServers: [203.0.113.2], searchDomainsForDNS: [example.com]}
  ipMode: {type: static, ipBlockFilePath: ip-block.yaml}
  serviceCIDR: 10.96.0.0/20
  podCIDR: 192.168.0.0/16
  vCenter: {networkName: nodes}
  controlPlaneIPBlock:
    netmask: 255.255.255.0
    gateway: 198.51.100.1
    ips:
      - {ip: 198.51.100.2, hostname: cp1}
      - {ip: 198.51.100.3, hostname: cp2}
      - {ip: 198.51.100.4}
loadBalancer:
  vips: {controlPlaneVIP: 198.51.100.40, ingressVIP: 198.51.100.64}
  kind: MetalLB
  metalLB:
    addressPools:
      - {name: front, addresses: [198.51.100.64/28, 198.51.100.90-198.51.100.95]}
      - {name: back, addresses: [198.51.100.96/30], manualAssign: true}
dataplaneV2: {forwardMode: snat}
masterNode: {cpus: 4, memoryMB: 8192, replicas: 3, vsphere: {datastore: fast}}
nodePools:
  - name: web
    cpus: 4
    memoryMB: 8192
    replicas: 3
    labels: {tier: web}
    enableLoadBalancer: true
    updateStrategy: {rollingUpdate: {maxSurge: 3}}
  - name: batch
    cpus: 8
    memoryMB: 16384
    replicas: 2
    taints:
      - {key: batch, value: "true", effect: NoSchedule}
    vsphere: {datastore: slow, tags: [{category: use, name: batch}]}
    autoscaling: {minReplicas: 1, maxReplicas: 4}
antiAffinityGroups: {enabled: false}
enableVMTracking: false
nodePoolUpdatePolicy: {maximumConcurrentNodePoolUpdate: 1, updateStrategy: {rollingUpdate: {maxSurge: 2}}}
gkeConnect: {projectID: fleet, location: us-west1, registerServiceAccountKeyPath: keys/connect.json}
gkeOnPremAPI: {enabled: true, location: us-west1}
stackdriver: {projectID: fleet, clusterLocation: us-west1, enableVPC: false, serviceAccountKeyPath: keys/logs.json}
cloudAuditLogging: {projectID: fleet, clusterLocation: us-west1, serviceAccountKeyPath: keys/logs.json}
autoRepair: {enabled: true}
