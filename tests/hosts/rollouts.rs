//! Stages, batches, health checks, failure limits, retries and shards.

use serde_json::Value;

use crate::lab::Lab;

/// Each batch's nodes by their numbers, after checking that no node works outside its batch.
fn batches(lab: &Lab, options: &[&str]) -> Vec<String> {
    let ran = lab.kmodel(&[&["apply", "-t", "*", "-o", "events"], options].concat()).exits(0);
    let events: Vec<Value> = ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([&events[0]["event"], &events[events.len() - 1]["event"]], ["start", "end"]);
    let mut batches = Vec::new();
    for event in events.iter().skip_while(|event| event["event"] != "batch") {
        match (event["nodes"].as_array(), event["node"].as_str()) {
            (Some(nodes), _) => batches.push(nodes.iter().map(|node| &node.as_str().unwrap()[6..]).collect::<String>()),
            (_, Some(node)) if event["event"] != "checked" => {
                assert!(batches.last().unwrap().contains(&node[6..]), "{event}")
            }
            _ => {}
        }
    }
    batches
}

#[test]
fn stages_and_class_limits_order_a_rollout() {
    let lab = Lab::new(5);
    lab.states("'true': cmd.run");
    assert_eq!(batches(&lab, &["--batch", "40%"]), ["12", "34", "5"]);
    let shards = ["1/2", "2/2"].map(|shard| batches(&lab, &["--shard", shard]));
    assert_eq!(shards, [["135"], ["24"]]);

    lab.write("kmodel.yml", "stages: [etcd, {name: control, target: host003}]");
    lab.write("classes/etcd.yml", "parameters: {kmodel: {rollout: {stage: etcd, batch: 1}}}");
    ["4", "5"].iter().for_each(|number| lab.write(&format!("nodes/host00{number}.yml"), "classes: [base, etcd]"));
    assert_eq!(batches(&lab, &["--batch", "2"]), ["4", "5", "3", "12"]);
    lab.apply(&["--dry-run"]).exits(0).says("a real run's batch 2 of 4, stage etcd: host005");
    assert_eq!(batches(&lab, &["--all-at-once"]), ["12345"]);
    lab.apply(&["--shard", "1/2"]).exits(2).says("shards do not wait");
    lab.write("classes/etcd.yml", "parameters: {kmodel: {rollout: {stage: ectd}}}");
    lab.apply(&[]).exits(1).says("classes/etcd.yml:1").says("did you mean `etcd`?");
    lab.kmodel(&["lint"]).exits(1).says("did you mean `etcd`?");
    lab.write("classes/etcd.yml", "parameters: {kmodel: {rolout: {batch: 1}}}");
    lab.apply(&[]).exits(1).says("did you mean `rollout`?");
}

#[test]
fn a_bad_change_stops_spreading_and_one_command_retries_the_rest() {
    let lab = Lab::new(4);
    lab.write("states/change.sls", "echo >>/srv/runs; test ! -e /srv/broken: cmd.run");
    lab.sh_on("host002", "touch /srv/broken");
    let ran =
        lab.apply(&["change", "--batch", "1"]).exits(1).says("1 node has failed").says("change --batch 1 --retry");
    assert_eq!(lab.statuses(&ran), ["changed", "failed", "not_reached", "not_reached"]);
    lab.apply(&["--retry"]).exits(1).says("nothing to retry");
    lab.kmodel(&["apply", "-t", "host001", "change"]).exits(0);
    let ran = lab.apply(&["change", "--retry", "--batch", "1", "--max-fail", "1"]).exits(1);
    assert_eq!(lab.statuses(&ran), ["absent", "failed", "changed", "changed"]);
    lab.sh_on("host002", "rm /srv/broken");
    lab.kmodel(&["apply", "--retry"]).exits(0).says("host002").never_says("host003");
    lab.kmodel(&["apply", "--retry"]).exits(1).says("nothing to retry");
    assert_eq!(lab.hosts.iter().map(|host| lab.sh_on(host, "wc -l </srv/runs")).collect::<String>(), "2311");
}

#[test]
fn a_batch_must_become_healthy_before_the_next_starts() {
    let lab = Lab::new(3);
    lab.states("start: {cmd.run: [name: 'sleep 1; [ $(hostname) = host002 ] || touch /srv/healthy', bg: true]}");
    lab.parameters("{kmodel: {rollout: {batch: 1, health_check: ls /srv/healthy, health_timeout: 2}}}");
    let ran = lab.kmodel(&["apply", "-t", "*"]).exits(1).says("batch 2 of 3: host002").says("host003  not reached");
    ran.says("host001  changed").says("the health check `ls /srv/healthy` failed");
    lab.parameters("{kmodel: {rollout: {batch: 1, max_fail: 34%}}}");
    let ran = lab.apply(&["--health-check", "[ $(hostname) = host003 ]", "--health-timeout", "0"]).exits(1);
    assert_eq!(lab.statuses(&ran.says("`max_fail` in classes/base.yml:2")), ["failed", "failed", "not_reached"]);
}
