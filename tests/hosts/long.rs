//! Tests that take minutes, for `tests/run long`. They print what they measure.

use std::fmt::Write;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::lab::{Background, FIRST, Lab, Ran, binary, eventually};

/// So many hundreds of states: templated files, folders, links, guarded commands, users and packages.
fn workload(lab: &Lab, hundreds: usize) {
    lab.write(
        "states/file",
        "# {{ name }} on {{ grains.id }}\n{% for key in range(20) %}key{{ key }} = 1\n{% endfor %}",
    );
    let mut states = String::new();
    for index in 0..100 * hundreds {
        let folder = format!("/srv/d{}", index / 100 * 100 + 6 + index % 15);
        let _ = match index % 100 {
            kind @ 0..3 => writeln!(
                states,
                "p{index}: {{pkg.installed: [name: {}, refresh: false]}}",
                ["sudo", "curl", "procps"][kind]
            ),
            3..6 => writeln!(states, "svc{index}: {{user.present: [shell: /bin/bash, home: /home/svc{index}]}}"),
            6..21 => writeln!(states, "/srv/d{index}: {{file.directory: [mode: 750, user: root, group: root]}}"),
            21..91 => writeln!(
                states,
                "{folder}/f{index}: {{file.managed: [source: salt://file, template: jinja, mode: 640, user: root]}}"
            ),
            91..96 => writeln!(states, "/srv/link{index}: {{file.symlink: [target: {folder}]}}"),
            _ => writeln!(states, "touch /srv/done{index}: {{cmd.run: [unless: test -e /srv/done{index}]}}"),
        };
    }
    lab.states(&states);
}

/// Waits for a run. Returns the most megabytes that it held by itself, and with its ssh processes.
fn watch_memory(lab: &Lab, mut run: Child) -> (usize, usize) {
    let held = |id: &str| {
        let rollup = std::fs::read_to_string(format!("/proc/{id}/smaps_rollup")).unwrap_or_default();
        rollup
            .lines()
            .find_map(|line| line.strip_prefix("Pss:")?.split_whitespace().next()?.parse().ok())
            .unwrap_or(0_usize)
    };
    let (mut alone, mut all) = (0, 0);
    while run.try_wait().unwrap().is_none() {
        let own = held(&run.id().to_string());
        let children: usize = lab.on_hub(&format!("pgrep -P {} || :", run.id())).lines().map(held).sum();
        (alone, all) = (alone.max(own), all.max(own + children));
        std::thread::sleep(Duration::from_millis(500));
    }
    assert!(run.wait().unwrap().success(), "{}", std::fs::read_to_string(lab.path("report")).unwrap());
    (alone / 1024, all / 1024)
}

fn start_with_few_files(lab: &Lab, options: &str) -> Child {
    let script =
        format!("ulimit -n 1024; exec \"$0\" --ssh-config fleet/ssh_config.direct apply -t '*' {options} >report 2>&1");
    lab.on_network("sh").args(["-c", &script, &binary()]).spawn().unwrap()
}

#[test]
#[ignore = "long"]
fn two_hundred_hosts_converge_in_one_run_in_bounded_memory() {
    let lab = Lab::new(200);
    workload(&lab, 1);
    for (what, options) in [("first run", ""), ("no change", "--exit-code")] {
        let started = Instant::now();
        let (alone, all) = watch_memory(&lab, start_with_few_files(&lab, options));
        println!("200 hosts, {what}: {:.1?}, {alone} MB, with the ssh processes {all} MB", started.elapsed());
        assert!(all < 500);
    }
}

#[test]
#[ignore = "long"]
fn a_gigabyte_file_and_gigabytes_of_output_pass_in_bounded_memory() {
    let lab = Lab::new(1);
    lab.states(
        "/srv/large: {file.managed: [source: salt://large]}\nyes | head -c 3G: {cmd.run: [onchanges: [/srv/large]]}",
    );
    let sum = lab.on_hub("head -c 1G /dev/urandom | tee states/large | sha256sum");
    for options in ["--dry-run", "", "--exit-code"] {
        let started = Instant::now();
        let (_, all) = watch_memory(&lab, start_with_few_files(&lab, options));
        println!("a 1 GB file, apply {options}: {:.1?}, {all} MB", started.elapsed());
        assert!(all < 100);
    }
    assert_eq!(lab.sh("sha256sum </srv/large"), sum);
}

#[test]
#[ignore = "long"]
fn a_hundred_cut_runs_leave_whole_files_and_lose_no_restart() {
    crate::faults::cut_runs(100);
}

/// Makes each round trip to the first host longer, until the result is dropped.
fn delay(lab: &Lab, milliseconds: u32) -> [Background; 2] {
    lab.on_hub(
        "ip link add near type bridge; for tap in inner outer; do ip tuntap add $tap mode tap; ip link set $tap up; done
        ip link set host001 master near; ip link set inner master near; ip link set outer master br0; ip link set near up",
    );
    let start = |program, arguments: &[&str]| {
        Background(lab.on_network(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap())
    };
    let socket = lab.path("switch").display().to_string();
    let switch = start("vde_switch", &["--hub", "--tap", "inner", "--sock", &socket]);
    eventually("the switch is up", || lab.path("switch/ctl").exists());
    [start("wirefilter", &["-v", &format!("{socket}:tap://outer"), "-d", &(milliseconds / 2).to_string()]), switch]
}

/// The seconds of a bare login, a first run and a run without changes, and the round trips that kmodel counted.
fn timings(hundreds: usize, milliseconds: u32) -> ([f64; 3], [u64; 2]) {
    let lab = Lab::new(1);
    workload(&lab, hundreds);
    let _wire = delay(&lab, milliseconds);
    let log_in =
        || Ran::from(lab.on_network("ssh").args(["-F", "fleet/ssh_config.direct", FIRST, "true"]).output().unwrap());
    eventually("the host answers", || log_in().status == 0);
    let timed = |work: &dyn Fn() -> Ran| {
        let started = Instant::now();
        let ran = work().exits(0);
        (started.elapsed().as_secs_f64(), ran)
    };
    let best = |work: &dyn Fn() -> Ran| (0..3).map(|_| timed(work)).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    let (login, first, again) = (best(&log_in), timed(&|| lab.apply(&[])), best(&|| lab.apply(&["--exit-code"])));
    (
        [login.0, first.0, again.0],
        [first.1, again.1].map(|ran| ran.json()["nodes"][FIRST]["round_trips"].as_u64().unwrap()),
    )
}

#[test]
#[ignore = "long"]
fn a_slow_network_is_waited_for_only_a_few_times() {
    for hundreds in [1, 10] {
        // What a much longer delay adds to the time tells the round trips, those of TCP itself included.
        let ((near, counted), (far, _)) = (timings(hundreds, 50), timings(hundreds, 450));
        let [login, first, again] = [0, 1, 2].map(|run| (far[run] - near[run]) / 0.4);
        // A bare login also opens a session and runs a command, which come after logging in.
        let [first, again] = [first, again].map(|trips| trips - login + 2.0);
        println!(
            "{hundreds}00 states: {near:.2?} s at 50 ms; round trips by the clock {first:.1} and {again:.1}, counted {counted:?}"
        );
        assert!(login > 5.0 && first <= 30.0 && again <= 10.0);
    }
}

#[test]
fn round_trips_do_not_grow_with_the_number_of_states() {
    let lab = Lab::new(1);
    workload(&lab, 3);
    for most in [30, 8] {
        assert!(lab.apply(&[]).exits(0).json()["nodes"][FIRST]["round_trips"].as_u64().unwrap() <= most);
    }
}

#[test]
#[ignore = "long"]
fn a_folder_of_thousands_of_files_takes_few_round_trips() {
    for large_file in [None, Some(vec![0; 1 << 20])] {
        let lab = Lab::new(1);
        (0..5000).for_each(|number| lab.write(&format!("states/tree/{}/{number}", number % 50), number.to_string()));
        large_file.iter().for_each(|contents| lab.write("states/tree/large", contents));
        let ran = lab.converges("/srv/tree: {file.recurse: [source: salt://tree, clean: true]}");
        assert!(ran.json()["nodes"][FIRST]["round_trips"].as_u64().unwrap() <= 30);
    }
}
