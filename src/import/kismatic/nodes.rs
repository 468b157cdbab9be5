//! One node for each host, however many roles list it.

use indexmap::IndexMap;

use crate::import::derive::{Derived, Fields, field};
use crate::import::tree;
use crate::problem::{Problem, Problems};
use crate::record;
use crate::sealed;
use crate::value::{Map, Text, Value};

/// Each role with its bundled one, in the order in which a later role's labels win.
const ROLES: [(&str, &str); 5] =
    [("etcd", "etcd"), ("master", "control"), ("worker", "worker"), ("ingress", "worker"), ("storage", "worker")];
const OVERRIDES: &str = "kubelet:option_overrides";

struct Listing {
    role: &'static str,
    bundled_role: &'static str,
    index: usize,
    entry: Value,
}

/// `shares` is the class that mounts the plan's NFS volumes.
pub fn derive(plan: &Fields<'_>, shares: Option<String>, derived: &mut Derived) -> Result<(), Problems> {
    let mut hosts: IndexMap<Text, Vec<Listing>> = IndexMap::new();
    for (role, bundled_role) in ROLES {
        plan.refer(&format!("{role}:expected_count"));
        let entries =
            plan.items(&format!("{role}:nodes"), &["host", "ip", "internalip", "labels", "taints", OVERRIDES]);
        for (index, entry) in entries.into_iter().enumerate() {
            hosts.entry(field(&entry, "host").to_text()).or_default().push(Listing {
                role,
                bundled_role,
                index,
                entry,
            });
        }
    }
    let mut problems = shared_addresses(&hosts);
    for (host, listings) in &hosts {
        problems.extend(conflicts(host, listings));
        let Listing { role, index, entry, .. } = &listings[0];
        let mut classes: Vec<String> =
            listings.iter().map(|it| format!("system.kubernetes.{}", it.bundled_role)).collect();
        classes.dedup();
        classes.extend(shares.clone().filter(|_| listings.iter().any(|it| it.bundled_role == "worker")));
        let (name, outer, inner) = (field(entry, "host"), field(entry, "ip"), field(entry, "internalip"));
        let labels: Map =
            listings.iter().filter_map(|it| it.entry.get("labels")?.as_map()).flat_map(Map::clone).collect();
        let labels = Value::from(labels).map_scalars(&mut |_, label| label.is_null().then(|| "".into()));
        let has_overrides = !field(entry, OVERRIDES).is_null();
        // A reference, as a flag's value may be a secret.
        let overrides = has_overrides.then(|| plan.refer(&format!("{role}:nodes:{index}:{OVERRIDES}")));
        let parameters = tree([
            ("linux:hostname", Value::from(host.to_lowercase()).at(name.span())),
            ("linux:address", if inner.is_null() { outer.clone() } else { inner }),
            ("kmodel:ssh:host", outer),
            ("kubernetes:node:labels", labels.is_truthy().then_some(labels).into()),
            ("kubernetes:node:taints", Some(taints(listings)).filter(Value::is_truthy).into()),
            ("kubernetes:kubelet:options", overrides.into()),
        ]);
        derived.add_node(&name, &classes, parameters)?;
    }
    problems.or_ok(())
}

fn conflicts(host: &str, listings: &[Listing]) -> Vec<Problem> {
    let first = &listings[0];
    // Two encryptions of one value differ.
    let comparable = |value: Value| {
        value.map_scalars(&mut |_, it| {
            Some(if sealed::is_in(&it.to_text()) {
                Value::NULL
            } else {
                it.as_str().map_or_else(|| crate::yaml::emit::inline(it), str::to_owned).into()
            })
        })
    };
    let mut problems = Vec::new();
    for (other, key) in listings.iter().flat_map(|other| ["ip", "internalip", OVERRIDES].map(|key| (other, key))) {
        let place = |listing: &Listing| field(&listing.entry, key).span().or(listing.entry.span());
        if comparable(field(&first.entry, key)) != comparable(field(&other.entry, key)) {
            let message = format!("`{key}` of {host} differs between its roles {} and {}", first.role, other.role);
            problems.push(Problem::new(message).at(place(other), other.role).at(place(first), first.role));
        }
    }
    problems
}

fn shared_addresses(hosts: &IndexMap<Text, Vec<Listing>>) -> Problems {
    let mut owners = IndexMap::new();
    let clash = |(host, listings): (&Text, &Vec<Listing>)| {
        let address = field(&listings[0].entry, "ip");
        let (other, span) = owners.insert(address.to_text(), (host.clone(), address.span()))?;
        Some(
            Problem::new(format!("{host} has the same `ip` as {other}"))
                .at(address.span(), "here")
                .at(span, "and here"),
        )
    };
    hosts.iter().filter_map(clash).collect()
}

fn taints(listings: &[Listing]) -> Value {
    let mut taints: IndexMap<[Text; 2], Value> = IndexMap::new();
    for taint in listings.iter().filter_map(|it| it.entry.get("taints")).flat_map(Value::one_or_many) {
        let set = tree(["key", "value", "effect"].map(|key| (key, field(taint, key))));
        taints.insert(["key", "effect"].map(|key| field(taint, key).to_text()), set);
    }
    // Kismatic schedules ordinary pods only on the hosts of its worker role.
    let first_worker = listings.iter().find(|it| it.bundled_role == "worker");
    let dedicated = first_worker
        .filter(|it| it.role != "worker")
        .map(|it| record! { "key" => "dedicated", "value" => it.role, "effect" => "NoSchedule" })
        .filter(|_| !taints.contains_key(&["dedicated".into(), "NoSchedule".into()]));
    Value::list(taints.into_values().chain(dedicated))
}
