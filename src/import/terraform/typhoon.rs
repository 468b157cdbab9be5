//! What the variables of a Typhoon cluster mean. Its nodes have no states, as Terraform runs them.

use ipnet::Ipv4Net;

use crate::import::derive::{Derived, Fields, field};
use crate::import::{put, tree};
use crate::problem::Problem;
use crate::value::Value;
use crate::yaml::{self, Dialect};

const TELLING_VARIABLES: [&str; 5] = ["cluster_name", "controller_count", "worker_count", "pod_cidr", "service_cidr"];
const RESERVED: [(&str, u32); 4] = [("apiserver", 1), ("dns", 10), ("etcd", 15), ("bootstrap_etcd", 200)];

/// What the declarations leave unsaid, as old Terraform had only text.
const RULES: &str = r"
controller_count: {pattern: '^[1-9]\d*$', minimum: 1, multipleOf: 1}
worker_count: {pattern: '^\d+$', minimum: 0, multipleOf: 1}
controller_preemptible: &switch {pattern: '^(true|false|0|1)$'}
worker_preemptible: *switch
pod_cidr: {format: cidr}
service_cidr: {format: cidr, pattern: '^[\d./]+$'}
";
const CHECKS: &str = "
ranges-apart: {disjoint: [pod_cidr, service_cidr]}
room-for-reserved-addresses: {size: {ranges: service_cidr, at_least: 201}}
";

/// Whether a map by variable has Typhoon's.
pub fn matches(by_variable: &Value) -> bool {
    TELLING_VARIABLES.iter().all(|name| by_variable.get(name).is_some())
}

pub fn add_rules(schema: &mut Value) {
    let declared = field(schema, "properties");
    if !matches(&declared) {
        return;
    }
    let load = |text: &str| yaml::load_text(text, Dialect::Model).expect("the rules are valid YAML");
    for (name, rules) in load(RULES).entries().filter(|(name, _)| declared.get(name).is_some()) {
        rules.entries().for_each(|(keyword, rule)| put(schema, &format!("properties:{name}:{keyword}"), rule.clone()));
    }
    put(schema, "properties:networking:enum", network_choices(&declared).into());
    put(schema, "checks", load(CHECKS));
}

/// They differ between releases, and each lists its own in the description: `… (a, b, or c)`.
fn network_choices(declared: &Value) -> Option<Value> {
    let description = declared.lookup("networking:description")?.as_str()?;
    let listed = description.rsplit_once('(')?.1.strip_suffix(')').filter(|listed| listed.contains(" or "))?;
    Some(Value::list(listed.split([',', ' ']).filter(|word| !matches!(*word, "" | "or"))))
}

pub fn derive(variables: &Fields<'_>, derived: &mut Derived) -> Result<(), Problem> {
    let range = variables.read("service_cidr");
    let network: Ipv4Net =
        range.to_text().parse().map_err(|_| range.expected("`service_cidr`", "a CIDR that is no secret"))?;
    let address = |offset: u32| std::net::Ipv4Addr::from_bits(network.network().to_bits().saturating_add(offset));
    derived.parameters = tree([
        ("kubernetes:name", variables.refer("cluster_name")),
        ("kubernetes:network:pod_range", variables.refer("pod_cidr")),
        ("kubernetes:network:service_range", variables.refer("service_cidr")),
        ("typhoon:service_addresses", Value::map(RESERVED.map(|(name, offset)| (name, address(offset).to_string())))),
    ]);
    let cluster = variables.read("cluster_name");
    for role in ["controller", "worker"] {
        let written = variables.read(&format!("{role}_count"));
        let count: u64 =
            written.to_text().parse().map_err(|_| written.expected("a count of nodes", "a whole number"))?;
        let class = derived.add_class(role, tree([("typhoon:role", role.into())]));
        for index in 0..count {
            let place = if index == 0 { cluster.span() } else { written.span() };
            let name = Value::from(format!("{cluster}-{role}-{index}")).at(place);
            derived.add_node(&name, std::slice::from_ref(&class), Value::NULL)?;
        }
    }
    Ok(())
}
