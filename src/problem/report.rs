//! Draws a problem with miette.

use std::fmt;

use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode,
    SourceSpan, SpanContents,
};

use super::{Problem, Severity};
use crate::source::Span;

/// How much of a long line is shown on each side of a label, in bytes.
const CONTEXT: usize = 100;
const NODES_NAMED: usize = 3;

/// How problems are drawn.
#[derive(Clone, Copy)]
pub struct Look<'a> {
    pub colour: bool,
    /// Hides the secrets in the source line of a span without changing its length in bytes.
    pub hide: &'a dyn Fn(Span) -> String,
}

impl Problem {
    pub fn report(&self, look: Look<'_>) -> String {
        let mut excerpts = Excerpts(Vec::new());
        for (span, label) in &self.labels {
            let offset = excerpts.0.last().map_or(0, |last| last.offset + last.text.len() + 1);
            excerpts.0.extend(Excerpt::new(*span, label, offset, look));
        }
        let has_odd_space = excerpts.0.iter().any(|excerpt| excerpt.text.contains('\u{a0}'));
        let noted =
            has_odd_space.then(|| self.clone().note("the line holds a non-breaking space, which counts as a letter"));
        let theme = if look.colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let mut text = String::new();
        let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).with_links(false);
        match handler.render_report(&mut text, &Report { problem: noted.as_ref().unwrap_or(self), excerpts }) {
            Ok(()) => text,
            Err(fmt::Error) => format!("{self}\n"),
        }
    }

    fn nodes_line(&self) -> Option<String> {
        let named = self.nodes[..self.nodes.len().min(NODES_NAMED)].join(", ");
        match self.nodes.len() {
            0 => None,
            1 => Some(format!("node {named}")),
            count if count <= NODES_NAMED => Some(format!("nodes {named}")),
            count => Some(format!("{count} nodes: {named} and {} more", count - NODES_NAMED)),
        }
    }
}

/// The one line that a label points into. Neighbouring lines are left out: they may hold secrets.
#[derive(Debug)]
struct Excerpt {
    span: Span,
    text: String,
    /// Where `text` starts when all excerpts are laid end to end, as miette wants one source.
    offset: usize,
    label: LabeledSpan,
}

impl Excerpt {
    fn new(span: Span, label: &str, offset: usize, look: Look<'_>) -> Option<Excerpt> {
        let line_span = span.source()?.line_span(span.line());
        let line = (look.hide)(line_span).replace(|c: char| c.is_ascii_control() && c != '\t', " ");
        let within = |at: usize| line.floor_char_boundary(at.saturating_sub(line_span.range().start));
        let start = within(span.range().start);
        let end = within(span.range().end).min(line.floor_char_boundary(start + CONTEXT));
        let shown = line.floor_char_boundary(start.saturating_sub(CONTEXT))..line.floor_char_boundary(end + CONTEXT);
        let label = (!label.is_empty()).then(|| label.to_owned());
        let label = LabeledSpan::new(label, offset + start - shown.start, end - start);
        Some(Excerpt { span, text: format!("{}\n", &line[shown]), offset, label })
    }
}

#[derive(Debug)]
struct Excerpts(Vec<Excerpt>);

impl SourceCode for Excerpts {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let holds = |excerpt: &&Excerpt| {
            excerpt.offset <= span.offset() && span.offset() + span.len() <= excerpt.offset + excerpt.text.len()
        };
        let excerpt = self.0.iter().find(holds).ok_or(MietteError::OutOfBounds)?;
        Ok(Box::new(MietteSpanContents::new_named(
            excerpt.span.file().to_owned(),
            excerpt.text.as_bytes(),
            (excerpt.offset, excerpt.text.len()).into(),
            excerpt.span.line() - 1,
            excerpt.span.column() - 1,
            1,
        )))
    }
}

#[derive(Debug)]
struct Report<'a> {
    problem: &'a Problem,
    excerpts: Excerpts,
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.problem.message)?;
        self.problem.rule.map_or(Ok(()), |rule| write!(out, " [{rule}]"))?;
        self.problem.nodes_line().iter().chain(&self.problem.notes).try_for_each(|line| write!(out, "\n{line}"))
    }
}

impl std::error::Error for Report<'_> {}

impl Diagnostic for Report<'_> {
    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.problem.severity {
            Severity::Warning => miette::Severity::Warning,
            Severity::Error => miette::Severity::Error,
        })
    }

    fn help<'a>(&'a self) -> Option<Box<dyn fmt::Display + 'a>> {
        Some(Box::new(self.problem.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpts)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.excerpts.0.iter().map(|excerpt| excerpt.label.clone())))
    }
}
