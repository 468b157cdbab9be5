//! A contract as a Markdown table.

use std::fmt::Write;

use crate::contract::{Contract, Rule, joined};
use crate::value::Value;
use crate::yaml::emit;

const BOUNDS: &str = "pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems";

/// Text that stays text in a table's cell.
pub fn cell(text: &str) -> String {
    let escape = |c: char| if "\\`*_[]<>|#&~$!".contains(c) { format!("\\{c}") } else { c.to_string() };
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().map(escape).collect()
}

pub fn code(text: &str) -> String {
    if text.contains(['`', '|', '\n']) { cell(text) } else { format!("`{text}`") }
}

pub fn table(contract: &Contract) -> String {
    let mut out = contract.root().keyword("description").map_or(String::new(), |text| cell(&text.to_text()) + "\n\n");
    out += "| Key | Kind | Required | Default | Choices | Mutability | Description |\n|---|---|---|---|---|---|---|\n";
    let mut notes = String::new();
    rows(contract.root(), "", "", &mut out, &mut notes);
    if notes.is_empty() { out } else { format!("{out}\n{notes}") }
}

/// A rule and those that always apply with it.
fn parts(rule: &Rule) -> Vec<&Rule> {
    std::iter::once(rule).chain(rule.also.iter().flat_map(parts)).collect()
}

fn rows(rule: &Rule, key: &str, required: &str, out: &mut String, notes: &mut String) {
    let parts = parts(rule);
    let get = |name: &str| parts.iter().find_map(|part| part.written.get(name));
    let is_on = |name: &str| get(name).is_some_and(Value::is_truthy);
    let inline = |value: &Value| code(&emit::inline(value));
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
        let default =
            get("default").map(|default| if is_on("secret") { cell(crate::secret::HIDDEN) } else { inline(default) });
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
            rows(property, &joined(key, name), required, out, notes);
        }
        for each in part.additional.iter().chain(&part.items).filter(|each| each.written.as_map().is_some()) {
            rows(each, &joined(key, "*"), "", out, notes);
        }
    }
}
