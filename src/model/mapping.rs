//! `class_mappings`: classes that a node gets by its name.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::settings::pattern;
use crate::glob::NameGlob;
use crate::problem::Problem;
use crate::source::Span;
use crate::value::Value;

#[derive(Clone, Debug)]
pub struct ClassMapping {
    names: Names,
    classes: Vec<String>,
    pub span: Span,
}

#[derive(Clone, Debug)]
enum Names {
    Glob(NameGlob),
    Pattern(Regex),
}

impl ClassMapping {
    /// Reads `GLOB CLASS…` or `/REGEX/ CLASS…`, split as a shell would.
    pub fn parse(written: &Value) -> Result<ClassMapping, Problem> {
        let text = written.to_text();
        let fault = |why: &str| Problem::new(format!("bad class mapping: {why}")).at(written.span(), "here");
        let words = |text: &str| shlex::split(text).ok_or_else(|| fault("a quote is not closed"));
        let (names, classes) = match text.strip_prefix('/') {
            Some(rest) => {
                let (expression, rest) = split_at_slash(rest).ok_or_else(|| fault("the closing `/` is missing"))?;
                (Names::Pattern(pattern(&expression, written)?), words(rest)?)
            }
            None => match words(&text)?.split_first() {
                Some((glob, classes)) => {
                    (Names::Glob(NameGlob::new(glob).map_err(|why| fault(&why))?), classes.to_vec())
                }
                None => return Err(fault("it is empty")),
            },
        };
        Ok(ClassMapping { names, classes, span: written.span() })
    }

    pub fn classes_for(&self, node: &str) -> Vec<String> {
        match &self.names {
            Names::Glob(glob) if glob.matches(node) => self.classes.clone(),
            Names::Glob(_) => Vec::new(),
            Names::Pattern(pattern) => match pattern.captures(node) {
                Some(groups) => self.classes.iter().map(|class| fill_groups(class, &groups)).collect(),
                None => Vec::new(),
            },
        }
    }
}

/// Splits at the first `/` that is not escaped. Before it, `\/` and `\\` lose their backslash.
fn split_at_slash(text: &str) -> Option<(String, &str)> {
    let mut before = String::new();
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            '/' => return Some((before, chars.as_str())),
            '\\' if chars.as_str().starts_with(['/', '\\']) => before.extend(chars.next()),
            c => before.push(c),
        }
    }
}

/// Replaces Python's `\1` and `\g<name>`, and the `${1}` of reclass-rs.
fn fill_groups(class: &str, groups: &Captures<'_>) -> String {
    static MARKER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\\(\d+)|\\g<(\w+)>|\$\{(\d+)\}").expect("the pattern is valid"));
    let group = |marker: &Captures<'_>| {
        let (_, [name]) = marker.extract();
        name.parse().map_or_else(|_| groups.name(name), |index| groups.get(index)).map_or("", |group| group.as_str())
    };
    MARKER.replace_all(class, group).into_owned()
}
