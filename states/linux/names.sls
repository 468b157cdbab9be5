#!tera|yaml
{% set linux = pillar.linux %}

{# Comes first, so that a wrong address or SSH alias does not rename some other machine. #}
linux_address:
  test.fail_without_changes:
    - comment: {{ ("this host does not have the node's linux:address, " ~ linux.address) | json }}
    - unless: {{ ("hostname -I | grep -qwF -- " ~ linux.address | quote) | json }}
    - failhard: true
    - order: first

{% if linux.update_hosts_file and linux.hosts %}
/etc/hosts:
  file.blockreplace:
    - marker_start: '# BEGIN kmodel nodes'
    - marker_end: '# END kmodel nodes'
    - content: {{ [address ~ " " ~ name for name, address in linux.hosts] | sort | join(sep="\n") | json }}
    - append_if_not_found: true
    - backup: false
{% endif %}

/etc/hostname:
  file.managed:
    - contents_pillar: linux:hostname

linux_hostname:
  cmd.run:
    - name: {{ ("hostname -- " ~ linux.hostname | quote) | json }}
    - unless: {{ ('test "$(uname -n)" = ' ~ linux.hostname | quote) | json }}
