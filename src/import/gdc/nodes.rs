//! The control-plane nodes and the pools' nodes. They have no states, as gkectl runs them.

use std::net::IpAddr;

use crate::contract::AddressRange;
use crate::import::derive::{Derived, Fields, field};
use crate::import::{put, tree};
use crate::problem::Problem;
use crate::record;
use crate::value::Value;

const GROUP_KEY: &str = "gdc_group";
const SURGE: &str = "updateStrategy:rollingUpdate:maxSurge";

/// An address and the host's name; either may be null.
type Seat = (Value, Value);

pub fn derive(cluster: &Fields<'_>, derived: &mut Derived) -> Result<(), Problem> {
    derived.parameters = tree([
        ("kubernetes:name", cluster.refer("name")),
        ("kubernetes:api:host", cluster.refer("loadBalancer:vips:controlPlaneVIP")),
        ("kubernetes:network:pod_range", cluster.refer("network:podCIDR")),
        ("kubernetes:network:service_range", cluster.refer("network:serviceCIDR")),
    ]);
    let name = cluster.read("name");
    let blocks = cluster.items("/gdc_ip_blocks:blocks", &["ips"]);
    let listed = blocks.iter().filter_map(|block| block.get("ips")).flat_map(Value::one_or_many);
    let (for_control, for_pools): (Vec<&Value>, Vec<&Value>) =
        listed.partition(|it| field(it, "isControlPlane").is_truthy());

    let own = cluster.read("network:controlPlaneIPBlock:ips");
    let entries: Vec<&Value> = own.one_or_many().iter().chain(for_control).collect();
    let class = add_group(derived, "control", tree([("kmodel:rollout:batch", 1_i64.into())]), true);
    let replicas = Some(cluster.read("masterNode:replicas")).filter(|it| !it.is_null()).unwrap_or(1_i64.into());
    add_nodes(derived, &format!("{name}-control"), &class, &replicas, &mut seats(entries.is_empty(), entries))?;

    let is_dhcp = cluster.read("network:ipMode:type").as_str() != Some("static");
    cluster.refer("network:ipMode:ipBlockFilePath");
    let mut free = seats(is_dhcp, for_pools);
    let is_one_at_a_time = cluster.read("nodePoolUpdatePolicy:maximumConcurrentNodePoolUpdate").is_truthy();
    let usual_surge = cluster.read(&format!("nodePoolUpdatePolicy:{SURGE}"));
    for pool in cluster.items("nodePools", &["name", "replicas", "labels", "taints", SURGE]) {
        let surge = [field(&pool, SURGE), usual_surge.clone()].iter().find_map(Value::as_int).unwrap_or(1);
        let parameters = tree([
            ("kubernetes:node:labels", pool.get("labels").cloned().into()),
            ("kubernetes:node:taints", field(&pool, "taints")),
            ("kmodel:rollout:batch", surge.max(1).into()),
        ]);
        let pool_name = field(&pool, "name");
        let class = add_group(derived, &format!("pool.{pool_name}"), parameters, is_one_at_a_time);
        add_nodes(derived, &format!("{name}-{pool_name}"), &class, &field(&pool, "replicas"), &mut free)?;
    }
    Ok(())
}

/// Its stage tests a parameter, not the class, so that it stays valid when the pool is removed.
fn add_group(derived: &mut Derived, name: &str, mut parameters: Value, has_own_stage: bool) -> String {
    let group = format!("{}.{name}", derived.cluster());
    put(&mut parameters, GROUP_KEY, group.as_str().into());
    let stage = record! { "name" => group.as_str(), "target" => format!("I@{GROUP_KEY}:{group}") };
    derived.stages.extend(has_own_stage.then_some(stage));
    derived.add_class(name, parameters)
}

/// The listed addresses in order, or endless seats without one.
fn seats(is_unlisted: bool, entries: Vec<&Value>) -> Box<dyn Iterator<Item = Seat> + '_> {
    if is_unlisted {
        return Box::new(std::iter::repeat(Seat::default()));
    }
    Box::new(entries.into_iter().flat_map(|entry| {
        let ip = field(entry, "ip");
        let range = AddressRange::parse(&ip.to_text());
        let hostname =
            if range.is_some_and(|range| range.size() == 1) { field(entry, "hostname") } else { Value::NULL };
        let addresses = range.and_then(|range| match (range.first, range.last) {
            (IpAddr::V4(first), IpAddr::V4(last)) => Some(first..=last),
            _ => None,
        });
        addresses.into_iter().flatten().map(move |it| (Value::from(it.to_string()).at(ip.span()), hostname.clone()))
    }))
}

fn add_nodes(
    derived: &mut Derived,
    prefix: &str,
    class: &str,
    replicas: &Value,
    seats: &mut dyn Iterator<Item = Seat>,
) -> Result<(), Problem> {
    for number in 1..=replicas.as_int().unwrap_or(0) {
        let (address, hostname) = seats.next().ok_or_else(|| {
            Problem::new(format!("the IP blocks have no address left for {prefix}-{number}"))
                .at(replicas.span(), "here")
        })?;
        let mut parameters = tree([("linux:address", address.clone()), ("kmodel:ssh:host", address)]);
        put(&mut parameters, "linux:hostname", hostname.clone());
        let name =
            if hostname.is_null() { Value::from(format!("{prefix}-{number}")).at(replicas.span()) } else { hostname };
        derived.add_node(&name, &[class.to_owned()], parameters)?;
    }
    Ok(())
}
