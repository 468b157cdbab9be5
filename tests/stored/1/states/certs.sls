{{ grains.cwd }}/out/n1.key:
  x509.private_key_managed:
    - makedirs: true

{{ grains.cwd }}/out/n1.crt:
  x509.certificate_managed:
    - authority: main
    - private_key: {{ grains.cwd }}/out/n1.key
    - CN: n1

{{ grains.cwd }}/out/ca.crt:
  x509.pem_managed:
    - authority: main
