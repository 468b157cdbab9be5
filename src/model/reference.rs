//! Parses text that holds `${references}`, `$<_param:…>` and `$[queries]`.

use super::query::Query;
use super::settings::Syntax;
use crate::value::{Key, Text};

const MAX_NESTING: usize = 32;
const ANGLE_OPEN: &str = "$<";
const ANGLE_CLOSE: &str = ">";
const ANGLE_ROOT: &str = "_param";
const LONGEST_ANGLE_NAME: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(Text),
    Reference(Reference),
    Query(Box<Query>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub path: Vec<Part>,
    /// The keys of a path that holds no reference itself, ready to look up.
    pub keys: Option<Vec<Key>>,
    /// What follows `::`: YAML that stands in for a missing value.
    pub default: Option<Vec<Part>>,
}

/// The parts of `text`, or none if it means just what it says.
pub fn parse(text: &str, syntax: &Syntax) -> Result<Option<Vec<Part>>, String> {
    let mut parser = Parser { rest: text, syntax };
    let first_bytes = (syntax.reference.0.as_bytes()[0], syntax.query.0.as_bytes()[0], ANGLE_OPEN.as_bytes()[0]);
    let mut starts = memchr::memchr3_iter(first_bytes.0, first_bytes.1, first_bytes.2, text.as_bytes());
    if !starts.any(|at| parser.opener(&text[at..], true).is_some()) {
        return Ok(None);
    }
    parser.parts(None, 0, false).map(Some)
}

#[derive(Clone, Copy)]
enum Opener {
    Reference,
    Angle,
    Query,
}

struct Parser<'t> {
    rest: &'t str,
    syntax: &'t Syntax,
}

impl<'t> Parser<'t> {
    fn opener(&self, text: &str, with_queries: bool) -> Option<(Opener, &'t str)> {
        let Syntax { reference, query, delimiter, .. } = self.syntax;
        if text.starts_with(reference.0.as_str()) {
            return Some((Opener::Reference, &reference.0));
        }
        if with_queries && text.starts_with(query.0.as_str()) {
            return Some((Opener::Query, &query.0));
        }
        let name = text.strip_prefix(ANGLE_OPEN)?.strip_prefix(ANGLE_ROOT)?.strip_prefix(delimiter.as_str())?;
        let end = name.bytes().take(LONGEST_ANGLE_NAME).position(|byte| byte == b'>' || byte.is_ascii_whitespace())?;
        (end > 0 && name[end..].starts_with(ANGLE_CLOSE)).then_some((Opener::Angle, ANGLE_OPEN))
    }

    /// Reads up to `close`, or the end. With `in_path`, a doubled delimiter also ends the parts.
    fn parts(&mut self, close: Option<&'t str>, nesting: usize, in_path: bool) -> Result<Vec<Part>, String> {
        let mut parts = Vec::with_capacity(1);
        let mut text = String::new();
        let mut after_marker = true;
        while !(close.is_some_and(|close| self.rest.starts_with(close))
            || (in_path && self.after_default_mark().is_some()))
        {
            if let Some((opener, marker)) = self.opener(self.rest, close.is_none()) {
                self.rest = &self.rest[marker.len()..];
                parts.extend((!text.is_empty()).then(|| Part::Text(std::mem::take(&mut text).into())));
                parts.push(match opener {
                    Opener::Reference => self.reference(marker, &self.syntax.reference.1, nesting + 1)?,
                    Opener::Angle => self.reference(marker, ANGLE_CLOSE, nesting + 1)?,
                    Opener::Query => self.query()?,
                });
                after_marker = true;
            } else if let Some(literal) = self.escape(close, after_marker) {
                text.push_str(literal);
                after_marker = true;
            } else if self.rest.is_empty() {
                break;
            } else {
                let (plain, rest) = self.rest.split_at(self.plain_length(close));
                text.push_str(plain);
                (self.rest, after_marker) = (rest, false);
            }
        }
        parts.extend((!text.is_empty()).then(|| Part::Text(text.into())));
        parts.shrink_to_fit();
        Ok(parts)
    }

    /// The length of the next character and of those after it that cannot start a marker.
    fn plain_length(&self, close: Option<&str>) -> usize {
        let Syntax { reference, query, escape, delimiter, .. } = self.syntax;
        let markers = [&reference.0, &query.0, escape, delimiter, ANGLE_OPEN, close.unwrap_or(ANGLE_OPEN)];
        let firsts = markers.map(|marker| marker.as_bytes()[0]);
        self.rest.bytes().skip(1).position(|byte| firsts.contains(&byte)).map_or(self.rest.len(), |at| at + 1)
    }

    /// Consumes an escape and gives the text that it stands for.
    fn escape(&mut self, close: Option<&'t str>, after_marker: bool) -> Option<&'t str> {
        let Syntax { reference, query, escape, .. } = self.syntax;
        let marker = |text: &str| {
            let opener = self.opener(text, close.is_none()).map(|(_, marker)| marker);
            opener.or(close.filter(|close| text.starts_with(close)))
        };
        let rest = self.rest.strip_prefix(escape.as_str())?;
        if let Some(marker) = marker(rest) {
            self.rest = &rest[marker.len()..];
            return Some(marker);
        }
        let rest = rest.strip_prefix(escape.as_str())?;
        // reclass also halves `\\}` outside a reference, but only where a token starts.
        let is_closer = after_marker && [&reference.1, &query.1].iter().any(|close| rest.starts_with(close.as_str()));
        (is_closer || marker(rest).is_some()).then(|| {
            self.rest = rest;
            escape.as_str()
        })
    }

    fn after_default_mark(&self) -> Option<&'t str> {
        self.rest.strip_prefix(self.syntax.delimiter.as_str())?.strip_prefix(self.syntax.delimiter.as_str())
    }

    fn reference(&mut self, open: &str, close: &'t str, nesting: usize) -> Result<Part, String> {
        if nesting > MAX_NESTING {
            return Err(format!("references nest past the limit of {MAX_NESTING} levels"));
        }
        let path = self.parts(Some(close), nesting, true)?;
        let mut default = None;
        if let Some(rest) = self.after_default_mark() {
            self.rest = rest;
            default = Some(self.parts(Some(close), nesting, false)?);
        }
        self.rest = self.rest.strip_prefix(close).ok_or_else(|| format!("a `{open}` is not closed by `{close}`"))?;
        if path.is_empty() {
            return Err(format!("`{open}{close}` names nothing"));
        }
        let keys = match path.as_slice() {
            [Part::Text(path)] => {
                let mut keys = Vec::with_capacity(self.syntax.keys(path).count());
                keys.extend(self.syntax.keys(path).map(Key::from));
                Some(keys)
            }
            _ => None,
        };
        Ok(Part::Reference(Reference { path, keys, default }))
    }

    fn query(&mut self) -> Result<Part, String> {
        let (open, close) = &self.syntax.query;
        let (text, rest) =
            self.rest.split_once(close.as_str()).ok_or_else(|| format!("a `{open}` is not closed by `{close}`"))?;
        self.rest = rest;
        Query::parse(text, &self.syntax.delimiter).map(|query| Part::Query(Box::new(query)))
    }
}
