/srv/files:
  file.directory:
    - user: ann
    - group: team
    - mode: 2755

/srv/files/plain:
  file.managed:
    - contents: [one, two]
    - mode: 0640

/srv/files/a/b/templated:
  file.managed:
    - source: salt://template.jinja
    - template: jinja
    - defaults: {greeting: hello, port: 1}
    - context: {port: 2}
    - makedirs: true
    - user: bob
    - mode: 640

/srv/files/extended:
  file.managed:
    - contents: no newline
    - contents_newline: false

several:
  file.managed:
    - names: [/srv/files/z, /srv/files/y]

/srv/files/link:
  file.symlink:
    - target: plain
    - user: ann

/srv/tree:
  file.recurse:
    - source: salt://tree
    - template: jinja
    - user: ann
    - dir_mode: 750
    - file_mode: 640
    - clean: true

/srv/files/script:
  file.managed:
    - source: salt://script.sh
    - mode: keep

/srv/modes:
  file.recurse:
    - source: salt://tree
    - file_mode: keep

/srv/files/copy:
  file.copy:
    - source: /srv/files/plain

/srv/files/seed:
  file.managed:
    - contents: seed
    - unless: test -e /srv/files/renamed

/srv/files/renamed:
  file.rename:
    - source: /srv/files/seed

{% for format in ['json', 'yaml'] %}
/srv/files/data.{{ format }}:
  file.serialize:
    - serializer: {{ format }}
    - dataset: {b: [1, 'yes', null], a: {c: é}}
{% endfor %}

/etc/motd: file.absent

/etc/passwd: file.exists

/srv/edited:
  file.managed:
    - replace: false
    - contents: |
        port 22
          debug yes
        old
        comment me

replace:
  file.replace:
    - name: /srv/edited
    - pattern: ^(port) \d+$
    - repl: \1 2222

replace or add:
  file.replace:
    - name: /srv/edited
    - pattern: ^user .*
    - repl: user ann
    - append_if_not_found: true

{% for mode, arguments in [('replace', {'match': 'debug', 'content': 'debug no'}),
                           ('delete', {'match': '^old'}),
                           ('ensure', {'after': '^port', 'content': 'next'})] %}
line {{ mode }}:
  file.line:
    - name: /srv/edited
    - mode: {{ mode }}
    {%- for key, value in arguments.items() %}
    - {{ key }}: {{ value }}
    {%- endfor %}
{% endfor %}

append:
  file.append:
    - name: /srv/edited
    - text: [last, next]

prepend:
  file.prepend:
    - name: /srv/edited
    - text: first

comment:
  file.comment:
    - name: /srv/edited
    - regex: ^comment me$

uncomment:
  file.uncomment:
    - name: /srv/bob/.bashrc
    - regex: force_color_prompt
    - backup: false

/srv/touched/file:
  file.touch:
    - makedirs: true

block:
  file.blockreplace:
    - name: /srv/edited
    - content: inside
    - append_if_not_found: true
    - backup: false
