blocks:
  - netmask: 255.255.255.0
    gateway: 198.51.100.1
    ips:
      - {ip: 198.51.100.10, hostname: w1}
      - {ip: 198.51.100.16/29}
