//! Runs the JSON Schema library, and points its errors at files.

use std::net::IpAddr;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::Location;
use jsonschema::{ValidationError, Validator};

use super::walk::joined;
use super::{AddressRange, Contract, RULE, UNKNOWN_KEYS_WARN};
use crate::problem::{Problem, Severity};
use crate::sealed;
use crate::source::Span;
use crate::value::{Key, Value};

pub(super) fn build(schema: &Value) -> Result<Validator, Problem> {
    let options = jsonschema::draft202012::options()
        .should_validate_formats(true)
        .should_ignore_unknown_formats(false)
        .with_format("address", |text: &str| text.parse::<IpAddr>().is_ok())
        .with_format("cidr", |text: &str| text.parse::<ipnet::IpNet>().is_ok_and(|network| network.trunc() == network))
        .with_format("address-range", |text: &str| AddressRange::parse(text).is_some())
        .with_format("duration", |text: &str| crate::duration::parse(text).is_some());
    options.build(&schema.into()).map_err(|error| {
        let place = [error.instance_path(), error.schema_path()]
            .map(|path| follow(schema, path))
            .into_iter()
            .max_by_key(Vec::len);
        let span = place.and_then(|place| Some(place.last()?.span)).unwrap_or(schema.span());
        Problem::new(format!("this is not a valid schema: {error}")).rule(RULE).at(span, "here")
    })
}

struct Step<'v> {
    name: String,
    value: &'v Value,
    /// Of the key, or of the value in a list.
    span: Span,
}

/// The values along a JSON pointer, as far as it leads.
fn follow<'v>(root: &'v Value, pointer: &Location) -> Vec<Step<'v>> {
    let mut steps: Vec<Step<'v>> = Vec::new();
    for name in pointer.segments().map(|segment| segment.to_string()) {
        let holder = steps.last().map_or(root, |step| step.value);
        let Some(value) = holder.get(&name) else { break };
        let key = holder.as_map().and_then(|map| map.get_key_value(name.as_str())).map(|(key, _)| key.span());
        steps.push(Step { span: key.unwrap_or(value.span()), name, value });
    }
    steps
}

impl Contract {
    /// What the standard keywords have against `parameters`, of which `json` is a copy.
    pub fn validate(&self, parameters: &Value, json: &serde_json::Value) -> Vec<Problem> {
        let without_blanks = self.blank_is_unset().then(|| super::blank::without_blanks(parameters));
        let json = without_blanks.as_ref().unwrap_or(json);
        match self.validator.get_or_init(|| build(&self.root.written)) {
            Ok(validator) if validator.is_valid(json) => Vec::new(),
            Ok(validator) => validator.iter_errors(json).flat_map(|error| self.describe(parameters, &error)).collect(),
            Err(problem) => vec![problem.clone()],
        }
    }

    fn describe(&self, parameters: &Value, error: &ValidationError<'_>) -> Vec<Problem> {
        let (path, rules) =
            (follow(parameters, error.instance_path()), follow(&self.root.written, error.schema_path()));
        let key = path.iter().fold(String::new(), |key, step| joined(&key, &step.name));
        let value = path.last().map_or(parameters, |step| step.value);
        // What an encrypted value says is checked when it is opened.
        if sealed::is_in_scalar(value) && !matches!(error.kind(), Kind::Type { .. } | Kind::FalseSchema) {
            return Vec::new();
        }
        let set_at = path.last().map_or(Span::NONE, |step| if value.is_container() { step.span } else { value.span() });
        let schema = rules.iter().rev().nth(1).map_or(&self.root.written, |step| step.value);
        let message = rules
            .iter()
            .rev()
            .map(|step| step.value)
            .take_while(|it| it.get("properties").is_none() || std::ptr::eq(*it, schema));
        let branches = rules.iter().rev().filter(|step| matches!(step.name.as_str(), "then" | "else"));
        let message = message.chain(branches.map(|step| step.value)).find_map(|schema| schema.get("message")?.as_str());
        let at = |problem: Problem, span: Span, label: &str| {
            let problem =
                problem.rule(RULE).at(span, label).at(rules.last().map_or(Span::NONE, |step| step.span), "the rule");
            message.into_iter().fold(problem, Problem::note)
        };
        let known = || schema.get("properties").into_iter().flat_map(Value::entries).map(|(name, _)| name);
        let subject = if key.is_empty() { "the node".to_owned() } else { format!("`{key}`") };
        let problem = match error.kind() {
            Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
                let unknown = |(name, _): (&Key, _)| {
                    let problem = Problem::new(format!("`{}` is not a known key", joined(&key, name)));
                    let mut problem = at(problem.suggest(name, known()), name.span(), "set here");
                    if problem.help.is_none() && self.root.keyword(UNKNOWN_KEYS_WARN).is_some() {
                        problem.severity = Severity::Warning;
                    }
                    problem
                };
                return value
                    .entries()
                    .filter(|(name, _)| unexpected.iter().any(|it| it == name.as_str()))
                    .map(unknown)
                    .collect();
            }
            Kind::Required { property } => {
                let name = property.as_str().unwrap_or_default();
                let strays = value.entries().map(|(key, _)| key).filter(|key| known().all(|known| known != *key));
                let problem = Problem::new(format!("`{}` is required", joined(&key, name)));
                if let Some(blank) = value.as_map().and_then(|map| map.get_key_value(name)) {
                    return vec![at(problem, blank.0.span(), "left blank")];
                }
                return vec![match crate::problem::nearest(name, strays) {
                    Some(near) => at(problem.help(format!("did you mean `{name}`?")), near.span(), "this is near it"),
                    None => at(problem, set_at, "missing from this"),
                }];
            }
            Kind::PropertyNames { error } => {
                let name = error.instance().as_str().unwrap_or_default();
                let written = value.as_map().and_then(|map| map.get_key_value(name));
                let problem = Problem::new(format!("`{name}` is not allowed as a key of {subject}"));
                return vec![at(problem, written.map_or(set_at, |(name, _)| name.span()), "set here")];
            }
            Kind::FalseSchema => Problem::new(format!("{subject} must not be set")),
            Kind::Not { .. } | Kind::AnyOf { .. } | Kind::OneOfNotValid { .. } | Kind::OneOfMultipleValid { .. } => {
                Problem::new(format!("{subject} breaks the rule `{}`", error.kind().keyword()))
            }
            Kind::Enum { options } => {
                let choices = Value::from(&**options);
                let problem = Problem::new(format!("{subject} must be one of {}", crate::yaml::emit::inline(&choices)));
                problem.suggest(&value.to_text(), choices.one_or_many().iter().map(Value::to_text))
            }
            _ => Problem::new(error.masked_with(subject).to_string()),
        };
        vec![at(problem, set_at, "set here")]
    }
}
