//! The `cmd` functions, and the guards of all states.

use crate::lab::{Lab, eventually, with_each_shell};

with_each_shell!(
    templates_run_commands_as_states_do,
    settings_and_guards,
    scripts_and_reactions,
    failures_and_retries,
    unruly_commands_do_no_harm
);

fn settings_and_guards(lab: &Lab) {
    lab.converges(
        r#"
as someone:
  cmd.run:
    - name: echo "$(id -un) $PWD $A $(umask) $(cat)" >one
    - runas: daemon
    - cwd: /tmp
    - env: [A: "it's $(not) run"]
    - umask: '077'
    - stdin: fed
    - creates: /tmp/one
touch /tmp/two: {cmd.run: [unless: [test -e /tmp/two, 'true']]}
rm /etc/motd: {cmd.run: [onlyif: test -e /etc/motd]}
/srv/never: {file.managed: [onlyif: ['true', 'false']]}
"#,
    );
    assert_eq!(lab.sh("cat /tmp/one; ls /srv"), "daemon /tmp it's $(not) run 0077 fed");
    assert_eq!(lab.repairs("rm /tmp/one /tmp/two; touch /etc/motd").ids("changed").len(), 3);
}

fn templates_run_commands_as_states_do(lab: &Lab) {
    lab.write(
        "states/asks",
        r#"{{ salt.cmd.shell('echo "$(id -un) $PWD $A $(cat)"; echo e >&2', runas='daemon', cwd='/tmp', env={'A': "it's"}, stdin='fed') }}
{{ salt.cmd.run_stdout('echo $HOME "a  b"') }} {{ salt.cmd.retcode('sleep 9', timeout=1) > 0 }} {{ salt.cmd.shell('kill 0') }}
{{ salt.cmd.which('test') }} {{ salt.cmd.has_exec('cd') }} {{ salt.user.info('daemon').uid }} {{ salt.user.info('-V') }}
"#,
    );
    lab.converges("/srv/told: {file.managed: [source: 'salt://asks', template: jinja]}");
    assert_eq!(lab.sh("cat /srv/told"), "daemon /tmp it's fed\ne\n$HOME a  b True \n/usr/bin/test False 1 {}");
}

#[test]
fn a_templates_command_runs_in_the_login_shell() {
    let lab = Lab::new(1);
    lab.converges("/srv/told: {file.managed: [contents: '{{ salt.cmd.shell('echo {a,b}') }}']}");
    assert_eq!(lab.sh("cat /srv/told"), "a b");
}

#[test]
fn the_small_functions_give_their_results() {
    let lab = Lab::new(1);
    lab.states(
        "
/srv/conf: file.managed
idle: test.nop
note: {test.show_notification: [text: mind the gap]}
reacts: {cmd.watch: [name: touch /srv/yes, watch: [/srv/conf]]}
rests: {cmd.watch: [name: touch /srv/no, watch: [idle, note]]}
fails: test.fail_with_changes
unheard: {cmd.run: [name: touch /srv/no, onchanges: [fails]]}
",
    );
    let ran = lab.as_foretold(1).says("mind the gap");
    assert_eq!(ran.ids("changed"), ["/srv/conf", "reacts"]);
    assert_eq!(ran.ids("failed"), ["fails"]);
    assert_eq!(lab.sh("ls /srv"), "conf\nyes");
}

fn scripts_and_reactions(lab: &Lab) {
    lab.write("states/script", "#!/bin/sh\necho \"{{ grains.id }} $# $1\" >>/srv/log\n");
    lab.converges(
        "
/srv/conf: {file.managed: [contents: a, watch_in: [cmd: waits]]}
waits: {cmd.wait: [name: echo waited >>/srv/log]}
script: {cmd.script: [source: salt://script, template: jinja, args: \"'a b' c\", onchanges: [waits]]}
late: {cmd.wait_script: [source: salt://script, template: jinja, listen: [/srv/conf]]}
echo changed=no: {cmd.run: [stateful: true]}
",
    );
    let once = "waited\nhost001 2 a b\nhost001 0";
    assert_eq!(lab.sh("cat /srv/log; rm /srv/log"), once);
    lab.repairs("rm /srv/conf");
    assert_eq!(lab.sh("cat /srv/log; find /var/tmp /tmp -name '.kmodel*'"), once);
}

fn failures_and_retries(lab: &Lab) {
    lab.states(
        "
fails: {cmd.run: [name: echo why >&2; exit 7]}
dependent: {cmd.run: [name: touch /srv/no, require: [fails]]}
rescue: {cmd.run: [name: 'true', onfail: [fails]]}
exit 3: {cmd.run: [success_retcodes: [3]]}
slow: {cmd.run: [name: sleep 30, timeout: 1]}
given up: {cmd.run: [name: sleep 30, timeout: 1, ignore_timeout: true]}
kill -9 $$: {cmd.run: [timeout: 30, ignore_timeout: true]}
third try: {cmd.run: [name: 'echo >>/srv/tries; [ $(wc -l </srv/tries) = 3 ]', retry: {attempts: 5, interval: 0}]}
checked: {cmd.run: [name: 'true', check_cmd: ['false'], failhard: true]}
touch /srv/no: cmd.run
",
    );
    let ran = lab.apply(&[]).exits(1).says("exit status 7").says("why").says("killed after 1 seconds");
    assert_eq!(ran.ids("failed"), ["fails", "dependent", "slow", "kill -9 $$", "checked"]);
    assert_eq!(ran.ids("changed"), ["rescue", "exit 3", "given up", "third try"]);
    assert_eq!(ran.ids("not_run"), ["touch /srv/no"]);
    assert_eq!(lab.sh("ls /srv"), "tries");
}

fn unruly_commands_do_no_harm(lab: &Lab) {
    lab.states(
        r#"
reads: {cmd.run: [name: 'cat; for n in 3 4 5 6 7 8 9; do (cat <&$n; echo junk >&$n) 2>/dev/null; done; :']}
floods: {cmd.run: [name: head -c 300000000 /dev/zero]}
daemon: {cmd.run: [name: '(while sleep 0.1; do echo tick; touch /srv/alive; done) &']}
background: {cmd.run: [name: sleep 600, bg: true]}
kills its group: {cmd.run: [name: "trap '' TERM; kill 0"]}
guarded: {cmd.run: [name: 'true', onlyif: 'cat; sleep 600 &']}
/srv/last: file.managed
"#,
    );
    let ran = lab.apply(&[]).exits(0).never_says("junk\\n").says("the rest is left out");
    assert_eq!(ran.ids("changed").len(), 7);
    assert!(ran.stdout.len() < 1 << 20);
    lab.sh("rm -f /srv/alive; sleep 1; test -e /srv/alive");
}

#[test]
fn sudo_works_and_one_that_would_prompt_is_an_error() {
    let lab = Lab::new(1);
    lab.sh("useradd -m -p '*' admin; cp -r /root/.ssh ~admin; chown -R admin ~admin");
    lab.parameters("{kmodel: {ssh: {user: admin}}}");
    lab.states("/root/a: file.managed");
    lab.apply(&[]).exits(1).says("sudo: true");
    lab.parameters("{kmodel: {ssh: {user: admin, sudo: true}}}");
    lab.apply(&[]).exits(1).says("sudo would prompt");
    lab.sh("echo 'admin ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/admin");
    lab.write("states/large", vec![7; 900_000]);
    lab.apply(&[]).exits(0);
    lab.converges("/root/b: {file.managed: [source: salt://large]}\nid -un >/root/c: {cmd.run: [creates: /root/c]}");
    assert_eq!(lab.sh("cat /root/c; wc -c </root/b"), "root\n900000");
}

#[test]
fn a_background_script_and_another_interpreter_get_their_input() {
    let lab = Lab::new(1);
    lab.write("states/script", "#!/bin/sh\ntouch /srv/$1\n");
    lab.states(
        "{% for n in range(5) %}\ns{{ n }}: {cmd.script: [source: salt://script, args: n{{ n }}, bg: true]}\n{% endfor %}\n\
         print(input().upper()): {cmd.run: [shell: /usr/bin/python3, stdin: fed]}",
    );
    lab.apply(&[]).exits(0).says("FED");
    eventually("all have run and tidied up", || lab.sh("ls /srv | wc -l; ls -A /var/tmp") == "5");
}
