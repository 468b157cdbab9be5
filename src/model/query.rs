//! Parses inventory queries: `[+AllEnvs] [+IgnoreErrors] [exports:PATH] [if TEST]`.

use crate::value::{Text, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// As written.
    pub text: Text,
    pub all_environments: bool,
    pub ignore_errors: bool,
    /// The export to collect. Without one, the query gives node names.
    pub export: Option<Vec<Text>>,
    pub tests: Vec<Test>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    /// Whether `and`, and not `or`, joins this test to the result of all before it.
    pub and: bool,
    pub export: Vec<Text>,
    pub equal: bool,
    pub operand: Operand,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Literal(Value),
    /// `self:PATH`, a parameter of the asking node.
    Own(Text),
}

impl Query {
    pub fn parse(text: &str, delimiter: &str) -> Result<Query, String> {
        let mut query = Query { text: text.into(), ..Query::default() };
        let words: Vec<&str> = text.split_whitespace().collect();
        let mut rest = &words[..];
        while let [option, after @ ..] = rest
            && option.starts_with('+')
        {
            match option.to_lowercase().as_str() {
                "+allenvs" => query.all_environments = true,
                "+ignoreerrors" => query.ignore_errors = true,
                _ => return Err(format!("`{option}` is not a query option; there are `+AllEnvs` and `+IgnoreErrors`")),
            }
            rest = after;
        }
        if let [path, after @ ..] = rest
            && !path.eq_ignore_ascii_case("if")
        {
            query.export = Some(
                export_path(path, delimiter).ok_or(format!("a query must start with `exports{delimiter}` or `if`"))?,
            );
            rest = after;
        }
        for (index, words) in rest.chunks(4).enumerate() {
            let shape =
                || "a query's tests must read `if exports:PATH == VALUE`, with `==`, `!=`, `and` and `or`".to_owned();
            let [joiner, left, operator @ ("==" | "!="), right] = *words else { return Err(shape()) };
            let and = match (index, joiner.to_lowercase().as_str()) {
                (0, "if") | (1.., "and") => true,
                (1.., "or") => false,
                _ => return Err(shape()),
            };
            let (export, other) = match (export_path(left, delimiter), export_path(right, delimiter)) {
                (Some(export), None) => (export, right),
                (None, Some(export)) => (export, left),
                _ => return Err("exactly one side of a query's test must be an export".into()),
            };
            query.tests.push(Test { and, export, equal: operator == "==", operand: operand(other, delimiter) });
        }
        if query.export.is_none() && query.tests.is_empty() {
            return Err("the query is empty".into());
        }
        Ok(query)
    }
}

fn below<'t>(root: &str, word: &'t str, delimiter: &str) -> Option<&'t str> {
    word.split_once(delimiter).filter(|(first, _)| first.eq_ignore_ascii_case(root)).map(|(_, path)| path)
}

fn export_path(word: &str, delimiter: &str) -> Option<Vec<Text>> {
    Some(below("exports", word, delimiter)?.split(delimiter).map(Text::new).collect())
}

fn operand(word: &str, delimiter: &str) -> Operand {
    if let Some(path) = below("self", word, delimiter) {
        return Operand::Own(path.into());
    }
    let is_decimal = word.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b'-' | b'.'));
    Operand::Literal(match (word.to_lowercase().parse::<bool>(), word.parse::<i64>(), word.parse::<f64>()) {
        (Ok(flag), ..) => flag.into(),
        (_, Ok(number), _) if is_decimal => number.into(),
        (_, _, Ok(number)) if is_decimal => number.into(),
        _ => word.into(),
    })
}
