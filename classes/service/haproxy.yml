applications:
  - haproxy
parameters:
  haproxy:
    listen: {}
schema:
  properties:
    haproxy:
      additionalProperties: false
      properties:
        listen:
          type: object
          description: TLS services to spread connections over, by name.
          propertyNames: {pattern: '^[\w-]+$'}
          additionalProperties:
            additionalProperties: false
            required: [port, servers, server_port, check_path, authority]
            properties:
              port: {type: integer, minimum: 1, maximum: 65535, description: The port to listen on.}
              servers: {type: object, minProperties: 1, additionalProperties: {format: ipv4}, description: 'Addresses, by name.'}
              server_port: {type: integer, minimum: 1, maximum: 65535, description: The servers' port.}
              check_path: {type: string, pattern: '^/\S*$', description: What a healthy server answers.}
              authority: {type: string, description: The authority of the servers' certificates.}
