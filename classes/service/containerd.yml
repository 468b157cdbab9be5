parameters:
  containerd:
    packages: [containerd, runc]
    registry: {server: '', ca: '', username: '', password: ''}
    cri: {}
    runc: {SystemdCgroup: true}
schema:
  properties:
    containerd:
      additionalProperties: false
      properties:
        packages: {type: array, items: {type: string}, description: The packages that bring containerd and runc.}
        registry:
          additionalProperties: false
          properties:
            server: {type: string, pattern: '^(\w[\w.-]*(:\d+)?)?$', description: 'A private registry, as HOST or HOST:PORT.'}
            ca: {type: string, pattern: '^$|BEGIN CERTIFICATE', description: 'Its authority''s certificate, as PEM text.'}
            username: {type: string, description: Who logs in to it.}
            password: {type: string, secret: true, description: Their password.}
          if: {not: {properties: {ca: {const: ''}, username: {const: ''}}}}
          then: {properties: {server: {minLength: 1, message: A login or an authority needs a server.}}}
        cri: {$ref: '#/$defs/settings', description: Further settings of the CRI plugin.}
        runc: {$ref: '#/$defs/settings', description: The options of the runc runtime.}
  $defs:
    settings: {type: object, additionalProperties: {type: [string, integer, boolean, array]}}
