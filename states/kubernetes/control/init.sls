#!tera|yaml
include:
  - kubernetes.common
  - kubernetes.control.apiserver
  - kubernetes.control.controllers
