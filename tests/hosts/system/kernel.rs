//! sysctl, kmod and mount. A test host may set only its own network's settings, and loads no module or swap space.

use super::fails;
use crate::lab::Lab;

#[test]
fn kernel_settings_are_set_and_kept() {
    let lab = Lab::new(1);
    lab.sh("printf '# mine\\nnet.ipv4.ip_forward=0\\nvm.swappiness = 5' >/etc/sysctl.conf");
    lab.converges(
        "
net.ipv4.ip_forward: {sysctl.present: [value: 1]}
net.ipv4.ip_local_port_range:
  sysctl.present: [value: 20000   30000, config: /etc/sysctl.d/new/ports.conf]",
    );
    assert_eq!(lab.sh("cd /proc/sys/net/ipv4; cat ip_forward ip_local_port_range"), "1\n20000\t30000");
    assert_eq!(lab.sh("cat /etc/sysctl.conf"), "# mine\nnet.ipv4.ip_forward = 1\nvm.swappiness = 5");
    assert_eq!(lab.repairs("echo 0 >/proc/sys/net/ipv4/ip_forward").ids("changed"), ["net.ipv4.ip_forward"]);
    lab.repairs("rm /etc/sysctl.d/new/ports.conf");

    fails(&lab, "net.ipv4.nothing: {sysctl.present: [value: 1]}", "the kernel has no setting net.ipv4.nothing");
    lab.states("net.ipv4.ip_forward: {sysctl.present: [value: nonsense]}");
    lab.apply(&[]).exits(1);
    assert_eq!(lab.sh("grep forward /etc/sysctl.conf"), "net.ipv4.ip_forward = 1");
}

#[test]
fn built_in_modules_count_as_present_and_are_listed_for_boot() {
    let lab = Lab::new(1);
    lab.sh("printf 'loop\\n# printk\\nold-module\\n' >/etc/modules");
    lab.converges("printk: {kmod.present: [persist: true]}\nold_module: {kmod.absent: [persist: true]}");
    assert_eq!(lab.sh("cat /etc/modules"), "loop\nprintk\n#old-module");
    lab.repairs("rm /etc/modules");
    fails(&lab, "no_such_module: {kmod.present: [persist: true]}", "no_such_module is not available");
    fails(&lab, "printk: kmod.absent", "built into the kernel");
    assert_eq!(lab.sh("cat /etc/modules"), "printk");
}

#[test]
fn file_systems_are_mounted_remounted_and_unmounted() {
    let lab = Lab::new(1);
    lab.sh("echo '# mine' >/etc/fstab; mkdir -p /srv/data /srv/other /srv/cache\\ 1; echo hidden >/srv/cache\\ 1/file");
    let states = |options: &str, bound: &str| {
        format!(
            "
/srv/cache 1:
  mount.mounted: [device: tmpfs, fstype: tmpfs, opts: '{options}']
/srv/cache 1/file:
  file.managed: [contents: hidden]
/srv/bound:
  mount.mounted: [device: {bound}, fstype: none, opts: bind, mkmnt: true]"
        )
    };
    assert_eq!(lab.converges(&states("size=2m,noexec", "/srv/data")).ids("changed").len(), 3);
    let table =
        "# mine\ntmpfs\t\t/srv/cache\\0401\ttmpfs\tsize=2m,noexec\t0 0\n/srv/data\t\t/srv/bound\tnone\tbind\t0 0";
    assert_eq!(lab.sh("cat /etc/fstab"), table);
    lab.repairs("mount -o remount,exec,size=1m '/srv/cache 1'").says("remount tmpfs");
    lab.repairs("umount /srv/bound");

    lab.converges(&states("size=4m", "/srv/other"));
    lab.sh("[ /srv/bound -ef /srv/other ]; findmnt -no OPTIONS '/srv/cache 1' | grep -v noexec | grep size=4096k");
    lab.converges("gone: {mount.unmounted: [names: [/srv/bound, /srv/cache 1], persist: true]}");
    assert_eq!(lab.sh("! grep /srv /proc/mounts; cat /etc/fstab"), "# mine");
}

#[test]
fn what_cannot_be_mounted_or_swapped_to_stays_out_of_the_table() {
    let lab = Lab::new(1);
    lab.sh("echo '# mine' >/etc/fstab");
    fails(&lab, "/srv/new: {mount.mounted: [device: tmpfs, fstype: tmpfs]}", "mkmnt");
    lab.states("/srv: {mount.mounted: [device: /dev/none, fstype: ext4]}\n/no-swap: mount.swap");
    assert_eq!(lab.apply(&[]).exits(1).says("swapon").ids("failed").len(), 2);
    assert_eq!(lab.sh("cat /etc/fstab"), "# mine");
}

#[test]
fn every_line_that_mount_reads_is_found_and_a_missing_device_unmounts_nothing() {
    let lab = Lab::new(1);
    lab.sh("mkdir /srv/a /srv/b; printf 'tmpfs /srv/a tmpfs\\ntmpfs /srv/b tmpfs defaults 0 0 # why\\n' >/etc/fstab; mount -a; touch /srv/a/kept");
    lab.states("both: {mount.mounted: [names: [/srv/a, /srv/b], device: tmpfs, fstype: tmpfs]}");
    assert!(lab.apply(&[]).exits(0).ids("changed").is_empty());
    for device in ["/dev/none", "UUID=none"] {
        lab.states(&format!("/srv/a: {{mount.mounted: [device: {device}, fstype: ext4]}}"));
        lab.apply(&[]).exits(1).says(&format!("there is no {device}"));
    }
    assert_eq!(lab.sh("ls /srv/a"), "kept");
    lab.converges("both: {mount.unmounted: [names: [/srv/a, /srv/b], persist: true]}");
    assert_eq!(lab.sh("cat /etc/fstab"), "");
}
