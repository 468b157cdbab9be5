//! Jinja2's `wordwrap`, which breaks lines where Python's `textwrap` does.

use crate::template::python::{Args, Result, Value, fault, text, text_of};

pub fn wordwrap(value: &Value, args: Args) -> Result<Value> {
    let [width, break_long_words, separator, break_on_hyphens] =
        args.bind(["width", "break_long_words", "wrapstring", "break_on_hyphens"])?;
    let width = usize::try_from(width.int_or(79)?).ok().filter(|width| *width > 0);
    let wrapper = Wrapper {
        width: width.ok_or_else(|| fault("the width must be positive"))?,
        break_long_words: break_long_words.flag(true)?,
        break_on_hyphens: break_on_hyphens.flag(true)?,
    };
    let separator = separator.text_or("\n")?;
    let paragraph = |line: &str| Ok(text_of(&text::join(&wrapper.wrap(line), separator)?)?.to_owned());
    text::join(&text::lines(text_of(value)?, false).into_iter().map(paragraph).collect::<Result<Vec<_>>>()?, separator)
}

struct Wrapper {
    width: usize,
    break_long_words: bool,
    break_on_hyphens: bool,
}

fn is_blank(piece: &[char]) -> bool {
    piece.iter().all(char::is_ascii_whitespace)
}

impl Wrapper {
    /// Whether a line may end before the character at `at`.
    fn may_break(&self, text: &[char], at: usize) -> bool {
        let get =
            |offset: isize| at.checked_add_signed(offset).and_then(|index| text.get(index)).copied().unwrap_or(' ');
        let (letter, dash) = (|offset| get(offset).is_alphabetic() || get(offset) == '_', |offset| get(offset) == '-');
        let in_compound = dash(-1)
            && letter(-2)
            && (letter(-3) || dash(-3) && letter(-4))
            && letter(0)
            && (letter(1) || dash(1) && letter(2));
        // Two or more dashes between words are a piece of their own.
        let is_long_dash = |first: isize, last: isize| {
            let is_word = |character: char| character.is_alphanumeric() || character == '_';
            last > first && is_word(get(last + 1)) && (is_word(get(first - 1)) || "!\"'&.,?".contains(get(first - 1)))
        };
        let run = |step: isize, from: isize| (0..).take_while(|count| dash(from + count * step)).count() as isize;
        let at_long_dash = match (dash(-1), dash(0)) {
            (false, true) => is_long_dash(0, run(1, 0) - 1),
            (true, false) => is_long_dash(-run(-1, -1), -1),
            _ => false,
        };
        get(-1).is_ascii_whitespace() != get(0).is_ascii_whitespace()
            || self.break_on_hyphens && (in_compound || at_long_dash)
    }

    fn wrap(&self, line: &str) -> Vec<String> {
        let text: Vec<char> = line.chars().collect();
        let cuts: Vec<_> =
            (0..=text.len()).filter(|at| *at == 0 || *at == text.len() || self.may_break(&text, *at)).collect();
        let mut pieces: Vec<_> = cuts.windows(2).rev().map(|cut| &text[cut[0]..cut[1]]).collect();
        let mut lines = Vec::new();
        while !pieces.is_empty() {
            pieces.pop_if(|piece| !lines.is_empty() && is_blank(piece));
            let (mut taken, mut room) = (Vec::new(), self.width);
            while let Some(piece) = pieces.pop_if(|piece| piece.len() <= room) {
                room -= piece.len();
                taken.push(piece);
            }
            if let Some(long) =
                pieces.pop_if(|piece| piece.len() > self.width && (self.break_long_words || taken.is_empty()))
            {
                let hyphen = long[..room].iter().rposition(|character| *character == '-');
                let hyphen =
                    hyphen.filter(|at| self.break_on_hyphens && long[..*at].iter().any(|character| *character != '-'));
                let (head, tail) =
                    long.split_at(if self.break_long_words { hyphen.map_or(room, |at| at + 1) } else { long.len() });
                taken.push(head);
                pieces.extend((!tail.is_empty()).then_some(tail));
            }
            taken.pop_if(|piece| is_blank(piece));
            lines.extend((!taken.is_empty()).then(|| taken.concat().into_iter().collect()));
        }
        lines
    }
}
