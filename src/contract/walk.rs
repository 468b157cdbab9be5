//! Walks a pillar beside a contract, to each place where one of kmodel's own keywords applies.

use super::Contract;
use super::check::Check;
use super::rule::{Condition, Rule};
use crate::problem::Problem;
use crate::source::Span;
use crate::value::Value;

#[derive(Clone, Copy)]
pub struct Place<'a, 'k> {
    pub rule: &'a Rule,
    /// None for a property that is not set.
    pub value: Option<&'a Value>,
    /// The path, with list items named by their `identity` if they have one.
    pub key: &'k str,
    /// Where the key is written.
    pub span: Span,
}

impl Contract {
    pub fn walk<'a>(&'a self, parameters: &'a Value, visit: &mut dyn FnMut(Place<'a, '_>)) {
        self.root.walk(parameters, visit);
    }
}

impl Rule {
    fn walk<'a>(&'a self, value: &'a Value, visit: &mut dyn FnMut(Place<'a, '_>)) {
        walk(Place { rule: self, value: Some(value), key: "", span: Span::NONE }, visit);
    }

    /// Calls `visit` with each part of `value` that is declared secret.
    pub fn each_secret(&self, value: &Value, visit: &mut dyn FnMut(&Value)) {
        self.walk(value, &mut |place| place.value.into_iter().filter(|_| place.rule.secret).for_each(&mut *visit));
    }
}

pub fn joined(key: &str, inner: &str) -> String {
    if key.is_empty() { inner.to_owned() } else { format!("{key}:{inner}") }
}

fn walk<'a>(place: Place<'a, '_>, visit: &mut dyn FnMut(Place<'a, '_>)) {
    let Place { rule, value, key, .. } = place;
    if !rule.has_own {
        return;
    }
    visit(place);
    let branch = rule.condition.as_ref().zip(value).and_then(|(condition, value)| condition.branch(value));
    rule.also.iter().chain(branch).for_each(|rule| walk(Place { rule, ..place }, visit));
    let mut descend = |rule: &'a Rule, name: &str, value: Option<&'a Value>, span: Span| {
        if rule.has_own {
            walk(Place { rule, value, key: &joined(key, name), span }, visit);
        }
    };
    for (name, rule) in &rule.properties {
        let entry = value.and_then(Value::as_map).and_then(|map| map.get_key_value(name.as_str()));
        descend(rule, name, entry.map(|(_, value)| value), entry.map_or(Span::NONE, |(key, _)| key.span()));
    }
    if let Some((additional, value)) = rule.additional.as_deref().zip(value) {
        let others = value.entries().filter(|(name, _)| rule.properties.iter().all(|(known, _)| known != *name));
        others.for_each(|(name, value)| descend(additional, name, Some(value), name.span()));
    }
    if let Some((items, list)) = rule.items.as_deref().zip(value.and_then(Value::as_list)) {
        for (index, item) in list.iter().enumerate() {
            let identity = rule.keyword("identity").and_then(|path| item.lookup(&path.to_text()));
            descend(items, &identity.map_or_else(|| index.to_string(), Value::to_string), Some(item), item.span());
        }
    }
}

impl Condition {
    /// The rule of `then` or `else`. A test that is no valid schema is reported when the whole is validated.
    pub fn branch(&self, value: &Value) -> Option<&Rule> {
        let validator = self.validator.get_or_init(|| super::validate::build(&self.test).ok()).as_ref()?;
        let json = if self.blank_is_unset { super::blank::without_blanks(value) } else { value.into() };
        self.branches[usize::from(!validator.is_valid(&json))].as_ref()
    }
}

impl<'a> Place<'a, '_> {
    pub fn checks(&self) -> impl Iterator<Item = &'a Check> + use<'a> {
        let is_set = self.value.is_some();
        self.rule.checks.iter().filter(move |_| is_set)
    }

    pub fn deprecation(&self) -> Option<Problem> {
        let mark = self.rule.keyword("deprecated").or(self.rule.keyword("replacement"))?;
        let value = self
            .value
            .filter(|value| !value.is_null() && Some(value.span()) != self.rule.default.as_ref().map(Value::span))?;
        let instead = self.rule.keyword("replacement").map_or(String::new(), |key| format!("; use `{key}`"));
        let problem = Problem::warning(format!("`{}` is deprecated{instead}", self.key)).rule("deprecated");
        Some(problem.at(self.span.or(value.span()), "set here").at(mark.span(), "the rule"))
    }
}
