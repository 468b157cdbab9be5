//! Services, with real systemd.

use crate::lab::Lab;

/// A service that notes its starts and reloads in `/srv/log`.
pub const UNIT: &str = "
/etc/systemd/system/app.service:
  file.managed:
    - contents: |
        [Unit]
        StartLimitIntervalSec=0
        [Service]
        ExecStartPre=/bin/sh -c 'echo start $$(cat /srv/conf) >>/srv/log'
        ExecStart=/bin/sleep infinity
        ExecReload=/bin/sh -c 'echo reload >>/srv/log'
        [Install]
        WantedBy=multi-user.target
";
const STATUS: &str = "systemctl is-active app || :; systemctl is-enabled app || :";

fn watching(contents: &str, arguments: &str) -> String {
    format!(
        "{UNIT}/srv/conf: {{file.managed: [contents: {contents}]}}\napp: {{service.running: [watch: [file: '*'], {arguments}]}}\n"
    )
}

#[test]
fn a_service_is_started_restarted_reloaded_and_stopped() {
    let lab = Lab::with_systemd(1);
    lab.converges(&watching("a", ""));
    // Enabling must not swallow the restart.
    lab.converges(&watching("b", "enable: true"));
    lab.converges(&watching("c", "reload: true"));
    lab.converges(&watching("c", "enable: true").replace("echo start", "echo begin"));
    assert_eq!(lab.sh("cat /srv/log"), "start a\nstart b\nreload\nbegin c");
    lab.repairs("systemctl disable --now app");
    assert_eq!(lab.sh(STATUS), "active\nenabled");

    lab.converges("app: {service.dead: [enable: false]}\nnone: service.dead");
    lab.repairs("systemctl enable --now app");
    assert_eq!(lab.sh(STATUS), "inactive\ndisabled");
    lab.converges("app: service.enabled");
    lab.repairs("systemctl disable app");
    assert_eq!(lab.sh(STATUS), "inactive\nenabled");
    lab.converges("app: service.disabled");
    lab.repairs("systemctl enable app");
    lab.converges("cron: service.masked");
    lab.repairs("systemctl unmask cron");
    lab.converges("cron: service.unmasked");
    lab.repairs("systemctl mask cron");
    lab.states("none: service.running");
    lab.as_foretold(1).says("there is no service none");
}

#[test]
fn a_restart_is_owed_until_it_has_happened() {
    let lab = Lab::with_systemd(1);
    lab.converges(&watching("a", ""));
    lab.states(
        &watching("b", "").replace("app: {", "ends the run: {test.fail_without_changes: [failhard: true]}\napp: {"),
    );
    assert_eq!(lab.apply(&[]).exits(1).ids("not_run"), ["app"]);
    assert_eq!(lab.converges(&watching("b", "")).says("an earlier run made a change").ids("changed"), ["app"]);
    assert_eq!(lab.sh("cat /srv/log"), "start a\nstart b");

    lab.states(&watching("c", "").replace("/bin/sh -c 'echo start", "/bin/false 'echo start"));
    lab.apply(&[]).exits(1).says("status=1/FAILURE");
}

#[test]
fn a_host_without_systemd_is_refused_before_any_change() {
    let lab = Lab::new(1);
    lab.states("/srv/a: file.managed\napp: service.running");
    lab.apply(&[]).exits(1).says("states/main.sls:2").says("does not run systemd");
    assert_eq!(lab.sh("ls /srv"), "");
}

#[test]
fn links_count_as_they_are_on_disk() {
    let lab = Lab::with_systemd(1);
    lab.converges(&format!("{UNIT}app: {{service.running: [enable: true]}}"));
    lab.repairs("rm /etc/systemd/system/multi-user.target.wants/app.service");
    assert_eq!(lab.sh(STATUS), "active\nenabled");

    lab.sh("ln -s cron.service /lib/systemd/system/jobs.service; systemctl daemon-reload");
    lab.converges("jobs: service.disabled\n/srv/on: {file.managed: [contents: '{{ salt.service.enabled('cron') }}', replace: false]}");
    lab.converges("/srv/off: {file.managed: [contents: '{{ salt.service.enabled('jobs') }}']}");
    assert_eq!(lab.sh("cat /srv/on /srv/off"), "True\nFalse");
}

#[test]
fn each_kind_of_mask_is_told_apart() {
    let lab = Lab::with_systemd(1);
    let masks = "find /etc/systemd/system /run/systemd/system -name cron.service -lname /dev/null";
    lab.converges("cron: {service.masked: [runtime: true]}");
    lab.converges("cron: service.masked");
    assert_eq!(lab.sh(masks), "/etc/systemd/system/cron.service\n/run/systemd/system/cron.service");
    lab.states("cron: {service.running: [unmask: true]}");
    lab.as_foretold(1).says("unmask_runtime: True");
    lab.converges("cron: {service.running: [unmask: true, unmask_runtime: true]}");
    assert_eq!(lab.sh(masks), "");

    // Debian masks this one in /lib, where `systemctl unmask` succeeds and does nothing.
    lab.states("hwclock: service.unmasked");
    assert_eq!(lab.apply(&[]).exits(0).ids("unchanged"), ["hwclock"]);
    lab.states("hwclock: {service.enabled: [unmask: true]}");
    lab.as_foretold(1).says("masked by its package");
}

#[test]
fn a_template_is_masked_and_its_instances_run() {
    let lab = Lab::with_systemd(1);
    lab.converges(&format!("{}app@a: {{service.running: [enable: true]}}", UNIT.replace("app.", "app@.")));
    lab.converges("serial-getty@: service.masked");
    lab.states("app@: service.running");
    lab.apply(&[]).exits(1).says("needs an instance");
}

#[test]
fn a_service_that_is_still_starting_is_restarted_for_a_change() {
    let lab = Lab::with_systemd(1);
    let slow = |contents| {
        watching(contents, "").replace(
            ">>/srv/log'\n        ExecStart",
            ">>/srv/log; [ $$(cat /srv/conf) = b ] || sleep $$(cat /srv/delay)'\n        ExecStart",
        )
    };
    lab.sh("echo 0 >/srv/delay");
    lab.converges(&slow("a"));
    lab.sh(
        "echo 60 >/srv/delay; systemctl restart --no-block app; until [ $(wc -l </srv/log) = 2 ]; do sleep 0.1; done",
    );
    lab.converges(&slow("b"));
    assert_eq!(lab.sh("cat /srv/log"), "start a\nstart a\nstart b");
}
