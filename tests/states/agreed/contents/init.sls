/nowhere/lines:
  file.managed:
    - contents: [one, 2, "three\n"]
/nowhere/bare:
  file.managed:
    - contents: "text\n"
    - contents_newline: false
/nowhere/pillar:
  file.managed:
    - contents_pillar: site:motd
/nowhere/inline:
  file.managed:
    - contents: "{% raw %}{{ greeting }} {{ audience }}{% endraw %}"
    - template: jinja
    - defaults: {greeting: hello, audience: nobody}
    - context: {audience: world}
/nowhere/variables:
  file.managed:
    - source: [salt://contents/missing, salt://contents/variables.jinja]
    - template: jinja
    - user: root
    - mode: 644
    - context:
        ordered: {b: 1, a: 2}
/nowhere/data.yaml:
  file.serialize:
    - dataset_pillar: site
/nowhere/data.json:
  file.serialize:
    - dataset: {b: [1, é], a: null}
    - serializer: json
