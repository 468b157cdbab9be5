//! Users and groups.

use crate::lab::Lab;

const ACCOUNTS: &str = "getent passwd ann bob; getent group team staff ann; getent shadow ann | cut -d: -f2,5,8";

#[test]
fn users_and_groups_are_made_kept_and_removed() {
    let lab = Lab::new(1);
    lab.converges(
        "
team: {group.present: [gid: 3000]}
ann:
  user.present:
    [uid: 2000, shell: /bin/bash, fullname: Ann O'Test, groups: [team, staff], optional_groups: [nowhere],
     remove_groups: false, password: $6$salt$hash, maxdays: 90, expire: 30000]
bob: {user.present: [uid: 900, gid: team, system: true, home: /srv/deep/bob, password: plain-Text1, hash_password: true]}
/home/ann/.bashrc: {file.append: [text: 'export A=1']}
/srv/deep/bob/own: {file.managed: [user: bob, group: ann]}
ops: {group.present: [system: true, members: [ann, bob]]}
",
    );
    let expected = "ann:x:2000:2000:Ann O'Test:/home/ann:/bin/bash\nbob:x:900:3000::/srv/deep/bob:/bin/sh\n\
        team:x:3000:ann\nstaff:x:50:ann\nann:x:2000:\n$6$salt$hash:90:30000";
    assert_eq!(lab.sh(ACCOUNTS), expected);
    let drift =
        "usermod -s /bin/sh -c x -G '' -p x ann; chage -M 1 ann; echo bob:other | chpasswd; gpasswd -a root ops";
    assert_eq!(lab.repairs(drift).never_says("plain-Text1").ids("changed"), ["ann", "bob", "ops"]);
    assert_eq!(lab.sh(ACCOUNTS), expected);

    lab.states("ann: {user.present: [uid: 2001]}");
    lab.as_foretold(1).says("allow_uid_change");
    lab.converges("ann: {user.present: [groups: [staff]]}");
    assert_eq!(lab.sh("id -Gn ann"), "ann staff");

    lab.converges("ann: {user.absent: [purge: true]}\nbob: user.absent\nteam: group.absent");
    assert_eq!(
        lab.sh("ls /home /srv/deep; getent passwd ann bob || getent group team ann || :"),
        "/home:\n\n/srv/deep:\nbob"
    );
    assert_eq!(lab.repairs("useradd -m ann; groupadd team").ids("changed"), ["ann", "team"]);
}

#[test]
fn a_groups_new_number_is_its_users_too() {
    let lab = Lab::new(1);
    lab.sh("groupadd -g 3000 team; useradd -mg team ann");
    let ran = lab.converges("team: {group.present: [gid: 3001]}\nann: {user.present: [gid: team]}");
    assert_eq!(ran.ids("changed"), ["team"]);
}
