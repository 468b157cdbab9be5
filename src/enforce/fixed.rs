//! Immutable values: what they are on a node, and whether a change to them is allowed.

use indexmap::IndexMap;
use sha2::Digest;

use crate::contract::{RULE, is_blank};
use crate::model::Node;
use crate::problem::{Problem, Problems};
use crate::sealed;
use crate::secret::Mask;
use crate::value::{Key, Value, json};
use crate::yaml::emit;

const FORMAT_VERSION: i64 = 1;
const HASHED: &str = "sha256:";

/// A node's immutable values by key, null if not set, each with its `immutable` keyword.
#[derive(Default)]
pub struct Fixed(IndexMap<String, (Value, Value)>);

impl Fixed {
    /// For a node whose secrets are open; `closed` is the same before that. What was encrypted is hashed too.
    pub fn of_opened(node: &Node, closed: &Node) -> Fixed {
        let plain = Fixed::of(closed);
        Fixed::hashing(node, &|key| !plain.0.contains_key(key))
    }

    /// A secret is known only by its hash.
    pub fn of(node: &Node) -> Fixed {
        Fixed::hashing(node, &|_| false)
    }

    fn hashing(node: &Node, was_encrypted: &dyn Fn(&str) -> bool) -> Fixed {
        let (mut fixed, mut mask) = (IndexMap::new(), None);
        for contract in node.lineage.contracts() {
            contract.walk(&node.parameters, &mut |place| {
                let Some(keyword) = place.rule.keyword("immutable") else { return };
                let is_unset = |value: &Value| contract.blank_is_unset() && is_blank(value);
                let mut value = place.value.filter(|value| !is_unset(value)).cloned().unwrap_or_default();
                let is_about_items = keyword.one_or_many().iter().all(|change| change.get("items").is_some());
                if let Some(identity) = place.rule.keyword("identity").filter(|_| is_about_items) {
                    value =
                        Value::list(value.one_or_many().iter().map(|item| item.lookup(&identity.to_text()).cloned()));
                }
                let mask = mask.get_or_insert_with(|| Mask::of_node(node, false));
                let is_secret =
                    was_encrypted(place.key) || mask.value(&place.key.split(':').collect::<Vec<_>>(), &value) != value;
                let (text, span) =
                    (json::compact(&value), if value.is_container() { place.span } else { value.span() });
                let hashed = || {
                    format!("{HASHED}{}", hex::encode(sha2::Sha256::digest([&node.name, place.key, &text].join("\0"))))
                        .into()
                };
                // Encrypting anew changes the text, so only an opened secret can be compared.
                if !sealed::is_in(&text) {
                    fixed.insert(
                        place.key.to_owned(),
                        (if is_secret { hashed() } else { value }.at(span), keyword.clone()),
                    );
                }
            });
        }
        Fixed(fixed)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The values, as a host keeps them.
    pub fn record(&self) -> Value {
        let values = Value::map(self.0.iter().map(|(key, (value, _))| (key.as_str(), value.clone())));
        crate::record! { "version" => FORMAT_VERSION, "values" => values }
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
                || parameters.lookup(key).filter(|_| !old.to_text().starts_with(HASHED)).map(|new| (new, &no_rule));
            let (new, keyword) = self.0.get(key.as_str()).map(|(new, keyword)| (new, keyword)).or_else(unbound)?;
            if same(old, new) || allowed.iter().any(|allowed| allowed == key.as_str()) {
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
            let shown = |value: &Value| match value.as_str() {
                Some(text) if text.starts_with(HASHED) => "a secret".to_owned(),
                _ if value.is_null() => "not set".to_owned(),
                _ => emit::inline(value),
            };
            let problem = Problem::new(format!("`{key}` is immutable, and was {} {since}", shown(old))).rule(RULE);
            let problem = problem.at(new.span(), "set here").at(keyword.span(), "the rule");
            (!keyword.one_or_many().iter().any(permits))
                .then(|| problem.help(format!("if the change is meant, add `--allow-change {key}`")))
        };
        record.get("values").into_iter().flat_map(Value::entries).filter_map(forbidden).collect()
    }
}
