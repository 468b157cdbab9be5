//! The methods of Python's dicts and lists, with those that only Python 2 had.

use super::{Args, Dict, List, Result, Value, as_text, defined, fault, items_of, none, operators, repr, text, tuple};
use minijinja::value::{Object, ObjectRepr, ValueKind};
use minijinja::{ErrorKind, State};
use std::sync::Arc;

const DICT_METHODS: &[&str] = &[
    "clear",
    "copy",
    "get",
    "has_key",
    "items",
    "iteritems",
    "iterkeys",
    "itervalues",
    "keys",
    "pop",
    "popitem",
    "setdefault",
    "update",
    "values",
];
const LIST_METHODS: &[&str] =
    &["append", "clear", "copy", "count", "extend", "index", "insert", "pop", "remove", "reverse", "sort"];

pub fn is_method_name(name: &str) -> bool {
    [DICT_METHODS, LIST_METHODS, text::METHODS].iter().any(|names| names.contains(&name))
}

/// `value.name` without a call. In Jinja2 a method wins over a key of the same name.
pub fn attribute(value: &Value, name: &str) -> Result<Value> {
    let methods = match value.kind() {
        ValueKind::String => text::METHODS,
        _ if Dict::of(value).is_some() => DICT_METHODS,
        _ if List::of(value).is_some() => LIST_METHODS,
        _ => &[],
    };
    match methods.iter().find(|method| **method == name) {
        Some(name) => Ok(Value::from_object(Method { receiver: value.clone(), name })),
        None => value.get_attr(name),
    }
}

#[derive(Debug)]
pub struct Method {
    receiver: Value,
    pub name: &'static str,
}

impl Object for Method {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call(self: &Arc<Self>, state: &mut State<'_, '_>, args: &[Value]) -> Result<Value> {
        call(state, &self.receiver, self.name, args)
    }
}

pub fn call(state: &mut State, receiver: &Value, name: &str, args: &[Value]) -> Result<Value> {
    if let Some(dict) = Dict::of(receiver) {
        dict_method(dict, name, Args::from_call(args))
    } else if as_text(receiver).is_some() {
        text::method(state, receiver, name, args)
    } else if receiver.kind() == ValueKind::Seq {
        sequence_method(receiver, name, Args::from_call(args))
    } else {
        Err(ErrorKind::UnknownMethod.into())
    }
}

pub fn item_tuples(dict: &Dict) -> Vec<Value> {
    dict.pairs().into_iter().map(Value::from).collect()
}

fn dict_method(dict: &Dict, name: &str, args: Args) -> Result<Value> {
    match name {
        "get" => {
            let [key, default] = args.bind(["key", "default"])?;
            Ok(dict.get(key.value()?).unwrap_or_else(|| default.or(())))
        }
        "has_key" => Ok(dict.get(args.bind(["key"])?[0].value()?).is_some().into()),
        "items" | "iteritems" => args.bind([]).and_then(|[]| List::from_items(item_tuples(dict))),
        "keys" | "iterkeys" => args.bind([]).and_then(|[]| List::from_items(dict.keys())),
        "values" | "itervalues" => args.bind([]).and_then(|[]| List::from_items(dict.values())),
        "copy" => args.bind([]).and_then(|[]| Dict::from_pairs(dict.pairs())),
        "update" => update(dict, args).map(Value::from),
        "clear" => args.bind([]).map(|[]| dict.clear()).map(Value::from),
        "pop" => {
            let [key, default] = args.bind(["key", "default"])?;
            let found = dict.remove(key.value()?)?.or(default.passed().cloned());
            found.ok_or_else(|| fault(format!("the dict has no key {}", repr(&key.or(())).unwrap_or_default())))
        }
        "popitem" => {
            let (key, value) = dict.pairs().pop().ok_or_else(|| fault("the dict is empty"))?;
            dict.remove(&key)?;
            tuple(vec![key, value])
        }
        "setdefault" => {
            let [key, default] = args.bind(["key", "default"])?;
            if dict.get(key.value()?).is_none() {
                dict.insert(key.value()?.clone(), default.or(()))?;
            }
            Ok(dict.get(key.value()?).into())
        }
        _ => Err(ErrorKind::UnknownMethod.into()),
    }
}

/// `dict.update`, which takes a dict or pairs, and keywords.
pub fn update(dict: &Dict, mut args: Args) -> Result<()> {
    let keywords = std::mem::take(&mut args.named);
    if let Some(other) = args.bind(["other"])?[0].passed() {
        let pairs = Dict::of(other).map_or_else(|| items_of(other), |other| Ok(item_tuples(other)))?;
        for pair in pairs {
            let [key, value] =
                items_of(&pair)?.try_into().map_err(|_| fault("expected a dict, or pairs of key and value"))?;
            dict.insert(key, value)?;
        }
    }
    keywords.into_iter().try_for_each(|(key, value)| dict.insert(key.into(), value))
}

fn position(sequence: &Value, args: Args) -> Result<usize> {
    let [wanted] = args.bind(["value"])?;
    let wanted = wanted.value()?;
    items_of(sequence)?.iter().position(|item| item == wanted).ok_or_else(|| fault("the value is not in the list"))
}

fn sequence_method(sequence: &Value, name: &str, mut args: Args) -> Result<Value> {
    match (name, List::of(sequence)) {
        ("index", _) => return position(sequence, args).map(Value::from),
        ("count", _) => {
            let [wanted] = args.bind(["value"])?;
            let wanted = wanted.value()?;
            return Ok(items_of(sequence)?.iter().filter(|item| *item == wanted).count().into());
        }
        ("copy", Some(list)) => return List::from_items(list.to_vec()),
        ("pop", Some(list)) => {
            let index = args.bind(["index"])?[0].int_or(-1)?;
            let index = usize::try_from(if index < 0 { index + list.count() as i64 } else { index }).ok();
            let index =
                index.filter(|index| *index < list.count()).ok_or_else(|| fault("the list has no such item to pop"))?;
            return Ok(list.rearrange(|items| items.remove(index)));
        }
        ("append", Some(list)) => {
            let [item] = args.bind(["item"])?;
            list.push(item.passed().map_or_else(|| item.value(), Ok)?.clone())?;
        }
        ("extend", Some(list)) => {
            let more = items_of(defined(args.bind(["items"])?[0].value()?)?)?;
            more.into_iter().try_for_each(|item| list.push(item))?;
        }
        ("insert", Some(list)) => {
            let [index, item] = args.bind(["index", "item"])?;
            let (index, count) = (index.int()?, list.count() as i64);
            list.insert(if index < 0 { index + count } else { index }.clamp(0, count) as usize, item.value()?.clone())?;
        }
        ("remove", Some(list)) => {
            let index = position(sequence, args)?;
            list.rearrange(|items| items.remove(index));
        }
        ("sort", Some(list)) => {
            let reverse = args.take("reverse").flag(false)?;
            args.bind([])?;
            let sorted = operators::sorted_by(list.to_vec(), reverse, |item| Ok(item.clone()))?;
            list.rearrange(|items| *items = sorted);
        }
        ("reverse", Some(list)) => list.rearrange(|items| items.reverse()),
        ("clear", Some(list)) => list.rearrange(Vec::clear),
        _ => return Err(ErrorKind::UnknownMethod.into()),
    }
    Ok(none())
}
