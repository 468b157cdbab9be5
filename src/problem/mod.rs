//! Errors and warnings that point at the user's files.

mod report;

use std::fmt;

use indexmap::IndexMap;

pub use self::report::Look;
use crate::record;
use crate::source::Span;
use crate::value::{Text, Value};

/// How many problems of one search get a near miss. Each looks at every name, and nobody reads a thousandth.
pub const MAX_HINTS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        if self == Severity::Error { "error" } else { "warning" }
    }
}

/// One fault, with the places that show it.
#[derive(Clone, Debug)]
pub struct Problem(Box<Details>);

#[derive(Clone, Debug)]
pub struct Details {
    pub severity: Severity,
    /// The stable name of the lint rule that this problem falls under.
    pub rule: Option<&'static str>,
    pub message: String,
    /// The first label is the place to fix.
    pub labels: Vec<(Span, String)>,
    pub help: Option<String>,
    pub notes: Vec<String>,
    pub nodes: Vec<Text>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Problem {
        Problem(Box::new(Details {
            severity: Severity::Error,
            rule: None,
            message: message.into(),
            labels: Vec::new(),
            help: None,
            notes: Vec::new(),
            nodes: Vec::new(),
        }))
    }

    pub fn warning(message: impl Into<String>) -> Problem {
        let mut problem = Problem::new(message);
        problem.severity = Severity::Warning;
        problem
    }

    /// Points at a place. A span that no file holds adds nothing.
    pub fn at(mut self, span: Span, label: impl Into<String>) -> Problem {
        if !span.is_none() {
            self.labels.push((span, label.into()));
        }
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Problem {
        self.help = Some(help.into());
        self
    }

    /// Offers the candidate that is nearest to a mistyped word, if any is near.
    pub fn suggest<S: AsRef<str>>(self, typed: &str, candidates: impl IntoIterator<Item = S>) -> Problem {
        match nearest(typed, candidates) {
            Some(near) => self.help(format!("did you mean `{}`?", near.as_ref())),
            None => self,
        }
    }

    pub fn note(mut self, note: impl Into<String>) -> Problem {
        self.notes.push(note.into());
        self
    }

    pub fn rule(mut self, rule: &'static str) -> Problem {
        self.rule = Some(rule);
        self
    }

    pub fn on_node(mut self, node: &str) -> Problem {
        if !self.nodes.iter().any(|known| known == node) {
            self.nodes.push(node.into());
        }
        self
    }

    pub fn span(&self) -> Span {
        self.labels.first().map_or(Span::NONE, |(span, _)| *span)
    }

    /// The problem for programs.
    pub fn to_value(&self) -> Value {
        let place = |(span, label): &(Span, String)| {
            record! { "file" => span.file(), "line" => span.line(), "column" => span.column(), "label" => label.as_str() }
        };
        record! {
            "severity" => self.severity.name(),
            "rule" => self.rule,
            "message" => self.message.as_str(),
            "places" => Value::list(self.labels.iter().map(place)),
            "help" => self.help.as_deref(),
            "notes" => Value::list(self.notes.iter().map(String::as_str)),
            "nodes" => Value::list(&self.nodes),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl std::ops::Deref for Problem {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl std::ops::DerefMut for Problem {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

/// One line: `file:line: message`.
impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.span().is_none() {
            write!(out, "{}: ", self.span())?;
        }
        out.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}

/// Problems in the order found. Equal problems of several nodes are kept as one.
#[derive(Clone, Debug, Default)]
pub struct Problems(IndexMap<(String, Span), Problem>);

impl Problems {
    pub fn push(&mut self, problem: Problem) {
        match self.0.entry((problem.message.clone(), problem.span())) {
            indexmap::map::Entry::Occupied(mut known) => {
                let nodes = &mut known.get_mut().nodes;
                for node in problem.0.nodes {
                    if nodes.last() != Some(&node) {
                        nodes.push(node);
                    }
                }
            }
            indexmap::map::Entry::Vacant(free) => _ = free.insert(problem),
        }
    }

    pub fn on_node(self, node: &str) -> Problems {
        self.into_iter().map(|problem| problem.on_node(node)).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Problem> {
        self.0.values()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_errors(&self) -> bool {
        self.iter().any(Problem::is_error)
    }

    /// `value` if there is no error, and else all the problems.
    pub fn or_ok<T>(self, value: T) -> Result<T, Problems> {
        if self.has_errors() { Err(self) } else { Ok(value) }
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Problems {
        std::iter::once(problem).collect()
    }
}

impl Extend<Problem> for Problems {
    fn extend<I: IntoIterator<Item = Problem>>(&mut self, problems: I) {
        problems.into_iter().for_each(|problem| self.push(problem));
    }
}

impl FromIterator<Problem> for Problems {
    fn from_iter<I: IntoIterator<Item = Problem>>(problems: I) -> Problems {
        let mut all = Problems::default();
        all.extend(problems);
        all
    }
}

impl IntoIterator for Problems {
    type Item = Problem;
    type IntoIter = indexmap::map::IntoValues<(String, Span), Problem>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_values()
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.iter().map(Problem::to_string).collect();
        out.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Problems {}

/// Fails on the first key of `settings` that is not among the `known`.
pub fn refuse_unknown_keys(settings: &Value, known: &[&str]) -> Result<(), Problem> {
    let Some((key, _)) = settings.entries().find(|(key, _)| !known.contains(&key.as_str())) else { return Ok(()) };
    Err(Problem::new(format!("`{key}` is not a setting")).at(key.span(), "unknown").suggest(key, known))
}

/// Like [`refuse_unknown_keys`], for a value that may also be unset or of the wrong kind.
pub fn expect_settings(settings: &Value, subject: &str, known: &[&str]) -> Result<(), Problem> {
    if settings.as_map().is_none() && !settings.is_null() {
        return Err(settings.expected(subject, "a map"));
    }
    refuse_unknown_keys(settings, known)
}

/// The candidate that a typing slip most likely stands for.
pub fn nearest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    const LONGEST_WORD: usize = 200;
    let allowed = typed.len().div_ceil(4).min(3);
    candidates
        .into_iter()
        .filter(|candidate| typed.len() < LONGEST_WORD && candidate.as_ref().len().abs_diff(typed.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&typed.to_lowercase(), &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, candidate)| *distance <= allowed && *distance < typed.len() && candidate.as_ref() != typed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}
