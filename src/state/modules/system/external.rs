//! State functions that the user provides, as executables that speak JSON.
//!
//! Such a program runs on the controller and only plans, like a built-in module: it asks the host
//! questions through kmodel and answers with the steps to take. So it cannot spoil a dry run.

use std::sync::LazyLock;

use serde::Deserialize;

use super::module;
use crate::host::capture;
use crate::memo::Memo;
use crate::record;
use crate::state::chunk::Chunk;
use crate::state::plan::{Effect, Halt, Plan, Planned, fail};
use crate::state::{Args, Function, Parsed, State};
use crate::template::{Roots, run_extension};
use crate::value::{Map, Value, json};

const MOST_ROUNDS: usize = 20;

fn path_of(name: &str) -> String {
    format!("_states/{name}")
}

/// What to tell of a function that is missing.
pub fn how(name: &str) -> String {
    format!("an executable named {} can provide it: see \"Your own functions\" in docs/formulas.md", path_of(name))
}

/// The function that a chunk needs an executable for, with its arguments.
fn request(chunk: &Chunk) -> (String, Value) {
    match &module::calls(chunk)[..] {
        [(name, given)] if chunk.module == "module" => {
            let named = given.iter().flat_map(Value::entries);
            (name.clone(), Value::map(named.map(|(key, value)| (key.strip_prefix("m_").unwrap_or(key), value.clone()))))
        }
        _ => (chunk.full_function(), module::own_arguments(chunk).into()),
    }
}

/// The function for a chunk, if the state folders hold an executable for it. This runs nothing.
pub fn find(roots: &Roots, chunk: &Chunk) -> Option<&'static Function> {
    static FUNCTIONS: LazyLock<Memo<String, &'static Function>> = LazyLock::new(Memo::default);
    let name = if chunk.module == "module" { request(chunk).0 } else { chunk.full_function() };
    let make = || &*Box::leak(Box::new(Function::new(chunk.full_function().leak(), "", read).open().reacts()));
    roots.is_file(&path_of(&name)).then(|| FUNCTIONS.get(&chunk.full_function(), make))
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Reply {
    ask: Vec<String>,
    changes: Vec<Step>,
    comment: String,
    error: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    summary: String,
    run: String,
}

struct External {
    name: String,
    arguments: Value,
    waits: bool,
    /// A state is planned many times in a run, and mostly with the same answers.
    replies: Memo<String, Result<Reply, String>>,
}

fn read(args: &Args) -> Parsed {
    let ((name, arguments), waits) = (request(args.chunk), args.chunk.full_function() == "module.wait");
    Ok(Box::new(External { name, arguments, waits, replies: Memo::default() }))
}

impl External {
    fn reply(&self, plan: &Plan, answers: &Map) -> Result<Reply, String> {
        let (renderer, path) = (&plan.site().renderer, path_of(&self.name));
        let request = record! {
            "function" => self.name.as_str(),
            "name" => plan.chunk().name.as_str(),
            "kwargs" => self.arguments.clone(),
            "triggered" => plan.triggered(),
            "answers" => answers.clone(),
        };
        self.replies.get(&json::compact(&request), || {
            let printed = run_extension(renderer, &path, request.clone())?.ok_or(format!("{path} is not on disk"))?;
            serde_json::from_str(&printed).map_err(|error| format!("{path} gave no valid reply: {error}"))
        })
    }
}

impl State for External {
    fn plan(&self, plan: &mut Plan) -> Planned {
        if self.waits && !plan.triggered() {
            return Ok(());
        }
        let mut answers = Map::default();
        for _ in 0..MOST_ROUNDS {
            let Reply { ask, changes, comment, error } = self.reply(plan, &answers).map_err(Halt::Broken)?;
            if let Some(error) = error {
                return fail(error);
            }
            if ask.is_empty() {
                plan.comment(comment);
                changes.into_iter().for_each(|step| plan.act(step.summary, capture(&step.run), Effect::Arbitrary));
                return Ok(());
            }
            let outputs: Vec<_> = ask.iter().map(|script| plan.probe(script)).collect();
            for (script, output) in ask.iter().zip(outputs) {
                let (output, text) = (output?, |bytes: &[u8]| Value::from(&*String::from_utf8_lossy(bytes)));
                let answer = record! {
                    "status" => i64::from(output.status), "stdout" => text(&output.stdout), "stderr" => text(&output.stderr),
                };
                answers.insert(script.as_str().into(), answer);
            }
        }
        Err(Halt::Broken(format!("{} still asks after {MOST_ROUNDS} rounds", path_of(&self.name))))
    }
}
