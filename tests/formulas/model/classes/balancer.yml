# A pair of load balancers in front of their own nginx, from the formulas' service classes.
classes:
  - service.linux.system
  - service.openssh.server
  - service.ntp.client
  - service.memcached.server.single
  - service.nginx.server.single
  - service.haproxy.proxy.single
  - service.keepalived.cluster.single
parameters:
  _param:
    cluster_vip_address: 10.77.9.9
  linux:
    system:
      name: ${_reclass_:name:short}
      domain: example.com
      # The formulas' own lists name packages of Python 2.
      pkgs: [python3-apt]
      repo:
        local:
          source: deb [trusted=yes] file:/mnt/debs ./
      package:
        lsof: {version: latest}
      group:
        operators: {enabled: true, name: operators, gid: 2000}
      user:
        deploy: {enabled: true, name: deploy, home: /home/deploy, sudo: true, groups: [operators]}
      kernel:
        sysctl:
          net.ipv4.ip_nonlocal_bind: 1
      locale:
        en_US.UTF-8: {enabled: true, default: true}
      job:
        tidy: {command: find /tmp -mtime +7 -delete, hour: 3, minute: 0}
      limit:
        deploy:
          enabled: true
          domain: deploy
          limits: [{type: hard, item: nofile, value: 4096}]
      motd: |
        Managed by kmodel.
    network:
      host:
        balancer: {address: '${_param:cluster_vip_address}', names: [balancer.example.com, balancer]}
    storage:
      mount:
        scratch: {enabled: true, device: tmpfs, path: /srv/scratch, file_system: tmpfs, opts: size=8m}
  openssh:
    server:
      permit_root_login: true
      user:
        deploy:
          enabled: true
          name: deploy
          user: ${linux:system:user:deploy}
          public_keys:
            - key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA unusable
  memcached:
    server:
      pkgs: [memcached]
  nginx:
    server:
      site:
        status:
          enabled: true
          type: nginx_stats
          name: status
          host: {name: 127.0.0.1, port: 8081}
  haproxy:
    proxy:
      global: {maxconn: 1000}
      listen:
        web:
          mode: http
          binds: [{address: '${_param:cluster_vip_address}', port: 8080}]
          servers: [{name: local, host: 127.0.0.1, port: 8081, params: check}]
