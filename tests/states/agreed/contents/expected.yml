- __id__: /nowhere/lines
  __sls__: contents
  state: file
  fun: managed
  name: /nowhere/lines
  contents:
    - one
    - 2
    - |
      three
  order: 10000
  __file__: |
    one
    2
    three
- __id__: /nowhere/bare
  __sls__: contents
  state: file
  fun: managed
  name: /nowhere/bare
  contents: |
    text
  contents_newline: false
  order: 10001
  __file__: text
- __id__: /nowhere/pillar
  __sls__: contents
  state: file
  fun: managed
  name: /nowhere/pillar
  contents_pillar: site:motd
  order: 10002
  __file__: |
    Grüße,
    second line
- __id__: /nowhere/inline
  __sls__: contents
  state: file
  fun: managed
  name: /nowhere/inline
  contents: '{{ greeting }} {{ audience }}'
  template: jinja
  defaults:
    greeting: hello
    audience: nobody
  context:
    audience: world
  order: 10003
  __file__: |
    hello world
- __id__: /nowhere/variables
  __sls__: contents
  state: file
  fun: managed
  name: /nowhere/variables
  source:
    - salt://contents/missing
    - salt://contents/variables.jinja
  template: jinja
  user: root
  mode: 644
  context:
    ordered:
      b: 1
      a: 2
  order: 10004
  __file__: |-
    /nowhere/variables root None 0644
    {'b': 1, 'a': 2} {b: 1, a: 2} {"a": 2, "b": 1}
- __id__: /nowhere/data.yaml
  __sls__: contents
  state: file
  fun: serialize
  name: /nowhere/data.yaml
  dataset_pillar: site
  order: 10005
  __file__: |
    empty: null
    motd: "Gr\xFC\xDFe,\nsecond line\n"
    name: shop
    ports:
    - 80
    - 443
    tls:
      enabled: true
      port: 8443
- __id__: /nowhere/data.json
  __sls__: contents
  state: file
  fun: serialize
  name: /nowhere/data.json
  dataset:
    b:
      - 1
      - é
    a: null
  serializer: json
  order: 10006
  __file__: |
    {
      "a": null,
      "b": [
        1,
        "é"
      ]
    }
