#!tera|yaml
{% set out = grains.cwd ~ "/demo-out" %}

demo_greeting:
  file.managed:
    - name: {{ (out ~ "/greeting.txt") | json }}
    - contents_pillar: demo:greeting
    - makedirs: true

demo_notes:
  file.managed:
    - name: {{ (out ~ "/notes.md") | json }}
    - source: salt://demo/files/notes.md
    - template: tera
    - makedirs: true

# Runs only in an apply that changes the greeting.
demo_history:
  cmd.run:
    - name: cat greeting.txt >> history.txt
    - cwd: {{ out | json }}
    - onchanges:
      - file: demo_greeting
