#!tera|yaml
{% set linux = pillar.linux %}

{% if linux.modules %}
linux_modules:
  kmod.present:
    - mods: {{ linux.modules | json }}
    - persist: true
{% endif %}

{% for name, value in linux.sysctl %}
{{ name | json }}:
  sysctl.present:
    - value: {{ value | json }}
{% endfor %}

{% if linux.disable_swap %}
linux_swap_at_boot:
  file.replace:
    - name: /etc/fstab
    - pattern: '^([ \t]*[^#\s]\S*[ \t]+\S+[ \t]+swap\b)'
    - repl: '#\1'
    - ignore_if_missing: true
    - backup: false

linux_swap_now:
  cmd.run:
    - name: swapoff --all
    - onlyif: grep -q ^/ /proc/swaps
{% endif %}
