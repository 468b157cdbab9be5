- __id__: /nowhere/calls
  __sls__: jinja
  state: file
  fun: managed
  name: /nowhere/calls
  source: salt://jinja/files/calls.jinja
  template: jinja
  order: 10000
  __file__: |
    8443 | [] 80 {'a': 1, 'port': 8443, 'enabled': True} None
    [1, 80, 443] {'site:name': 'shop'} ['port', 'enabled']
    198.51.100.7 d {'os': 'Debian', 'x': ''} True shop Debian 1 
    {'b': 2, 'a': 1, 'n': {'x': 1, 'y': 2}} 1 None n 1
    {'a': {'b': [1, 2]}} {'a': {'b': [1]}} {'a': {'b': [1], 'c': 1}} {'a': 1, 'b': 2} {'a': 2} {'n': {'b': 2, 'a': 1}}
    1 -1 /a/b b /a/b YQ== ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb
    a x y
    e 1 a True in
    True False 0 {} 0 True
    {'a': 1} True ['jinja/parts/defaults.yaml', 'jinja/parts/map.jinja', 'jinja/parts/peek.jinja'] True False
    True 10.1.0.0/16 {'network': '10.0.0.0', 'netmask': '255.255.255.252', 'broadcast': '10.0.0.3'}
    True True True True False True
    2
    True
    True unset True
- __id__: /nowhere/filters
  __sls__: jinja
  state: file
  fun: managed
  name: /nowhere/filters
  source: salt://jinja/files/filters.jinja
  template: jinja
  order: 10001
  __file__: "d d None 1 None\n12 1 7 255 0 1 10 1000.0 0.0 3.0\n2.0 4.0 2.67 7 1200\n3.0 2.1 7.0\n3 1.5 3 2 1.5 1 a\na\n\n  b\n|  a\n  b|a\n \n b|a\n> b\n['A', 'b', 'c'] ['b', 'A'] [{'n': 1}, {'n': 2}] [('A', 2), ('b', 1)] [('b', 1), ('a', 2)] ['a', 'b']\n1,None,a 1+2 ['a', 'b'] ['a'] 1 [2, 1] ba a 2\n[1, 3] [1] [2] ['a', 'b'] ['ab']\n[{'a': 1}] [{'a': 0}] [1] [5] ['A'] b\n1\n[2] [1]\nA[{'k': 'A'}, {'k': 'a'}]b[{'k': 'b'}] 1\n[[1, 2], [3, 0]] [[1, 2], [3]] [1, 2] ['a', 'A']\n[1, 2, 3] [2] [1] [1, 3] [1, 2, 3] [(1, 'a'), (2, 'b')] [(1, 2), (1, 3)]\na Ab C-D Ab 1  a  | 2 one... 32 a=1\n&lt;a&amp;&gt; a%20b/%C3%A9 a=b+c 'it'\"'\"'s' a\\.b\n&lt; < &amp;lt;\n1.5 MB 2.0 KiB 1 Byte 300 Bytes\nTrue False True False 3 ['a'] True False True\na<1>b<22> ('A', None) None ('b',) a!\n!\n0cc175b9c0f1b6a831c399e269772661 ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb w6k= a 930bc643-2dab-5870-b162-3a508543a092 78da91511e675587f5b9df78bedebaf5560da2abb88162ee875dcdf744951d9e\n443 d {'a': {'b': 1}} {'a': [1]} /a/b/c\nTrue False ['10.0.0.1', '::1'] 10.0.0.1/24 ['10.0.0.1', '10.0.0.2'] 256 [::1] True ['10.0.0.1']\nsome_name someName http_server2_go AB\n2048 1610612736 3145728 7\n[{'key': 'a', 'value': 1}] {'a': 1}\nFalse\nTrue True True True False False True True True True True True\nTrue True\nFalse 1\n"
- __id__: /nowhere/methods
  __sls__: jinja
  state: file
  fun: managed
  name: /nowhere/methods
  source: salt://jinja/files/methods.jinja
  template: jinja
  order: 10002
  __file__: |
    ['a', 'b'] ['a', 'b,c'] ['a,b', 'c'] [''] ['a', 'b']
    a|a |a|a..  a*a**-007
    ('a.b', '.', 'c') ('a', '', '') bXa 2 2 A B Ab
    True True True False True True False False False False
    a 4
    a, b a-b x+y
    5 [9, 3, 2] [2, 3, 9] 1 None [9, 3, 2]
    [] 1 0 None {'b': 2, 'c': 3, 'd': [1]}
    [1] [1] [1, 2]
    {'a': [1, 2]} {'a': [1, 2], 'b': 1}
    [1][2]
    1 [('items', 1), ('get', 2)] 2
    port=8443 enabled=True True ['port', 'enabled']
    a True 1
- __id__: /nowhere/operators
  __sls__: jinja
  state: file
  fun: managed
  name: /nowhere/operators
  source: salt://jinja/files/operators.jinja
  template: jinja
  order: 10003
  __file__: |
    3.5 2.0 -4 2 3.0 0.5 64 4 0.5
    2 3 True True False False True
    abab [1, 1] [1, 2] (1, 2)
    False True True False False
    True False True False True
    True True True True False True True
    x [] None True True True
    bcde cba [] € c (1, 2)
    64 1 2 False
    a-00042-1.00-ff-%-'q' 1 [1] a   |None
    1 10 1.234500e+03 1e-05 A +3
    1 None ba    x|007|7.0|0x7|'s' 1,234,567
         1   1.5  
    False False False False
    1 False
    False False False False False
    False
    False False 443
- __id__: /nowhere/scopes
  __sls__: jinja
  state: file
  fun: managed
  name: /nowhere/scopes
  source: salt://jinja/files/scopes.jinja
  template: jinja
  order: 10004
  __file__: |
    12121
    1 3
    11TrueFalse2x-c 20FalseTrue2ya- 
    empty 02 3
    (1@2(2@3))3@1
    q
    (1, 2)
    11!(){} 12(3,){'z': 4} 12(){'k': 1}
    [1]
    seenchanged
    3210 2 True
    2
    o False unseen o
    m l
    unseen i unseen
    {'package': 'httpd', 'port': 8443, 'enabled': True} hello from web01
    {'package': 'httpd', 'port': 8443, 'enabled': True}
    False
    [ a1 ] A B 3
    {{ x }}{% if %} a b c  d 
    colon
    1,2
    123
    [1, 2] [1, 2] {'a': 1}
    /nowhere/scopes salt://jinja/files/scopes.jinja base web01.example.com web01.example.com
- __id__: /nowhere/serializers
  __sls__: jinja
  state: file
  fun: managed
  name: /nowhere/serializers
  source: salt://jinja/files/serializers.jinja
  template: jinja
  order: 10005
  __file__: |
    {empty: null, motd: 'Grüße,

        second line

        ', name: shop, ports: [80, 443], tls: {enabled: true, port: 8443}}
    empty: null
    motd: 'Grüße,

      second line

      '
    name: shop
    ports:
    - 80
    - 443
    tls:
      enabled: true
      port: 8443
    {"empty": null, "motd": "Grüße,\nsecond line\n", "name": "shop", "ports": [80, 443], "tls": {"enabled": true, "port": 8443}} {
     "name": "shop",
     "ports": [
      80,
      443
     ],
     "tls": {
      "port": 8443,
      "enabled": true
     },
     "motd": "Grüße,\nsecond line\n",
     "empty": null
    }
    {"name": "shop", "ports": [80, 443], "tls": {"port": 8443, "enabled": true}, "motd": "Gr\u00fc\u00dfe,\nsecond line\n", "empty": null} "\u003c\u00e9\u0027" {
      "b": 1,
      "a": 2
    }
    a 1 null '' 'yes' 'a

      b' ['1', '0644', 'a: b', '~', 1e3, '1:30', é, ' x', '2020-01-01', '=', 1.0e+20]
    [a long piece of text, a long piece of text, a long piece of text, a long piece of
        text, a long piece of text, a long piece of text, a long piece of text, a long
        piece of text, a long piece of text]
    'word word word word word word word word word word word word word word word word word
      word word word word word word word word word word word word word '
    {a: &id001 [1], b: *id001} [1, 2]
    "a\"\n" 'it''s' "a" true null 1.5
    "\xE9" "é" {"1": 2} 1e+20
    - a: 1
    - b:
      - 2
    {'b': 10, 'a': [True, None, 10, 16, 90, '2020-01-01', '1e3', 0.5, '0o7']} {'b': 1.0, 'a': None}
    {'b': 1, 'a': 2} {a: 2, b: 1} [1]
    None
    {'port': 42, 'mode': 644} port: 42
    mode: 0644
    empty: null
    motd: "Gr\xFC\xDFe,\nsecond line\n"
    name: shop
    ports: [80, 443]
    tls: {enabled: true, port: 8443}|{"port": 8443, "enabled": true}|enabled: true
    port: 8443
- __id__: /nowhere/spelling
  __sls__: jinja
  state: file
  fun: managed
  name: /nowhere/spelling
  source: salt://jinja/files/spelling.jinja
  template: jinja
  order: 10006
  __file__: |
    None True False 1.0 1e+20 1e-05 1e+16 0.30000000000000004 100000000000000000000 1000 31 15
    [1, 'a', None, [True], {'k': (1,)}] () (1, 2) {} ["it's", 'say "x"', 'é\n', '\\']
    {'a': "two\nlines", 'b': {'c': "tab\t"}} {'a': 'x\n'}
    a1None[1]1.5True ab
    {'name': 'shop', 'ports': [80, 443], 'tls': {'port': 8443, 'enabled': True}, 'motd': "Grüße,\nsecond line\n", 'empty': None}
    [80, 443] 80 443 shop
    ['port', 'enabled'] [('port', 8443), ('enabled', True)] [8443, True]
    [0, 1, 2] [5, 3, 1] [2, 3]
    AéA\d a"b
    {'a': 1, 'b': [2]} {'a': 1, 'c': 3}
    |d
- __id__: /nowhere/trimmed
  __sls__: jinja
  state: file
  fun: managed
  name: /nowhere/trimmed
  source: salt://jinja/files/trimmed.jinja
  template: jinja
  order: 10007
  __file__: |
    ports:
      - 80
      - 443
    end
