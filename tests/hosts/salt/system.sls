carl: user.present

net.ipv4.ip_forward:
  sysctl.present: [value: 1]
ports:
  sysctl.present: [name: net.ipv4.ip_local_port_range, value: 20000 30000]

/srv/cache:
  mount.mounted: [device: tmpfs, fstype: tmpfs, opts: [noexec, size=2m], mkmnt: true]
/srv/later:
  mount.mounted: [device: 'nas:/export', fstype: nfs, mount: false, pass_num: 2]

database:
  host.present: [ip: 10.0.0.1, names: [db.example.com, db], comment: primary]
hub:
  host.absent: [ip: 10.77.0.1]
10.0.0.2:
  host.only: [hostnames: [cache, cache.example.com]]

echo nightly:
  cron.present: [hour: 3, minute: '*/5', identifier: nightly, comment: a comment]
echo booted:
  cron.present: [special: '@reboot', commented: true]
echo carl:
  cron.present: [user: carl]
MAILTO:
  cron.env_present: [value: carl]
echo gone:
  cron.absent: []

Asia/Tokyo: timezone.system
de_DE ISO-8859-1: locale.present

laptop:
  ssh_auth.present:
    - name: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA laptop
    - user: carl
    - options: [no-pty]
git.example.com:
  ssh_known_hosts.present:
    - user: carl
    - key: AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
    - enc: ssh-ed25519
    - port: 2222
    - hash_known_hosts: false

/srv/settings.ini:
  ini.options_present:
    - sections: {top: 1, main: {port: 80, debug: true}, other: {k: v}}

/srv/unpacked:
  archive.extracted: [source: 'salt://tree.tgz', user: carl, group: carl]

/srv/origin:
  cmd.run:
    - name: git clone -q --bare /mnt/repository.bundle /srv/origin
    - creates: /srv/origin
  git.latest: [target: /opt/checkout, rev: main]
user.name:
  git.config_set: [value: Carl, user: carl, global: true]

renamed:
  module.run:
    - name: file.replace
    - path: /srv/settings.ini
    - pattern: '\[other\]'
    - repl: '[other]'
    - backup: false
    - onchanges: [ini: /srv/settings.ini]
