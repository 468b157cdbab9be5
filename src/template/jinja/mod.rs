//! Salt's Jinja, on MiniJinja.

mod builtins;
mod expressions;
mod rewrite;
mod runtime;
mod tags;

use super::output::Output;
use super::python::{self, MAX_TEXT, Value, methods};
use crate::problem::Problem;
use crate::source::{Source, Span};
use foldhash::HashMap;
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, ErrorKind, OutputSpanKind, UndefinedBehavior};
use rewrite::{Anchors, Refusal, Use};
use std::error::Error as _;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

pub use builtins::filter_names;

/// One unit is an instruction, or 64 bytes of output. Real formulas use under a hundredth of this.
const FUEL: u64 = 10_000_000;
/// In MiniJinja's units, about 25 nested includes or 50 nested macro calls.
const RECURSION_LIMIT: usize = 300;

/// What a `#jinja2:` line can set. It holds for the files that the template loads, too.
#[derive(Debug, Default, Clone, Copy)]
pub struct Whitespace {
    trim_blocks: bool,
    lstrip_blocks: bool,
    keep_trailing_newline: bool,
}

impl Whitespace {
    fn syntax(self) -> SyntaxConfig {
        let mut builder = SyntaxConfig::builder();
        builder
            .trim_blocks(self.trim_blocks)
            .lstrip_blocks(self.lstrip_blocks)
            .keep_trailing_newline(self.keep_trailing_newline);
        builder.build().expect("the usual delimiters are valid")
    }
}

/// A rewritten template.
#[derive(Debug)]
pub struct Prepared {
    /// Its name in the environment.
    pub key: String,
    pub whitespace: Whitespace,
    /// None for a template that is a state's argument.
    source: Option<&'static Source>,
    text: String,
    anchors: Anchors,
    uses: Vec<Use>,
    ends_in_newline: bool,
}

impl Prepared {
    fn new(
        key: String,
        text: &str,
        source: Option<&'static Source>,
        inherited: Option<Whitespace>,
    ) -> Result<Prepared, Problem> {
        let refused = |Refusal { message, range }| match source {
            Some(source) => Problem::new(format!("invalid template: {message}")).at(source.span(range), "here"),
            None => Problem::new(format!(
                "invalid template: {message}, on its line {}",
                text[..range.start].split('\n').count()
            )),
        };
        let (whitespace, body) = match inherited {
            Some(whitespace) => (whitespace, text.into()),
            None => read_options(text).map_err(refused)?,
        };
        let rewritten = rewrite::rewrite(&body, &whitespace.syntax()).map_err(refused)?;
        let (ends_in_newline, rewrite::Rewritten { text, anchors, uses }) = (text.ends_with('\n'), rewritten);
        Ok(Prepared { key, whitespace, source, text, anchors, uses, ends_in_newline })
    }

    fn span(&self, printed: Range<usize>) -> Span {
        self.source.map_or(Span::NONE, |source| source.span(self.anchors.original(printed)))
    }

    /// Each filter (true) and `salt` call (false) that the template names.
    pub fn uses(&self) -> impl Iterator<Item = (bool, &str, Span)> {
        self.uses.iter().map(|used| {
            (
                used.is_filter,
                used.name.as_str(),
                self.source.map_or(Span::NONE, |source| source.span(used.range.clone())),
            )
        })
    }
}

/// Reads a `#jinja2: {...}` line, and turns it into a comment of the same length.
fn read_options(text: &str) -> Result<(Whitespace, std::borrow::Cow<'_, str>), Refusal> {
    let start = if super::pipeline::renderer_line(text).is_some() {
        text.find('\n').map_or(text.len(), |end| end + 1)
    } else {
        0
    };
    let line = text[start..].split_inclusive('\n').next().unwrap_or_default();
    let options =
        line.strip_prefix("#jinja2:").and_then(|json| serde_json::from_str::<serde_json::Map<_, _>>(json).ok());
    let (mut whitespace, range) = (Whitespace::default(), start..start + line.len());
    let Some(options) = options else { return Ok((whitespace, text.into())) };
    for (name, value) in options {
        *match name.to_lowercase().as_str() {
            "trim_blocks" => &mut whitespace.trim_blocks,
            "lstrip_blocks" => &mut whitespace.lstrip_blocks,
            "keep_trailing_newline" => &mut whitespace.keep_trailing_newline,
            _ => return Err(Refusal::new(format!("the Jinja option `{name}` is not supported"), range)),
        } = value == true;
    }
    Ok((whitespace, format!("{}{{#{}+#}}{}", &text[..start], " ".repeat(line.len() - 5), &text[range.end..]).into()))
}

type Table = RwLock<HashMap<String, Arc<Prepared>>>;

pub struct Jinja {
    environment: Environment<'static>,
    prepared: Arc<Table>,
}

impl Jinja {
    pub fn new() -> Jinja {
        let prepared = Arc::<Table>::default();
        let mut environment = Environment::empty();
        environment.set_syntax(Whitespace { keep_trailing_newline: true, ..Whitespace::default() }.syntax());
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_debug(true);
        environment.set_fuel(Some(FUEL));
        environment.set_recursion_limit(RECURSION_LIMIT);
        environment.set_unknown_method_callback(methods::call);
        environment.set_formatter(|out, state, value| {
            builtins::require_defined(state, value)?;
            Ok(out.write_str(&python::printed(value)?)?)
        });
        let table = prepared.clone();
        environment.set_loader(move |key| Ok(find(&table, key).map(|prepared| prepared.text.clone())));
        builtins::add_to(&mut environment);
        runtime::add_to(&mut environment);
        Jinja { environment, prepared }
    }

    /// Rewrites a file, once. `inherited` is none for the template that a render starts with.
    pub fn prepare(&self, source: &'static Source, inherited: Option<Whitespace>) -> Result<Arc<Prepared>, Problem> {
        let options =
            inherited.map(|set| [set.trim_blocks, set.lstrip_blocks, set.keep_trailing_newline].map(u8::from));
        let is_usual = options.map_or(!source.text.contains("#jinja2:"), |options| options == [0; 3]);
        let key = if is_usual { source.name.to_owned() } else { format!("{} {options:?}", source.name) };
        if let Some(known) = find(&self.prepared, &key) {
            return Ok(known);
        }
        let prepared = Arc::new(Prepared::new(key.clone(), source.text, Some(source), inherited)?);
        self.prepared.write().unwrap_or_else(PoisonError::into_inner).insert(key, prepared.clone());
        Ok(prepared)
    }

    pub fn prepare_text(text: &str) -> Result<Arc<Prepared>, Problem> {
        Prepared::new(String::new(), &super::roots::unix_line_ends(text), None, None).map(Arc::new)
    }

    pub fn render(&self, template: &Prepared, variables: Value) -> Result<Output, Problem> {
        let compiled = match template.source {
            Some(_) => self.environment.get_template(&template.key),
            None => self.environment.template_from_named_str("", &template.text),
        };
        let (text, pieces) = compiled
            .and_then(|compiled| compiled.render_with_spans(variables))
            .map_err(|error| self.explain(&error))?;
        if text.len() > MAX_TEXT {
            return Err(Problem::new(format!(
                "the output of {} is past the limit of {} MiB",
                template.key,
                MAX_TEXT >> 20
            )));
        }
        let mut output = Output::new(text);
        let mut writer = None::<Arc<Prepared>>;
        for piece in pieces {
            writer = writer.filter(|writer| writer.key == piece.name()).or_else(|| find(&self.prepared, piece.name()));
            let span = writer.as_ref().map_or(Span::NONE, |writer| writer.span(piece.source_range()));
            output.attribute(piece.output_range().start, span, piece.kind() == OutputSpanKind::Raw);
        }
        // Jinja2 drops a template's last line break, and Salt puts it back on the outermost one.
        if template.ends_in_newline {
            output.text.push('\n');
        }
        Ok(output)
    }

    /// The innermost error, at the user's own text, with the includes that led to it.
    fn explain(&self, error: &minijinja::Error) -> Problem {
        let template = error.name().and_then(|key| find(&self.prepared, key));
        let span = template.as_ref().zip(error.range()).map_or(Span::NONE, |(template, range)| template.span(range));
        if let Some(problem) = python::carried(error) {
            return python::met_at(problem, span);
        }
        let cause = error.source().and_then(|cause| cause.downcast_ref::<minijinja::Error>());
        if let Some(inner) = cause.filter(|cause| cause.name().is_some()) {
            let problem = self.explain(inner);
            let is_new = problem.labels.len() < 4 && problem.labels.iter().all(|(known, _)| *known != span);
            return if is_new { problem.at(span, "loaded here") } else { problem };
        }
        let named_here = template
            .iter()
            .flat_map(|template| template.uses())
            .filter(|(_, _, at)| at.range().start <= span.range().end && span.range().start <= at.range().end);
        if let Some(lack) =
            named_here.filter_map(|(is_filter, name, at)| super::needs::lack_in_frame(is_filter, name, at)).next()
        {
            return lack;
        }
        let message = match error.kind() {
            ErrorKind::OutOfFuel => format!("the template runs past the limit of {FUEL} steps"),
            _ => python::message_of(cause.unwrap_or(error)),
        };
        Problem::new(message).at(span, "here")
    }
}

fn find(table: &Table, key: &str) -> Option<Arc<Prepared>> {
    table.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
}
