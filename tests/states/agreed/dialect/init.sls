scalars:
  test.nop:
    - modes: [0644, 644, '0644', 0, 00]
    - numbers: [0x1f, 1_000, 1:30, 1.50, 1e3, 1.0e+3]
    - flags: [yes, No, on, OFF, y, True]
    - nothing: [~, null, '', None]
    - dates: [2020-01-02, 2020-01-02 03:04:05]
    - text: [é, "\u00e9\t", 'it''s', a#b]
    - folded: >
        one
        two
    - literal: |-
        one
          two
    - shared: &shared {a: 1, b: 2}
    - merged:
        <<: *shared
        b: 3
spliced:
  test.nop:
    - python: {{ pillar.site }}
    - yaml: {{ pillar.site.tls|yaml }}
    - json: {{ pillar.site|json }}
    - block: |
        {{ pillar.site.motd|indent(8) }}
