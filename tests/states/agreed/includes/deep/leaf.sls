{% from tpldir ~ '/map.jinja' import colour %}
{% from './map.jinja' import colour as again %}
include:
  - ..sibling
  - includes

leaf:
  test.nop:
    - comment: {{ [sls, slspath, sls_path, slsdotpath, slscolonpath, tpldot, colour, again]|join(' ') }}
