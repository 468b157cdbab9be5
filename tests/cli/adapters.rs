//! kmodel in the place of reclass, under the real Salt and Ansible.

use serde_json::json;

use crate::support::{Run, Sandbox, assert_hides, assert_mentions};

fn linked() -> Sandbox {
    let model = Sandbox::new(&[
        ("classes/web.yml", "applications: [app]\nparameters:\n  port: 1\n  port: 80\n  word: Hidden-77\n"),
        ("nodes/n1.yml", "classes: [web]"),
        ("nodes/bare.yml", "environment: lab"),
    ]);
    model.sh("for name in reclass reclass-salt reclass-ansible hosts; do ln -s $KMODEL $name; done");
    model.sh("$KMODEL secret init; $KMODEL secret encrypt classes/web.yml word");
    model
}

fn call(model: &Sandbox, line: &str) -> Run {
    Run::of(model.command("sh").args(["-c", line]), "")
}

fn venv() -> String {
    std::env::var("KMODEL_TEST_VENV")
        .expect("KMODEL_TEST_VENV must name the folder of salt-call and ansible-inventory; tests/run sets it")
}

#[test]
fn links_give_reclass_shapes_and_statuses() {
    let model = linked();
    let info = call(&model, "./reclass -n n1 -o json -r -y").exits(0).json();
    let about: Vec<&String> = info["__reclass__"].as_object().unwrap().keys().collect();
    assert_eq!(about, ["node", "name", "uri", "environment", "timestamp"]);
    assert_hides(&info.to_string(), &["Hidden"]);
    assert_eq!(call(&model, "./reclass --inventory -o json").json()["classes"], json!({"web": ["n1"]}));
    assert_eq!(call(&model, "./reclass-salt -t -o json").json(), json!({"lab": {"bare": []}, "base": {"n1": ["app"]}}));
    let pillar = call(&model, "./reclass-salt -p n1 -o json").json();
    assert_eq!((&pillar["word"], &pillar["__reclass__"]["nodename"]), (&json!("Hidden-77"), &json!("n1")));
    assert_eq!(call(&model, "./reclass-ansible -t n1").json()["__reclass__"]["classes"], json!(["web"]));
    assert_eq!(call(&model, "./reclass-ansible -l --applications-postfix _x").json()["app_x"], json!(["n1"]));

    model.write("nodes/broken.yml", "classes: [gone]");
    for (line, status) in [
        ("", 2),
        ("-i -n n1", 2),
        ("-n broken", 65),
        ("-i", 65),
        ("-n nobody", 74),
        ("-n broken -z false", 0),
        ("--version", 0),
    ] {
        call(&model, &format!("./reclass {line}")).exits(status);
    }
    let folder = model.path("");
    assert_mentions(&call(&model, &format!("cd /; {}reclass -n n1", folder.display())).exits(0).stdout, &["port: 80"]);
    call(
        &model,
        &format!("cd /; {} reclass --inventory-base-uri {} -u nodes -n n1", crate::support::KMODEL, folder.display()),
    )
    .exits(0);
}

#[test]
fn ansible_reads_the_inventory() {
    let model = linked();
    let list = call(&model, &format!("LC_ALL=C.UTF-8 {}/ansible-inventory -i hosts --list", venv())).exits(0).json();
    assert_eq!((&list["app_hosts"]["hosts"], &list["ungrouped"]["hosts"]), (&json!(["n1"]), &json!(["bare"])));
    assert_mentions(&list["_meta"]["hostvars"]["n1"]["word"].to_string(), &["Hidden-77"]);
}

#[test]
fn salt_takes_pillars_and_tops_and_runs_nothing_after_an_error() {
    let model = linked();
    let root = model.path("").display().to_string();
    let kmodel = format!("{root}reclass-salt -b {root}");
    let settings = json!({
        "id": "n1", "root_dir": format!("{root}salt"), "file_client": "local", "user": model.sh("id -un").trim(),
        "file_roots": {"base": [format!("{root}states")]},
        "ext_pillar": [{"cmd_json": format!("{kmodel} --ext-pillar %s")}],
        "master_tops": {"ext_nodes": format!("{kmodel} --ext-nodes")},
    });
    model.write("salt/minion", settings.to_string());
    model.write(
        "states/app.sls",
        format!("{root}out:\n  file.managed:\n    - contents: {{{{ pillar.get('word', 'empty') }}}}"),
    );
    let highstate = format!("{}/salt-call -c salt --local state.highstate", venv());
    call(&model, &highstate).exits(0);
    assert_eq!(model.read("out"), "Hidden-77\n");

    model.edit("classes/web.yml", "port: 80", "port: ${missing}");
    let run = call(&model, &format!("{}/salt-call -c salt --local state.apply app", venv()));
    assert_mentions(&(run.stdout + &run.stderr), &["refers to `missing`"]);
    assert_eq!(model.read("out"), "Hidden-77\n");
}
