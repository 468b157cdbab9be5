//! A first highstate on fresh hosts, and its report.

use crate::lab::Lab;

const WEB: &str = "
web: user.present
/etc/web:
  file.directory: [{user: web}, {require: [user: web]}]
/etc/web/web.conf:
  file.managed: [{contents: 'port {{ pillar.port }}'}, {user: web}]
/etc/systemd/system/web.service:
  file.managed:
    - contents: ['[Service]', 'ExecStart=/bin/sleep infinity', '[Install]', 'WantedBy=multi-user.target']
web service:
  service.running: [{name: web}, {enable: true}, {watch: [file: /etc/web/web.conf]}]
";

#[test]
fn three_fresh_hosts_converge_and_equal_changes_are_shown_once() {
    let lab = Lab::with_systemd(3);
    lab.parameters("{port: 80}");
    lab.states(WEB);
    let dry = lab.kmodel(&["apply", "--target", "host*", "--dry-run", "--exit-code"]).exits(3);
    let dry = dry.says("would change: file.managed /etc/web/web.conf (main) on host001, host002, host003");
    assert_eq!(dry.stdout.matches("+port 80").count(), 1);
    assert_eq!(lab.converges(WEB).ids("changed").len(), 5);

    lab.parameters("{port: 81}");
    let process = "systemctl show -P MainPID web";
    let before = lab.sh_on("host003", process);
    lab.converges(WEB).says(r"-port 80\n+port 81").says("restart web");
    assert_ne!(lab.sh_on("host003", process), before);
    lab.kmodel(&["apply", "-t", "*", "--exit-code"]).exits(0).says("host002  unchanged     5 unchanged");
}

#[test]
fn an_error_on_one_node_keeps_every_host_unchanged() {
    let lab = Lab::new(2);
    let before = lab.snapshot();
    lab.states("/srv/a: file.managed\n{% if grains.host == 'host002' %}\nb: file.manged\n{% endif %}\n");
    let ran = lab.apply(&[]).exits(1).says("states/main.sls:3").says("did you mean `file.managed`?");
    assert_eq!(ran.json()["nodes"]["host001"]["status"], "not_reached");
    lab.states("/srv/a: file.managed\n");
    lab.write("nodes/host002.yml", "parameters: {a: '${missing}'}\n");
    lab.apply(&[]).exits(1).says("missing");
    assert_eq!(lab.snapshot(), before);
}

#[test]
fn apply_needs_a_target_that_matches() {
    let lab = Lab::new(1);
    lab.kmodel(&["apply"]).exits(2);
    lab.kmodel(&["apply", "-t", "web*"]).exits(1).says("no node matches");
}

#[test]
fn the_local_transport_starts_in_the_models_folder() {
    let lab = Lab::new(1);
    lab.parameters("{kmodel: {transport: local, ledger: .kmodel/ledger}}");
    lab.converges("{{ grains.cwd }}/out/note:\n  file.managed: [{contents: hello}, {makedirs: true}]\n");
    assert_eq!(std::fs::read_to_string(lab.path("out/note")).unwrap(), "hello\n");
}
