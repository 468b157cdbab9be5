//! Filters that write and read YAML and JSON.

use super::Filter;
use crate::template::dump::{JsonLayout, YamlLayout, json, yaml};
use crate::template::python::{Arg, Args, Dict, List, Result, Value, as_text, convert, fault, str_of, text_of};

pub const FILTERS: &[(&str, Filter)] = &[
    ("yaml", |value, args| to_yaml(value, &args.bind(["flow_style"])?[0], true)),
    ("dict_to_sls_yaml_params", sls_parameters),
    ("yaml_dquote", |value, _| Ok(yaml::double_quoted(&str_of(value)?, false)?.into())),
    ("yaml_squote", |value, _| Ok(single_quoted(&str_of(value)?).into())),
    ("yaml_encode", |value, _| {
        Ok(as_text(value).map_or_else(|| yaml::plain(value), |text| yaml::double_quoted(text, false))?.into())
    }),
    ("json", to_json),
    ("tojson", to_html_safe_json),
    ("load_yaml", |value, _| convert::from_yaml(text_of(value)?)),
    ("load_json", |value, _| convert::from_json(text_of(value)?)),
    ("load_text", |value, _| Ok(value.clone())),
    // These turned unicode into bytes under Python 2, and have nothing left to do.
    ("json_encode_dict", |value, _| Ok(value.clone())),
    ("json_encode_list", |value, _| Ok(value.clone())),
    ("json_decode_dict", |value, _| Ok(value.clone())),
    ("json_decode_list", |value, _| Ok(value.clone())),
];

fn flow_style(flow: &Arg, default: Option<bool>) -> Result<Option<bool>> {
    Ok(if flow.passed().is_some() { flow.given()?.map(Value::is_true) } else { default })
}

fn to_yaml(value: &Value, flow: &Arg, default: bool) -> Result<Value> {
    let layout = YamlLayout { flow: flow_style(flow, Some(default))?, ..YamlLayout::default() };
    Ok(yaml::dump(value, layout)?.trim().into())
}

fn sls_parameters(value: &Value, args: Args) -> Result<Value> {
    let parameters = Dict::expect(value)?.pairs().into_iter().map(|pair| Dict::from_pairs([pair]));
    to_yaml(&List::from_items(parameters.collect::<Result<Vec<_>>>()?)?, &args.bind(["flow_style"])?[0], false)
}

/// Between single quotes a lone line break would fold, so each run of them gets one more.
fn single_quoted(text: &str) -> String {
    let mut quoted = String::from("'");
    for character in text.chars() {
        if character == '\'' || (character == '\n' && !quoted.ends_with('\n')) {
            quoted.push(character);
        }
        quoted.push(character);
    }
    quoted + "'"
}

fn to_json(value: &Value, args: Args) -> Result<Value> {
    let [sort_keys, indent] = args.bind(["sort_keys", "indent"])?;
    let options = Args { positional: vec![indent.or(()), sort_keys.or(true)], named: Vec::new() };
    Ok(json::dump(value, &JsonLayout::default().with_options(options)?)?.into())
}

fn to_html_safe_json(value: &Value, args: Args) -> Result<Value> {
    let text = json::dump(value, &JsonLayout { ascii_only: true, ..JsonLayout::default() }.with_options(args)?)?;
    Ok(text.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026").replace('\'', r"\u0027").into())
}

/// Salt's `slsutil.serialize`.
pub fn serialize(format: &str, value: &Value, options: Args) -> Result<Value> {
    match format {
        "json" => Ok(json::dump(value, &JsonLayout::default().with_options(options)?)?.into()),
        "yaml" => {
            let [flow, unicode, sort_keys, indent, width, explicit_start] = options.bind([
                "default_flow_style",
                "allow_unicode",
                "sort_keys",
                "indent",
                "width",
                "explicit_start",
            ])?;
            let layout = YamlLayout {
                flow: flow_style(&flow, None)?,
                sort_keys: sort_keys.flag(true)?,
                unicode: unicode.flag(false)?,
                indent: indent.int_or(2)? as i32,
                width: i32::try_from(width.int_or(80)?).unwrap_or(-1),
                explicit_start: explicit_start.flag(false)?,
            };
            let text = yaml::dump(value, layout)?;
            Ok(text.strip_suffix('\n').unwrap_or(&text).into())
        }
        other => Err(fault(format!("the serializer `{other}` is not supported; there are `json` and `yaml`"))),
    }
}
