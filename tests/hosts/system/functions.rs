//! module.run, and state functions that are executables.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::lab::Lab;

#[test]
fn module_run_calls_functions_in_both_spellings() {
    let lab = Lab::with_systemd(1);
    lab.sh("echo 'b a' >/srv/order; printf '/swap none swap sw 0 0\\n# mine\\n' >/etc/fstab");
    let (process, states) = (
        "systemctl show -P MainPID cron",
        "
order:
  module.run: [name: file.replace, path: /srv/order, pattern: b a, repl: a b, onlyif: grep -q 'b a' /srv/order]
swap:
  module.run:
    - mount.rm_fstab: [m_name: none, device: /swap]
    - onlyif: grep -q /swap /etc/fstab
restart:
  module.wait: [name: service.restart, m_name: cron, watch: [module: order]]
units:
  module.run: [service.systemctl_reload: [], onchanges: [module: swap]]",
    );
    let before = lab.sh(process);
    assert_eq!(lab.converges(states).ids("changed"), ["order", "swap", "restart", "units"]);
    assert_eq!(lab.sh("cat /srv/order /etc/fstab"), "a b\n# mine");
    assert_ne!(lab.sh(process), before);
    assert_eq!(lab.repairs("echo 'b a' >/srv/order").ids("changed"), ["order", "restart"]);
    lab.states("x: {module.run: [name: service.restrat]}");
    lab.apply(&[]).exits(1).says("did you mean `service.restart`").says("_states/service.restrat");
}

#[test]
fn an_executable_plans_a_state() {
    const PROGRAM: &str = r#"#!/usr/bin/env python3
import json, shlex, sys
request = json.load(sys.stdin)
path, text = shlex.quote(request["kwargs"]["path"]), request["kwargs"]["text"]
answer = request["answers"].get(f"cat {path}")
if answer is None:
    reply = {"ask": [f"cat {path}"]}
elif not text:
    reply = {"error": "a sign needs text"}
elif answer["stdout"] != text:
    reply = {"changes": [{"summary": f"paint {text}", "run": f"printf %s {shlex.quote(text)} >{path}"}]}
else:
    reply = {}
json.dump(reply, sys.stdout)
"#;
    let lab = Lab::new(1);
    lab.states("door: {sign.painted: [path: /srv/door, text: open]}");
    lab.apply(&[]).exits(1).says("_states/sign.painted").says("docs/formulas.md");
    lab.write("states/_states/sign.painted", PROGRAM);
    fs::set_permissions(lab.path("states/_states/sign.painted"), PermissionsExt::from_mode(0o755)).unwrap();
    let states = "
door: {sign.painted: [path: /srv/door, text: open]}
gate: {module.wait: [name: sign.painted, path: /srv/gate, text: shut, watch: [sign: door]]}";
    lab.converges(states).says("paint open");
    assert_eq!(lab.sh("cat /srv/door /srv/gate"), "openshut");
    lab.repairs("echo closed >/srv/door");
    super::fails(&lab, "door: {sign.painted: [path: /srv/door, text: '']}", "a sign needs text");
}
