//! Calls that read the node's pillar, grains and state folders.

use super::Call;
use crate::template::filters::data::{merge_into, merged_lists, traverse};
use crate::template::frame::Frame;
use crate::template::python::{
    Args, Dict, List, Result, Value, carrying, convert, deep_copy, fault, items_of, none, str_of,
};
use crate::template::{TemplateInput, wildcard_match};
use std::collections::BTreeSet;

pub const CALLS: &[(&str, Call)] = &[
    ("pillar.get", pillar_get),
    ("pillar.fetch", pillar_get),
    ("pillar.item", |frame, args| item(pillar(frame), args)),
    (
        "pillar.items",
        |frame, args| if args.positional.is_empty() { Ok(deep_copy(pillar(frame))) } else { item(pillar(frame), args) },
    ),
    ("pillar.keys", |frame, args| {
        let [key, delimiter] = args.bind(["key", "delimiter"])?;
        let found = traverse(pillar(frame), &key, &delimiter)?
            .ok_or_else(|| fault(format!("the pillar has no key `{}`", key.or(""))))?;
        List::from_items(Dict::expect(&found)?.keys())
    }),
    ("grains.get", |frame, args| {
        let [key, default, delimiter, _] = args.bind(["key", "default", "delimiter", "ordered"])?;
        Ok(traverse(grains(frame), &key, &delimiter)?.unwrap_or_else(|| default.or("")))
    }),
    ("grains.has_value", |frame, args| {
        let [key, delimiter] = args.bind(["key", "delimiter"])?;
        Ok(traverse(grains(frame), &key, &delimiter)?.is_some().into())
    }),
    ("grains.item", |frame, args| item(grains(frame), args)),
    ("grains.items", |frame, args| args.bind([]).map(|[]| grains(frame).clone())),
    ("grains.filter_by", |frame, args| filter_by(grains(frame), "grain", args)),
    ("pillar.filter_by", |frame, args| filter_by(pillar(frame), "pillar", args)),
    ("config.get", config_get),
    ("config.option", |frame, args| {
        let [key, default] = args.bind(["value", "default"])?;
        let key = key.value()?;
        let found = config_layers(frame).iter().filter_map(Dict::of).find_map(|layer| layer.get(key));
        Ok(found.or(default.given()?.cloned()).unwrap_or_else(|| "".into()))
    }),
    ("cp.list_master", |frame, args| List::from_items(files_with_prefix(frame, args, |path| vec![path])?)),
    ("cp.list_master_dirs", |frame, args| {
        List::from_items(files_with_prefix(frame, args, |path| {
            path.match_indices('/').map(|(end, _)| &path[..end]).collect()
        })?)
    }),
    ("cp.get_file_str", |frame, args| Ok(read(frame, args.bind(["path", "saltenv"])?[0].text()?)?.into())),
    ("slsutil.file_exists", |frame, args| {
        Ok(frame.renderer.templates().roots.is_file(args.bind(["path", "saltenv"])?[0].text()?).into())
    }),
    ("slsutil.dir_exists", |frame, args| {
        Ok(frame.renderer.templates().roots.is_folder(args.bind(["path", "saltenv"])?[0].text()?).into())
    }),
    ("slsutil.renderer", renderer),
];

fn pillar(frame: &Frame) -> &Value {
    &frame.renderer.data().pillar
}

pub fn grains(frame: &Frame) -> &Value {
    &frame.renderer.data().grains
}

fn pillar_get(frame: &Frame, args: Args) -> Result<Value> {
    let [key, default, merge, merge_lists, delimiter] =
        args.bind(["key", "default", "merge", "merge_nested_lists", "delimiter"])?;
    let (found, default) = (traverse(pillar(frame), &key, &delimiter)?.as_ref().map(deep_copy), default.or(""));
    let both = |is: fn(&Value) -> bool| is(&default) && found.as_ref().is_none_or(is);
    if merge.flag(false)? && both(|value| Dict::of(value).is_some()) {
        let merged = deep_copy(&default);
        merge_into(&merged, &found.unwrap_or_else(Dict::empty), merge_lists.flag(false)?)?;
        return Ok(merged);
    }
    if merge.flag(false)? && both(|value| List::of(value).is_some()) {
        return merged_lists(&default, found.as_ref().unwrap_or(&default));
    }
    Ok(found.unwrap_or(default))
}

fn item(data: &Value, mut args: Args) -> Result<Value> {
    let (default, delimiter) = (args.take("default").or(""), args.take("delimiter"));
    let entry = |key: Value| {
        let found = crate::template::filters::data::at_path(data, &str_of(&key)?, delimiter.text_or(":")?);
        Ok((key, found.as_ref().map_or_else(|| default.clone(), deep_copy)))
    };
    Dict::from_pairs(args.rest()?.into_iter().map(entry).collect::<Result<Vec<_>>>()?)
}

fn filter_by(data: &Value, key_name: &'static str, args: Args) -> Result<Value> {
    let [table, key, merge, default, base] = args.bind(["lookup_dict", key_name, "merge", "default", "base"])?;
    let table = Dict::expect(table.value()?)?;
    let wanted = match crate::template::filters::data::at_path(data, key.text_or("os_family")?, ":") {
        Some(several) if List::of(&several).is_some() => items_of(&several)?,
        one => Vec::from_iter(one),
    };
    let matching = |wanted: &Value| {
        table.pairs().into_iter().find(|(pattern, _)| wildcard_match(&pattern.to_string(), &wanted.to_string()))
    };
    let matched = wanted.iter().filter_map(matching).map(|(_, value)| value).find(|value| !value.is_none());
    let mut chosen = matched.or_else(|| table.get(&default.or("default"))).unwrap_or_else(none);
    match base.given()?.and_then(|base| table.get(base)) {
        Some(base) if chosen.is_none() => chosen = base,
        Some(base) if Dict::of(&base).is_some() => {
            let copy = deep_copy(&base);
            merge_into(&copy, &chosen, false)?;
            chosen = copy;
        }
        _ => {}
    }
    match merge.given()?.filter(|merge| merge.is_true()) {
        Some(merge) if chosen.is_none() => Dict::expect(merge).map(|_| merge.clone()),
        Some(merge) => merge_into(&chosen, &deep_copy(merge), false).map(|()| chosen),
        None => Ok(chosen),
    }
}

/// Where `config.get` looks, in order.
fn config_layers(frame: &Frame) -> [Value; 4] {
    let master =
        Dict::of(pillar(frame)).and_then(|pillar| pillar.field("master")).filter(|master| Dict::of(master).is_some());
    [
        frame.renderer.data().opts.clone(),
        grains(frame).clone(),
        pillar(frame).clone(),
        master.unwrap_or_else(Dict::empty),
    ]
}

fn config_get(frame: &Frame, args: Args) -> Result<Value> {
    let [key, default, delimiter, merge, omit_opts, omit_pillar, omit_master, omit_grains] =
        args.bind(["key", "default", "delimiter", "merge", "omit_opts", "omit_pillar", "omit_master", "omit_grains"])?;
    let mut found = Vec::new();
    for (layer, omit) in config_layers(frame).iter().zip([omit_opts, omit_grains, omit_pillar, omit_master]) {
        if !omit.flag(false)? {
            found.extend(traverse(layer, &key, &delimiter)?);
        }
    }
    let merged: Vec<&Value> = found.iter().take_while(|value| Dict::of(value).is_some()).collect();
    if merge.optional_text()?.is_none_or(|strategy| strategy == "overwrite") || merged.is_empty() {
        return Ok(found.first().cloned().unwrap_or_else(|| default.or("")));
    }
    let result = Dict::empty();
    merged.into_iter().rev().try_for_each(|layer| merge_into(&result, &deep_copy(layer), false))?;
    Ok(result)
}

/// What `select` makes of each file of the state folders, as far as it starts with the argument `prefix`.
fn files_with_prefix(frame: &Frame, args: Args, select: fn(&str) -> Vec<&str>) -> Result<BTreeSet<String>> {
    let [_, prefix] = args.bind(["saltenv", "prefix"])?;
    let prefix = prefix.text_or("")?.trim_matches('/');
    let folder = prefix.rsplit_once('/').map_or("", |(folder, _)| folder);
    let files = frame.renderer.templates().roots.files_under(folder).map_err(carrying)?;
    let paths: Vec<String> = files.iter().map(|file| crate::tree::join(folder, file)).collect();
    Ok(paths.iter().flat_map(|path| select(path)).filter(|path| path.starts_with(prefix)).map(str::to_owned).collect())
}

/// A `salt://` file, or else a file of the host.
fn read(frame: &Frame, path: &str) -> Result<String> {
    match path.strip_prefix("salt://") {
        Some(path) => {
            Ok(String::from_utf8_lossy(&frame.renderer.templates().roots.read(path).map_err(carrying)?).into_owned())
        }
        None => super::host::read_file(frame, path),
    }
}

fn renderer(frame: &Frame, mut args: Args) -> Result<Value> {
    let (own, variables) = std::mem::take(&mut args.named)
        .into_iter()
        .partition(|(name, _)| ["path", "string", "default_renderer"].contains(&name.as_str()));
    let [path, string, default] = Args { named: own, ..args }.bind(["path", "string", "default_renderer"])?;
    let text;
    let input = match path.optional_text()?.map(|path| (path, path.strip_prefix("salt://"))) {
        Some((_, Some(in_roots))) => TemplateInput::File(in_roots),
        Some((on_host, None)) => {
            text = read(frame, on_host)?;
            TemplateInput::Text(&text)
        }
        None => TemplateInput::Text(string.text()?),
    };
    let data = frame.renderer.render_data(input, default.text_or("jinja|yaml")?, variables).map_err(carrying)?;
    Ok(if data.is_null() { Dict::empty() } else { convert::from_ordered_data(&data) })
}
