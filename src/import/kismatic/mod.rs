//! Kismatic's plan file.

mod deprecated;
mod mapping;
mod nodes;

use std::path::{Path, PathBuf};

pub use self::mapping::derive;
use super::derive::field;
use super::{Definition, Format, built_in_contract, input, tree};
use crate::bundle;
use crate::problem::{Problem, Problems};
use crate::value::{Key, Value};

const CONTRACT: &str = include_str!("contract.yml");
/// A plan brings its own nodes, cluster and load balancer.
const NOT_BUNDLED: [&str; 6] = ["nodes/", "classes/cluster/", "kmodel.yml", "balancer.yml", "haproxy", "keepalived"];

pub fn read(files: &[PathBuf]) -> Result<Definition, Problem> {
    let [path] = files else { return Err(Problem::new("name one plan file; import each further one by itself")) };
    let (contract, mut warnings) = (built_in_contract(Format::Kismatic, CONTRACT)?, Problems::default());
    let rules = contract.lookup("properties:kismatic").cloned().unwrap_or_default();
    let mut plan = input::with_text_as_written(&input::yaml_map(path)?, &rules);
    deprecated::move_fields(&mut plan, &mut warnings);
    let key = field(&plan, "cluster:ssh:ssh_key");
    if key.as_str().is_some_and(|key| !key.starts_with(['/', '~'])) {
        warnings.push(Problem::warning("kmodel looks for this key from the model's folder").at(key.span(), "here"));
    }
    let own_parameters = tree([
        ("kubernetes:secrets:service_account_key", "ENC[generate:ecdsa]".into()),
        ("kubernetes:secrets:encryption_key", "ENC[generate:base64]".into()),
        ("containerd:registry:ca", registry_authority(&field(&plan, "docker_registry:CA"), &mut warnings)),
    ]);
    let mut bundled = bundle::files();
    bundled.retain(|(path, _)| !bundle::is_demo(path) && !NOT_BUNDLED.iter().any(|part| path.contains(part)));
    Ok(Definition {
        name: field(&plan, "cluster:name"),
        parameters: Value::map([(Key::new(Format::Kismatic.key(), plan.span()), plan)]),
        contract,
        shared_contract: Some(CONTRACT),
        own_parameters,
        bundled,
        warnings,
    })
}

/// The certificates in the file that `path` names, without a key that may be stored beside them.
fn registry_authority(path: &Value, warnings: &mut Problems) -> Value {
    let Some(name) = path.as_str().filter(|name| name.starts_with('/')) else { return Value::NULL };
    let read = |source: &crate::source::Source| {
        let mut blocks = pem::parse_many(source.text).unwrap_or_default();
        blocks.retain(|block| block.tag() == "CERTIFICATE");
        let text = pem::encode_many_config(&blocks, pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF));
        if blocks.is_empty() { Err(Problem::new(format!("{name} holds no certificate"))) } else { Ok(text) }
    };
    let warn = |why: Problem| {
        let advice = format!("{why}; set containerd:registry:ca to the certificate's text in the cluster's init.yml");
        warnings.push(Problem::warning(advice).at(path.span(), "here"));
    };
    input::source(Path::new(name)).and_then(read).map_err(warn).ok().into()
}
