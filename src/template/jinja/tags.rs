//! Respells Salt's own tags, and the corners of Jinja2's syntax that MiniJinja's parser lacks.

use super::rewrite::{Refusal, quote};
use crate::template::python::regex::control_character;
use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;
use std::ops::Range;

/// The most operators in a row, and the most `elif`s of one `if`. The parser recurses on both.
const MAX_CHAIN: usize = 256;

/// A template in plain Jinja syntax, and the way back to the offsets of what was written.
pub struct Plain {
    pub text: String,
    /// From each of these offsets in `text` on, the original follows from the paired offset.
    resumes: Vec<(usize, usize)>,
}

impl Plain {
    pub fn original(&self, offset: usize) -> usize {
        let index = self.resumes.partition_point(|(plain, _)| *plain <= offset);
        let (plain, original) = self.resumes[index - 1];
        let limit = self.resumes.get(index).map_or(usize::MAX, |(_, next)| *next);
        (original + offset - plain).min(limit)
    }
}

type Tokens<'s> = [(Token<'s>, Range<usize>)];
type Edits = Vec<(Range<usize>, String)>;

pub fn respell(source: &str, syntax: SyntaxConfig) -> Result<Plain, Refusal> {
    let tokens = tokenize(source, false, syntax)
        .map(|token| token.map(|(token, span)| (token, span.start_offset as usize..span.end_offset as usize)))
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| Refusal::from_syntax(&error, |offset| offset))?;
    check_chains(&tokens)?;

    let mut edits = Edits::new();
    for (index, (token, range)) in tokens.iter().enumerate() {
        match token {
            Token::BlockStart => {
                let rest = &tokens[index + 1..];
                if let Some(end) = rest.iter().position(|(token, _)| matches!(token, Token::BlockEnd)) {
                    respell_tag(&rest[..end], &mut edits)?;
                }
            }
            Token::String(_) => {
                let meant = unescape(&source[range.start + 1..range.end - 1]);
                let meant = meant
                    .ok_or_else(|| Refusal::new("this string has an escape that is not supported", range.clone()))?;
                edits.push((range.clone(), quote(&meant)));
            }
            _ => {}
        }
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));

    let mut plain = Plain { text: String::with_capacity(source.len()), resumes: vec![(0, 0)] };
    let mut copied = 0;
    for (range, replacement) in edits {
        plain.text.push_str(&source[copied..range.start]);
        plain.text.push_str(&replacement);
        plain.resumes.push((plain.text.len(), range.end));
        copied = range.end;
    }
    plain.text.push_str(&source[copied..]);
    Ok(plain)
}

fn respell_tag(tag: &Tokens, edits: &mut Edits) -> Result<(), Refusal> {
    let (Some((Token::Ident(keyword), at)), Some((last, last_at))) = (tag.first(), tag.last()) else {
        return Ok(());
    };
    let mut replace = |range: &Range<usize>, text: &str| edits.push((range.clone(), text.to_owned()));
    let word_as = || {
        let found = tag.iter().rfind(|(token, _)| matches!(token, Token::Ident("as")));
        found.map(|(_, range)| range).ok_or_else(|| Refusal::new(format!("`{keyword}` needs `as NAME`"), at.clone()))
    };
    match *keyword {
        "do" => replace(at, "set _kmodel_done ="),
        "load_yaml" | "load_json" | "load_text" => {
            replace(at, "set");
            replace(word_as()?, "");
            replace(&(last_at.end..last_at.end), &format!(" | {keyword} "));
        }
        "endload" => replace(at, "endset"),
        // A pair in place of the file's name tells the rewrite which filter to load it with.
        "import_yaml" | "import_json" | "import_text" => {
            replace(at, &format!("import ('{}',", keyword.replace("import", "load")));
            replace(word_as()?, ") as");
        }
        "profile" => {
            replace(at, "if true");
            replace(word_as()?, "or");
        }
        "endprofile" => replace(at, "endif"),
        _ if matches!(last, Token::Colon) => replace(last_at, " "),
        _ => {}
    }
    Ok(())
}

fn check_chains(tokens: &Tokens) -> Result<(), Refusal> {
    // One count for each open bracket, and one for each open `if`.
    let (mut operators, mut branches) = (vec![0], vec![0]);
    let mut starts_tag = false;
    for (token, range) in tokens {
        match token {
            Token::Ident("if") if starts_tag => branches.push(branches.last().map_or(0, |count| *count)),
            Token::Ident("endif") if starts_tag && branches.len() > 1 => drop(branches.pop()),
            Token::Ident("elif") if starts_tag => branches.last_mut().into_iter().for_each(|count| *count += 1),
            Token::BlockEnd | Token::VariableEnd => operators = vec![0],
            Token::Comma => operators.last_mut().into_iter().for_each(|count| *count = 0),
            Token::ParenClose | Token::BracketClose | Token::BraceClose if operators.len() > 1 => drop(operators.pop()),
            Token::Str(_) | Token::String(_) | Token::TemplateData(_) => {}
            Token::Ident(word) if !["and", "or", "not", "if", "is"].contains(word) => {}
            _ => operators.last_mut().into_iter().for_each(|count| *count += 1),
        }
        if matches!(token, Token::ParenOpen | Token::BracketOpen | Token::BraceOpen) {
            operators.push(0);
        }
        if operators.iter().sum::<usize>() > MAX_CHAIN || branches.last() > Some(&MAX_CHAIN) {
            return Err(Refusal::new(
                format!("more than {MAX_CHAIN} operators or branches are chained here"),
                range.clone(),
            ));
        }
        starts_tag = matches!(token, Token::BlockStart);
    }
    Ok(())
}

/// The value of a string literal by Python's rules, which keep the backslash of an unknown escape.
fn unescape(literal: &str) -> Option<String> {
    let mut meant = String::new();
    let mut rest = literal;
    while let Some((plain, escape)) = rest.split_once('\\') {
        meant.push_str(plain);
        let letter = escape.chars().next()?;
        let (digits, radix) = match letter {
            'x' => (1..3, 16),
            'u' => (1..5, 16),
            'U' => (1..9, 16),
            '0'..='7' => (0..escape.bytes().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count(), 8),
            'N' => return None,
            _ => {
                match (letter, control_character(letter)) {
                    (_, Some(control)) => meant.push(control),
                    ('\n', _) => {}
                    ('\'' | '"', _) => meant.push(letter),
                    _ => meant.extend(['\\', letter]),
                }
                rest = &escape[letter.len_utf8()..];
                continue;
            }
        };
        meant.push(char::from_u32(u32::from_str_radix(escape.get(digits.clone())?, radix).ok()?)?);
        rest = &escape[digits.end..];
    }
    Some(meant + rest)
}
