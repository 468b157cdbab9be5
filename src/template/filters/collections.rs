//! Filters on lists and dicts as wholes.

use super::Filter;
use crate::template::python::methods::item_tuples;
use crate::template::python::{
    Arg, Args, Dict, List, Result, Value, allow_items, as_text, defined, expected, fault, is_list_or_tuple, items_of,
    operators, str_of, text, text_of, tuple,
};
use minijinja::value::ValueKind;

pub const FILTERS: &[(&str, Filter)] = &[
    ("length", length),
    ("count", length),
    ("list", |value, _| List::from_items(items_of(value)?)),
    ("items", |value, _| List::generator(item_tuples(Dict::expect(value)?))),
    ("first", |value, _| Ok(items_of(value)?.into_iter().next().unwrap_or(Value::UNDEFINED))),
    ("last", |value, _| Ok(items_of(value)?.pop().unwrap_or(Value::UNDEFINED))),
    ("reverse", reverse),
    ("join", join),
    ("sort", sort),
    ("dictsort", dictsort),
    ("sorted_ignorecase", |value, _| {
        List::from_items(operators::sorted_by(items_of(value)?, false, |item| Ok(sort_key(item, false)))?)
    }),
    ("min", |value, args| extreme(value, args, false)),
    ("max", |value, args| extreme(value, args, true)),
    ("sum", sum),
    ("avg", average),
    ("unique", |value, args| args.bind([]).and_then(|[]| unique(items_of(value)?))),
    ("union", |value, args| unique([items_of(value)?, other_list(args)?].concat())),
    ("intersect", |value, args| select_by_membership(value, args, true)),
    ("difference", |value, args| select_by_membership(value, args, false)),
    ("symmetric_difference", symmetric_difference),
    ("flatten", flatten),
    ("to_entries", |value, _| {
        let entry = |(key, value): (Value, Value)| Dict::from_pairs([("key", key), ("value", value)]);
        List::from_items(Dict::expect(value)?.pairs().into_iter().map(entry).collect::<Result<Vec<_>>>()?)
    }),
    ("from_entries", |value, _| {
        let pair = |entry: &Value| Ok((select(entry, "key")?, defined(&select(entry, "value")?)?.clone()));
        Dict::from_pairs(items_of(value)?.iter().map(pair).collect::<Result<Vec<_>>>()?)
    }),
    ("zip", zip),
    ("product", product),
    ("sequence", |value, _| if is_collection(value) { Ok(value.clone()) } else { List::from_items([value.clone()]) }),
    ("is_list", |value, _| Ok(List::of(value).is_some_and(|list| !list.is_generator()).into())),
    ("is_iter", |value, _| Ok(is_collection(value).into())),
    ("exactly_one_true", |value, _| Ok((count_true(value)? == 1).into())),
    ("exactly_n_true", |value, args| Ok((count_true(value)? as i64 == args.bind(["amount"])?[0].int_or(1)?).into())),
    ("substring_in_list", substring_in_list),
];

fn is_collection(value: &Value) -> bool {
    matches!(value.kind(), ValueKind::Seq | ValueKind::Map)
}

fn length(value: &Value, args: Args) -> Result<Value> {
    args.bind([])?;
    value.len().map(Value::from).ok_or_else(|| expected("something with a length", value))
}

fn reverse(value: &Value, args: Args) -> Result<Value> {
    args.bind([])?;
    match as_text(value) {
        Some(_) => operators::slice(value, None, None, -1),
        None => List::generator(items_of(value)?.into_iter().rev().collect()),
    }
}

/// What a dotted `attribute=` argument selects from an item.
fn select(item: &Value, path: &str) -> Result<Value> {
    path.split('.').try_fold(item.clone(), |value, step| {
        value.get_item(&step.parse::<u32>().map_or_else(|_| step.into(), Value::from))
    })
}

fn selected_items(value: &Value, attribute: &Arg) -> Result<Vec<Value>> {
    match attribute.given()?.map(str_of).transpose()? {
        Some(path) => items_of(value)?.iter().map(|item| select(item, &path)).collect(),
        None => items_of(value),
    }
}

fn join(value: &Value, args: Args) -> Result<Value> {
    let [separator, attribute] = args.bind(["d", "attribute"])?;
    let items = selected_items(value, &attribute)?;
    text::join(&items.iter().map(str_of).collect::<Result<Vec<_>>>()?, &str_of(&separator.or(""))?)
}

fn sort_key(value: &Value, case_sensitive: bool) -> Value {
    as_text(value).filter(|_| !case_sensitive).map_or_else(|| value.clone(), |text| text.to_lowercase().into())
}

fn sort(value: &Value, args: Args) -> Result<Value> {
    let [reverse, case_sensitive, attribute] = args.bind(["reverse", "case_sensitive", "attribute"])?;
    let (case_sensitive, paths) = (case_sensitive.flag(false)?, attribute.given()?.map(str_of).transpose()?);
    let key = |item: &Value| match &paths {
        Some(paths) => tuple(
            paths.split(',').map(|path| Ok(sort_key(&select(item, path)?, case_sensitive))).collect::<Result<_>>()?,
        ),
        None => tuple(vec![sort_key(item, case_sensitive)]),
    };
    List::from_items(operators::sorted_by(items_of(value)?, reverse.flag(false)?, key)?)
}

fn dictsort(value: &Value, args: Args) -> Result<Value> {
    let [case_sensitive, by, reverse] = args.bind(["case_sensitive", "by", "reverse"])?;
    let (case_sensitive, by) = (case_sensitive.flag(false)?, by.text_or("key")?);
    let index =
        ["key", "value"].iter().position(|name| *name == by).ok_or_else(|| fault("`by` is `key` or `value`"))?;
    let key = |pair: &Value| Ok(sort_key(&pair.get_item_by_index(index)?, case_sensitive));
    List::from_items(operators::sorted_by(item_tuples(Dict::expect(value)?), reverse.flag(false)?, key)?)
}

/// Salt replaces Jinja2's `min` and `max` with Python's plain ones.
fn extreme(value: &Value, args: Args, largest: bool) -> Result<Value> {
    args.bind([])?;
    let sorted = operators::sorted_by(items_of(value)?, largest, |item| Ok(item.clone()))?;
    sorted.into_iter().next().ok_or_else(|| fault("the list is empty"))
}

fn sum(value: &Value, args: Args) -> Result<Value> {
    let [attribute, start] = args.bind(["attribute", "start"])?;
    selected_items(value, &attribute)?.iter().try_fold(start.or(0), |total, item| operators::add(&total, item))
}

fn average(value: &Value, args: Args) -> Result<Value> {
    args.bind([])?;
    match value.len().filter(|_| is_list_or_tuple(value)) {
        Some(count) => operators::divide(&sum(value, Args::default())?, &count.into()),
        None => operators::divide(value, &1.into()),
    }
}

fn unique(items: Vec<Value>) -> Result<Value> {
    // Equal dicts need not hash alike, so only scalars go through the set.
    let (mut scalars, mut kept) = (std::collections::HashSet::new(), Vec::new());
    for item in items {
        if if is_collection(&item) { !kept.contains(&item) } else { scalars.insert(item.clone()) } {
            kept.push(item);
        }
    }
    List::from_items(kept)
}

fn other_list(args: Args) -> Result<Vec<Value>> {
    items_of(args.bind(["lst2"])?[0].value()?)
}

fn select_by_membership(value: &Value, args: Args, in_other: bool) -> Result<Value> {
    let other = other_list(args)?;
    unique(items_of(value)?.into_iter().filter(|item| other.contains(item) == in_other).collect())
}

fn symmetric_difference(value: &Value, args: Args) -> Result<Value> {
    let (ours, theirs) = (items_of(value)?, other_list(args)?);
    unique(ours.iter().chain(&theirs).filter(|item| ours.contains(item) != theirs.contains(item)).cloned().collect())
}

fn flatten(value: &Value, args: Args) -> Result<Value> {
    fn gather(value: &Value, levels: i64, keep_nulls: bool, flat: &mut Vec<Value>) -> Result<()> {
        for item in items_of(value)? {
            let is_null = item.is_none() || matches!(as_text(&item), Some("None" | "null"));
            match is_list_or_tuple(&item) && levels > 0 {
                true => gather(&item, levels - 1, keep_nulls, flat)?,
                false => flat.extend((keep_nulls || !is_null).then_some(item)),
            }
        }
        allow_items(flat.len())
    }
    let [levels, keep_nulls] = args.bind(["levels", "preserve_nulls"])?;
    let mut flat = Vec::new();
    gather(value, levels.int_or(i64::MAX)?, keep_nulls.flag(false)?, &mut flat)?;
    List::from_items(flat)
}

fn all_lists(value: &Value, args: Args) -> Result<Vec<Vec<Value>>> {
    std::iter::once(value).chain(&args.rest()?).map(items_of).collect()
}

fn zip(value: &Value, args: Args) -> Result<Value> {
    let lists = all_lists(value, args)?;
    let rows = (0..lists.iter().map(Vec::len).min().unwrap_or(0))
        .map(|index| tuple(lists.iter().map(|list| list[index].clone()).collect()));
    List::generator(rows.collect::<Result<_>>()?)
}

fn product(value: &Value, args: Args) -> Result<Value> {
    let mut rows = vec![Vec::new()];
    for list in all_lists(value, args)? {
        allow_items(rows.len() * list.len())?;
        rows = rows
            .iter()
            .flat_map(|row| list.iter().map(move |item| [row.as_slice(), std::slice::from_ref(item)].concat()))
            .collect();
    }
    List::generator(rows.into_iter().map(tuple).collect::<Result<_>>()?)
}

fn count_true(value: &Value) -> Result<usize> {
    Ok(items_of(value)?.iter().filter(|item| item.is_true()).count())
}

fn substring_in_list(value: &Value, args: Args) -> Result<Value> {
    let (wanted, texts) = (text_of(value)?, items_of(args.bind(["list_to_search"])?[0].value()?)?);
    Ok(texts.iter().filter_map(as_text).any(|text| text.contains(wanted)).into())
}
