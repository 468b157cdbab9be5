applications:
  - keepalived
