//! Turns declarations into chunks: one for each name, sorted by order number.

use super::declaration::{Declaration, State};
use super::gather::High;
use crate::problem::{Problem, Problems};
use crate::state::chunk::Chunk;
use crate::value::{Data, Map, Value, json};
use std::collections::HashSet;

/// How far after the other states `order: last` puts one.
const LAST: f64 = 1_000_000.0;

pub fn chunks(high: &High, problems: &mut Problems) -> Vec<Chunk> {
    let states = || {
        high.declarations
            .values()
            .flat_map(|declaration| declaration.states.iter().map(move |state| (declaration, state)))
    };
    let numbers = states().filter_map(|(_, state)| state.argument("order")?.as_int());
    let cap = numbers.fold(1, |cap, order| if order >= cap { order.saturating_add(100) } else { cap }) as f64;
    let mut chunks = Vec::new();
    for (declaration, state) in states() {
        match lower(declaration, state, cap) {
            Ok(lowered) => chunks.extend(lowered),
            Err(problem) => problems.push(problem),
        }
    }
    let label = |chunk: &Chunk| [&chunk.module, &chunk.name, &chunk.function].map(String::as_str).concat();
    chunks.sort_by(|a, b| a.order.total_cmp(&b.order).then_with(|| label(a).cmp(&label(b))));
    chunks
}

fn lower(declaration: &Declaration, state: &State, cap: f64) -> Result<Vec<Chunk>, Problem> {
    let no_function =
        || Problem::new(format!("`{}` names no function of `{}`", declaration.id, state.module)).at(state.span, "here");
    let function = state.function.as_ref().ok_or_else(no_function)?;
    let arguments: Map = state.arguments.iter().cloned().collect();
    let chunk = |name: Option<&Value>, mut args: Map, position: usize| {
        // Salt falls back on the id when `name` is not text.
        let name = name
            .map(Value::to_text)
            .or(args.get("name").and_then(Value::as_str).map(Into::into))
            .unwrap_or_else(|| declaration.id.text().clone());
        let order = order_number(args.get("order"), cap)? + position as f64 / 10_000.0;
        args.retain(|key, _| !["name", "names", "order", "use", "use_in", "state"].contains(&key.as_str()));
        Ok(Chunk {
            id: declaration.id.to_string(),
            sls: declaration.sls.clone(),
            module: state.module.clone(),
            function: function.clone(),
            name: name.into(),
            args,
            order: if order < 0.0 { order + cap + LAST } else { order },
            included_from: declaration.included_from.clone(),
            span: declaration.id.span(),
        })
    };
    let names = distinct_names(state)?;
    if names.is_empty() {
        return Ok(vec![chunk(None, arguments, 0)?]);
    }
    let named = names.into_iter().zip(1..).map(|(entry, position)| match entry.entries().next() {
        None if entry.is_container() || entry.is_null() => {
            Err(Problem::new(format!("a name cannot be {}", entry.kind())).at(entry.span().or(state.span), "here"))
        }
        None => chunk(Some(entry), arguments.clone(), position),
        Some((name, own)) => {
            if own.as_list().is_none_or(|own| own.iter().any(|argument| argument.as_map().is_none())) {
                return Err(Problem::new(format!("the arguments of `{name}` must be a list of `name: value` pairs"))
                    .at(name.span(), "here"));
            }
            let mut arguments = arguments.clone();
            arguments.extend(
                own.one_or_many().iter().flat_map(Value::entries).map(|(key, value)| (key.clone(), value.clone())),
            );
            let renamed = own.one_or_many().iter().rev().find_map(|argument| argument.get("name"));
            chunk(Some(renamed.unwrap_or(&name.to_value())), arguments, position)
        }
    });
    named.collect()
}

fn distinct_names(state: &State) -> Result<Vec<&Value>, Problem> {
    let (mut names, mut seen) = (Vec::new(), HashSet::new());
    for (key, list) in state.arguments.iter().filter(|(key, _)| key.as_str() == "names") {
        for name in list.as_list().ok_or_else(|| {
            Problem::new(format!("`names` must be a list, not {}", list.kind())).at(key.span(), "here")
        })? {
            if seen.insert(json::compact(name)) {
                names.push(name);
            }
        }
    }
    Ok(names)
}

fn order_number(order: Option<&Value>, cap: f64) -> Result<f64, Problem> {
    let Some(order) = order else { return Ok(cap) };
    match order.data() {
        Data::Int(number) => Ok(*number as f64),
        Data::Float(number) => Ok(*number),
        Data::Null => Ok(cap),
        Data::Text(word) if word == "first" => Ok(0.0),
        Data::Text(word) if word == "last" => Ok(cap + LAST),
        _ => Err(Problem::new("`order` must be a number, `first` or `last`").at(order.span(), "here")),
    }
}
