# The rules of a Google Distributed Cloud user-cluster file (`gdc`) and its IP block file (`gdc_ip_blocks`).
# `gdc_site` holds what the rules depend on and these files do not say.
schema:
  blankIsUnset: true
  unknownKeysWarn: true
  x-parts:
    - &section {type: object, additionalProperties: false}
    - &text {type: string}
    - &fixed {type: string, immutable: true}
    - &fixed_address {type: string, format: ipv4, immutable: true}
    - &fixed_in_optional_section {type: string, immutable: [{from: null}, {to: null}]}
    - &off {type: boolean, default: false}
    - &positive {type: integer, minimum: 1}
    - &memory {type: integer, minimum: 4, multipleOf: 4, description: Each machine's memory in MiB.}
    - &node_port {type: integer, minimum: 0, maximum: 65535, immutable: true}
    - &name {type: string, maxLength: 40, pattern: '^[a-z]([a-z0-9-]*[a-z0-9])?$'}
    - &version {type: string, pattern: '^\d+\.\d+\.\d+(-gke\.\d+)?$'}
    - &label_name {type: string, pattern: '^([a-z0-9.-]+/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$'}
    - &label_value {type: string, pattern: '^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$'}
    - &datastore {type: string, pattern: '^[^/]+$', immutable: {to: null}, description: 'A datastore''s name, not its path.'}
    - &policy {type: string, immutable: {from: null}, description: A storage policy to use instead of a datastore.}
    - &one_storage {datastore: {properties: {storagePolicyName: false}}}
    - &domains {type: array, items: *text, maxItems: 1, immutable: true, description: The topology domain of these nodes.}
    - &file_ref
      <<: *section
      properties:
        path: {type: string, description: The file that holds the login.}
        entry: {type: string, description: Its name in that file.}
    - &secret_ref
      <<: *section
      properties:
        version: {type: string, pattern: '^(\d+|latest)$', default: latest, description: Which version of the prepared Secret.}
    - &credentials {<<: *section, properties: {fileRef: *file_ref, secretRef: *secret_ref}}
    - &prepared_key {<<: *section, properties: {secretRef: *secret_ref}}
    - &key_path {type: string, description: The file of the service account's key.}
    - &update_strategy
      <<: *section
      properties:
        rollingUpdate:
          <<: *section
          properties:
            maxSurge: {type: integer, minimum: 0, description: 'How many machines of a pool change at once: 1 unless set.'}
    - &ip_blocks
      <<: *section
      required: [blocks]
      properties:
        hostconfig: {type: object, description: 'The older place of network:hostConfig.'}
        blocks:
          type: array
          items:
            <<: *section
            required: [netmask, gateway, ips]
            properties:
              netmask: {type: string, format: ipv4}
              gateway: {type: string, format: ipv4}
              ips:
                type: array
                items:
                  <<: *section
                  required: [ip]
                  properties:
                    ip: {type: string, format: address-range, pattern: '^[\d./]+$', description: An address or a CIDR.}
                    hostname: {type: string, format: hostname}
                    isControlPlane: {type: boolean, description: Whether a control-plane node gets it.}
  x-conditions:
    - &from_1_28 {properties: {gkeOnPremVersion: {pattern: '^(1\.(2[89]|[3-9]\d|\d{3,})\.|[2-9])'}}}
    - &from_1_30 {properties: {gkeOnPremVersion: {pattern: '^(1\.([3-9]\d|\d{3,})\.|[2-9])'}}}
    - &from_1_31 {properties: {gkeOnPremVersion: {pattern: '^(1\.(3[1-9]|[4-9]\d|\d{3,})\.|[2-9])'}}}
    - &advanced {required: [enableAdvancedCluster], properties: {enableAdvancedCluster: {const: true}}}
    - &control_plane_v2 {properties: {enableControlplaneV2: {const: true}}}
    - &static
      required: [network]
      properties: {network: {required: [ipMode], properties: {ipMode: {required: [type], properties: {type: {const: static}}}}}}
    - &seesaw {required: [loadBalancer], properties: {loadBalancer: {required: [kind], properties: {kind: {const: Seesaw}}}}}
    - &manual {required: [loadBalancer], properties: {loadBalancer: {required: [kind], properties: {kind: {const: ManualLB}}}}}
    - &topology {required: [gdc_site], properties: {gdc_site: {required: [infraConfigFilePath]}}}
    - &network_name {required: [network], properties: {network: {required: [vCenter], properties: {vCenter: {required: [networkName]}}}}}
    - &storage_chosen {anyOf: [{required: [datastore]}, {required: [storagePolicyName]}]}
    - &place_chosen {anyOf: [{required: [cluster]}, {required: [resourcePool]}]}
  required: [gdc]
  properties:
    gdc_site:
      <<: *section
      default: {}
      properties:
        existing: {<<: *off, description: 'The cluster is running, so the rules for new ones do not apply.'}
        no_stackdriver: {<<: *off, description: gkectl is told to skip its check of stackdriver.}
        infraConfigFilePath: {type: string, description: As in the admin cluster's file. It turns topology domains on.}
        other_vcenter: {type: boolean, description: 'Whether vCenter:address differs from the admin cluster''s.'}
    gdc_ip_blocks: *ip_blocks
    gdc_other_ip_blocks: {type: object, additionalProperties: *ip_blocks, description: 'Those of Seesaw and further interfaces, by file.'}
    gdc:
      <<: *section
      required: [name, gkeOnPremVersion, loadBalancer, nodePools, gkeConnect]
      properties:
        apiVersion: {const: v1}
        kind: {const: UserCluster}
        name: {<<: *name, immutable: true, description: The cluster's name.}
        gkeOnPremVersion: {<<: *version, description: The release. Several rules depend on it.}
        enableAdvancedCluster: {type: boolean, immutable: [{from: null, to: false}, {from: false, to: null}], description: Use the newer controllers.}
        preparedSecrets:
          <<: *section
          properties:
            namespace: {<<: *fixed, pattern: '^gke-onprem-secrets-', description: Where the admin cluster keeps this one's logins.}
        enableControlplaneV2: {type: boolean, default: true, description: Run the control plane on nodes of this cluster.}
        vCenter:
          <<: *section
          description: What differs from the admin cluster's vSphere settings.
          dependentSchemas: *one_storage
          properties:
            address: {<<: *fixed, description: The server.}
            datacenter: {<<: *fixed, description: The data center's path.}
            cluster: {<<: *fixed, description: The vSphere cluster's path.}
            resourcePool: {<<: *fixed, description: The resource pool's path.}
            datastore: *datastore
            storagePolicyName: *policy
            caCertPath: {type: string, description: The file of the server's authority.}
            credentials: *credentials
            folder: {<<: *fixed, description: The folder of the machines.}
        componentAccessServiceAccountKeyPath: *key_path
        componentAccessServiceAccountKey: *prepared_key
        privateRegistry:
          <<: *section
          properties:
            address: {<<: *fixed, description: A registry other than the admin cluster's.}
            credentials: {<<: *credentials, dependentSchemas: {secretRef: {properties: {fileRef: false}}}}
            caCertPath: {type: string, description: The file of its authority.}
        network:
          <<: *section
          default: {}
          properties:
            hostConfig:
              <<: *section
              required: [dnsServers, ntpServers]
              properties:
                dnsServers: {type: array, items: {type: string, format: address}, maxItems: 3, immutable: true, description: The nodes' resolvers.}
                ntpServers: {type: array, items: *text, immutable: true, description: Their time servers.}
                searchDomainsForDNS: {type: array, items: *text, immutable: true, description: Their search list.}
            ipMode:
              <<: *section
              default: {}
              properties:
                type: {enum: [dhcp, static], default: dhcp, immutable: true, description: How nodes get addresses.}
                ipBlockFilePath: {<<: *fixed, description: The file that lists static ones.}
              if: &is_static {required: [type], properties: {type: {const: static}}}
              then: &needs_blocks {required: [ipBlockFilePath], message: Static addresses need an IP block file.}
            serviceCIDR: {<<: *fixed, format: cidr, description: The addresses of services.}
            podCIDR: {<<: *fixed, format: cidr, default: 192.168.0.0/16, description: The addresses of pods.}
            vCenter: {<<: *section, properties: {networkName: &network {<<: *fixed, pattern: '^([^%\\]|%(2[fF]|5[cC]|25))*$', message: 'Write \ as %5c and % as %25.', description: A vSphere network.}}}
            additionalNodeInterfaces:
              type: array
              immutable: true
              description: The nodes' further interfaces.
              items:
                <<: *section
                required: [networkName, type]
                properties: {networkName: *network, type: {enum: [dhcp, static, none]}, ipBlockFilePath: *text}
                if: *is_static
                then: *needs_blocks
            controlPlaneIPBlock:
              <<: *section
              required: [netmask, gateway, ips]
              properties:
                netmask: *fixed_address
                gateway: *fixed_address
                ips:
                  type: array
                  immutable: true
                  description: One entry for each control-plane node.
                  items: {<<: *section, required: [ip], properties: {ip: {type: string, format: ipv4}, hostname: {type: string, format: hostname}}}
              checks:
                one-address-each: {count: {items: 'ips:*', equals: '/gdc:masterNode:replicas'}}
          checks:
            room-for-services: {size: {ranges: serviceCIDR, at_least: 256}, description: The service range must be a /24 or larger.}
            room-for-pods: {size: {ranges: podCIDR, at_least: 16384}, description: The pod range must be a /18 or larger.}
        loadBalancer:
          <<: *section
          required: [vips, kind]
          properties:
            vips:
              <<: *section
              required: [controlPlaneVIP, ingressVIP]
              properties:
                controlPlaneVIP: {<<: *fixed_address, description: Where clients reach the API.}
                ingressVIP: {<<: *fixed_address, description: Where they reach the ingress proxy.}
            kind: {enum: [MetalLB, ManualLB, F5BigIP, Seesaw], immutable: true, description: Which load balancer.}
            manualLB:
              <<: *section
              description: The node ports that your own load balancer sends to.
              properties:
                ingressHTTPNodePort: *node_port
                ingressHTTPSNodePort: *node_port
                controlPlaneNodePort: *node_port
                konnectivityServerNodePort: *node_port
                addonsNodePort: *node_port
            f5BigIP:
              <<: *section
              required: [address, credentials, partition]
              properties:
                address: {type: string, description: The appliance.}
                credentials: {<<: *section, required: [fileRef], properties: {fileRef: {<<: *file_ref, required: [path, entry]}}}
                partition: {type: string, description: This cluster's partition on it.}
                snatPoolName: {type: string, description: 'Its SNAT pool, if one is used.'}
            seesaw:
              <<: *section
              required: [ipBlockFilePath, vrid, masterIP, cpus, memoryMB]
              properties:
                ipBlockFilePath: {<<: *fixed, description: The file with its machines' addresses.}
                vrid: {type: integer, minimum: 1, maximum: 255, immutable: true, description: Its VRRP group.}
                masterIP: {<<: *fixed_address, description: The address of the active machine.}
                cpus: *positive
                memoryMB: *positive
                vCenter: {<<: *section, properties: {networkName: *network}}
                enableHA: {<<: *off, immutable: true, description: Run a second machine as a standby.}
                disableVRRPMAC: {type: boolean, default: true, immutable: true, description: Fail over by gratuitous ARP.}
            metalLB:
              <<: *section
              required: [addressPools]
              properties:
                addressPools:
                  type: array
                  identity: name
                  items:
                    <<: *section
                    required: [name, addresses]
                    properties:
                      name: *text
                      addresses: {type: array, items: {type: string, format: address-range, pattern: '[/-]'}, description: CIDRs or FIRST-LAST.}
                      avoidBuggyIPs: {<<: *off, description: Skip addresses that end in .0 or .255.}
                      manualAssign: {<<: *off, description: Give these out only on request.}
              checks:
                pool-names: {unique: 'addressPools:*:name'}
          allOf:
            - if: {properties: {kind: {const: MetalLB}}}
              then: {required: [metalLB]}
              else: {properties: {metalLB: false}, message: This section is for the kind MetalLB.}
            - if: {properties: {kind: {const: ManualLB}}}
              else: {properties: {manualLB: false}, message: This section is for the kind ManualLB.}
            - if: {properties: {kind: {const: F5BigIP}}}
              then: {required: [f5BigIP]}
              else: {properties: {f5BigIP: false}, message: This section is for the kind F5BigIP.}
            - if: {properties: {kind: {const: Seesaw}}}
              then: {required: [seesaw]}
              else: {properties: {seesaw: false}, message: This section is for the kind Seesaw.}
        enableDataplaneV2: {type: boolean, description: Use the eBPF pod network. The default is true from 1.30 on.}
        dataplaneV2:
          <<: *section
          properties:
            forwardMode:
              enum: [snat, dsr]
              default: snat
              immutable: [{from: null, to: snat}, {from: snat, to: null}]
              description: Whether replies go back through the load balancer's node.
        multipleNetworkInterfaces: {<<: *off, immutable: true, description: Let pods have several interfaces.}
        advancedNetworking: {<<: *off, immutable: true, description: Allow an egress gateway.}
        disableBundledIngress: {<<: *off, description: Leave the ingress proxy out.}
        storage: {<<: *section, properties: {vSphereCSIDisabled: {<<: *off, description: Leave vSphere's storage driver out.}}}
        masterNode:
          <<: *section
          default: {}
          properties:
            cpus: {<<: *positive, default: 4}
            memoryMB: {<<: *memory, default: 8192}
            replicas: {enum: [1, 3], default: 1, immutable: true, description: How many control-plane nodes.}
            autoResize: {<<: *section, properties: {enabled: {<<: *off, description: Let them grow with the cluster.}}}
            vsphere: {<<: *section, dependentSchemas: *one_storage, properties: {datastore: *datastore, storagePolicyName: *policy}}
            topologyDomains: *domains
        nodePools:
          type: array
          identity: name
          # A pool cannot be renamed, which would look like removing one and adding another.
          immutable: [{items: added}, {items: removed}]
          items:
            <<: *section
            required: [name, cpus, memoryMB, replicas]
            properties:
              name: {<<: *name, description: The pool's name.}
              gkeOnPremVersion: {<<: *version, description: An earlier release that the pool stays at.}
              cpus: *positive
              memoryMB: *memory
              replicas: {type: integer, minimum: 0, description: How many nodes.}
              bootDiskSizeGB: {<<: *positive, default: 40, description: Each node's disk in GiB.}
              osImageType: {enum: [ubuntu_containerd, cos, ubuntu_cgv2, cos_cgv2, windows], default: ubuntu_containerd, description: The nodes' system.}
              osImage: {type: string, description: The template of Windows machines.}
              labels:
                type: object
                description: The nodes' labels.
                additionalProperties: *label_value
                propertyNames:
                  <<: *label_name
                  not: {pattern: '^([^/]*\.)?(kubernetes\.io|k8s\.io|googleapis\.com)/'}
                message: A label needs a valid name outside kubernetes.io, k8s.io and googleapis.com.
              taints:
                type: array
                description: The nodes' taints.
                items:
                  <<: *section
                  required: [key, effect]
                  properties: {key: *label_name, value: *label_value, effect: {enum: [NoSchedule, PreferNoSchedule, NoExecute]}}
              vsphere:
                <<: *section
                dependentSchemas: *one_storage
                properties:
                  datastore: *text
                  storagePolicyName: *text
                  hostgroups: {type: array, items: *text, maxItems: 1, description: The group of ESXi hosts to run on.}
                  tags: {type: array, items: {<<: *section, required: [category, name], properties: {category: *text, name: *text}}}
              autoscaling:
                <<: *section
                properties: {minReplicas: *positive, maxReplicas: *positive}
                checks:
                  bounds-in-order: {ascending: [minReplicas, maxReplicas]}
              enableLoadBalancer: {<<: *off, description: Let MetalLB announce addresses from these nodes.}
              updateStrategy: *update_strategy
              topologyDomains: *domains
            if: {required: [osImageType], properties: {osImageType: {const: windows}}}
            then: {required: [osImage], message: Windows nodes need a template.}
            checks:
              not-ahead-of-the-cluster: {ascending: [gkeOnPremVersion, '/gdc:gkeOnPremVersion']}
        antiAffinityGroups:
          <<: *section
          default: {}
          properties:
            enabled: {type: boolean, default: true, description: Spread the nodes over three ESXi hosts or more.}
        enableVMTracking: {type: boolean, immutable: true, description: Tag the machines in vSphere.}
        nodePoolUpdatePolicy:
          <<: *section
          properties:
            maximumConcurrentNodePoolUpdate: {enum: [0, 1], description: '1 updates one pool at a time, and 0 all together.'}
            updateStrategy: {<<: *update_strategy, description: For pools that have none.}
        authentication:
          <<: *section
          properties:
            oidc: {type: object, properties: {clientSecret: {secret: true}}, description: Replaced by the ClientConfig resource.}
            sni: {<<: *section, description: A further certificate for the API., properties: {certPath: *text, keyPath: *text}}
        gkeConnect:
          <<: *section
          required: [projectID]
          properties:
            projectID: {<<: *fixed, description: The project whose fleet the cluster joins.}
            location: {type: string, immutable: [{from: null, to: global}, {from: global, to: null}], description: 'The fleet''s region: global unless set.'}
            registerServiceAccountKeyPath: *key_path
            registerServiceAccountKey: *prepared_key
          if: {not: {required: [registerServiceAccountKey]}}
          then: {required: [registerServiceAccountKeyPath]}
        gkeOnPremAPI:
          <<: *section
          properties:
            # Once it is there, the section cannot be removed.
            enabled: {type: boolean, default: true, immutable: [{to: true}, {to: false}], description: Enrol the cluster in Google's API.}
            location: {<<: *fixed_in_optional_section, description: 'That API''s region: stackdriver''s unless set.'}
          if: {required: [enabled], properties: {enabled: {const: false}}}
          then: {properties: {location: false}, message: A cluster that is not enrolled has no location.}
        stackdriver:
          <<: *section
          required: [projectID, clusterLocation]
          properties:
            projectID: {<<: *fixed_in_optional_section, description: The project that gets logs and metrics.}
            clusterLocation: {<<: *fixed_in_optional_section, description: The region that keeps them.}
            enableVPC: {type: boolean, immutable: [{from: null, to: false}, {to: null}], description: Send them over restricted addresses.}
            serviceAccountKeyPath: *key_path
            serviceAccountKey: *prepared_key
            disableVsphereResourceMetrics: {<<: *off, description: Gather nothing from vSphere.}
          if: &no_prepared_key {not: {required: [serviceAccountKey]}}
          then: &needs_key_path {required: [serviceAccountKeyPath]}
        usageMetering:
          <<: *section
          required: [bigQueryProjectID, bigQueryDatasetID, enableConsumptionMetering]
          properties:
            bigQueryProjectID: {<<: *fixed, description: The project that gets usage figures.}
            bigQueryDatasetID: {<<: *fixed, description: Their data set.}
            bigQueryServiceAccountKeyPath: {<<: *key_path, immutable: true}
            bigQueryServiceAccountKey: *prepared_key
            enableConsumptionMetering: {type: boolean, immutable: true, description: Measure use as well as requests.}
          if: {not: {required: [bigQueryServiceAccountKey]}}
          then: {required: [bigQueryServiceAccountKeyPath]}
        cloudAuditLogging:
          <<: *section
          required: [projectID, clusterLocation]
          properties:
            projectID: {<<: *fixed_in_optional_section, description: The project that gets the API's audit log.}
            clusterLocation: {<<: *fixed_in_optional_section, description: The region that keeps it.}
            serviceAccountKeyPath: *key_path
            serviceAccountKey: *prepared_key
          if: *no_prepared_key
          then: *needs_key_path
        autoRepair: {<<: *section, properties: {enabled: {type: boolean, description: Replace unhealthy nodes.}}}
        secretsEncryption:
          <<: *section
          required: [mode, generatedKey]
          properties:
            mode: {enum: [GeneratedKey], immutable: {from: null}, description: Where the key for Secrets comes from.}
            generatedKey:
              <<: *section
              required: [keyVersion]
              properties:
                keyVersion: {type: integer, description: Raising it makes a new key.}
                disabled: {type: boolean, description: Stop encrypting.}
      checks:
        pool-names: {unique: 'nodePools:*:name'}
        three-untainted-nodes: {count: {items: 'nodePools:*', times: replicas, unless: taints, at_least: 3}}
        nodes-apart:
          disjoint:
            - network:podCIDR
            - network:serviceCIDR
            - network:controlPlaneIPBlock:ips:*:ip
            - /gdc_ip_blocks:blocks:*:ips:*:ip
            - /gdc_other_ip_blocks:*:blocks:*:ips:*:ip
            - loadBalancer:vips:*
            - loadBalancer:seesaw:masterIP
        pools-apart: {disjoint: ['network:podCIDR', 'network:serviceCIDR', 'loadBalancer:metalLB:addressPools:*:addresses:*']}
        servers-outside:
          outside:
            addresses:
              - vCenter:address
              - privateRegistry:address
              - loadBalancer:f5BigIP:address
              - network:hostConfig:dnsServers:*
              - network:hostConfig:ntpServers:*
            ranges: ['network:podCIDR', 'network:serviceCIDR']
      allOf:
        - if: *from_1_30
          then:
            properties:
              enableControlplaneV2: {immutable: {from: false, to: true}}
              enableDataplaneV2: {default: true, immutable: {from: false, to: true}}
              usageMetering: {deprecated: true}
          else:
            properties:
              enableControlplaneV2: {immutable: true}
              enableDataplaneV2: {default: false, immutable: true}
        - if: *from_1_31
          then: {properties: {enableAdvancedCluster: {default: false}}}
          else: {properties: {enableAdvancedCluster: false}, message: This needs version 1.31.}
        - if: *from_1_28
          else: {properties: {gkeConnect: {properties: {location: false}}}, message: This needs version 1.28.}
        - if: *control_plane_v2
          then:
            message: Controlplane V2 needs Dataplane V2, and MetalLB or ManualLB.
            properties: {enableDataplaneV2: {const: true}, loadBalancer: {properties: {kind: {not: {enum: [Seesaw, F5BigIP]}}}}}
          else:
            message: This needs Controlplane V2.
            properties: {network: {properties: {controlPlaneIPBlock: false}}, privateRegistry: {properties: {address: false}}}
        - if: {allOf: [*from_1_30, {properties: {enableDataplaneV2: {const: true}}}]}
          then: {properties: {loadBalancer: {properties: {kind: {not: {enum: [Seesaw, F5BigIP]}}}}}, message: Dataplane V2 needs MetalLB or ManualLB.}
        - if: {required: [advancedNetworking], properties: {advancedNetworking: {const: true}}}
          then: {properties: {enableDataplaneV2: {const: true}}, message: advancedNetworking needs Dataplane V2.}
        - if: {required: [multipleNetworkInterfaces], properties: {multipleNetworkInterfaces: {const: true}}}
          then: {properties: {network: {required: [additionalNodeInterfaces]}}, message: multipleNetworkInterfaces is on.}
          else: {properties: {network: {properties: {additionalNodeInterfaces: false}}}, message: This needs multipleNetworkInterfaces.}
        - if: {allOf: [*manual, {not: {allOf: [*from_1_30, *control_plane_v2]}}]}
          then:
            message: Only Controlplane V2 from version 1.30 on does without these ports.
            properties: {loadBalancer: {required: [manualLB], properties: {manualLB: {required: [ingressHTTPNodePort, ingressHTTPSNodePort]}}}}
        - if: {allOf: [*manual, {not: *control_plane_v2}]}
          then:
            message: Only Controlplane V2 does without these ports.
            properties: {loadBalancer: {properties: {manualLB: {required: [controlPlaneNodePort, konnectivityServerNodePort]}}}}
        - if: {required: [preparedSecrets]}
          then: {properties: {vCenter: {properties: {credentials: {properties: {fileRef: false}}}}}, message: 'With preparedSecrets, use secretRef.'}
          else:
            message: This needs preparedSecrets.
            properties:
              vCenter: &no_secret_ref {properties: {credentials: {properties: {secretRef: false}}}}
              privateRegistry: *no_secret_ref
        - if: {required: [vCenter], properties: {vCenter: {anyOf: [{required: [datacenter]}, {required: [cluster]}]}}}
          then:
            message: A data center or vSphere cluster of its own needs a datacenter, a network, a cluster or resourcePool, and a datastore or storagePolicyName.
            allOf: [*network_name, {properties: {vCenter: {required: [datacenter], allOf: [*storage_chosen, *place_chosen]}}}]
        - if: *advanced
          then:
            message: An advanced cluster does not allow this.
            properties:
              secretsEncryption: false
              antiAffinityGroups: {properties: {enabled: {const: false}}}
              nodePools: {items: {properties: {osImageType: {enum: [ubuntu_cgv2, ubuntu_containerd]}}}}
              loadBalancer:
                properties:
                  metalLB:
                    properties:
                      addressPools: {identity: name, immutable: {items: added}, items: {properties: {addresses: {immutable: {items: added}}}}}
            checks:
              one-logging-key: {equal: ['stackdriver:serviceAccountKeyPath', 'cloudAuditLogging:serviceAccountKeyPath']}
  allOf:
    - if: {properties: {gdc: *static}}
      then: &needs_block_file {required: [gdc_ip_blocks], message: Import the IP block file too.}
    - if: {required: [gdc_site], properties: {gdc_site: {required: [no_stackdriver], properties: {no_stackdriver: {const: true}}}}}
      else: {properties: {gdc: {required: [stackdriver]}}, message: '`--assume no-stackdriver` lifts this rule.'}
    - if: {required: [gdc_site], properties: {gdc_site: {required: [existing], properties: {existing: {const: true}}}}}
      else:
        message: This is a rule for new clusters, which `--assume existing` lifts.
        properties:
          gdc:
            properties: {authentication: {properties: {oidc: false}}}
            if: *from_1_30
            then: {properties: {enableControlplaneV2: {const: true}, loadBalancer: {properties: {kind: {enum: [MetalLB, ManualLB]}}}}}
            checks:
              one-project: {equal: ['gkeConnect:projectID', 'stackdriver:projectID', 'cloudAuditLogging:projectID']}
              one-region: {equal: ['gkeOnPremAPI:location', 'stackdriver:clusterLocation', 'cloudAuditLogging:clusterLocation']}
            allOf:
              - if: {properties: {gkeConnect: {properties: {location: {const: global}}}}}
                else:
                  checks:
                    fleet-region: {equal: ['gkeConnect:location', 'gkeOnPremAPI:location', 'stackdriver:clusterLocation', 'cloudAuditLogging:clusterLocation']}
    - if: {required: [gdc_site], properties: {gdc_site: {required: [other_vcenter], properties: {other_vcenter: {const: true}}}}}
      then:
        message: A vCenter other than the admin cluster's needs Controlplane V2, a network, and settings of its own.
        properties:
          gdc: {allOf: [*control_plane_v2, *network_name], properties: {vCenter: {required: [datacenter, caCertPath, credentials]}}}
    - if: *topology
      then:
        message: The admin cluster has an infraConfigFilePath, which turns topology domains on.
        allOf: [*needs_block_file]
        properties:
          gdc:
            allOf: [*from_1_31, *advanced]
            required: [storage]
            properties:
              preparedSecrets: false
              vCenter: false
              network: {properties: {hostConfig: false, vCenter: false, controlPlaneIPBlock: false, ipMode: {required: [ipBlockFilePath]}}}
              loadBalancer: {properties: {kind: {const: ManualLB}}}
              multipleNetworkInterfaces: {const: false}
              storage: {properties: {vSphereCSIDisabled: {const: true}}}
              masterNode: {properties: {replicas: {const: 3}, vsphere: false}}
              nodePools: {items: {properties: {vsphere: {properties: {datastore: false, storagePolicyName: false, hostgroups: false}}}}}
      else:
        message: If the admin cluster has an infraConfigFilePath, import its file too.
        properties:
          gdc:
            properties:
              masterNode: {properties: {topologyDomains: false}}
              nodePools: {items: {properties: {topologyDomains: false}}}
            allOf:
              - if: {anyOf: [*static, *control_plane_v2, *seesaw]}
                then: {properties: {network: {required: [hostConfig]}}}
              - if: *control_plane_v2
                then: {properties: {network: {required: [controlPlaneIPBlock]}}}
