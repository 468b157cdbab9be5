//! Texts that values came from, and positions in them.
//!
//! Sources live as long as the process, so a span is three integers and any code can turn one
//! into a file and line. Equal texts of one name are stored once.

use std::fmt;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock, PoisonError, RwLock};

use indexmap::IndexMap;

use crate::problem::Problem;

type Registry = IndexMap<(&'static str, &'static str), &'static Source, foldhash::fast::RandomState>;

static SOURCES: LazyLock<RwLock<Registry>> = LazyLock::new(RwLock::default);

/// A named text: a file of the model, or the output of a template.
#[derive(Debug)]
pub struct Source {
    id: u32,
    pub name: &'static str,
    pub text: &'static str,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn register(name: &str, text: impl Into<String>) -> &'static Source {
        let text: String = text.into();
        let mut sources = SOURCES.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = sources.get_index_of(&Lookup(name, &text)) {
            return sources[known];
        }
        let source = Box::leak(Box::new(Source {
            id: sources.len() as u32 + 1,
            name: name.to_owned().leak(),
            text: text.leak(),
            line_starts: OnceLock::new(),
        }));
        sources.insert((source.name, source.text), source);
        source
    }

    /// Registers the bytes of a UTF-8 file, without its byte order mark.
    pub fn decode(name: &str, bytes: Vec<u8>) -> Result<&'static Source, Problem> {
        let mut text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = 1 + memchr::memchr_iter(b'\n', valid).count();
            Problem::new(format!("{name}:{line}: this is not UTF-8 text")).help("save the file as UTF-8")
        })?;
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok(Source::register(name, text))
    }

    /// Reads a file that the user named, which is not part of a model.
    pub fn read(path: &std::path::Path) -> Result<&'static Source, Problem> {
        let name = path.display().to_string();
        Source::decode(
            &name,
            std::fs::read(path).map_err(|error| Problem::new(format!("cannot read {name}: {error}")))?,
        )
    }

    pub fn span(&self, bytes: Range<usize>) -> Span {
        Span { source: self.id, start: bytes.start as u32, end: bytes.end as u32 }
    }

    /// The span of a line without its line break. Lines count from 1.
    pub fn line_span(&self, line: usize) -> Span {
        let start = *self.line_starts().get(line.saturating_sub(1)).unwrap_or(&self.text.len());
        self.span(start..start + self.text[start..].lines().next().map_or(0, str::len))
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes());
            std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
        })
    }
}

#[derive(Hash)]
struct Lookup<'a>(&'a str, &'a str);

impl indexmap::Equivalent<(&'static str, &'static str)> for Lookup<'_> {
    fn equivalent(&self, key: &(&str, &str)) -> bool {
        (self.0, self.1) == *key
    }
}

/// A range of bytes in a [`Source`]. It displays as `file:line`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    source: u32,
    start: u32,
    end: u32,
}

impl Span {
    /// The span of a value that no file holds.
    pub const NONE: Span = Span { source: 0, start: 0, end: 0 };

    pub fn is_none(self) -> bool {
        self.source == 0
    }

    /// This span, or `other` if no file holds this one.
    pub fn or(self, other: Span) -> Span {
        if self.is_none() { other } else { self }
    }

    pub fn source(self) -> Option<&'static Source> {
        let index = self.source.checked_sub(1)?;
        Some(SOURCES.read().unwrap_or_else(PoisonError::into_inner)[index as usize])
    }

    pub fn in_same_source(self, other: Span) -> bool {
        self.source == other.source
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The text as it was written.
    pub fn text(self) -> &'static str {
        self.source().and_then(|source| source.text.get(self.range())).unwrap_or("")
    }

    pub fn file(self) -> &'static str {
        self.source().map_or("", |source| source.name)
    }

    /// The line on which the span starts, from 1.
    pub fn line(self) -> usize {
        let starts = self.source().map_or(&[][..], Source::line_starts);
        starts.partition_point(|&start| start <= self.start as usize)
    }

    /// The column at which the span starts, in characters from 1.
    pub fn column(self) -> usize {
        let before = self
            .source()
            .and_then(|source| source.text.get(source.line_span(self.line()).range().start..self.start as usize));
        before.map_or(0, |text| text.chars().count()) + 1
    }

    /// The first place within this span at which `part` is written, or else the whole span.
    pub fn narrow_to(self, part: &str) -> Span {
        match self.text().find(part) {
            Some(at) => {
                let start = self.start + at as u32;
                Span { start, end: start + part.len() as u32, ..self }
            }
            None => self,
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source() {
            Some(source) => write!(out, "{}:{}", source.name, self.line()),
            None => out.write_str("(built in)"),
        }
    }
}
