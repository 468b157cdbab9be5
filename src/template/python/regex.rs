//! Python's regular expressions and `re.sub`, on top of fancy-regex.

use fancy_regex::Regex;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

type Captures<'t> = fancy_regex::Captures<'t, str>;

/// The flags of Python's `re` that Salt lets users set.
#[derive(Debug, Default, Clone, Copy)]
pub struct RegexFlags {
    pub ignore_case: bool,
    pub multiline: bool,
    pub dot_all: bool,
}

#[derive(Debug, Clone)]
pub struct PythonRegex(Arc<Regex>);

impl PythonRegex {
    pub fn new(pattern: &str, flags: RegexFlags) -> Result<Self, String> {
        // Compiling costs far more than matching, and every node of a fleet uses the same few patterns.
        static COMPILED: LazyLock<Mutex<HashMap<String, PythonRegex>>> = LazyLock::new(Mutex::default);
        const MOST_KEPT: usize = 1000;

        let translated = translate(pattern, flags);
        let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = compiled.get(&translated) {
            return Ok(known.clone());
        }
        let regex = Regex::new(&translated)
            .map_err(|error| format!("`{pattern}` is not a valid regular expression: {error}"))?;
        let regex = PythonRegex(Arc::new(regex));
        if compiled.len() < MOST_KEPT {
            compiled.insert(translated, regex.clone());
        }
        Ok(regex)
    }

    fn captures_from<'t>(&self, text: &'t str, start: usize) -> Result<Option<Captures<'t>>, String> {
        self.0.captures_from_pos(text, start).map_err(|error| format!("the regular expression gave up: {error}"))
    }

    /// `re.search`: the whole match and then each group.
    pub fn search<'t>(&self, text: &'t str) -> Result<Option<Vec<Option<&'t str>>>, String> {
        Ok(self.captures_from(text, 0)?.map(|found| groups(&found)))
    }

    /// `re.match`: a search that must succeed at the very start.
    pub fn match_start<'t>(&self, text: &'t str) -> Result<Option<Vec<Option<&'t str>>>, String> {
        let at_start = |found: &Captures| found.get(0).is_some_and(|whole| whole.start() == 0);
        Ok(self.captures_from(text, 0)?.filter(at_start).map(|found| groups(&found)))
    }

    /// `re.subn`: the new text and how many matches were replaced. A `limit` of 0 means all.
    pub fn substitute(&self, text: &str, replacement: &str, limit: usize) -> Result<(String, usize), String> {
        let (mut result, mut copied, mut next, mut count) = (String::new(), 0, 0, 0);
        while next <= text.len() && (limit == 0 || count < limit) {
            let Some(found) = self.captures_from(text, next)? else { break };
            let whole = found.get(0).map_or(next..next, |whole| whole.range());
            result.push_str(&text[copied..whole.start]);
            self.expand(replacement, &found, &mut result)?;
            super::allow_text(result.len()).map_err(|error| error.to_string())?;
            let step = if whole.is_empty() { text[whole.end..].chars().next().map_or(1, char::len_utf8) } else { 0 };
            (copied, next, count) = (whole.end, whole.end + step, count + 1);
        }
        Ok((result + &text[copied..], count))
    }

    fn expand(&self, replacement: &str, found: &Captures, result: &mut String) -> Result<(), String> {
        let mut rest = replacement;
        while let Some((plain, escape)) = rest.split_once('\\') {
            result.push_str(plain);
            let digits = escape.bytes().take(2).take_while(u8::is_ascii_digit).count();
            let named = escape.strip_prefix("g<").and_then(|name| name.split_once('>'));
            if let Some((group, after)) =
                named.or((digits > 0 && !escape.starts_with('0')).then(|| escape.split_at(digits)))
            {
                let index = group.parse().ok().or_else(|| self.0.capture_names().position(|name| name == Some(group)));
                let index = index
                    .filter(|index| *index < found.len())
                    .ok_or_else(|| format!("the pattern has no group {group}"))?;
                result.push_str(found.get(index).map_or("", |group| group.as_str()));
                rest = after;
                continue;
            }
            let character = escape.chars().next().ok_or("the replacement ends in a backslash")?;
            match control_character(character) {
                Some(meant) => result.push(meant),
                None if character.is_ascii_alphanumeric() => {
                    return Err(format!("`\\{character}` means nothing in a replacement"));
                }
                None => result.extend(['\\', character]),
            }
            rest = &escape[character.len_utf8()..];
        }
        result.push_str(rest);
        Ok(())
    }
}

/// What a letter after a backslash stands for, in a string literal and in a replacement alike.
pub fn control_character(letter: char) -> Option<char> {
    "abfnrtv\\".find(letter).map(|index| char::from(b"\x07\x08\x0c\n\r\t\x0b\\"[index]))
}

fn groups<'t>(found: &Captures<'t>) -> Vec<Option<&'t str>> {
    found.iter().map(|group| group.map(|group| group.as_str())).collect()
}

/// Respells the few things that the two dialects read differently.
fn translate(pattern: &str, flags: RegexFlags) -> String {
    let inline_flags = pattern.strip_prefix("(?").and_then(|rest| rest.split_once(')')).map(|(flags, _)| flags);
    let multiline = flags.multiline
        || inline_flags.is_some_and(|flags| flags.contains('m') && flags.chars().all(|flag| flag.is_ascii_lowercase()));
    let switches = [(flags.ignore_case, "(?i)"), (flags.multiline, "(?m)"), (flags.dot_all, "(?s)")];
    let mut translated: String = switches.iter().filter(|(on, _)| *on).map(|(_, switch)| *switch).collect();
    // Where the items of the open `[...]` begin.
    let mut class = None;
    let mut characters = pattern.char_indices();
    while let Some((offset, character)) = characters.next() {
        let rest = &pattern[offset + character.len_utf8()..];
        match (character, class) {
            ('\\', _) => match characters.next().map(|(_, escaped)| escaped) {
                Some('Z') => translated.push_str(r"\z"),
                Some(escaped) if !escaped.is_ascii_alphanumeric() => {
                    translated.push_str(&format!(r"\x{{{:x}}}", u32::from(escaped)))
                }
                escaped => translated.extend(std::iter::once('\\').chain(escaped)),
            },
            ('[', None) => {
                class = Some(offset + 1 + usize::from(rest.starts_with('^')));
                translated.push('[');
            }
            (']', Some(first)) if offset > first => {
                class = None;
                translated.push(']');
            }
            ('[' | ']' | '&' | '~', Some(_)) => translated.extend(['\\', character]),
            ('$', None) if !multiline => translated.push_str(r"(?=\n?\z)"),
            ('{', None) => match rest.split_once('}').map(|(bounds, _)| bounds) {
                Some(bounds)
                    if !bounds.is_empty() && bounds.bytes().all(|byte| byte.is_ascii_digit() || byte == b',') =>
                {
                    translated.push_str(if bounds.starts_with(',') { "{0" } else { "{" });
                }
                _ => translated.push_str(r"\{"),
            },
            _ => translated.push(character),
        }
    }
    translated
}
