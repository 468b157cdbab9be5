deb [trusted=yes] file:/mnt/debs ./:
  pkgrepo.managed:
    - file: /etc/apt/sources.list.d/demo.list

demo-app:
  pkg.installed:
    - version: '1'

demo-lib: pkg.latest

unzip: pkg.removed

python3-pip: pkg.purged
