parameters:
  containerd:
    packages: [containerd, runc]
    registry: {server: '', ca: '', username: '', password: ''}
    cri: {}
    runc: {SystemdCgroup: true}
