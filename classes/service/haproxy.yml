applications:
  - haproxy
parameters:
  haproxy:
    listen: {}
