//! Builds values from the parser's events. This is the only file that knows the parser.

use base64::Engine;
use foldhash::HashMap;
use granit_parser::{Event, Parser, ScalarStyle, ScanError, StrInput, Tag};

use super::{Dialect, scalar};
use crate::problem::Problem;
use crate::source::{Source, Span};
use crate::value::{Data, Key, MAX_DEPTH, Map, Text, Value};

/// How much aliases may add to a file, in the units of [`Value::fits`].
const ALIAS_BUDGET: usize = 500_000;

#[derive(Clone, Debug)]
pub struct Document {
    pub value: Value,
    pub repeated_keys: Vec<RepeatedKey>,
}

/// A key written twice in one map, of which the model dialect keeps the later value.
#[derive(Clone, Debug)]
pub struct RepeatedKey {
    pub first: Key,
    pub again: Span,
    pub dropped: Value,
    pub kept: Value,
}

pub fn load(source: &'static Source, dialect: Dialect) -> Result<Document, Problem> {
    Loader { lasting: source.text, ..Loader::new(source.text, &|bytes| source.span(bytes), dialect) }.document()
}

/// Loads text that is no file. The value has no spans, and an error names its line in words.
pub fn load_text(text: &str, dialect: Dialect) -> Result<Value, Problem> {
    Ok(load_located(text, dialect, &|_| Span::NONE)?.value)
}

/// Loads generated text; `locate` says where a range of its bytes came from.
pub fn load_located(text: &str, dialect: Dialect, locate: Locate<'_>) -> Result<Document, Problem> {
    Loader::new(text, locate, dialect).document()
}

type Locate<'a> = &'a dyn Fn(std::ops::Range<usize>) -> Span;

type Place = granit_parser::Span;

struct Loader<'t> {
    parser: Parser<'t, StrInput<'t>>,
    /// The text, if it is never freed.
    lasting: &'static str,
    locate: Locate<'t>,
    dialect: Dialect,
    anchors: HashMap<usize, Value>,
    alias_budget: usize,
    repeated_keys: Vec<RepeatedKey>,
    /// The entries of the maps being read with their lines, so that each map is allocated once and at its size.
    entries: Vec<(Key, Value, usize)>,
}

impl<'t> Loader<'t> {
    fn new(text: &'t str, locate: Locate<'t>, dialect: Dialect) -> Loader<'t> {
        let options = granit_parser::options! {
            block_scalar_eof_without_line_feed: true,
            emit_comments: false,
        };
        Loader {
            parser: Parser::new_from_str_with_options(text, options),
            lasting: "",
            locate,
            dialect,
            anchors: HashMap::default(),
            alias_budget: ALIAS_BUDGET,
            repeated_keys: Vec::new(),
            entries: Vec::with_capacity(64),
        }
    }

    fn document(mut self) -> Result<Document, Problem> {
        let mut value = None;
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => break,
                (Event::DocumentStart { .. }, place) if value.is_some() => {
                    return Err(self.fault("a second YAML document starts here, but only one is allowed", place));
                }
                (Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. }, _) => {}
                (event, place) => value = Some(self.value(event, place, 0)?),
            }
        }
        Ok(Document { value: value.unwrap_or_default(), repeated_keys: self.repeated_keys })
    }

    fn next(&mut self) -> Result<(Event<'t>, Place), Problem> {
        let event = self.parser.next_event().ok_or_else(|| Problem::new("the YAML ends early"))?;
        event.map_err(|error: ScanError| {
            self.fault(format!("invalid YAML: {}", error.info()), Place::empty(*error.marker()))
        })
    }

    fn span(&self, place: Place) -> Span {
        place.byte_range().map_or(Span::NONE, self.locate)
    }

    fn fault(&self, message: impl Into<String>, place: Place) -> Problem {
        fault(message.into(), self.span(place), place.start.line())
    }

    fn value(&mut self, event: Event<'t>, place: Place, depth: usize) -> Result<Value, Problem> {
        let anchor = event.anchor_id();
        let tag = event.tag().map(tag_name);
        let value = match (event, tag.as_deref()) {
            (Event::Alias { anchor_id, .. }, _) => return self.alias(anchor_id, place, depth),
            (Event::Scalar { value, style, .. }, tag) => {
                let data = match tag {
                    None if !matches!(style, ScalarStyle::Plain { .. }) => Ok(self.text(&value, place)),
                    None => scalar::special(&value, self.dialect).unwrap_or_else(|| Ok(self.text(&value, place))),
                    Some(tag) => tagged(&value, tag, self.dialect),
                };
                data.map_err(|why| self.fault(why, place).help("put it in quotes if it is meant as text"))?.into()
            }
            _ if depth >= MAX_DEPTH => {
                return Err(self.fault(format!("maps and lists nest past the limit of {MAX_DEPTH} levels"), place));
            }
            (Event::SequenceStart { .. }, None | Some("!" | "!!seq")) => self.list(depth + 1)?,
            (Event::SequenceStart { .. }, Some("!!omap" | "!!pairs")) => {
                let maps = self.list(depth + 1)?;
                let entries = maps.one_or_many().iter().flat_map(Value::entries);
                Value::list(entries.map(|(key, value)| vec![key.to_value(), value.clone()]))
            }
            (Event::MappingStart { .. }, None | Some("!" | "!!map")) => self.map(depth + 1)?,
            (_, tag) => return Err(self.fault(unsupported(tag.unwrap_or("")), place)),
        };
        let value = value.at(self.span(place));
        self.anchors.extend(anchor.map(|anchor| (anchor, value.clone())));
        Ok(value)
    }

    /// Long text points into its source, so that threads share it without counting its users.
    fn text(&self, text: &str, place: Place) -> Data {
        const LONGEST_INLINE: usize = 23;
        let written =
            place.byte_range().filter(|_| text.len() > LONGEST_INLINE).and_then(|bytes| self.lasting.get(bytes));
        Data::Text(written.filter(|written| *written == text).map_or_else(|| text.into(), Text::new_static))
    }

    fn alias(&mut self, anchor: usize, place: Place, depth: usize) -> Result<Value, Problem> {
        let Some(value) = self.anchors.get(&anchor) else {
            return Err(self.fault("this alias is inside the value that it names", place));
        };
        if !value.fits(&mut self.alias_budget, MAX_DEPTH - depth) {
            let message = format!("aliases expand past the limit of {ALIAS_BUDGET} values or {MAX_DEPTH} levels");
            return Err(self.fault(message, place));
        }
        Ok(value.clone())
    }

    fn list(&mut self, depth: usize) -> Result<Value, Problem> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(items.into()),
                (event, place) => items.push(self.value(event, place, depth)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Value, Problem> {
        let (start, mut inherited) = (self.entries.len(), Map::default());
        loop {
            let (event, key_place) = match self.next()? {
                (Event::MappingEnd { .. }, _) => break,
                next => next,
            };
            let is_merge = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. }))) && event.tag().is_none();
            let key = self.value(event, key_place, depth)?;
            if key.is_container() {
                return Err(self.fault(format!("a key cannot be {}", key.kind()), key_place));
            }
            let (event, place) = self.next()?;
            let value = self.value(event, place, depth)?;
            if !is_merge {
                self.entries.push((Key::from_value(&key), value, key_place.start.line()));
                continue;
            }
            // Of several maps the first wins, so it goes in last.
            for map in value.as_list().unwrap_or(std::slice::from_ref(&value)).iter().rev() {
                let map = map.as_map().ok_or_else(|| self.fault("`<<` takes a map or a list of maps", place))?;
                inherited.extend(map.clone());
            }
        }
        let mut entries = std::mem::take(&mut self.entries);
        let mut own = Map::with_capacity_and_hasher(entries.len() - start, Default::default());
        entries.drain(start..).try_for_each(|(key, value, line)| self.insert(&mut own, key, value, line))?;
        self.entries = entries;
        if inherited.is_empty() {
            return Ok(own.into());
        }
        if self.dialect == Dialect::Salt {
            inherited.retain(|key, _| !own.contains_key(key));
        }
        inherited.extend(own);
        Ok(inherited.into())
    }

    fn insert(&mut self, map: &mut Map, key: Key, value: Value, line: usize) -> Result<(), Problem> {
        let again = key.span();
        let (index, Some(dropped)) = map.insert_full(key, value) else { return Ok(()) };
        let (first, kept) = map.get_index(index).expect("the key is in the map");
        if self.dialect == Dialect::Salt {
            return Err(
                fault(format!("`{first}` is written twice in one map"), again, line).at(first.span(), "first here")
            );
        }
        self.repeated_keys.push(RepeatedKey { first: first.clone(), again, dropped, kept: kept.clone() });
        Ok(())
    }
}

fn fault(message: String, span: Span, line: usize) -> Problem {
    match span {
        Span::NONE => Problem::new(format!("{message}, on line {line} of the YAML text")),
        span => Problem::new(message).at(span, "here"),
    }
}

/// A private tag is not named: it is often a password that starts with `!`.
fn unsupported(tag: &str) -> String {
    if tag.starts_with("!!") {
        format!("the YAML tag `{tag}` is not supported")
    } else {
        "`!` starts a YAML tag, and this one is not supported".into()
    }
}

fn tag_name(tag: &Tag) -> String {
    tag.suffix_in_namespace("tag:yaml.org,2002:").map_or_else(|| tag.original(), |name| format!("!!{name}"))
}

fn tagged(text: &str, tag: &str, dialect: Dialect) -> Result<Data, String> {
    let data = match tag {
        "!" => Some(scalar::typed(text, dialect)?),
        "!!str" => Some(Data::Text(text.into())),
        "!!python/unicode" | "!!timestamp" if dialect == Dialect::Salt => Some(Data::Text(text.into())),
        "!!null" => Some(Data::Null),
        "!!bool" => scalar::typed(&text.to_lowercase(), dialect).ok().filter(|data| matches!(data, Data::Bool(_))),
        "!!int" => scalar::integer(text.trim(), dialect).transpose()?,
        "!!float" => scalar::float(text).or_else(|| text.trim().replace('_', "").parse().ok()).map(Data::Float),
        "!!timestamp" => scalar::date(text).transpose()?,
        "!!binary" => {
            let digits: String = text.split_whitespace().collect();
            base64::prelude::BASE64_STANDARD.decode(digits).ok().map(|bytes| Data::Bytes(bytes.into()))
        }
        _ => return Err(unsupported(tag)),
    };
    data.ok_or_else(|| format!("this is not a valid `{tag}`"))
}
