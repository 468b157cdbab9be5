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
