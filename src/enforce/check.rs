//! Runs a named check over one node, or over several together.

use indexmap::IndexMap;
use sha2::Digest;

use crate::contract::{AddressRange, Check, Place, RULE, joined};
use crate::model::Node;
use crate::problem::Problem;
use crate::sealed;
use crate::target::{Candidate, Target};
use crate::value::{Value, json};

/// The map of one node at which a check stands. Its paths start there, or with `/` at the top.
pub(super) struct Scope<'a> {
    pub node: &'a Node,
    pub key: String,
    value: &'a Value,
    top: &'a Value,
}

impl<'a> Scope<'a> {
    pub fn at(place: &Place<'a, '_>, node: &'a Node, top: &'a Value) -> Scope<'a> {
        Scope { node, key: place.key.to_owned(), value: place.value.unwrap_or(top), top }
    }
}

/// A value that a path leads to.
struct Item<'a> {
    node: &'a str,
    key: String,
    value: &'a Value,
}

impl Check {
    /// Nodes are checked together if this is the same for them.
    pub(super) fn group(&self, scope: &Scope<'_>) -> Vec<String> {
        find(std::slice::from_ref(scope), self.written.get("per")).iter().map(|item| item.value.to_string()).collect()
    }

    /// What is wrong in `scopes`, which are of one node or of all that are checked together.
    pub(super) fn on(&self, scopes: &[Scope<'_>]) -> Vec<Problem> {
        let operands = self.operands();
        let fault = |items: &[&Item<'_>], what: String| {
            let only_warns = self.written.get("warning").is_some_and(Value::is_truthy);
            let message = format!("{what} (check `{}`)", self.name);
            let problem = if only_warns { Problem::warning(message) } else { Problem::new(message) }.rule(RULE);
            let problem = items.iter().fold(problem, |problem, item| {
                problem.at(item.value.span(), format!("`{}`", item.key)).on_node(item.node)
            });
            self.written
                .get("description")
                .into_iter()
                .fold(problem.at(self.name.span(), "the rule"), |problem, text| problem.note(text.to_string()))
        };
        let name = |item: &Item<'_>| {
            if scopes.len() > 1 { format!("`{}` of {}", item.key, item.node) } else { format!("`{}`", item.key) }
        };
        let pair =
            |a: &Item<'_>, relation: &str, b: &Item<'_>| fault(&[a, b], format!("{} {relation} {}", name(a), name(b)));
        let mut items = find(scopes, Some(operands));
        // Encrypted values are compared once `apply` has opened them, which it does for one node at a time.
        items.retain(|item| self.is_across_nodes() || !sealed::is_anywhere_in(item.value));
        match self.kind.as_str() {
            "disjoint" => {
                let mut ranges = ranges(&items);
                ranges.sort_by_key(|(range, _)| *range);
                let mut widest: Option<(AddressRange, &Item<'_>)> = None;
                let overlap = |&(range, item)| {
                    let before = widest.filter(|(earlier, _)| earlier.last >= AddressRange::clone(&range).first);
                    widest = before.filter(|(earlier, _)| earlier.last >= range.last).or(Some((range, item)));
                    before.map(|(_, earlier)| pair(item, "overlaps", earlier))
                };
                ranges.iter().filter_map(overlap).collect()
            }
            "within" => {
                let (inner, outer) = (find(scopes, operands.get("addresses")), find(scopes, operands.get("ranges")));
                let outer = ranges(&outer);
                let outside =
                    ranges(&inner).into_iter().filter(|(range, _)| !outer.iter().any(|(outer, _)| outer.holds(range)));
                outside.filter_map(|(_, item)| Some(pair(item, "is outside", outer.first()?.1))).collect()
            }
            "outside" => {
                let (own, others) = (find(scopes, operands.get("addresses")), find(scopes, operands.get("ranges")));
                let others = ranges(&others);
                let overlap = |(range, item): (AddressRange, &Item<'_>)| {
                    let other =
                        others.iter().find(|(other, _)| other.first <= range.last && range.first <= other.last)?;
                    Some(pair(item, "overlaps", other.1))
                };
                ranges(&own).into_iter().filter_map(overlap).collect()
            }
            "unique" => {
                let mut seen: IndexMap<String, &Item<'_>> = IndexMap::new();
                items
                    .iter()
                    .filter_map(|item| Some(pair(item, "is the same as", seen.insert(item.value.to_string(), item)?)))
                    .collect()
            }
            "equal" => items
                .iter()
                .filter(|item| item.value != items[0].value)
                .take(1)
                .map(|item| pair(item, "differs from", &items[0]))
                .collect(),
            "unchanged" => {
                let is_same = operands.get("checksum").map(Value::to_text)
                    == Some(checksum(scopes, operands.get("values")).into());
                Vec::from_iter((!is_same).then(|| fault(&[], "values have changed".to_owned())))
            }
            "ascending" => {
                let numbers = |item: &Item<'_>| {
                    item.value.to_text().split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect::<Vec<u64>>()
                };
                let falls = items.windows(2).filter(|two| numbers(&two[0]) > numbers(&two[1]));
                falls.map(|two| pair(&two[0], "is greater than", &two[1])).collect()
            }
            _ => {
                let counted = find(scopes, operands.get("items").or(operands.get("ranges")));
                let (count, what) = match self.amount(scopes, &counted) {
                    Ok(amount) => amount,
                    Err(problem) => return vec![problem],
                };
                let limit = |(keyword, holds): (&str, fn(&u128, &u128) -> bool)| {
                    let written = operands.get(keyword)?;
                    let set = written.as_str().and_then(|_| find(&scopes[..1], Some(written)).pop());
                    let limit: u128 = set.as_ref().map_or(written, |item| item.value).to_text().parse().ok()?;
                    let message = format!(
                        "there are {count} {what}, but must be {} {limit}",
                        keyword.replace("equals", "exactly").replace('_', " ")
                    );
                    (!holds(&count, &limit))
                        .then(|| fault(&set.iter().chain(counted.first()).collect::<Vec<_>>(), message))
                };
                let limits =
                    [("equals", u128::eq as fn(&u128, &u128) -> bool), ("at_least", u128::ge), ("at_most", u128::le)];
                let is_unset = self.kind.as_str() == "size" && counted.is_empty();
                limits.into_iter().filter(|_| !is_unset).filter_map(limit).collect()
            }
        }
    }

    /// What `size` or `count` counts, and what these are.
    fn amount(&self, scopes: &[Scope<'_>], items: &[Item<'_>]) -> Result<(u128, String), Problem> {
        let operands = self.operands();
        let (kind, written) = operands
            .entries()
            .find(|(key, _)| ["nodes", "items", "ranges"].contains(&key.as_str()))
            .expect("one is required");
        let paths: Vec<String> =
            written.one_or_many().iter().map(|path| joined(&scopes[0].key, &path.to_text())).collect();
        Ok(match kind.as_str() {
            "nodes" => {
                let target = Target::parse(&written.to_text(), &Value::NULL)
                    .map_err(|problem| problem.rule(RULE).at(written.span(), "here"))?;
                let is_counted = |Scope { node, .. }: &&Scope<'_>| target.matches(&Candidate::of(node)) == Some(true);
                (scopes.iter().filter(is_counted).count() as u128, format!("nodes that match `{written}`"))
            }
            "ranges" => {
                let size = ranges(items).iter().fold(0, |size: u128, (range, _)| size.saturating_add(range.size()));
                (size, format!("addresses in `{}`", paths.join("`, `")))
            }
            _ => {
                let [times, unless] = ["times", "unless"].map(|option| operands.get(option).map(Value::to_text));
                let weight = |item: &Item<'_>| match (&times, &unless) {
                    (_, Some(key)) if item.value.lookup(key).is_some_and(Value::is_truthy) => 0,
                    (Some(key), _) => item.value.lookup(key).and_then(Value::as_int).unwrap_or(0).max(0) as u128,
                    _ => 1,
                };
                let what = times.iter().map(|key| format!("`{key}` "));
                let without = unless.iter().map(|key| format!(" without `{key}`"));
                let what = what.chain([format!("of `{}`", paths.join("`, `"))]).chain(without);
                (items.iter().map(weight).sum(), what.collect())
            }
        })
    }
}

impl Node {
    /// What the check `unchanged` expects of these paths.
    pub fn checksum(&self, paths: &Value) -> String {
        checksum(
            &[Scope { node: self, key: String::new(), value: &self.parameters, top: &self.parameters }],
            Some(paths),
        )
    }
}

/// Secrets are left out, as encrypting anew changes their text.
fn checksum(scopes: &[Scope<'_>], paths: Option<&Value>) -> String {
    let values = Value::map(find(scopes, paths).into_iter().map(|item| (item.key, item.value.clone())));
    let values = values.map_scalars(&mut |_, scalar| sealed::is_in_scalar(scalar).then_some(Value::NULL));
    hex::encode(&sha2::Sha256::digest(json::compact(&values))[..8])
}

/// Values that are no addresses are left to `format`.
fn ranges<'i, 'a>(items: &'i [Item<'a>]) -> Vec<(AddressRange, &'i Item<'a>)> {
    items.iter().filter_map(|item| Some((AddressRange::parse(item.value.as_str()?)?, item))).collect()
}

/// What `paths` lead to in each scope. `*` stands for every entry or item; what is not set is left out.
fn find<'a>(scopes: &[Scope<'a>], paths: Option<&Value>) -> Vec<Item<'a>> {
    let mut found = Vec::new();
    for Scope { node, key, value, top } in scopes {
        for path in paths.map_or(&[][..], Value::one_or_many).iter().filter_map(Value::as_str) {
            let (start, path) =
                path.strip_prefix('/').map_or(((key.clone(), *value), path), |path| ((String::new(), *top), path));
            let step = |reached: Vec<(String, &'a Value)>, name: &str| {
                let below = |(key, value): (String, &'a Value)| -> Vec<(String, &'a Value)> {
                    let items = value
                        .as_list()
                        .unwrap_or_default()
                        .iter()
                        .enumerate()
                        .map(|(index, item)| (index.to_string(), item));
                    let all = value.entries().map(|(name, item)| (name.to_string(), item)).chain(items);
                    let named: Vec<_> = if name == "*" {
                        all.collect()
                    } else {
                        value.get(name).map(|it| (name.to_owned(), it)).into_iter().collect()
                    };
                    named.into_iter().map(|(name, item)| (joined(&key, &name), item)).collect()
                };
                reached.into_iter().flat_map(below).collect()
            };
            let reached = path.split(':').fold(vec![start], step).into_iter();
            let set = reached.filter(|(_, value)| !value.is_null() && value.as_str() != Some(""));
            found.extend(set.map(|(key, value)| Item { node: &node.name, key, value }));
        }
    }
    found
}
