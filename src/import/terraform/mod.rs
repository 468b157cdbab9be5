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
use crate::source::Source;
use crate::value::{Key, Map, Value};

pub fn read(files: &[PathBuf]) -> Result<Definition, Problem> {
    let (mut variables, mut values, mut warnings) = (IndexMap::new(), Map::default(), Problems::default());
    for path in files {
        let source = input::source(path)?;
        let given = match source.name {
            name if name.ends_with(".tf.json") => {
                return Err(Problem::new(format!("{name}: variables cannot be declared in JSON")));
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

/// All of a variable's value is placed at its name.
fn json_values(source: &'static Source) -> Result<Map, Problem> {
    let json: serde_json::Map<String, serde_json::Value> = serde_json::from_str(source.text).map_err(|error| {
        // serde's message would quote a value, which may be a secret.
        let why = if error.is_data() { "it must hold an object".to_owned() } else { error.to_string() };
        Problem::new(format!("{}:{}: invalid JSON: {why}", source.name, error.line()))
    })?;
    let mut rest = 0;
    let entry = |(name, json): (&String, &serde_json::Value)| {
        let quoted = format!("\"{name}\"");
        rest += source.text[rest..].find(&quoted).unwrap_or(0);
        let span = source.span(rest..rest + quoted.len());
        let value = Value::from(json).map_scalars(&mut |_, scalar| Some(scalar.clone().at(span)));
        (Key::new(name, span), value.at(span))
    };
    Ok(json.iter().map(entry).collect())
}

pub fn derive(variables: &Fields<'_>, derived: &mut Derived) -> Result<(), Problem> {
    if typhoon::matches(&variables.peek("/terraform")) {
        return typhoon::derive(variables, derived);
    }
    derived.add_node(&derived.cluster().into(), &[], Value::NULL)
}
