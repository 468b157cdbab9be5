//! Salt's compound target syntax.

use std::collections::VecDeque;
use std::net::IpAddr;

use regex::Regex;

use super::{DataTest, Expression, NameGlob};
use crate::problem::Problem;
use crate::value::Value;

const MAX_NESTING: usize = 50;
const MAX_TESTS: usize = 100_000;

pub(super) fn parse(text: &str, node_groups: &Value) -> Result<Expression, Problem> {
    Parser { words: VecDeque::new(), node_groups, tests_left: MAX_TESTS }.whole(text, 0)
}

struct Parser<'a> {
    words: VecDeque<String>,
    node_groups: &'a Value,
    tests_left: usize,
}

/// Splits at spaces, and takes off a word the parentheses that are not its own.
fn words(text: &str) -> VecDeque<String> {
    let mut words = VecDeque::new();
    for word in text.split_whitespace() {
        let inner = word.trim_start_matches('(');
        let unopened = inner.matches(')').count().saturating_sub(inner.matches('(').count());
        let closing = unopened.min(inner.len() - inner.trim_end_matches(')').len());
        let core = &inner[..inner.len() - closing];
        words.extend(std::iter::repeat_n("(".to_owned(), word.len() - inner.len()));
        words.extend((!core.is_empty()).then(|| core.to_owned()));
        words.extend(std::iter::repeat_n(")".to_owned(), closing));
    }
    words
}

impl Parser<'_> {
    fn whole(&mut self, text: &str, depth: usize) -> Result<Expression, Problem> {
        let outer = std::mem::replace(&mut self.words, words(text));
        let expression = self.any(depth)?;
        match std::mem::replace(&mut self.words, outer).front() {
            Some(word) if word == ")" => Err(Problem::new("a `)` closes nothing")),
            Some(word) => Err(Problem::new(format!("`and` or `or` is missing before `{word}`"))),
            None => Ok(expression),
        }
    }

    fn take(&mut self, wanted: &str) -> bool {
        self.words.pop_front_if(|word| word == wanted).is_some()
    }

    fn any(&mut self, depth: usize) -> Result<Expression, Problem> {
        let mut parts = vec![self.all(depth)?];
        while self.take("or") {
            parts.push(self.all(depth)?);
        }
        Ok(Expression::Any(parts))
    }

    fn all(&mut self, depth: usize) -> Result<Expression, Problem> {
        let mut parts = vec![self.single(depth)?];
        // Salt reads `a not b` as `a and not b`.
        while self.take("and") || self.words.front().is_some_and(|word| word == "not") {
            parts.push(self.single(depth)?);
        }
        Ok(Expression::All(parts))
    }

    fn single(&mut self, depth: usize) -> Result<Expression, Problem> {
        if depth > MAX_NESTING || self.tests_left == 0 {
            return Err(Problem::new(format!(
                "it passes the limit of {MAX_NESTING} levels or {MAX_TESTS} tests; does a node group name itself?"
            )));
        }
        self.tests_left -= 1;
        match self.words.pop_front().as_deref() {
            None => Err(Problem::new("it ends where a test should follow")),
            Some(word @ ("and" | "or" | ")")) => Err(Problem::new(format!("`{word}` stands where a test should"))),
            Some("not") => Ok(Expression::Not(Box::new(self.single(depth + 1)?))),
            Some("(") => {
                let inner = self.any(depth + 1)?;
                if self.take(")") { Ok(inner) } else { Err(Problem::new("a `(` is not closed")) }
            }
            Some(word) => match word.strip_prefix("N@") {
                Some(group) => self.group(group, depth + 1),
                None => test(word).map_err(Problem::new),
            },
        }
    }

    fn group(&mut self, name: &str, depth: usize) -> Result<Expression, Problem> {
        let groups = self.node_groups;
        let Some(group) = groups.get(name) else {
            return Err(Problem::new(format!("there is no node group `{name}`"))
                .suggest(name, groups.entries().map(|(key, _)| key)));
        };
        let words: Vec<String> = group.one_or_many().iter().map(Value::to_string).collect();
        let is_plain_list = !words.iter().any(|word| matches!(word.as_str(), "and" | "or" | "not" | "(" | ")"));
        let text = if is_plain_list {
            words.iter().map(|word| format!("( {word} )")).collect::<Vec<_>>().join(" or ")
        } else {
            words.join(" ")
        };
        self.whole(&text, depth).map_err(|problem| {
            if problem.labels.is_empty() { problem.at(group.span(), "in this group") } else { problem }
        })
    }
}

fn test(word: &str) -> Result<Expression, String> {
    let Some((engine, text)) = word.split_once('@').filter(|(engine, _)| matches!(engine.chars().count(), 1 | 2))
    else {
        return match word.contains('{') {
            true => NameGlob::new(word).map(Expression::Name),
            false => names(word, NameGlob::new),
        };
    };
    let (letter, delimiter) = engine.split_at(engine.ceil_char_boundary(1));
    let data = |is_regex: bool| DataTest::parse(text, if delimiter.is_empty() { ":" } else { delimiter }, is_regex);
    match (letter, delimiter) {
        _ if text.is_empty() => Err(format!("nothing follows `{word}`")),
        ("I" | "J", _) => data(letter == "J").map(Expression::Pillar),
        ("G" | "P", _) => data(letter == "P").map(Expression::Grain),
        ("L", "") => names(text, |name| Ok(NameGlob::Exact(name.to_owned()))),
        ("E", "") => Regex::new(&format!("^(?:{text})")).map(Expression::Pattern).map_err(|error| error.to_string()),
        ("C", "") => NameGlob::new(text).map(Expression::Class),
        ("A", "") => NameGlob::new(text).map(Expression::Application),
        ("D", "") => Ok(Expression::Changed(text.to_owned())),
        ("S", "") => {
            let subnet = text.parse().or_else(|_| text.parse::<IpAddr>().map(Into::into));
            subnet.map(Expression::Subnet).map_err(|_| format!("`{text}` is not an address or a subnet"))
        }
        _ => Err(format!("`{engine}@` is not a kind of test; there are L, E, I, J, G, P, S, N, C, A and D")),
    }
}

fn names(list: &str, glob: fn(&str) -> Result<NameGlob, String>) -> Result<Expression, String> {
    let globs = list.split(',').filter(|name| !name.is_empty()).map(|name| glob(name).map(Expression::Name));
    globs.collect::<Result<_, _>>().map(Expression::Any)
}
