//! Gives keys that no class sets the defaults of their contracts.

use super::Contract;
use super::rule::Rule;
use crate::value::Value;

impl Contract {
    pub fn fill_defaults(&self, parameters: &mut Value) {
        if let Some(filled) = filled(&self.root, parameters) {
            *parameters = filled;
        }
    }

    /// The default for a path, which is what a reference to it gets.
    pub fn default_at(&self, keys: &[&str]) -> Option<&Value> {
        fn find<'r>(rule: &'r Rule, keys: &[&str]) -> Option<&'r Value> {
            let own = || keys.iter().try_fold(rule.default.as_ref()?, |value, key| value.get(key));
            let below = || {
                keys.split_first().and_then(|(key, rest)| {
                    find(&rule.properties.iter().find(|(name, _)| name.as_str() == *key)?.1, rest)
                })
            };
            own().or_else(below).or_else(|| rule.also.iter().find_map(|rule| find(rule, keys)))
        }
        find(&self.root, keys)
    }
}

/// None if `value` lacks nothing, so that it stays shared.
fn filled(rule: &Rule, value: &Value) -> Option<Value> {
    if !rule.has_defaults || !value.is_container() {
        return None;
    }
    let mut copy: Option<Value> = None;
    if let Some(map) = value.as_map() {
        for (key, property) in rule.properties.iter().filter(|(_, property)| property.has_defaults) {
            let new = match map.get(key.as_str()) {
                Some(set) => filled(property, set),
                None => {
                    default_of(property).map(|default| filled(property, default).unwrap_or_else(|| default.clone()))
                }
            };
            if let Some(new) = new {
                copy.get_or_insert_with(|| value.clone()).as_map_mut()?.insert(key.clone(), new);
            }
        }
    }
    if let Some(additional) = rule.additional.as_deref().filter(|additional| additional.has_defaults) {
        let others =
            value.entries().enumerate().filter(|(_, (key, _))| rule.properties.iter().all(|(known, _)| known != *key));
        for (index, new) in others.filter_map(|(index, (_, item))| Some((index, filled(additional, item)?))) {
            copy.get_or_insert_with(|| value.clone()).as_map_mut()?[index] = new;
        }
    }
    if let Some((items, list)) = rule.items.as_deref().zip(value.as_list()) {
        for (index, new) in list.iter().enumerate().filter_map(|(index, item)| Some((index, filled(items, item)?))) {
            copy.get_or_insert_with(|| value.clone()).as_list_mut()?[index] = new;
        }
    }
    for also in &rule.also {
        copy = filled(also, copy.as_ref().unwrap_or(value)).or(copy);
    }
    let current = copy.as_ref().unwrap_or(value);
    let condition = rule
        .condition
        .as_ref()
        .filter(|condition| condition.branches.iter().flatten().any(|branch| branch.has_defaults));
    condition.and_then(|condition| filled(condition.branch(current)?, current)).or(copy)
}

fn default_of(rule: &Rule) -> Option<&Value> {
    rule.default.as_ref().or_else(|| rule.also.iter().find_map(default_of))
}
