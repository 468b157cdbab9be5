team:
  group.present:
    - gid: 3000

daemons:
  group.present:
    - system: true

ann:
  user.present:
    - uid: 2000
    - shell: /bin/bash
    - fullname: Ann
    - roomnumber: 7
    - password: $6$salt$hash
    - maxdays: 90
    - groups: [team, staff]
    - optional_groups: [nowhere]

bob:
  user.present:
    - system: true
    - gid: team
    - home: /srv/bob

carl:
  user.present:
    - createhome: false

crew:
  group.present:
    - members: [ann, bob]

games: user.absent

floppy: group.absent
