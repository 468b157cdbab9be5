#!tera|yaml
{% set proxy = pillar.linux.proxy %}
{% set files = {"apt": "/etc/apt/apt.conf.d/90kmodel-proxy", "env": "/etc/default/kmodel-proxy", "profile": "/etc/profile.d/kmodel-proxy.sh"} %}

{% if proxy.http or proxy.https %}
{% set urls = {"http": proxy.http, "https": proxy.https} %}
{% set bypass = [...proxy.bypass, ...(pillar.linux.hosts | keys), ...(pillar.linux.hosts | values)] | unique %}
{% set variables = [...[scheme ~ "_proxy=" ~ url | quote for scheme, url in urls if url], "no_proxy=" ~ bypass | join(sep=",") | quote] %}
{% set contents = {
  "apt": [
    ...["Acquire::" ~ scheme ~ "::Proxy " ~ url | json ~ ";" for scheme, url in urls if url],
    ...["Acquire::http::Proxy::" ~ host ~ ' "DIRECT";' for host in proxy.bypass if "/" not in host],
  ],
  "env": variables,
  "profile": ["export " ~ variable for variable in variables],
} %}
{% endif %}

{% for kind, path in files %}
{{ path }}:
{%- if contents is defined %}
  file.managed:
    - contents: {{ contents[kind] | json }}
{%- else %}
  file.absent: []
{%- endif %}
{% endfor %}
