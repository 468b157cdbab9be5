//! The YAML loader and writer, held against PyYAML.

use std::process::Command;

use kmodel::value::{Value, json};
use kmodel::yaml::{self, Dialect, emit};
use proptest::prelude::*;
use proptest::strategy::ValueTree;

use crate::support::{Run, property};

/// Python's `repr` of each document, or `error`.
fn pyyaml(documents: &[String]) -> Vec<String> {
    let script = "import json, sys, yaml
def read(text):
    try: return repr(yaml.safe_load(text))
    except Exception: return 'error'
print(json.dumps([read(text) for text in json.load(sys.stdin)]))";
    let input = serde_json::to_string(documents).unwrap();
    serde_json::from_value(Run::of(Command::new("/usr/bin/python3").args(["-c", script]), &input).exits(0).json())
        .unwrap()
}

fn samples<T: std::fmt::Debug>(strategy: impl Strategy<Value = T>, count: usize) -> Vec<T> {
    let mut runner = property(1);
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

fn number_like() -> impl Strategy<Value = String> {
    prop_oneof![
        "[-+]?(0[bxo]?)?[0-9a_]{0,3}(:[0-9]{1,2}){0,2}(\\.[0-9_]{0,2})?([eE][-+]?[0-9]{1,2})?",
        "20[0-9]{2}-[01]?[0-9]-[0-3]?[0-9]([T ][0-2][0-9]:[0-5][0-9]:[0-5][0-9](\\.[0-9]{1,7})?( ?Z|[-+][0-9](:30)?)?)?",
        "(?i-u:yes|no|on|off|y|n|true|null|~|[-+]?\\.inf|\\.nan)",
    ]
}

fn any_value() -> impl Strategy<Value = Value> {
    let text = || prop_oneof![number_like(), "[-a-c :#'\"\\\\\n\t\r{},&*!|>%@`=<?é\u{85}\u{2028}\u{1F600}\u{7}]{0,8}"];
    let scalar = prop_oneof![
        5 => text().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<f64>().prop_map(Value::from),
        1 => any::<Option<bool>>().prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 30, 4, move |inner| {
        let map = prop::collection::vec((text(), inner.clone()), 0..4).prop_map(Value::map);
        prop_oneof![map, prop::collection::vec(inner, 0..4).prop_map(Value::from)]
    })
}

#[test]
fn scalars_get_the_types_that_pyyaml_gives_them() {
    let scalars = samples(number_like().prop_filter("a scalar", |text| text != "-"), 5000);
    let documents: Vec<String> = scalars.iter().map(|text| format!("k: {text}")).collect();
    for (document, expected) in documents.iter().zip(pyyaml(&documents)) {
        let ours = yaml::load_text(document, Dialect::Model).map_or("error".into(), |value| value.repr().to_string());
        assert_eq!(ours, expected, "{document}");
    }
}

#[test]
fn written_yaml_reads_back_the_same_here_and_in_pyyaml() {
    let values = samples(any_value(), 2000);
    let documents: Vec<String> = values.iter().map(emit::document).collect();
    for ((value, document), theirs) in values.iter().zip(&documents).zip(pyyaml(&documents)) {
        assert_eq!(theirs, value.repr().to_string(), "{document}");
        assert_eq!(&yaml::load_text(document, Dialect::Model).unwrap(), value, "{document}");
        assert_eq!(&yaml::load_text(&emit::inline(value), Dialect::Model).unwrap(), value, "{document}");
    }
}

#[test]
fn written_json_is_what_serde_reads() {
    for value in samples(any_value(), 1000) {
        let expected: serde_json::Value = serde_json::from_str(&serde_json::Value::from(&value).to_string()).unwrap();
        for text in [json::pretty(&value), json::compact(&value)] {
            assert_eq!(serde_json::from_str::<serde_json::Value>(&text).unwrap(), expected, "{text}");
        }
    }
}
