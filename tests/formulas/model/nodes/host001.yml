classes: [balancer]
parameters:
  _param:
    keepalived_vip_priority: 102
