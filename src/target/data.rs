//! `key:path:pattern` tests on a pillar or on grains.

use regex::{Regex, RegexBuilder};

use super::NameGlob;
use crate::value::{Data, Value};

const MAX_KEYS: usize = 32;

/// A value may hold the delimiter too, so any split into a path and a pattern may match.
#[derive(Clone, Debug)]
pub(super) struct DataTest {
    keys: Vec<String>,
    /// For each position in `keys`, all from there on as a pattern, if that is a valid one.
    patterns: Vec<Option<Pattern>>,
}

#[derive(Clone, Debug)]
enum Pattern {
    Glob(NameGlob),
    Regex(Regex),
}

impl DataTest {
    pub fn parse(text: &str, delimiter: &str, is_regex: bool) -> Result<DataTest, String> {
        let keys: Vec<String> = text.splitn(MAX_KEYS, delimiter).map(str::to_owned).collect();
        let pattern = |from: usize| {
            let text = keys[from..].join(delimiter);
            if is_regex {
                let regex = RegexBuilder::new(&format!("^(?:{text})")).case_insensitive(true).build();
                regex.map(Pattern::Regex).map_err(|error| error.to_string())
            } else {
                NameGlob::new(&text.to_lowercase()).map(Pattern::Glob)
            }
        };
        if keys.len() < 2 {
            return Err(format!("`{text}` must read KEY{delimiter}VALUE"));
        }
        let patterns: Vec<Option<Pattern>> =
            (0..keys.len()).map(|from| pattern(from).ok().filter(|_| from > 0)).collect();
        if patterns.iter().all(Option::is_none) {
            pattern(1)?;
        }
        Ok(DataTest { keys, patterns })
    }

    pub fn matches(&self, data: &Value) -> bool {
        self.matches_from(data, 0)
    }

    fn matches_from(&self, value: &Value, from: usize) -> bool {
        let Some(key) = self.keys.get(from) else { return false };
        let fits = |text: &str| match &self.patterns[from] {
            Some(Pattern::Glob(glob)) => glob.matches(&text.to_lowercase()),
            Some(Pattern::Regex(regex)) => regex.is_match(text),
            None => false,
        };
        value.get(key).is_some_and(|inner| self.matches_from(inner, from + 1))
            || match value.data() {
                Data::List(items) => items.iter().any(|item| self.matches_from(item, from)),
                Data::Map(map) if key == "*" && map.values().any(|inner| self.matches_from(inner, from + 1)) => true,
                Data::Map(map) => map.keys().any(|key| fits(key)),
                _ => fits(&value.to_text()),
            }
    }
}
