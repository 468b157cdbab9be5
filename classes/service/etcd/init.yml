parameters:
  etcd:
    version: v3.6.5
    download_url: https://github.com/etcd-io/etcd/releases/download/${etcd:version}
    archive:
      source: ${etcd:download_url}/etcd-${etcd:version}-linux-${linux:architecture}.tar.gz
      source_hash: ${etcd:download_url}/SHA256SUMS
    options: {}
schema:
  properties:
    etcd:
      additionalProperties: false
      properties:
        version: {type: string, description: The release to install.}
        download_url: {type: string, description: The folder that holds the release's archive and SHA256SUMS.}
        archive:
          additionalProperties: false
          properties:
            source: {type: string, description: A tar file with etcd and etcdctl in one folder.}
            source_hash: {type: string, description: 'Its checksum, or the URL of a file that lists it.'}
        options: {type: object, propertyNames: {pattern: '^[a-z]'}, description: 'Flags, without their dashes; null drops one.'}
        cluster: {type: string, description: Tells this etcd from others when it first starts.}
        authority: {type: string, immutable: true, description: The authority of members and clients.}
        members:
          type: object
          additionalProperties: {type: string, format: ipv4}
          immutable: true
          description: The members' addresses, by node. Change them with etcdctl member first.
