//! Moves deprecated fields to their replacements. One with a wrong value stays, for the contract to refuse.

use crate::import::derive::field;
use crate::import::put;
use crate::problem::{Problem, Problems};
use crate::value::Value;

struct Move {
    from: &'static str,
    to: &'static str,
    /// Whether Kismatic follows the old field when both are set.
    old_wins: bool,
    convert: fn(&Value) -> Option<Value>,
}

fn negated(value: &Value) -> Option<Value> {
    value.as_bool().map(|on| Value::from(!on).at(value.span()))
}

fn same(value: &Value) -> Option<Value> {
    Some(value.clone())
}

const MOVES: [Move; 7] = [
    Move {
        from: "cluster:allow_package_installation",
        to: "cluster:disable_package_installation",
        old_wins: true,
        convert: negated,
    },
    Move {
        from: "cluster:networking:type",
        to: "add_ons:cni:options:calico:mode",
        old_wins: false,
        convert: |value| same(value).filter(|_| matches!(value.as_str(), Some("overlay" | "routed"))),
    },
    Move { from: "docker_registry:address", to: "docker_registry:server", old_wins: false, convert: same },
    Move {
        from: "add_ons:heapster:options:heapster_replicas",
        to: "add_ons:heapster:options:heapster:replicas",
        old_wins: true,
        convert: |value| same(value).filter(Value::is_truthy),
    },
    Move {
        from: "add_ons:heapster:options:influxdb_pvc_name",
        to: "add_ons:heapster:options:influxdb:pvc_name",
        old_wins: true,
        convert: same,
    },
    Move { from: "add_ons:dashbard:disable", to: "add_ons:dashboard:disable", old_wins: false, convert: same },
    Move {
        from: "features:package_manager:enabled",
        to: "add_ons:package_manager:disable",
        old_wins: true,
        convert: negated,
    },
];

pub fn move_fields(plan: &mut Value, warnings: &mut Problems) {
    let (address, port) = (field(plan, "docker_registry:address"), field(plan, "docker_registry:port"));
    if let Some((host, port @ 1..=65535)) = address.as_str().zip(port.as_int()) {
        remove(plan, "docker_registry:port");
        put(plan, "docker_registry:address", Value::from(format!("{host}:{port}")).at(address.span()));
    }
    for Move { from, to, old_wins, convert } in MOVES {
        let (old, present) = (field(plan, from), field(plan, to));
        let Some(new) = convert(&old).filter(|new| !new.is_null() && has_room(plan, to)) else { continue };
        let outcome = match present.is_null() || present == new {
            true => format!("is moved to `{to}`"),
            false if old_wins => format!("replaces the other value of `{to}`, as it does for Kismatic"),
            false => format!("is dropped for the other value of `{to}`, as it is by Kismatic"),
        };
        warnings.push(Problem::warning(format!("`{from}` is deprecated, and {outcome}")).at(old.span(), "here"));
        remove(plan, from);
        if old_wins || present.is_null() {
            put(plan, to, new);
        }
        // The old section had no choice of provider.
        if from.starts_with("features") && field(plan, "add_ons:package_manager:provider").is_null() {
            put(plan, "add_ons:package_manager:provider", Value::from("helm").at(old.span()));
        }
    }
}

/// Whether setting `path` would replace nothing on the way to it.
fn has_room(plan: &Value, path: &str) -> bool {
    let mut holders = path.match_indices(':').filter_map(|(end, _)| plan.lookup(&path[..end]));
    holders.all(|holder| holder.is_null() || holder.as_map().is_some())
}

/// Removes a field, and the sections that this empties.
fn remove(holder: &mut Value, path: &str) {
    let Some(map) = holder.as_map_mut() else { return };
    let (key, rest) = path.split_once(':').unwrap_or((path, ""));
    if let Some(inner) = map.get_mut(key).filter(|_| !rest.is_empty()) {
        remove(inner, rest);
        if inner.is_truthy() {
            return;
        }
    }
    map.shift_remove(key);
}
