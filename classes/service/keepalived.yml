applications:
  - keepalived
schema:
  required: [keepalived]
  properties:
    keepalived:
      additionalProperties: false
      required: [shared_address, router_id, password, peers, service]
      properties:
        shared_address: {type: string, format: ipv4, description: The address that one peer holds at a time.}
        interface: {type: string, pattern: '^[\w.@-]*$', description: 'Where it goes; by default beside linux:address.'}
        router_id: {type: integer, minimum: 1, maximum: 255, description: Differs from that of other VRRP groups on the network.}
        password: {type: string, pattern: '^\w+$', secret: true, description: Shared by the peers. VRRP uses its first 8 characters.}
        peers: {type: object, additionalProperties: {format: ipv4}, description: 'The addresses of all peers, by name.'}
        service: {type: string, pattern: '^[\w.@-]+$', description: The service that must run on the holder.}
      checks:
        shared-address-is-free: {disjoint: [shared_address, '/linux:hosts:*']}
