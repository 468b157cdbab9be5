//! Tera, with the filters and calls of the Jinja side.

use super::frame::Frame;
use super::output::Output;
use super::python::{self, Args, Dict, List, MAX_TEXT, Value, items_of, operators};
use super::roots::Roots;
use super::{calls, filters};
use crate::problem::Problem;
use crate::source::{Source, Span};
use foldhash::HashMap;
use minijinja::value::ValueKind;
use regex::Regex;
use std::io::{self, Write};
use std::sync::{Arc, LazyLock, OnceLock, PoisonError, RwLock};
use tera::value::Key;
use tera::{ErrorKind, Kwargs, State, TeraResult};

pub use tera::Context;

/// Tera cannot count its steps, but only `range` can make a loop longer than the data.
const MAX_COUNTED: usize = 5_000_000;

#[derive(Default)]
pub struct Tera {
    library: OnceLock<tera::Tera>,
    prepared: RwLock<HashMap<String, Arc<Prepared>>>,
}

/// A template together with the files that it includes or extends.
pub struct Prepared {
    engine: tera::Tera,
    name: String,
    sources: Vec<(String, &'static Source)>,
    lines: Vec<Line>,
}

impl Tera {
    pub fn prepare(&self, roots: &Roots, path: &str, source: &'static Source) -> Result<Arc<Prepared>, Problem> {
        if let Some(known) = self.prepared.read().unwrap_or_else(PoisonError::into_inner).get(path) {
            return Ok(known.clone());
        }
        let prepared = self.parse(roots, path, source.text, vec![(path.to_owned(), source)])?;
        self.prepared.write().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned(), prepared.clone());
        Ok(prepared)
    }

    pub fn prepare_text(&self, roots: &Roots, text: &str) -> Result<Arc<Prepared>, Problem> {
        self.parse(roots, "the template", text, Vec::new())
    }

    fn parse(
        &self,
        roots: &Roots,
        name: &str,
        text: &str,
        mut sources: Vec<(String, &'static Source)>,
    ) -> Result<Arc<Prepared>, Problem> {
        static LOADS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"\{%-?\s*(?:include|extends)\s+["'`]([^"'`]+)"#).expect("a valid pattern"));
        let mut unread = vec![text];
        while let Some(text) = unread.pop() {
            for (_, [path]) in LOADS.captures_iter(text).map(|found| found.extract()) {
                if let Some(source) = roots.source(path)?.filter(|_| sources.iter().all(|(known, _)| known != path)) {
                    sources.push((path.to_owned(), source));
                    unread.push(source.text);
                }
            }
        }
        let mut engine = self.library.get_or_init(library).clone();
        let others = sources.iter().filter(|(path, _)| path != name).map(|(path, source)| (path.as_str(), source.text));
        engine.add_raw_templates(others.chain([(name, text)])).map_err(|error| explain(&error, &sources))?;
        let lines = sources.iter().flat_map(|(_, source)| Line::all_in(source)).collect();
        Ok(Arc::new(Prepared { engine, name: name.into(), sources, lines }))
    }
}

impl Prepared {
    pub fn render(&self, context: &Context) -> Result<Output, Problem> {
        let mut written = Bounded(Vec::new());
        self.engine.render_to(&self.name, context, &mut written).map_err(|error| {
            let told = explain(&error, &self.sources);
            let carried = Frame::current().ok().and_then(|frame| frame.carried.take());
            carried.map(|problem| python::met_at(&problem, told.span())).unwrap_or(told)
        })?;
        let mut output = Output::new(String::from_utf8_lossy(&written.0).into_owned());
        if self.name.ends_with(".sls") {
            self.trace(&mut output);
        }
        Ok(output)
    }

    /// Tera does not say what wrote what, so each line of output is matched with the template's lines.
    fn trace(&self, output: &mut Output) {
        let (mut start, mut previous, mut origins) = (0, 0, Vec::new());
        for line in output.text.split_inclusive('\n') {
            let onward = (previous..self.lines.len()).chain(0..previous);
            let best = onward
                .rev()
                .filter_map(|index| Some((index, self.lines[index].likeness(line.trim_end())?)))
                .max_by_key(|(_, likeness)| *likeness);
            if let Some((index, _)) = best {
                origins.push((start, &self.lines[index]));
                previous = index + 1;
            }
            start += line.len();
        }
        origins.into_iter().for_each(|(start, line)| output.attribute(start, line.span, line.literals.len() == 1));
    }
}

/// A line of a template, as the pieces of text around its tags.
struct Line {
    span: Span,
    literals: Vec<&'static str>,
}

impl Line {
    fn all_in(source: &'static Source) -> impl Iterator<Item = Line> {
        static TAG: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\{\{.*?(\}\}|$)|\{%.*?(%\}|$)|\{#.*?(#\}|$)").expect("a valid pattern"));
        let lines = source.text.lines().enumerate().map(|(index, text)| {
            (text, Line { span: source.line_span(index + 1), literals: TAG.split(text.trim_end()).collect() })
        });
        lines
            .filter(|(text, line)| {
                text.contains("{{") || line.literals.iter().any(|literal| !literal.trim().is_empty())
            })
            .map(|(_, line)| line)
    }

    /// How many bytes of `written` are this line's own text, if this line could have written it.
    fn likeness(&self, written: &str) -> Option<usize> {
        let mut rest = written.strip_prefix(self.literals[0])?;
        for literal in &self.literals[1..] {
            rest = rest.split_once(literal)?.1;
        }
        (self.literals.len() > 1 || rest.is_empty()).then(|| self.literals.iter().map(|literal| literal.len()).sum())
    }
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_TEXT {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            self.0.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn explain(error: &tera::Error, sources: &[(String, &'static Source)]) -> Problem {
    // Unknown names come only as a finished report.
    static REPORT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^error: (.*)\n\s*--> (.*):(\d+):\d+").expect("a valid pattern"));
    let source = |name: &str| sources.iter().find(|(path, _)| path == name).map(|(_, source)| *source);
    let whole = error.to_string();
    match (error.kind(), REPORT.captures(&whole).map(|found| found.extract())) {
        (ErrorKind::SyntaxError(report) | ErrorKind::RenderingError(report), _) => Problem::new(report.message()).at(
            source(report.filename()).map_or(Span::NONE, |source| source.span(report.span().range.clone())),
            "here",
        ),
        (ErrorKind::Io(_), _) => {
            Problem::new(format!("the template's output is past the limit of {} MiB", MAX_TEXT >> 20))
        }
        (_, Some((_, [message, name, line]))) => Problem::new(message).at(
            source(name).zip(line.parse().ok()).map_or(Span::NONE, |(source, line)| source.line_span(line)),
            "here",
        ),
        _ => Problem::new(whole.as_str()),
    }
}

fn library() -> tera::Tera {
    let mut shared = tera::Tera::default();
    for (name, filter) in filters::all() {
        shared.register_filter(*name, |value: tera::Value, kwargs: Kwargs, _: &State| {
            bridged(&kwargs, |args| filter(python::defined(&from_tera(&value)?)?, args))
        });
    }
    // Tera's own filters keep their names.
    let mut engine = tera::Tera::default();
    engine.register_from(&shared);
    engine.autoescape_on(Vec::<&str>::new());
    for name in calls::names() {
        engine.register_function(name.replace('.', "_"), move |kwargs: Kwargs, _: &State| {
            bridged(&kwargs, |args| calls::call(name, args))
        });
    }
    engine.register_function("salt", |kwargs: Kwargs, _: &State| {
        bridged(&kwargs, |mut args| calls::call(args.take("call").text()?, args))
    });
    engine.register_function("range", |kwargs: Kwargs, _: &State| bridged(&kwargs, range));
    engine
}

fn range(args: Args) -> python::Result<Value> {
    let [start, end, step] = args.bind(["start", "end", "step_by"])?;
    let numbers = operators::range(start.int_or(0)?, end.int()?, step.int_or(1)?)?;
    let frame = Frame::current()?;
    frame.counted.set(frame.counted.get() + numbers.len().unwrap_or(0));
    if frame.counted.get() > MAX_COUNTED {
        Err(python::fault(format!("the template loops past the limit of {MAX_COUNTED} steps")))
    } else {
        Ok(numbers)
    }
}

/// Calls shared code with Tera's keywords, of which `args` holds the positional arguments.
fn bridged(kwargs: &Kwargs, call: impl FnOnce(Args) -> python::Result<Value>) -> TeraResult<tera::Value> {
    let run = || {
        let named = kwargs
            .iter()
            .map(|(name, value)| Ok((name.to_string(), from_tera(value)?)))
            .collect::<python::Result<_>>()?;
        let mut args = Args { positional: Vec::new(), named };
        args.positional = args.take("args").given()?.map(items_of).transpose()?.unwrap_or_default();
        to_tera(&call(args)?)
    };
    run().map_err(|error| {
        Frame::current().iter().for_each(|frame| frame.carried.set(python::carried(&error).cloned()));
        tera::Error::message(python::message_of(error))
    })
}

pub fn context_of(variables: &[(String, Value)]) -> python::Result<Context> {
    let mut context = Context::new();
    for (name, value) in variables {
        context.insert_value(name.clone(), to_tera(value)?);
    }
    Ok(context)
}

fn to_tera(value: &Value) -> python::Result<tera::Value> {
    if let Some(dict) = Dict::of(value) {
        let key_of = |key: &Value| match key.kind() {
            ValueKind::Bool => Key::Bool(key.is_true()),
            _ => key.as_i64().filter(|_| key.is_integer()).map_or_else(|| key.to_string().into(), Key::I64),
        };
        return Ok(dict
            .pairs()
            .iter()
            .map(|(key, item)| Ok((key_of(key), to_tera(item)?)))
            .collect::<python::Result<tera::Map>>()?
            .into());
    }
    Ok(match (value.kind(), operators::as_integer(value)) {
        (ValueKind::Undefined, _) => tera::Value::undefined(),
        (ValueKind::None, _) => tera::Value::none(),
        (ValueKind::Bool, _) => value.is_true().into(),
        (_, Some(number)) => i64::try_from(number).map_or_else(|_| number.into(), tera::Value::from),
        (ValueKind::Number, _) => operators::as_float(value).into(),
        (ValueKind::String, _) => value.as_str().into(),
        (ValueKind::Bytes, _) => tera::Value::bytes(value.as_bytes().unwrap_or_default()),
        _ => items_of(value)?.iter().map(to_tera).collect::<python::Result<Vec<_>>>()?.into(),
    })
}

fn from_tera(value: &tera::Value) -> python::Result<Value> {
    if let Some(map) = value.as_map() {
        let pairs = map.iter().map(|(key, item)| Ok((from_tera(&key.as_value())?, from_tera(item)?)));
        return Dict::from_pairs(pairs.collect::<python::Result<Vec<_>>>()?);
    }
    if let Some(items) = value.as_array() {
        return List::from_items(items.iter().map(from_tera).collect::<python::Result<Vec<_>>>()?);
    }
    let scalar = (value.as_str().map(Value::from))
        .or(value.as_bool().map(Value::from))
        .or(value.as_i128().map(operators::integer))
        .or(value.as_f64().map(Value::from))
        .or(value.as_bytes().map(Value::from));
    Ok(scalar.unwrap_or(if value.is_none() { python::none() } else { Value::UNDEFINED }))
}
