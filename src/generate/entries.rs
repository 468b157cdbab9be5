//! Expands the entries as salt-formula-reclass does.

use indexmap::IndexMap;

use crate::problem::Problem;
use crate::record;
use crate::template::{address_ranges, network_ranges};
use crate::value::{Map, Text, Value};
use crate::yaml::{self, Dialect};

const MAX_REPEAT: i64 = 100_000;

/// Each node's name and file.
pub fn nodes(pillar: &Value) -> Result<Vec<(String, Value)>, Problem> {
    let Some(storage) = pillar.lookup("reclass:storage").filter(|it| it.get("enabled").is_none_or(Value::is_truthy))
    else {
        return Ok(Vec::new());
    };
    let symbol = storage.get("repeat_count_replace_symbol").map_or("<<count>>".into(), Value::to_text);
    let mut by_name: IndexMap<String, Value> = IndexMap::new();
    for (key, entry) in storage.get("node").into_iter().flat_map(Value::entries) {
        let (Some(name), mut entry) = (entry.get("name").map(Value::to_string), entry.clone().at(key.span())) else {
            continue;
        };
        match entry.get("repeat").cloned() {
            Some(repeat) => {
                for (index, params) in repeated_params(&repeat, &symbol)?.into_iter().enumerate() {
                    let node = by_name.entry(name.replace(&*symbol, &counter(&repeat, index)?)).or_default();
                    node.merge(&entry);
                    node.merge(&record! { "repeated_params" => params }.at(key.span()));
                }
            }
            None => {
                let node = by_name.entry(name).or_default();
                let classes = Value::list(
                    [&*node, &entry]
                        .into_iter()
                        .filter_map(|it| it.get("classes"))
                        .flat_map(Value::one_or_many)
                        .cloned(),
                );
                entry.as_map_mut().expect("it has a name").insert("classes".into(), classes);
                node.merge(&entry);
            }
        }
    }
    by_name.iter().map(|(name, entry)| file(name, entry)).collect()
}

fn number(settings: &Value, key: &str, default: Option<i64>, most: i64) -> Result<i64, Problem> {
    let given = settings
        .get(key)
        .map_or(default, |value| value.to_text().parse().ok())
        .filter(|number| (0..=most).contains(number));
    given.ok_or_else(|| {
        settings.get(key).unwrap_or(settings).expected(&format!("`{key}`"), &format!("a number from 0 to {most}"))
    })
}

fn counter(settings: &Value, index: usize) -> Result<String, Problem> {
    let (start, digits) =
        (number(settings, "start", Some(1), 1 << 40)?, number(settings, "digits", Some(1), 20)? as usize);
    Ok(format!("{:0digits$}", start + index as i64))
}

/// The parameters of each repeated node.
fn repeated_params(repeat: &Value, symbol: &str) -> Result<Vec<Map>, Problem> {
    let count = number(repeat, "count", None, MAX_REPEAT)? as usize;
    let mut ranges = Vec::new();
    for (key, expand) in [("ip_ranges", address_ranges as fn(&str) -> _), ("network_ranges", network_ranges)] {
        for (name, written) in repeat.get(key).into_iter().flat_map(Value::entries) {
            let wrong =
                |why: String| Problem::new(format!("the range `{name}` is unusable: {why}")).at(written.span(), "here");
            let addresses: Vec<String> = expand(&written.to_text()).map_err(wrong)?;
            if addresses.len() < count {
                return Err(wrong(format!("it has {} addresses for {count} nodes", addresses.len())));
            }
            ranges.push((format!("<<{name}>>"), addresses));
        }
    }
    let of_node = |index: usize| {
        let param = |(name, param): (&crate::value::Key, &Value)| {
            let value = param
                .get("value")
                .ok_or_else(|| param.expected(&format!("the repeated parameter `{name}`"), "a map with `value`"))?;
            let counted = value.to_text().replace(symbol, &counter(param, index)?);
            let text = ranges.iter().fold(counted, |text, (name, addresses)| text.replace(name, &addresses[index]));
            let is_name = param.get("interpolate").is_some_and(Value::is_truthy);
            Ok((name.clone(), if is_name { format!("${{_param:{text}}}") } else { text }.into()))
        };
        repeat.get("params").into_iter().flat_map(Value::entries).map(param).collect()
    };
    (0..count).map(of_node).collect()
}

/// The formula prints text without quotes, so `'110'` becomes a number, and `"'01'"` is how to get text.
fn as_printed(value: &Value) -> Value {
    let Some(text) = value.as_str().filter(|text| !text.contains('\n')) else { return value.clone() };
    let read = if text.starts_with(['\'', '"', '[', '{']) {
        yaml::load_text(text, Dialect::Model).ok()
    } else {
        yaml::scalar::typed(text, Dialect::Model).ok().map(Value::from)
    };
    read.unwrap_or_else(|| value.clone())
}

fn file(name: &str, entry: &Value) -> Result<(String, Value), Problem> {
    let wrong = |what: &str| Problem::new(format!("the entry for `{name}` {what}")).at(entry.span(), "here");
    let domain = entry.get("domain").ok_or_else(|| wrong("has no `domain`"))?;
    let full_name = format!("{name}.{domain}");
    if full_name.starts_with('.') || !full_name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)) {
        return Err(wrong(&format!("makes `{full_name}`, which is no name for a node")));
    }
    let printed = |key: &str| {
        entry.get(key).into_iter().flat_map(Value::entries).map(|(key, value)| (key.clone(), as_printed(value)))
    };
    let setting = |key: &str, default: &str| entry.get(key).map_or(default.into(), as_printed);
    let system = record! {
        "name" => name, "domain" => domain.clone(), "cluster" => setting("cluster", "default"), "environment" => setting("environment", "prd"),
    };
    let params: Map = printed("params").chain(printed("repeated_params")).collect();
    let mut parameters = Map::from_iter((!params.is_empty()).then(|| ("_param".into(), params.into())));
    let kernel: Text = setting("kernel", "linux").to_text();
    parameters.insert(kernel.into(), record! { "system" => system });
    parameters.extend(printed("parameters"));
    let classes = entry.get("classes").map_or(&[][..], Value::one_or_many);
    Ok((full_name, record! { "classes" => classes.to_vec(), "parameters" => parameters }.at(entry.span())))
}
