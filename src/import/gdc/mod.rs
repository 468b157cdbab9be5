//! Google Distributed Cloud's user-cluster file, with its IP block files.

mod nodes;

use std::path::{Path, PathBuf};

pub use self::nodes::derive;
use super::derive::field;
use super::{Assumption, Definition, Format, built_in_contract, input, put, tree};
use crate::problem::{Problem, Problems};
use crate::value::{Key, Map, Value};

const CONTRACT: &str = include_str!("contract.yml");
pub const SITE_KEY: &str = "gdc_site";

pub fn read(files: &[PathBuf], assumptions: &[Assumption]) -> Result<Definition, Problem> {
    let (mut clusters, mut admins, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
    for path in files {
        let file = input::yaml_map(path)?;
        match file.get("kind").and_then(Value::as_str) {
            Some("AdminCluster") => admins.push(file),
            None if file.get("blocks").is_some() => blocks.push((path.clone(), file)),
            _ => clusters.push((path, file)),
        }
    }
    let ([(path, cluster)], [] | [_]) = (&clusters[..], &admins[..]) else {
        let problem = Problem::new("name one user-cluster file, and at most one admin cluster's file");
        let problem = problem.note("an IP block file is known by its `blocks`, and an admin cluster's by its `kind`");
        return Err(clusters.iter().fold(problem, |problem, (_, file)| problem.at(file.span(), "a user cluster")));
    };
    let (contract, mut warnings) = (built_in_contract(Format::Gdc, CONTRACT)?, Problems::default());
    let mut parameters = Value::map([(Key::new(Format::Gdc.key(), cluster.span()), cluster.clone())]);
    put(&mut parameters, "gdc_ip_blocks", own_blocks(path, cluster, &mut blocks)?);
    let others: Map = blocks.into_iter().map(|(path, file)| (path.display().to_string().into(), file)).collect();
    put(&mut parameters, "gdc_other_ip_blocks", (!others.is_empty()).then_some(others).into());
    let mut parameters = input::with_text_as_written(&parameters, &contract);
    put(&mut parameters, SITE_KEY, site(cluster, admins.first(), assumptions));
    if let Some(admin) = admins.first() {
        let message = "of the admin cluster, only `infraConfigFilePath` and `vCenter:address` are read";
        warnings.push(Problem::warning(message).at(admin.span(), "here"));
    }
    Ok(Definition {
        name: field(cluster, "name"),
        parameters,
        contract,
        shared_contract: Some(CONTRACT),
        warnings,
        ..Definition::default()
    })
}

/// Takes the nodes' IP block file out of those that were `given`, or else reads it from beside the cluster's file.
fn own_blocks(cluster_path: &Path, cluster: &Value, given: &mut Vec<(PathBuf, Value)>) -> Result<Value, Problem> {
    let named = field(cluster, "network:ipMode:ipBlockFilePath");
    let Some(wanted) = named.as_str().map(Path::new) else { return Ok(Value::NULL) };
    let beside = cluster_path.parent().unwrap_or(cluster_path).join(wanted);
    match given.iter().position(|(path, _)| path.file_name() == wanted.file_name()) {
        Some(index) => Ok(given.remove(index).1),
        None if given.len() == 1 && !beside.exists() => Ok(given.remove(0).1),
        None => input::yaml_map(&beside).map_err(|problem| {
            problem.at(named.span(), "named here").help("name the IP block file after the cluster's file")
        }),
    }
}

fn site(cluster: &Value, admin: Option<&Value>, assumptions: &[Assumption]) -> Value {
    let own_vcenter = field(cluster, "vCenter:address");
    let is_other = |admin: &Value| !own_vcenter.is_null() && own_vcenter != field(admin, "vCenter:address");
    tree([
        ("existing", assumptions.contains(&Assumption::Existing).into()),
        ("no_stackdriver", assumptions.contains(&Assumption::NoStackdriver).into()),
        ("infraConfigFilePath", admin.map(|admin| field(admin, "infraConfigFilePath")).into()),
        ("other_vcenter", admin.map(is_other).into()),
    ])
}
