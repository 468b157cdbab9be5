- __id__: scalars
  __sls__: dialect
  state: test
  fun: nop
  name: scalars
  modes:
    - 644
    - 644
    - '0644'
    - 0
    - 0
  numbers:
    - 31
    - 1000
    - 90
    - 1.5
    - '1e3'
    - 1000.0
  flags:
    - true
    - false
    - true
    - false
    - y
    - true
  nothing:
    - null
    - null
    - ''
    - None
  dates:
    - '2020-01-02'
    - '2020-01-02 03:04:05'
  text:
    - é
    - "é\t"
    - it's
    - a#b
  folded: |
    one two
  literal: |-
    one
      two
  shared:
    a: 1
    b: 2
  merged:
    a: 1
    b: 3
  order: 10000
- __id__: spliced
  __sls__: dialect
  state: test
  fun: nop
  name: spliced
  python:
    name: shop
    ports:
      - 80
      - 443
    tls:
      port: 8443
      enabled: true
    motd: |
      Grüße,
      second line
    empty: None
  yaml:
    enabled: true
    port: 8443
  json:
    empty: null
    motd: |
      Grüße,
      second line
    name: shop
    ports:
      - 80
      - 443
    tls:
      enabled: true
      port: 8443
  block: |
    Grüße,
    second line
  order: 10001
