//! The parameters of classes as Markdown tables.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use crate::contract::{Contract, Rule, joined};
use crate::model::{Class, Model};
use crate::secret::{HIDDEN, Mask};
use crate::source::Span;
use crate::value::Value;
use crate::yaml::emit;

const BOUNDS: &str = "pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems";

/// Text that stays text in a table's cell.
fn cell(text: &str) -> String {
    let escape = |c: char| if "\\`*_[]<>|#&~$!".contains(c) { format!("\\{c}") } else { c.to_string() };
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().map(escape).collect()
}

fn code(text: &str) -> String {
    if text.contains(['`', '|', '\n']) { cell(text) } else { format!("`{text}`") }
}

type Classes = BTreeMap<String, Arc<Class>>;

/// The contracts of `classes`, which are by name, and their `_param`s that have none.
pub fn page(model: &Model, classes: &Classes, show_secrets: bool) -> String {
    let mut page = String::from("# Parameters\n");
    for (name, contract) in classes.iter().filter_map(|(name, class)| Some((name, class.file.contract.as_ref()?))) {
        _ = write!(page, "\n## {}\n\n{}", code(name), table(contract, show_secrets));
    }
    page + &params_without_contract(model, classes, show_secrets)
}

fn params_without_contract(model: &Model, classes: &Classes, show_secrets: bool) -> String {
    let is_described = |name: &str| {
        let mut schemas =
            classes.values().filter_map(|class| class.file.written.lookup("schema:properties:_param:properties"));
        schemas.any(|properties| properties.get(name).is_some())
    };
    let mut params: BTreeMap<&str, Vec<(&String, &Value)>> = BTreeMap::new();
    for (name, class) in classes {
        for (key, value) in class.file.parameters.value.get("_param").into_iter().flat_map(Value::entries) {
            params.entry(key).or_default().push((name, value));
        }
    }
    params.retain(|name, _| !is_described(name));
    if params.is_empty() {
        return String::new();
    }
    let mask = Mask::of_model(model, show_secrets);
    let mut out =
        String::from("\n## `_param`s without a contract\n\n| Key | Kind | A value | Set in |\n|---|---|---|---|\n");
    for (name, setters) in params {
        let (class, value) = setters[setters.len() - 1];
        let more = if setters.len() > 1 { format!(" and {} more", setters.len() - 1) } else { String::new() };
        let shown = emit::inline(&mask.value(&[name], value));
        let shown = code(&shown[..shown.floor_char_boundary(100)]);
        _ = writeln!(out, "| {} | {} | {shown} | {}{more} |", code(name), value.kind(), code(class));
    }
    out
}

/// Where the secrets among the defaults of a contract are written.
#[derive(Default)]
struct SecretDefaults(foldhash::HashSet<Span>);

impl SecretDefaults {
    fn find<'r>(&mut self, rule: &'r Rule, keys: &[&'r str], is_inside_secret: bool) {
        let is_secret = is_inside_secret || parts(rule).iter().any(|part| part.secret);
        if let Some(default) = &rule.default {
            let mut mask = Mask::default();
            rule.each_secret(default, &mut |secret| mask.add_value(secret));
            default.each_scalar(&mut |inner, scalar| {
                let keys: Vec<&str> = keys.iter().copied().chain(inner.iter().map(|key| key.as_str())).collect();
                self.0.extend((is_secret || mask.value(&keys, scalar) != *scalar).then(|| scalar.span()));
            });
        }
        for below in rule.below() {
            let name = rule.properties.iter().find(|(_, property)| std::ptr::eq(property, below));
            self.find(below, &[keys, name.map(|(name, _)| name.as_str()).as_slice()].concat(), is_secret);
        }
    }

    /// A part of the schema, for a cell.
    fn inline(&self, written: &Value) -> String {
        code(&emit::inline(&written.map_scalars(&mut |_, it| self.0.contains(&it.span()).then(|| HIDDEN.into()))))
    }
}

fn table(contract: &Contract, show_secrets: bool) -> String {
    let mut out = contract.root().keyword("description").map_or(String::new(), |text| cell(&text.to_text()) + "\n\n");
    out += "| Key | Kind | Required | Default | Choices | Mutability | Description |\n|---|---|---|---|---|---|---|\n";
    let mut notes = String::new();
    let mut secrets = SecretDefaults::default();
    if !show_secrets {
        secrets.find(contract.root(), &[], false);
    }
    rows(contract.root(), "", "", &secrets, &mut out, &mut notes);
    if notes.is_empty() { out } else { format!("{out}\n{notes}") }
}

/// A rule and those that always apply with it.
fn parts(rule: &Rule) -> Vec<&Rule> {
    std::iter::once(rule).chain(rule.also.iter().flat_map(parts)).collect()
}

fn rows(rule: &Rule, key: &str, required: &str, secrets: &SecretDefaults, out: &mut String, notes: &mut String) {
    let parts = parts(rule);
    let get = |name: &str| parts.iter().find_map(|part| part.written.get(name));
    let is_on = |name: &str| get(name).is_some_and(Value::is_truthy);
    let inline = |value: &Value| secrets.inline(value);
    let is_only_a_path =
        rule.written.entries().all(|(name, _)| matches!(name.as_str(), "properties" | "required" | "type"))
            && !rule.properties.is_empty();
    if !key.is_empty() && !is_only_a_path {
        let types = get("type")
            .map_or(&[][..], Value::one_or_many)
            .iter()
            .map(Value::to_string)
            .collect::<Vec<_>>()
            .join(" or ");
        let mut kind: Vec<String> =
            [types].into_iter().chain(get("format").map(Value::to_string)).map(|word| cell(&word)).collect();
        kind.extend(is_on("secret").then(|| "secret".to_owned()));
        kind.extend(BOUNDS.split(' ').filter_map(|name| Some(format!("{name} {}", code(&get(name)?.to_text())))));
        kind.retain(|word| !word.is_empty());
        let default = get("default").map(inline);
        let choices: Vec<String> =
            get("enum").or(get("const")).map_or(&[][..], Value::one_or_many).iter().map(inline).collect();
        let mutability = match get("immutable").filter(|keyword| keyword.is_truthy()) {
            None => "mutable".to_owned(),
            Some(keyword) if keyword.as_bool().is_some() => "immutable".to_owned(),
            Some(changes) => format!("only {}", inline(changes)),
        };
        let instead = get("replacement").map(|key| format!("Deprecated: use {}. ", code(&key.to_text())));
        let description = instead.or(is_on("deprecated").then(|| "Deprecated. ".to_owned())).unwrap_or_default()
            + &get("description").map_or(String::new(), |text| cell(&text.to_text()));
        let cells = [
            code(key),
            kind.join(", "),
            required.to_owned(),
            default.unwrap_or_default(),
            choices.join(", "),
            mutability,
            description,
        ];
        _ = writeln!(out, "| {} |", cells.join(" | "));
    }
    let lists = |rule: &Rule, name: &str| {
        rule.written.get("required").is_some_and(|names| names.one_or_many().contains(&name.into()))
    };
    let conditions = || parts.iter().filter_map(|part| Some((part, part.condition.as_deref()?)));
    let place = if key.is_empty() { String::new() } else { format!("In {}: ", code(key)) };
    for (part, _) in conditions() {
        let spelled = ["if", "then", "else"]
            .into_iter()
            .filter_map(|word| Some(format!("{word} {}", inline(part.written.get(word)?))));
        _ = writeln!(notes, "- {place}{}", spelled.collect::<Vec<_>>().join(" "));
    }
    for part in &parts {
        for check in &part.checks {
            let about =
                check.written.get("description").map_or_else(|| inline(&check.written), |text| cell(&text.to_text()));
            _ = writeln!(notes, "- {place}check {}: {about}", code(&check.name));
        }
        for (name, property) in &part.properties {
            let required = match () {
                () if parts.iter().any(|part| lists(part, name)) => "yes",
                () if conditions()
                    .flat_map(|(_, it)| it.branches.iter().flatten())
                    .any(|branch| lists(branch, name)) =>
                {
                    "conditional"
                }
                () => "no",
            };
            rows(property, &joined(key, name), required, secrets, out, notes);
        }
        for each in part.additional.iter().chain(&part.items).filter(|each| each.written.as_map().is_some()) {
            rows(each, &joined(key, "*"), "", secrets, out, notes);
        }
    }
}
