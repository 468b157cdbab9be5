//! Immutable values: what they are on a node, and whether a change to them is allowed.

use indexmap::IndexMap;
use sha2::Digest;

use crate::contract::{RULE, is_blank};
use crate::model::{Lineage, Node};
use crate::problem::{Problem, Problems};
use crate::sealed;
use crate::secret::Mask;
use crate::value::{Key, Text, Value, json};
use crate::yaml::emit;

const FORMAT_VERSION: i64 = 1;
const HASHED: &str = "sha256:";

/// A node's immutable values.
pub struct Fixed {
    node: Text,
    by_key: IndexMap<String, Immutable>,
}

struct Immutable {
    /// Null if it is not set.
    value: Value,
    keyword: Value,
    is_secret: bool,
}

/// Leaves out what is encrypted: encrypting anew changes the text, so only an opened secret can be compared.
fn immutables(lineage: &Lineage, parameters: &Value) -> IndexMap<String, Immutable> {
    let mut by_key = IndexMap::new();
    for contract in lineage.contracts() {
        contract.walk(parameters, &mut |place| {
            let Some(keyword) = place.rule.keyword("immutable").cloned() else { return };
            let is_unset = |value: &Value| contract.blank_is_unset() && is_blank(value);
            let mut value = place.value.filter(|value| !is_unset(value)).cloned().unwrap_or_default();
            let is_about_items = keyword.one_or_many().iter().all(|change| change.get("items").is_some());
            if let Some(identity) = place.rule.keyword("identity").filter(|_| is_about_items) {
                value = Value::list(value.one_or_many().iter().map(|item| item.lookup(&identity.to_text()).cloned()));
            }
            if !sealed::is_anywhere_in(&value) {
                let span = if value.is_container() { place.span } else { value.span() };
                by_key.insert(place.key.to_owned(), Immutable { value: value.at(span), keyword, is_secret: false });
            }
        });
    }
    by_key
}

fn is_hash(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with(HASHED))
}

impl Fixed {
    pub fn of(node: &Node) -> Fixed {
        let (mut by_key, mut mask) = (immutables(&node.lineage, &node.parameters), None);
        for (key, Immutable { value, is_secret, .. }) in &mut by_key {
            let mask = mask.get_or_insert_with(|| Mask::of_node(node, false));
            *is_secret = mask.value(&key.split(':').collect::<Vec<_>>(), value) != *value;
        }
        Fixed { node: node.name.clone(), by_key }
    }

    /// For a node whose secrets are open; `closed` is its parameters before that. What was encrypted is a secret.
    pub fn of_opened(node: &Node, closed: &Value) -> Fixed {
        let (mut fixed, plain) = (Fixed::of(node), immutables(&node.lineage, closed));
        fixed.by_key.iter_mut().for_each(|(key, immutable)| immutable.is_secret |= !plain.contains_key(key));
        fixed
    }

    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    fn hash(&self, key: &str, value: &Value) -> Value {
        let digest = sha2::Sha256::digest([&self.node, key, &json::compact(value)].join("\0"));
        format!("{HASHED}{}", hex::encode(digest)).into()
    }

    /// The values, as a host keeps them. A secret is known only by its hash.
    pub fn record(&self) -> Value {
        let values = self.by_key.iter().map(|(key, Immutable { value, is_secret, .. })| {
            (key.as_str(), if *is_secret { self.hash(key, value) } else { value.clone() })
        });
        crate::record! { "version" => FORMAT_VERSION, "values" => Value::map(values) }
    }

    /// The changes from an earlier [`Fixed::record`] that neither a rule nor `allowed` permits. `since` says when that was.
    pub fn forbidden_changes(&self, parameters: &Value, record: &Value, since: &str, allowed: &[String]) -> Problems {
        if record.get("version").and_then(Value::as_int) != Some(FORMAT_VERSION) {
            return Problem::new("the host's record of immutable values is damaged, or from a later kmodel").into();
        }
        let same = |a: &Value, b: &Value| serde_json::Value::from(a) == serde_json::Value::from(b);
        let no_rule = Value::NULL;
        let forbidden = |(key, old): (&Key, &Value)| {
            // Dropping the keyword in the same edit is no way around it.
            let unbound =
                || parameters.lookup(key).filter(|new| !sealed::is_anywhere_in(new)).map(|new| (new, &no_rule));
            let (new, keyword) = self.by_key.get(key.as_str()).map(|it| (&it.value, &it.keyword)).or_else(unbound)?;
            // A value may have become a secret since, or have ceased to be one.
            let is_kept = same(old, new) || *old == self.hash(key, new);
            if is_kept || allowed.iter().any(|allowed| allowed == key.as_str()) {
                return None;
            }
            let keeps = |few: &Value, all: &Value| {
                few.one_or_many().iter().all(|item| all.one_or_many().iter().any(|kept| same(item, kept)))
            };
            let permits = |change: &Value| {
                change.as_map().is_some()
                    && change.get("items").is_none_or(|items| match items.as_str() {
                        Some("added") => keeps(old, new),
                        _ => keeps(new, old),
                    })
                    && [("from", old), ("to", new)]
                        .iter()
                        .all(|(end, value)| change.get(end).is_none_or(|it| same(it, value)))
            };
            let shown = match old {
                _ if is_hash(old) => "a secret".to_owned(),
                _ if old.is_null() => "not set".to_owned(),
                _ => emit::inline(old),
            };
            let problem = Problem::new(format!("`{key}` is immutable, and was {shown} {since}")).rule(RULE);
            let problem = problem.at(new.span(), "set here").at(keyword.span(), "the rule");
            (!keyword.one_or_many().iter().any(permits))
                .then(|| problem.help(format!("if the change is meant, add `--allow-change {key}`")))
        };
        record.get("values").into_iter().flat_map(Value::entries).filter_map(forbidden).collect()
    }
}
