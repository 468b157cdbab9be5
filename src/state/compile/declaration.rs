//! The states under one id, read from any of the forms that they can be written in.

use crate::problem::Problem;
use crate::source::Span;
use crate::value::{Key, Value};

#[derive(Debug, Clone)]
pub struct Declaration {
    pub id: Key,
    pub sls: String,
    pub included_from: Vec<String>,
    pub states: Vec<State>,
}

/// One module's part of a declaration.
#[derive(Debug, Clone)]
pub struct State {
    pub module: String,
    /// Only an `extend` may leave it out.
    pub function: Option<String>,
    pub span: Span,
    /// In written order. A repeated one replaces the earlier.
    pub arguments: Vec<(Key, Value)>,
}

impl State {
    pub fn argument(&self, name: &str) -> Option<&Value> {
        self.arguments.iter().rfind(|(key, _)| key.as_str() == name).map(|(_, value)| value)
    }

    fn read(key: &Key, body: &[Value]) -> Result<State, Problem> {
        let (module, function) =
            key.split_once('.').map_or((key.as_str(), None), |(module, function)| (module, Some(function.to_owned())));
        let mut state = State { module: module.into(), function, span: key.span(), arguments: Vec::new() };
        for item in body {
            let here = |message: String| Problem::new(message).at(item.span().or(key.span()), "here");
            match (item.as_str(), item.as_map(), &state.function) {
                (Some(word), _, _) if word.contains([' ', ':']) => {
                    return Err(here(format!("this argument of `{key}` is not a `name: value` pair"))
                        .help("is a colon, or a space after one, missing?"));
                }
                (Some(word), _, Some(first)) => {
                    return Err(here(format!("`{module}` is given two functions, `{first}` and `{word}`")));
                }
                (Some(word), _, None) => state.function = Some(word.into()),
                (_, Some(arguments), _) => state.arguments.extend(arguments.clone()),
                _ => {
                    return Err(here(format!(
                        "an argument of `{key}` must be a `name: value` pair, not {}",
                        item.kind()
                    )));
                }
            }
        }
        Ok(state)
    }
}

impl Declaration {
    pub fn read(id: &Key, body: &Value, sls: &str) -> Result<Declaration, Problem> {
        let here = |message: String| Problem::new(message).at(id.span(), "here");
        if !id.is_text() {
            return Err(here(format!("the id `{id}` is not text")).help("put it in quotes"));
        }
        let states = match (body.as_str().filter(|text| text.contains('.')), body.as_map()) {
            (Some(function), _) => vec![State::read(&Key::new(function, body.span()), &[])?],
            (_, Some(states)) => read_states(id, states)?,
            _ => return Err(here(format!("`{id}` must hold a state such as `file.managed`, not {}", body.kind()))),
        };
        Ok(Declaration { id: id.clone(), sls: sls.into(), included_from: Vec::new(), states })
    }

    pub fn state(&self, module: &str) -> Option<&State> {
        self.states.iter().find(|state| state.module == module)
    }
}

fn read_states(id: &Key, written: &crate::value::Map) -> Result<Vec<State>, Problem> {
    let mut states = Vec::<(bool, State)>::new();
    for (key, body) in written.iter().filter(|(key, _)| !key.starts_with("__")) {
        let Some(body) = body.as_list() else {
            let problem = Problem::new(format!("the arguments of `{key}` must be a list, not {}", body.kind()))
                .at(key.span(), "here");
            return Err(problem.help(if body.is_null() {
                format!("without arguments, write `{key}: []`")
            } else {
                "start each argument with `- `".into()
            }));
        };
        let state = State::read(key, body)?;
        if let Some((_, first)) = states.iter().find(|(_, first)| first.module == state.module) {
            let problem = Problem::new(format!("`{id}` has two states of the module `{}`", state.module));
            return Err(problem
                .at(state.span, "here")
                .at(first.span, "and here")
                .help("give one of them an id of its own"));
        }
        states.push((key.contains('.'), state));
    }
    // Salt moves a state to the end when it splits `module.function`, and then numbers them in turn.
    states.sort_by_key(|(is_dotted, _)| *is_dotted);
    Ok(states.into_iter().map(|(_, state)| state).collect())
}
