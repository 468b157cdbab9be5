//! One class or node file, parsed once and shared by every node that merges it.

use super::reference::{self, Part};
use super::settings::Syntax;
use crate::contract::Contract;
use crate::problem::{Problem, nearest};
use crate::source::{Source, Span};
use crate::value::{Data, Key, Text, Value};
use crate::yaml::{self, Dialect, RepeatedKey};

/// The top-level keys that mean something.
const SECTIONS: [&str; 6] = ["classes", "applications", "parameters", "exports", "environment", "schema"];

#[derive(Debug, Default)]
pub struct ModelFile {
    /// The start of the file.
    pub span: Span,
    /// The whole file as YAML reads it.
    pub written: Value,
    pub repeated_keys: Vec<RepeatedKey>,
    /// The ignored keys that look like a mistyped section.
    pub slips: Vec<Key>,
    pub classes: Vec<(Text, Span)>,
    pub applications: Vec<(Text, Span)>,
    pub environment: Option<Text>,
    pub parameters: Section,
    pub exports: Section,
    pub contract: Option<Contract>,
    pub has_queries: bool,
    /// Whether the path of a reference holds a reference.
    pub has_computed_paths: bool,
}

#[derive(Debug, Default)]
pub struct Section {
    /// A map, or null.
    pub value: Value,
    pub work: Option<Work>,
}

/// What merging must do to a written value. A value that has none is used as it stands.
#[derive(Debug)]
pub enum Work {
    Text(Vec<Part>),
    /// Text with a malformed reference.
    Invalid(String),
    Inside {
        /// One for each entry or item.
        children: Vec<Option<Work>>,
        /// Whether a key has a prefix or is not text.
        odd_keys: bool,
        /// See [`Work::is_simple`].
        is_simple: bool,
    },
}

/// What a key's prefix asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Merge,
    Override,
    Constant,
}

impl Rule {
    /// The rule of a key, and its name without the prefix.
    pub fn of<'k>(key: &'k Key, syntax: &Syntax) -> (Rule, &'k str) {
        let without = |prefix: &str| key.strip_prefix(prefix);
        match (without(&syntax.override_prefix), without(&syntax.constant_prefix)) {
            (Some(name), _) => (Rule::Override, name),
            (_, Some(name)) => (Rule::Constant, name),
            _ => (Rule::Merge, key),
        }
    }
}

impl ModelFile {
    pub fn parse(source: &'static Source, syntax: &Syntax) -> Result<ModelFile, Problem> {
        let yaml::Document { value, repeated_keys } = yaml::load(source, Dialect::Model)?;
        if value.as_map().is_none() && !value.is_null() {
            return Err(value.expected("a class or node file", "a map with keys such as `classes` and `parameters`"));
        }
        let mut file = ModelFile::from_value(value, syntax)?;
        (file.span, file.repeated_keys) = (source.span(0..0), repeated_keys);
        file.slips = file.ignored_keys().filter(|key| nearest(key, SECTIONS).is_some()).cloned().collect();
        Ok(file)
    }

    /// The top-level keys that mean nothing, but for those that by custom only hold anchors.
    pub fn ignored_keys(&self) -> impl Iterator<Item = &Key> {
        let is_ignored =
            |key: &&Key| !(SECTIONS.contains(&key.as_str()) || key.starts_with('.') || key.starts_with("x-"));
        self.written.entries().map(|(key, _)| key).filter(is_ignored)
    }

    pub(super) fn from_value(written: Value, syntax: &Syntax) -> Result<ModelFile, Problem> {
        let filled = |name: &str| written.get(name).filter(|value| !value.is_null());
        let mut file = ModelFile::default();
        let mut section = |name: &str| match filled(name) {
            Some(value) if value.as_map().is_none() => Err(value.expected(&format!("`{name}`"), "a map")),
            Some(value) => Ok(Section { value: value.clone(), work: Work::of(value, syntax, &mut file) }),
            None => Ok(Section::default()),
        };
        let (parameters, exports) = (section("parameters")?, section("exports")?);
        let names = |section: &str| -> Result<Vec<(Text, Span)>, Problem> {
            let Some(list) = filled(section) else { return Ok(Vec::new()) };
            let items = list.as_list().ok_or_else(|| list.expected(&format!("`{section}`"), "a list"))?;
            let name = |item: &Value| match item.data() {
                Data::Text(name) if !name.is_empty() => Ok((name.clone(), item.span())),
                _ => Err(item.expected(&format!("each of `{section}`"), "a name")),
            };
            items.iter().map(name).collect()
        };
        if let Some(environment) = filled("environment").filter(|value| value.is_container()) {
            return Err(environment.expected("`environment`", "a name"));
        }
        Ok(ModelFile {
            classes: names("classes")?,
            applications: names("applications")?,
            environment: filled("environment").map(Value::to_text),
            contract: filled("schema").filter(|schema| schema.as_map().is_some()).map(Contract::read).transpose()?,
            parameters,
            exports,
            written,
            ..file
        })
    }
}

pub fn ignored_key(key: &Key) -> Problem {
    let problem = Problem::warning(format!("the top-level key `{key}` is ignored")).rule("ignored-key");
    problem.at(key.span(), "here").help("indent it under `parameters`").suggest(key, SECTIONS)
}

impl RepeatedKey {
    /// The warning about this key. It names no value, as one may be a secret.
    pub fn warning(&self) -> Problem {
        let message = format!("`{}` is written twice in one map, and its first value is dropped", self.first);
        Problem::warning(message)
            .rule("repeated-key")
            .at(self.again, "this one counts")
            .at(self.first.span(), "dropped")
    }
}

impl Work {
    fn of(value: &Value, syntax: &Syntax, file: &mut ModelFile) -> Option<Work> {
        let mut inside = |items: &mut dyn ExactSizeIterator<Item = &Value>, odd_keys: bool| {
            let mut children = Vec::new();
            let count = items.len();
            for (index, item) in items.enumerate() {
                if let Some(work) = Work::of(item, syntax, file) {
                    children.resize_with(count, || None);
                    children[index] = Some(work);
                }
            }
            let is_simple = !odd_keys && children.iter().flatten().all(Work::is_simple);
            (odd_keys || !children.is_empty()).then_some(Work::Inside { children, odd_keys, is_simple })
        };
        match value.data() {
            Data::List(items) => inside(&mut items.iter(), false),
            Data::Map(map) => {
                let is_odd = |key: &Key| !key.is_text() || Rule::of(key, syntax).0 != Rule::Merge;
                inside(&mut map.values(), map.keys().any(is_odd))
            }
            Data::Text(text) => match reference::parse(text, syntax).transpose()? {
                Ok(parts) => {
                    file.has_queries |= parts.iter().any(|part| matches!(part, Part::Query(_)));
                    file.has_computed_paths |=
                        parts.iter().any(|part| matches!(part, Part::Reference(it) if it.keys.is_none()));
                    Some(Work::Text(parts))
                }
                Err(why) => Some(Work::Invalid(why)),
            },
            _ => None,
        }
    }

    /// Whether there is nothing to do but look up fixed paths.
    #[inline]
    pub fn is_simple(&self) -> bool {
        let is_fixed = |part: &Part| match part {
            Part::Text(_) => true,
            Part::Reference(reference) => reference.keys.is_some() && reference.default.is_none(),
            Part::Query(_) => false,
        };
        match self {
            Work::Text(parts) => parts.iter().all(is_fixed),
            Work::Invalid(_) => false,
            Work::Inside { is_simple, .. } => *is_simple,
        }
    }

    /// The work for the entry or item at `index` of the value that `work` belongs to.
    pub fn child(work: Option<&Work>, index: usize) -> Option<&Work> {
        match work? {
            Work::Inside { children, .. } => children.get(index)?.as_ref(),
            _ => None,
        }
    }
}
