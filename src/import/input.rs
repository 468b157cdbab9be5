//! Reads the user's files.

use std::io::Read;
use std::path::Path;

use crate::problem::Problem;
use crate::source::Source;
use crate::value::{Data, Key, Value};
use crate::yaml::{self, Dialect};

const MAX_BYTES: u64 = 4 << 20;

pub fn source(path: &Path) -> Result<&'static Source, Problem> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Problem::new(format!("cannot read {name}: {error}")))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Problem::new(format!("{name} is larger than the limit of {} MiB", MAX_BYTES >> 20)));
    }
    Ok(Source::register(&name, Source::decode(&name, bytes)?.text.replace("\r\n", "\n")))
}

/// A YAML file that holds a map.
pub fn yaml_map(path: &Path) -> Result<Value, Problem> {
    let source = source(path)?;
    let document = yaml::load(source, Dialect::Model)?;
    if let Some(key) = document.repeated_keys.iter().find(|key| key.dropped != key.kept) {
        let problem = Problem::new(format!("`{}` is written twice in one map", key.first));
        return Err(problem.at(key.again, "again").at(key.first.span(), "first here"));
    }
    match document.value {
        value if value.as_map().is_some() => Ok(value),
        value => Err(value.at(source.line_span(1)).expected(source.name, "a map of fields")),
    }
}

/// Where `schema` takes text, `1.10`, `0644` and `no` stay as they are written, as they do for the Go programs
/// that own these formats.
pub fn with_text_as_written(value: &Value, schema: &Value) -> Value {
    let below = |item: &Value, rule: Option<&Value>| with_text_as_written(item, rule.unwrap_or(&Value::NULL));
    let types = schema.get("type").map_or(&[][..], Value::one_or_many);
    let written = value.span().text();
    let new = match value.data() {
        Data::List(items) => Value::list(items.iter().map(|item| below(item, schema.get("items")))),
        Data::Map(map) => Value::map(map.iter().map(|(key, item)| {
            let rule = schema.get("properties").and_then(|known| known.get(key)).or(schema.get("additionalProperties"));
            (if key.is_text() { key.clone() } else { Key::new(key.span().text(), key.span()) }, below(item, rule))
        })),
        Data::Null | Data::Text(_) => value.clone(),
        Data::Int(_) | Data::Bool(_) if types.len() > 1 && yaml::emit::inline(value) == written => value.clone(),
        _ if types.contains(&"string".into()) => written.into(),
        _ => value.clone(),
    };
    new.at(value.span())
}
