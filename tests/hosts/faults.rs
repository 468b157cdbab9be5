//! Hosts that do not answer, connections that break, Ctrl-C, `kill -9`, and two runs at once.

use std::process::Child;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::lab::{FIRST, Lab, Ran, eventually};
use crate::services::UNIT;

/// The first host's command waits for `/srv/go`.
const WAITING: &str = "
/srv/conf: {file.managed: [contents: a]}
waits:
  cmd.run:
    - name: touch /srv/began; {% if grains.id == 'host001' %}until [ -e /srv/go ]; do sleep 0.05; done;{% endif %} touch /srv/ended
    - creates: /srv/ended
reacts: {cmd.run: [name: touch /srv/reacted, onchanges: [/srv/conf]]}
";

#[derive(Clone, Copy, Debug)]
enum Cut {
    Connection,
    CtrlC,
    Kill,
}

fn cut(lab: &Lab, run: &Child, how: Cut) {
    // The run may have ended already.
    let _ = match how {
        Cut::CtrlC => kill_process_group(Pid::from_child(run), Signal::INT),
        Cut::Kill => kill_process_group(Pid::from_child(run), Signal::KILL),
        Cut::Connection => {
            let masters = lab.on_hub(&format!("pgrep -x -P {} ssh || :", run.id()));
            masters.lines().try_for_each(|id| kill_process(Pid::from_raw(id.parse().unwrap()).unwrap(), Signal::KILL))
        }
    };
}

fn start_waiting(lab: &Lab) -> Child {
    lab.states(WAITING);
    let run = lab.start_apply();
    eventually("the command runs", || lab.sh("ls /srv").contains("began"));
    run
}

fn end_of(run: Child) -> Ran {
    run.wait_with_output().unwrap().into()
}

fn await_idle_host(lab: &Lab) {
    eventually("the lock is gone", || lab.sh("ls /run/kmodel 2>/dev/null || :").is_empty());
}

/// ssh processes and temporary files on the controller.
fn leftovers(lab: &Lab) -> String {
    lab.on_hub(r#"ls tmp; pgrep -af "$PWD/tmp/[k]model" || :"#)
}

/// Lets the command end, and checks that the host then starts nothing, and that the next run does.
fn recovers(lab: &Lab) {
    lab.sh("touch /srv/go");
    await_idle_host(lab);
    assert_eq!(lab.sh("ls /srv"), "began\nconf\nended\ngo");
    assert_eq!(lab.converges(WAITING).ids("changed"), ["reacts"]);
}

#[test]
fn a_dropped_connection_leaves_its_state_unknown() {
    let lab = Lab::new(1);
    let run = start_waiting(&lab);
    cut(&lab, &run, Cut::Connection);
    let ran = end_of(run).exits(1).says("the connection was lost");
    assert_eq!([ran.ids("changed"), ran.ids("unknown"), ran.ids("not_run")], [["/srv/conf"], ["waits"], ["reacts"]]);
    recovers(&lab);
}

#[test]
fn ctrl_c_lets_the_running_action_finish_and_starts_none() {
    let lab = Lab::new(1);
    let mut run = start_waiting(&lab);
    cut(&lab, &run, Cut::CtrlC);
    std::thread::sleep(Duration::from_millis(300));
    assert!(run.try_wait().unwrap().is_none());
    lab.sh("touch /srv/go");
    let ran = end_of(run).exits(130);
    assert_eq!((ran.ids("changed").len(), ran.ids("not_run")), (2, vec!["reacts".to_owned()]));
    assert_eq!(leftovers(&lab), "");
    recovers(&lab);
}

#[test]
fn a_second_ctrl_c_or_a_kill_leaves_no_process_file_or_lock() {
    for (how, status) in [(Cut::CtrlC, 130), (Cut::Kill, -1)] {
        let lab = Lab::new(1);
        let run = start_waiting(&lab);
        assert_ne!(leftovers(&lab), "");
        cut(&lab, &run, Cut::CtrlC);
        std::thread::sleep(Duration::from_millis(200));
        cut(&lab, &run, how);
        end_of(run).exits(status);
        eventually("nothing is left", || leftovers(&lab).is_empty());
        recovers(&lab);
    }
}

#[test]
fn a_second_apply_is_refused_and_a_dead_one_holds_nothing() {
    let lab = Lab::new(1);
    let run = start_waiting(&lab);
    lab.apply(&[]).exits(1).says("another apply holds this host").says(&format!("process {}", run.id()));
    lab.apply(&["--dry-run"]).exits(0);
    lab.sh("cd /run/kmodel; lock=$(ls); kill -9 ${lock#*.}; touch /srv/go");
    end_of(run).exits(1);
    lab.apply(&[]).exits(0);
}

#[test]
fn silent_hosts_fail_in_time_and_hold_up_no_other() {
    let lab = Lab::new(3);
    // With its address pinned, nothing tells the controller that a host is gone.
    let silence = |host: &str, address: &str| {
        lab.on_hub(&format!(
            "ip neighbour replace {address} dev br0 lladdr 02:00:00:00:00:09 nud permanent; ip link set {host} down"
        ))
    };
    silence("host003", "10.77.1.3");
    let started = Instant::now();
    let run = start_waiting(&lab);
    eventually("the sound host is done", || lab.sh_on("host002", "ls /srv").contains("reacted"));
    assert!(started.elapsed() < Duration::from_secs(7), "{:?}", started.elapsed());
    silence(FIRST, "10.77.1.1");
    let silenced = Instant::now();
    lab.kmodel(&["run", "-t", "host003", "--", "true"]).exits(1).says("timed out");
    assert!(silenced.elapsed() < Duration::from_secs(10), "{:?}", silenced.elapsed());
    let ran = end_of(run).exits(1).says("the host stopped answering");
    assert!(silenced.elapsed() < Duration::from_secs(30), "{:?}", silenced.elapsed());
    assert_eq!(lab.statuses(&ran), ["failed", "changed", "unreachable"]);
    assert_eq!(ran.ids("unknown"), ["waits", "reacts"]);

    lab.on_hub("ip neighbour del 10.77.1.1 dev br0; ip link set host001 up; rm nodes/host00[23].yml");
    recovers(&lab);
}

/// Cuts runs that change 30 files and restart a service, each at a random moment.
pub fn cut_runs(count: usize) {
    let lab = Lab::with_systemd(1);
    lab.states(&format!(
        "{UNIT}{{% for name in range(28) %}}\n/srv/{{{{ name }}}}: {{file.managed: [source: salt://small]}}\n{{% endfor %}}\n\
         /srv/large: {{file.managed: [source: salt://large]}}\n/srv/conf: {{file.managed: [contents_pillar: round]}}\n\
         sleep 0.05: {{cmd.run: [onchanges: [/srv/conf]]}}\napp: {{service.running: [watch: [/srv/conf]]}}\n"
    ));
    let prepare = |round: usize| {
        lab.parameters(&format!("{{round: {round}}}"));
        lab.write("states/small", format!("{round:07}\n").repeat(1000));
        lab.write("states/large", format!("{round:07}\n").repeat(200_000));
    };
    let (mut random, mut duration, mut half_way) = (fastrand::Rng::with_seed(8), Duration::ZERO, 0);
    for round in 0..2 {
        prepare(round);
        let started = Instant::now();
        lab.apply(&[]).exits(0);
        duration = started.elapsed();
    }
    for round in 2..count + 2 {
        prepare(round);
        let (run, how) = (lab.start_apply(), [Cut::Connection, Cut::CtrlC, Cut::Kill][round % 3]);
        // The first part of a run only logs in and checks.
        std::thread::sleep(duration.mul_f64(0.25 + 0.75 * random.f64()));
        cut(&lab, &run, how);
        end_of(run);
        await_idle_host(&lab);
        let found =
            lab.sh("cd /srv; ls -A | grep kmodel || :; for file in [0-9]* large; do uniq -c $file; done | sort -u");
        let whole = [1000, 200_000].map(|lines| [round - 1, round].map(|round| format!("{lines} {round:07}"))).concat();
        assert!(
            found.lines().all(|line| whole.iter().any(|whole| whole == line.trim())),
            "round {round}, {how:?}:\n{found}"
        );

        let changes = lab.apply(&[]).exits(0).ids("changed").len();
        half_way += usize::from((1..32).contains(&changes));
        assert_eq!(
            lab.sh("tail -n 1 /srv/log; cat /srv/[0-9]* /srv/large | uniq"),
            format!("start {round}\n{round:07}"),
            "{how:?}"
        );
        eventually("nothing is left", || leftovers(&lab).is_empty());
    }
    lab.apply(&["--exit-code"]).exits(0);
    println!("{half_way} of {count} runs were cut between their first change and their last");
    assert!(half_way >= count / 10);
}

#[test]
fn runs_cut_at_random_leave_whole_files_and_lose_no_restart() {
    cut_runs(6);
}
