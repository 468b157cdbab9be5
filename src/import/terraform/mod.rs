//! Terraform's input variables, and the files that give them values.

mod hcl;
mod types;
mod typhoon;
mod validation;
mod variable;

use std::path::PathBuf;

use hcl_edit::structure::Structure;
use indexmap::IndexMap;

use self::hcl::File;
use self::variable::Variable;
use super::derive::{Derived, Fields, field};
use super::{Definition, Format, input, put};
use crate::problem::{Problem, Problems};
use crate::record;
use crate::source::{Source, Span};
use crate::value::{Data, Key, Map, Value};

pub fn read(files: &[PathBuf]) -> Result<Definition, Problem> {
    let (mut variables, mut values, mut warnings) = (IndexMap::new(), Map::default(), Problems::default());
    for path in files {
        let source = input::source(path)?;
        let given = match source.name.to_lowercase() {
            name if name.ends_with(".tf.json") => {
                return Err(Problem::new(format!("{}: variables cannot be declared in JSON", source.name)));
            }
            name if name.ends_with(".json") => json_values(source)?,
            name if name.ends_with(".tf") => {
                declare(&File::parse(source)?, &mut variables, &mut warnings)?;
                continue;
            }
            _ => File::parse(source).and_then(|file| file.entries(&file.body))?,
        };
        for (name, value) in given {
            if let Some((earlier, _)) = values.shift_remove_entry(&name).filter(|(_, old)| *old != value) {
                let message = format!("`{name}` replaces its value from {}", earlier.span());
                warnings.push(Problem::warning(message).at(name.span(), "here"));
            }
            values.insert(name, value);
        }
    }
    let Some((_, first)) = variables.first() else {
        return Err(Problem::new("these files declare no variable").help("name the module's variables.tf too"));
    };
    let start = values.keys().next().unwrap_or(&first.name).span();
    let lacking = variables.values().find(|it: &&Variable| it.is_required() && !values.contains_key(&it.name));
    // A missing value is best shown where it is declared.
    let place = lacking.map_or(start, |variable| variable.name.span());
    variables.values().for_each(|variable| variable.settle(&mut values));
    let mut schema = record! {
        "type" => "object",
        "additionalProperties" => false,
        "required" => Value::list(variables.values().filter(|it| it.is_required()).map(|it| it.name.as_str())),
        "properties" => Value::map(variables.values().map(|it| (it.name.clone(), it.schema()))),
    };
    typhoon::add_rules(&mut schema);
    let mut contract = record! { "unknownKeysWarn" => true };
    put(&mut contract, &format!("properties:{}", Format::Terraform.key()), schema);
    let values = Value::from(values).at(place);
    let is_public = variables.get("cluster_name").is_some_and(|variable| !variable.is_sensitive);
    Ok(Definition {
        name: is_public.then(|| field(&values, "cluster_name")).into(),
        parameters: Value::map([(Key::new(Format::Terraform.key(), place), values)]),
        contract,
        warnings,
        ..Definition::default()
    })
}

fn declare(file: &File, variables: &mut IndexMap<String, Variable>, warnings: &mut Problems) -> Result<(), Problem> {
    for structure in file.body.iter() {
        match structure {
            Structure::Block(block) if block.has_ident("variable") => {
                let variable = Variable::read(file, block, warnings)?;
                let name = variable.name.clone();
                if let Some(first) = variables.insert(name.to_string(), variable) {
                    let problem = Problem::new(format!("the variable `{name}` is declared twice"));
                    return Err(problem.at(name.span(), "again").at(first.name.span(), "first here"));
                }
            }
            Structure::Block(block) => {
                let message = format!("this `{}` block is no variable, and is not imported", block.ident.as_str());
                warnings.push(Problem::warning(message).at(file.span(&block.ident), "here"));
            }
            Structure::Attribute(attribute) => {
                return Err(Problem::new("values belong in a .tfvars file").at(file.span(&attribute.key), "here"));
            }
        }
    }
    Ok(())
}

fn json_values(source: &'static Source) -> Result<Map, Problem> {
    let json: serde_json::Value = serde_json::from_str(source.text)
        .map_err(|error| Problem::new(format!("{}:{}: invalid JSON: {error}", source.name, error.line())))?;
    // serde keeps no positions, but keys and scalars stand in the text in the order in which it gives them.
    let token = regex::Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|[\[{]|[\w.+-]+"#).expect("the pattern is valid");
    let mut spans = token.find_iter(source.text).map(|found| source.span(found.range()));
    let values = placed(&Value::from(&json), &mut spans);
    if spans.next().is_some() {
        return Err(Problem::new(format!("{}: a key is written twice in one object", source.name)));
    }
    values.as_map().cloned().ok_or_else(|| Problem::new(format!("{}:1: this must be a JSON object", source.name)))
}

fn placed(value: &Value, spans: &mut dyn Iterator<Item = Span>) -> Value {
    let span = spans.next().unwrap_or_default();
    let new = match value.data() {
        Data::List(items) => Value::list(items.iter().map(|item| placed(item, spans))),
        Data::Map(map) => Value::map(
            map.iter()
                .map(|(key, item)| (Key::new(key.as_str(), spans.next().unwrap_or_default()), placed(item, spans))),
        ),
        _ => value.clone(),
    };
    new.at(span)
}

pub fn derive(variables: &Fields<'_>, derived: &mut Derived) -> Result<(), Problem> {
    if typhoon::matches(&variables.peek("/terraform")) {
        return typhoon::derive(variables, derived);
    }
    derived.add_node(&derived.cluster().into(), &[], Value::NULL)
}
