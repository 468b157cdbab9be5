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
