//! Salt's ways of reaching into nested data and of merging it.

use super::Filter;
use super::scalars::parse_integer;
use crate::template::python::{
    Arg, Args, Dict, List, Result, Value, as_text, convert, deep_copy, defined, is_list_or_tuple, items_of, methods,
    operators,
};

pub const FILTERS: &[(&str, Filter)] = &[
    ("traverse", |value, args| {
        let [key, default, delimiter] = args.bind(["key", "default", "delimiter"])?;
        Ok(traverse(value, &key, &delimiter)?.unwrap_or_else(|| default.or(())))
    }),
    ("set_dict_key_value", |value, args| change_at_path(value, args, |_, new| Ok(new.clone()))),
    ("update_dict_key_value", |value, args| {
        change_at_path(value, args, |old, new| {
            let dict = old.unwrap_or_else(Dict::empty);
            methods::update(Dict::expect(&dict)?, Args { positional: vec![new.clone()], named: Vec::new() })?;
            Ok(dict)
        })
    }),
    ("append_dict_key_value", |value, args| change_at_path(value, args, |old, new| extended(old, vec![new.clone()]))),
    ("extend_dict_key_value", |value, args| change_at_path(value, args, |old, new| extended(old, items_of(new)?))),
];

/// The value under a key such as `a:b:0`.
pub fn traverse(data: &Value, key: &Arg, delimiter: &Arg) -> Result<Option<Value>> {
    let key = key.value()?;
    Ok(match as_text(key) {
        Some(path) => at_path(data, path, delimiter.text_or(":")?),
        None if is_list_or_tuple(key) => items_of(key)?.iter().try_fold(data.clone(), |value, key| step(&value, key)),
        None => step(data, key),
    })
}

pub fn at_path(data: &Value, path: &str, delimiter: &str) -> Option<Value> {
    path.split(delimiter).try_fold(data.clone(), |value, key| step(&value, &key.into()))
}

fn step(value: &Value, key: &Value) -> Option<Value> {
    if let Some(dict) = Dict::of(value) {
        // `80` in a path also finds the integer key 80.
        let typed = || crate::yaml::scalar::typed(as_text(key)?, crate::yaml::Dialect::Salt).ok();
        return dict.get(key).or_else(|| dict.get(&convert::from_data(&typed()?.into())));
    }
    let items = List::of(value)?.to_vec();
    let index =
        as_text(key).map_or_else(|| operators::as_integer(key), |text| parse_integer(text, 10)).map(operators::integer);
    let embedded = items.iter().filter_map(Dict::of).find_map(|dict| dict.get(index.as_ref().unwrap_or(key)));
    embedded.or_else(|| value.get_item(&index?).ok().filter(|item| !item.is_undefined()))
}

/// Salt's `dictupdate.update`: merges `source` into `target`, in place and at every depth.
pub fn merge_into(target: &Value, source: &Value, merge_lists: bool) -> Result<()> {
    let target = Dict::expect(target)?;
    for (key, new) in Dict::expect(source)?.pairs() {
        match target.get(&key) {
            Some(old) if Dict::of(&old).is_some() && Dict::of(&new).is_some() => merge_into(&old, &new, merge_lists)?,
            Some(old) if merge_lists && List::of(&old).is_some() && List::of(&new).is_some() => {
                target.insert(key, merged_lists(&old, &new)?)?
            }
            _ => target.insert(key, new)?,
        }
    }
    Ok(())
}

/// A copy of `old`, followed by the items of `new` that it lacks.
pub fn merged_lists(old: &Value, new: &Value) -> Result<Value> {
    let kept = items_of(&deep_copy(old))?;
    let added: Vec<Value> = items_of(new)?.into_iter().filter(|item| !kept.contains(item)).collect();
    List::from_items([kept, added].concat())
}

fn extended(old: Option<Value>, more: Vec<Value>) -> Result<Value> {
    List::from_items([old.as_ref().map_or(Ok(Vec::new()), items_of)?, more].concat())
}

fn change_at_path(data: &Value, args: Args, change: fn(Option<Value>, &Value) -> Result<Value>) -> Result<Value> {
    let [keys, new, delimiter] = args.bind(["keys", "value", "delimiter"])?;
    let mut keys: Vec<Value> = keys.text()?.split(delimiter.text_or(":")?).map(Value::from).collect();
    let last = keys.pop().unwrap_or_default();
    let mut parent = defined(data)?.clone();
    for key in keys {
        let child =
            Dict::expect(&parent)?.get(&key).filter(|child| Dict::of(child).is_some()).unwrap_or_else(Dict::empty);
        Dict::expect(&parent)?.insert(key, child.clone())?;
        parent = child;
    }
    let parent = Dict::expect(&parent)?;
    let changed = change(parent.get(&last).filter(|old| !old.is_none()), new.value()?)?;
    parent.insert(last, changed)?;
    Ok(data.clone())
}
