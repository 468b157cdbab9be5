parameters:
  etcd:
    version: v3.6.5
    download_url: https://github.com/etcd-io/etcd/releases/download/${etcd:version}
    archive:
      source: ${etcd:download_url}/etcd-${etcd:version}-linux-${linux:architecture}.tar.gz
      source_hash: ${etcd:download_url}/SHA256SUMS
    options: {}
