include:
  - accounts
  - files
  - packages
  - requisites
  - services
  - excluded

exclude:
  - sls: excluded

extend:
  /srv/files/extended:
    file.managed:
      - mode: 600
      - require:
        - cmd: made late
