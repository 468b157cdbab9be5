#!tera|yaml
include:
  - linux.names
  - linux.proxy
  - linux.packages
  - linux.kernel
  - linux.nfs
