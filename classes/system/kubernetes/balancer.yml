# Role: holds the API's shared address. Leave it out if you have a load balancer of your own.
classes:
  - system.kubernetes
  - service.haproxy
  - service.keepalived
exports:
  balancer: ${kubernetes:name}
parameters:
  haproxy:
    listen:
      kubernetes:
        port: ${kubernetes:api:port}
        servers: $[ exports:address if exports:control == self:kubernetes:name ]
        server_port: 6443
        check_path: /readyz
        authority: ${kubernetes:authority}
  keepalived:
    shared_address: ${kubernetes:api:host}
    interface: ${kubernetes:api:interface}
    router_id: ${kubernetes:api:router_id}
    password: ${kubernetes:secrets:vrrp_password}
    peers: $[ exports:address if exports:balancer == self:kubernetes:name ]
    service: haproxy
schema:
  properties:
    kubernetes:
      properties:
        api: {properties: {port: {not: {const: 6443}, message: The API servers have this port.}}}
