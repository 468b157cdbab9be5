//! `extend`, `exclude` and `use`: the ways in which one declaration changes another.

use super::declaration::{Declaration, State};
use super::gather::{Exclusion, High};
use crate::problem::{Problem, Problems};
use crate::template::wildcard_match;
use crate::value::{Key, Value};

/// Whether an argument is `require`, `watch_in`, `onfail_any` or one of their kin.
pub fn is_requisite(name: &str) -> bool {
    let stem = ["_in", "_any", "_all"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    ["require", "watch", "onchanges", "onfail", "prereq", "listen", "use"].contains(&stem)
}

fn excludes_file(high: &High, sls: &str) -> bool {
    high.exclusions.iter().any(|exclusion| matches!(exclusion, Exclusion::Sls(pattern) if wildcard_match(pattern, sls)))
}

/// The positions of the declarations that `module: name` refers to, by id or else by name.
fn find(high: &High, module: &str, name: &str) -> Vec<usize> {
    if let Some((index, ..)) = high.declarations.get_full(name).filter(|(_, _, found)| found.state(module).is_some()) {
        return vec![index];
    }
    let is_named = |declaration: &Declaration| {
        declaration.state(module).and_then(|state| state.argument("name")).and_then(Value::as_str) == Some(name)
    };
    high.declarations
        .values()
        .enumerate()
        .filter(|(_, declaration)| is_named(declaration))
        .map(|(index, _)| index)
        .collect()
}

pub fn extend(high: &mut High, problems: &mut Problems) {
    for extension in std::mem::take(&mut high.extensions) {
        let Some(first) = extension.states.first().filter(|_| !excludes_file(high, &extension.sls)) else { continue };
        let by_id = high.declarations.get_index_of(extension.id.as_str());
        let by_name = || <[usize; 1]>::try_from(find(high, &first.module, &extension.id)).ok().map(|[index]| index);
        let Some(index) = by_id.or_else(by_name) else {
            let problem =
                Problem::new(format!("cannot extend `{}`: no single state has that id or name", extension.id))
                    .at(extension.id.span(), "here");
            problems.push(
                problem.help("include the file that declares it").suggest(&extension.id, high.declarations.keys()),
            );
            continue;
        };
        let target = &mut high.declarations[index].states;
        for addition in extension.states {
            match target.iter_mut().find(|state| state.module == addition.module) {
                Some(state) => extend_state(state, addition),
                None => target.push(addition),
            }
        }
    }
}

/// Requisites are added to; all else is replaced.
fn extend_state(state: &mut State, addition: State) {
    if addition.function.is_some() {
        state.function = addition.function;
    }
    for (key, value) in addition.arguments {
        let value = match state.argument(&key).filter(|_| is_requisite(&key)) {
            Some(known) => Value::from([known.one_or_many(), value.one_or_many()].concat()).at(known.span()),
            None => value,
        };
        state.arguments.retain(|(known, _)| *known != key && !(key.as_str() == "name" && known.as_str() == "names"));
        state.arguments.push((key, value));
    }
}

pub fn exclude(high: &mut High) {
    let mut declarations = std::mem::take(&mut high.declarations);
    let excludes_id = |id: &str| {
        high.exclusions.iter().any(|exclusion| matches!(exclusion, Exclusion::Id(excluded) if excluded == id))
    };
    declarations.retain(|id, declaration| !excludes_id(id) && !excludes_file(high, &declaration.sls));
    high.declarations = declarations;
}

/// A declaration's position, and the module of one of its states.
type Place = (usize, String);

/// `use` and `use_in`. Only written arguments are passed on, not those that a state got by `use` itself.
pub fn share_arguments(high: &mut High, problems: &mut Problems) {
    let mut gifts = Vec::<(Place, Vec<(Key, Value)>)>::new();
    for (index, declaration) in high.declarations.values().enumerate() {
        for state in &declaration.states {
            let references = |name| {
                state.argument(name).map_or(&[][..], Value::one_or_many).iter().map(move |reference| (name, reference))
            };
            for (requisite, reference) in references("use").chain(references("use_in")) {
                let others = referred(high, reference);
                if others.is_empty() {
                    problems.push(
                        Problem::new(format!("`{requisite}` names a state that does not exist"))
                            .at(reference.span(), "here"),
                    );
                }
                for other in others {
                    let own = (index, state.module.clone());
                    let (giver, taker) = if requisite == "use" { (other, own) } else { (own, other) };
                    let written = |(index, module): &Place| high.declarations[*index].state(module);
                    let is_shared = |name: &str| {
                        !is_requisite(name)
                            && !["name", "names"].contains(&name)
                            && written(&taker).is_some_and(|state| state.argument(name).is_none())
                    };
                    let shared = written(&giver)
                        .iter()
                        .flat_map(|state| &state.arguments)
                        .filter(|(name, _)| is_shared(name))
                        .cloned()
                        .collect();
                    gifts.push((taker, shared));
                }
            }
        }
    }
    for ((index, module), arguments) in gifts {
        if let Some(state) = high.declarations[index].states.iter_mut().find(|state| state.module == module) {
            state.arguments.extend(arguments);
        }
    }
}

fn referred(high: &High, reference: &Value) -> Vec<Place> {
    let every_state = |(index, declaration): (usize, &Declaration)| {
        declaration.states.iter().map(|state| (index, state.module.clone())).collect::<Vec<_>>()
    };
    let with = |is_meant: &dyn Fn(&Declaration) -> bool| {
        high.declarations
            .values()
            .enumerate()
            .filter(|(_, declaration)| is_meant(declaration))
            .flat_map(every_state)
            .collect()
    };
    let (module, name) = reference
        .entries()
        .next()
        .map_or(("id", reference.to_text()), |(module, name)| (module.as_str(), name.to_text()));
    match module {
        "id" => with(&|declaration| declaration.id.as_str() == name),
        "sls" => with(&|declaration| declaration.sls == name),
        _ => find(high, module, &name).into_iter().map(|index| (index, module.to_owned())).collect(),
    }
}
