# The rules of a Kismatic plan file, which is kept under `kismatic`.
schema:
  blankIsUnset: true
  unknownKeysWarn: true
  x-parts:
    - &section {type: object, additionalProperties: false}
    - &text {type: string}
    - &switch {type: boolean, default: false}
    - &port {type: integer, minimum: 1, maximum: 65535}
    - &settings {type: object, additionalProperties: {type: [string, integer, boolean]}}
    - &program
      <<: *section
      properties:
        option_overrides: {<<: *settings, description: 'Flags to add or replace, without their dashes.'}
    - &service_type {enum: [ClusterIP, NodePort, LoadBalancer, ExternalName], description: How its service is exposed.}
    - &add_on
      <<: *section
      properties:
        disable: &disable {<<: *switch, description: Leaves this add-on out.}
    - &label_name {type: string, pattern: '^([a-z0-9.-]+/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$'}
    - &label_value {type: string, pattern: '^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$'}
    - &role_fields
      expected_count: {type: integer, minimum: 0, description: How many nodes the list must have.}
      nodes:
        type: array
        identity: host
        items:
          <<: *section
          required: [host, ip]
          properties:
            host: {type: string, format: hostname, description: The host's name. Entries that share it are one node.}
            ip: {type: string, format: address, description: Where SSH reaches it.}
            internalip: {type: string, format: address, description: 'Where other nodes reach it, if not at ip.'}
            labels:
              type: object
              propertyNames: *label_name
              additionalProperties: *label_value
              description: Its labels. A later role wins, in the order etcd, master, worker, ingress, storage.
            taints:
              type: array
              description: Its taints.
              items:
                <<: *section
                required: [key, effect]
                properties: {key: *label_name, value: *label_value, effect: {enum: [NoSchedule, PreferNoSchedule, NoExecute]}}
            kubelet: {<<: *program, description: This node's kubelet. It must be the same in each of its roles.}
    - &role
      <<: *section
      required: [expected_count]
      properties: *role_fields
      checks:
        expected-count: {count: {items: 'nodes:*', equals: expected_count}}
        listed-once: {unique: 'nodes:*:host'}
  required: [kismatic]
  properties:
    kismatic:
      <<: *section
      required: [cluster, etcd, master, worker]
      properties:
        cluster:
          <<: *section
          required: [name, networking, certificates, ssh]
          properties:
            name: {type: string, description: Names the cluster in kubeconfigs and certificates.}
            version: {type: string, pattern: '^v\d+\.\d+\.\d+', description: The Kubernetes release that Kismatic installs.}
            admin_password: {type: string, secret: true, description: The dashboard login of the administrator.}
            disable_package_installation: {<<: *switch, description: Only check that packages are there.}
            allow_package_installation: {type: boolean, replacement: 'cluster:disable_package_installation'}
            disconnected_installation: {<<: *switch, description: Take all images from docker_registry.}
            networking:
              <<: *section
              required: [pod_cidr_block, service_cidr_block]
              properties:
                type: {enum: [overlay, routed], replacement: 'add_ons:cni:options:calico:mode'}
                pod_cidr_block: {type: string, format: cidr, description: The addresses of pods.}
                service_cidr_block: {type: string, format: cidr, description: The addresses of services.}
                update_hosts_files: {<<: *switch, description: List all nodes in each /etc/hosts.}
                http_proxy: {type: string, description: The proxy for HTTP.}
                https_proxy: {type: string, description: The proxy for HTTPS.}
                no_proxy: {type: string, description: 'What bypasses the proxies besides the nodes, with commas between.'}
              checks:
                ranges-apart: {disjoint: [pod_cidr_block, service_cidr_block]}
            certificates:
              <<: *section
              required: [expiry, ca_expiry]
              properties:
                expiry: {type: string, format: duration, description: The lifetime of certificates.}
                ca_expiry: {type: string, format: duration, description: The lifetime of their authorities.}
                apiserver_cert_extra_sans: {type: string, description: 'Further names of the API, with commas between.'}
            ssh:
              <<: *section
              required: [user, ssh_key, ssh_port]
              properties:
                user: {type: string, description: Who logs in. Anyone but root needs sudo.}
                ssh_key: {type: string, description: The path of their private key.}
                ssh_port: {<<: *port, description: Where sshd listens.}
            kube_apiserver: *program
            kube_controller_manager: *program
            kube_scheduler: *program
            kube_proxy: *program
            kubelet: *program
            cloud_provider:
              <<: *section
              properties:
                provider:
                  enum: [aws, azure, cloudstack, fake, gce, mesos, openstack, ovirt, photon, rackspace, vsphere]
                  description: The cloud that Kubernetes talks to.
                config: {type: string, description: The path of that provider's settings.}
        docker:
          <<: *section
          description: Docker's settings. The bundled classes run containerd instead.
          properties:
            disable: {type: boolean}
            logs: {<<: *section, properties: {driver: *text, opts: *settings}}
            storage:
              <<: *section
              properties:
                driver: *text
                opts: *settings
                direct_lvm:
                  <<: *section
                  properties:
                    enabled: {<<: *switch, description: Keep images on a device of their own.}
                    block_device: {type: string, description: That device.}
                    enable_deferred_deletion: {<<: *switch, description: Delete busy layers later.}
                  if: {required: [enabled], properties: {enabled: {const: true}}}
                  then: {required: [block_device], message: direct_lvm needs a device.}
                direct_lvm_block_device:
                  <<: *section
                  properties:
                    path: *text
                    thinpool_percent: *text
                    thinpool_metapercent: *text
                    thinpool_autoextend_threshold: *text
                    thinpool_autoextend_percent: *text
        docker_registry:
          <<: *section
          properties:
            server: {type: string, pattern: '^[^/\s]+(/[^/\s]+)*$', message: Leave the scheme out., description: 'A private registry, as HOST:PORT.'}
            address: {type: string, replacement: 'docker_registry:server'}
            port: {type: integer, minimum: 0, maximum: 65535, replacement: 'docker_registry:server'}
            CA: {type: string, pattern: '^/', message: The path must be absolute., description: The file of its authority's certificate.}
            username: {type: string, description: Who logs in to it.}
            password: {type: string, secret: true, description: Their password.}
          dependentRequired: {username: [password], password: [username]}
        additional_files:
          type: array
          description: Files that Kismatic copies to nodes.
          items:
            <<: *section
            required: [hosts, source, destination]
            properties:
              hosts: {type: array, items: *text}
              source: {type: string, pattern: '^/'}
              destination: {type: string, pattern: '^/'}
              skip_validation: {type: boolean}
        add_ons:
          <<: *section
          default: {}
          properties:
            cni:
              <<: *section
              default: {}
              properties:
                disable: *disable
                provider: {enum: [calico, weave, contiv, custom], default: calico, description: The pod network.}
                options:
                  <<: *section
                  default: {}
                  properties:
                    portmap: *add_on
                    weave: {<<: *section, properties: {password: {type: string, secret: true}}}
                    calico:
                      <<: *section
                      default: {}
                      properties:
                        mode: {enum: [overlay, routed], default: overlay, description: Whether packets between nodes are tunnelled.}
                        log_level: {enum: [warning, info, debug], default: info, description: How much Calico logs.}
                        workload_mtu: {type: integer, default: 1500, description: The MTU of pods' interfaces.}
                        felix_input_mtu: {type: integer, default: 1440, description: The MTU of the tunnel.}
                        ip_autodetection_method: {type: string, description: How Calico picks a node's address.}
            dns:
              <<: *section
              properties:
                disable: *disable
                provider: {enum: [kubedns, coredns], description: Which server Kismatic runs.}
                options: {<<: *section, properties: {replicas: {type: integer, minimum: 0, description: How many copies.}}}
            heapster:
              <<: *section
              properties:
                disable: *disable
                options:
                  <<: *section
                  properties:
                    heapster:
                      <<: *section
                      properties:
                        replicas: {type: integer, minimum: 0, default: 2, description: How many copies.}
                        service_type: {<<: *service_type, default: ClusterIP}
                        sink: {type: string, default: 'influxdb:http://heapster-influxdb.kube-system.svc:8086', description: Where metrics go.}
                    influxdb: {<<: *section, properties: {pvc_name: {type: string, description: The claim that keeps its data.}}}
                    heapster_replicas: {type: integer, replacement: 'add_ons:heapster:options:heapster:replicas'}
                    influxdb_pvc_name: {type: string, replacement: 'add_ons:heapster:options:influxdb:pvc_name'}
            metrics_server: *add_on
            dashboard:
              <<: *section
              properties:
                disable: *disable
                options: {<<: *section, properties: {service_type: *service_type, node_port: *text}}
            dashbard: {<<: *add_on, replacement: 'add_ons:dashboard'}
            package_manager:
              <<: *section
              required: [provider]
              properties:
                disable: *disable
                provider: {enum: [helm], description: Which package manager.}
                options: {<<: *section, properties: {helm: {<<: *section, properties: {namespace: *text}}}}
            rescheduler: *add_on
        features:
          <<: *section
          replacement: 'add_ons:package_manager'
          properties:
            package_manager: {<<: *section, properties: {enabled: {type: boolean}}}
        etcd: {<<: *role, required: [expected_count, nodes]}
        master:
          <<: *role
          required: [expected_count, nodes]
          properties:
            <<: *role_fields
            load_balancer: {type: string, pattern: '^[\w.-]+:\d{1,5}$', description: 'Where clients reach the API, as HOST:PORT.'}
            load_balanced_fqdn: {type: string, description: 'The same without a port, which is 6443.'}
            load_balanced_short_name: {type: string, description: Another name for it.}
          if: {not: {required: [load_balancer]}}
          then: {required: [load_balanced_fqdn, load_balanced_short_name], message: Set these two or load_balancer.}
        worker: {<<: *role, required: [expected_count, nodes]}
        ingress: *role
        storage: *role
        nfs:
          <<: *section
          properties:
            nfs_volume:
              type: array
              uniqueItems: true
              items:
                <<: *section
                required: [nfs_host, mount_path]
                properties:
                  nfs_host: {type: string, pattern: '^\w[\w.-]*$', description: The server.}
                  mount_path: {type: string, pattern: '^/', not: {pattern: '/\.\.(/|$)'}, description: The share's path.}
      allOf:
        # Later releases, which are known by their new fields, are less strict.
        - if:
            anyOf:
              - {required: [cluster], properties: {cluster: {required: [version]}}}
              - {required: [master], properties: {master: {required: [load_balancer]}}}
              - {required: [docker], properties: {docker: {required: [logs]}}}
          else:
            message: 'A plan without cluster:version needs admin_password, and an absolute ssh_key.'
            properties:
              cluster: {required: [admin_password], properties: {ssh: {properties: {ssh_key: {pattern: '^/'}}}}}
        - if:
            required: [cluster]
            properties: {cluster: {required: [disconnected_installation], properties: {disconnected_installation: {const: true}}}}
          then:
            message: A disconnected installation needs a registry's server.
            required: [docker_registry]
            properties: {docker_registry: {anyOf: [{required: [server]}, {required: [address]}]}}
