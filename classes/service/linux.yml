# A Debian or Ubuntu host with systemd.
applications:
  - linux
parameters:
  linux:
    hostname: ${_reclass_:name:short}
    architecture: amd64
    hosts: {}
    update_hosts_file: true
    install_packages: true
    repositories: {}
    modules: []
    sysctl: {}
    disable_swap: false
    proxy: {http: '', https: '', bypass: [localhost, 127.0.0.1]}
    nfs: {}
schema:
  properties:
    linux:
      additionalProperties: false
      required: [address]
      properties:
        address: {type: string, format: ipv4, description: The address at which other nodes reach this one.}
        hostname: {type: string, format: hostname, pattern: '^[a-z0-9.-]+$', description: The host's name.}
        architecture: {enum: [amd64, arm64], description: Which binaries to download.}
        hosts: {type: object, additionalProperties: {type: string, format: ipv4}, description: 'Addresses for /etc/hosts, by name.'}
        update_hosts_file: {type: boolean, description: Whether to write them there.}
        install_packages: {type: boolean, description: 'Whether to install packages, or only check that they are there.'}
        repositories:
          type: object
          description: Further apt repositories, by name.
          propertyNames: {pattern: '^[\w-]+$'}
          additionalProperties:
            additionalProperties: false
            required: [source]
            properties:
              source: {type: string, pattern: '^deb ', description: Its line for sources.list.}
              key_url: {type: string, description: Where its signing key is.}
        modules: {type: array, items: {type: string}, description: Kernel modules to load.}
        sysctl: {type: object, additionalProperties: {type: [string, integer]}, description: Kernel settings.}
        disable_swap: {type: boolean, description: 'Whether to turn swap off, now and at boot.'}
        proxy:
          additionalProperties: false
          properties:
            http: {type: string, pattern: '^(https?://[^\s"]+)?$', description: 'The HTTP proxy of apt, containerd and login shells.'}
            https: {type: string, pattern: '^(https?://[^\s"]+)?$', description: Their HTTPS proxy.}
            bypass:
              type: array
              items: {type: string, pattern: '^[\w.:/*-]+$'}
              description: Names, addresses and ranges that need no proxy, besides those in hosts.
        nfs:
          type: object
          description: NFS shares, by mount point.
          propertyNames: {pattern: '^/'}
          additionalProperties:
            additionalProperties: false
            required: [host, path]
            properties:
              host: {type: string, description: The server.}
              path: {type: string, pattern: '^/', description: What it exports.}
              options: {type: string, description: Mount options.}
