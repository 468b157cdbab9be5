{% macro note(id, function='run') -%}
{{ id }}:
  cmd.{{ function }}:
    - name: echo {{ id }} >>/srv/requisites/log
{%- endmacro %}

/srv/requisites:
  file.directory:
    - mode: 777
    - order: first

{{ note('very last') }}
    - order: last

{{ note('numbered') }}
    - order: 5

{{ note('needs a later one') }}
    - require: [made late]

{{ note('needs a file') }}
    - require:
      - sls: services

{{ note('before the change') }}
    - prereq:
      - file: /srv/requisites/conf

/srv/requisites/conf:
  file.managed:
    - contents: a
    - watch_in:
      - cmd: watches
    - onchanges_in:
      - cmd: changed
    - listen_in:
      - cmd: listens

{{ note('listens', 'wait') }}

{{ note('watches', 'wait') }}

{{ note('changed') }}

{{ note('made late') }}

fails: test.fail_without_changes

same: test.succeed_without_changes

differs: test.succeed_with_changes

{% for kind in ['require', 'require_any', 'watch', 'watch_any', 'onchanges', 'onchanges_any', 'onfail', 'onfail_any', 'onfail_all'] %}
{% for causes in [['fails'], ['same'], ['fails', 'same'], ['fails', 'differs'], ['same', 'differs']] %}
{{ note(kind ~ ' ' ~ causes | join(' '), 'wait' if kind.startswith('watch') else 'run') }}
    - {{ kind }}: {{ causes }}
{% endfor %}
{% endfor %}

{{ note('comes early') }}
    - require_in:
      - cmd: needs a later one

{{ note('guarded') }}
    - onlyif: test -d /srv
    - unless: ['true', 'false']

{{ note('held back') }}
    - creates: /etc/passwd

{{ note('checked') }}
    - check_cmd: ['false']

settings:
  cmd.run:
    - name: echo "$A $(id -un) $PWD $HOME" >>/srv/requisites/settings
    - runas: ann
    - cwd: /srv
    - env: [A: b]

uses them:
  cmd.run:
    - name: echo "again $A $PWD" >>/srv/requisites/settings
    - use: [cmd: settings]

script:
  cmd.script:
    - source: salt://script.sh
    - args: "'a b' c"

# An `_in` form prefers an id to a name, or these would be a cycle.
/srv/by-id:
  test.nop: []
same name:
  test.nop: [name: /srv/by-id]
between the two:
  test.nop: [require: [test: same name], require_in: [test: /srv/by-id]]
