//! host, cron, timezone, locale, alternatives, debconf and ini.

use super::fails;
use crate::lab::Lab;

#[test]
fn names_are_added_to_and_taken_from_etc_hosts() {
    let lab = Lab::new(1);
    lab.sh("printf '# mine\\n127.0.0.1 localhost\\n10.0.0.9 db old # moved\\n10.0.0.7 x\\n10.0.0.7 y' >/etc/hosts");
    lab.converges(
        "
db: {host.present: [ip: [10.0.0.1, '::2'], clean: true]}
db.example.com: {host.present: [ip: 10.0.0.1, comment: primary]}
old: {host.absent: [ip: 10.0.0.9]}
10.0.0.7: {host.only: [hostnames: [z]]}",
    );
    let hosts = "# mine\n127.0.0.1\t\tlocalhost\n10.0.0.7\t\tz\n10.0.0.1\t\tdb db.example.com\t\t# primary\n::2\t\tdb";
    assert_eq!(lab.sh("cat /etc/hosts"), hosts);
    lab.repairs("echo '10.0.0.3 db' >>/etc/hosts");
    assert_eq!(lab.sh("cat /etc/hosts"), hosts);
}

#[test]
fn cron_jobs_change_by_identifier_and_leave_other_lines_alone() {
    let lab = Lab::new(1);
    lab.sh("echo '5 5 * * * mine' | crontab -");
    let states = |command: &str| {
        format!(
            "
keeper: user.present
at boot: {{cron.present: [special: '@reboot', commented: true]}}
job: {{cron.present: [name: \"{command}\", identifier: backup, minute: '10:19', hour: 3, comment: nightly]}}
MAILTO: {{cron.env_present: [value: '']}}
theirs: {{cron.present: [user: keeper, dayweek: SUN]}}"
        )
    };
    lab.converges(&states("echo old"));
    lab.converges(&states("echo '$(new)' A=1"));
    let table = "5 5 * * * mine\n# Lines below here are managed by Salt, do not edit\nMAILTO=\"\"\n\
        # nightly SALT_CRON_IDENTIFIER:backup\n1? 3 * * * echo '$(new)' A=1\n\
        # SALT_CRON_IDENTIFIER:at boot\n#DISABLED#@reboot at boot";
    assert_eq!(lab.sh("crontab -l | sed 's/^1[0-9] /1? /'"), table);
    assert_eq!(lab.repairs("crontab -u keeper -r").ids("changed"), ["theirs"]);
    assert_eq!(lab.sh("crontab -u keeper -l | tail -1"), "* * * * sun theirs");
    lab.converges("x: {cron.absent: [identifier: backup]}\nat boot: cron.absent\nMAILTO: cron.env_absent");
    assert_eq!(lab.sh("crontab -l | grep -v '^# Lines'"), "5 5 * * * mine");
}

#[test]
fn the_time_zone_and_locale_are_set() {
    let lab = Lab::new(1);
    lab.converges("Asia/Tokyo: timezone.system\nde_DE: locale.present\ndefault: {locale.system: [name: de_DE]}");
    assert_eq!(lab.sh("date +%Z; cat /etc/timezone; grep ^LANG /etc/default/locale"), "JST\nAsia/Tokyo\nLANG=de_DE");
    assert_eq!(lab.sh("LC_ALL=de_DE date -d 2020-01-06 +%A"), "Montag");
    let drift = "ln -sf /usr/share/zoneinfo/UTC /etc/localtime; echo LANG=C >/etc/default/locale; rm /usr/lib/locale/locale-archive";
    assert_eq!(lab.repairs(drift).ids("changed").len(), 3);
    fails(&lab, "Mars/Olympus: timezone.system", "no time zone Mars/Olympus");
    fails(&lab, "xx_XX.UTF-8: locale.present", "there is no locale");
}

#[test]
fn alternatives_and_debconf_answers_are_set() {
    let lab = Lab::new(1);
    let install = "
high: {alternatives.install: [name: verdict, link: /usr/bin/verdict, path: /usr/bin/true, priority: 9]}
low: {alternatives.install: [name: verdict, link: /usr/bin/verdict, path: /usr/bin/false, priority: 1]}
";
    lab.converges(&format!(
        "{install}verdict: {{alternatives.set: [path: /usr/bin/false]}}
shop:
  debconf.set:
    - data:
        shop/open: {{type: boolean, value: true}}
        zoo/pin: {{type: password, value: ''}}
        shop/key: {{type: password, value: two words}}"
    ));
    assert_eq!(
        lab.sh("readlink -f /usr/bin/verdict; echo get shop/key | debconf-communicate"),
        "/usr/bin/false\n0 two words"
    );
    lab.repairs("update-alternatives --auto verdict; echo set shop/open false | debconf-communicate");
    lab.converges(&format!("{install}verdict: alternatives.auto"));
    lab.sh("verdict");
    lab.converges("verdict: {alternatives.remove: [path: /usr/bin/true]}");
    assert_eq!(lab.sh("readlink -f /usr/bin/verdict"), "/usr/bin/false");
}

#[test]
fn ini_options_change_and_the_rest_of_the_file_stays() {
    let lab = Lab::new(1);
    lab.sh("printf 'top=1\\n\\n[a]\\n; note\\n#port = 1\\nlist = x\\n  y\\nkept=1\\n\\n[old]\\nk = v\\n' >/srv/x.ini");
    let states = |more: &str| {
        format!(
            "/srv/x.ini: {{ini.options_present: [sections: {{top: 1, a: {{port: 80, list: z, new: true}}, b: {{k: v}}}}{more}]}}"
        )
    };
    lab.converges(&states(""));
    let section = "top=1\n\n[a]\n; note\nport = 80\nlist = z\n";
    assert_eq!(lab.sh("cat /srv/x.ini"), format!("{section}kept=1\nnew = True\n\n[old]\nk = v\n\n[b]\nk = v"));
    lab.repairs("sed -i s/80/81/ /srv/x.ini");
    lab.converges(&states(", strict: true"));
    lab.converges("/srv/x.ini: {ini.options_absent: [sections: {a: [new]}]}");
    assert_eq!(lab.sh("cat /srv/x.ini"), format!("{section}\n[b]\nk = v"));
    lab.converges("/srv/new: {ini.options_present: [separator: ' ', sections: {Port: 22}]}");
    assert_eq!(lab.sh("cat /srv/new"), "Port 22");
}
