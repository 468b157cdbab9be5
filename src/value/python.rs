//! Values as Python spells and judges them. `Display` is Python's `str`.

use std::fmt::{self, Write};

use super::{Data, Text, Value};

impl Value {
    /// Python's `str`.
    pub fn to_text(&self) -> Text {
        match self.data() {
            Data::Text(text) => text.clone(),
            _ => smol_str::format_smolstr!("{self}"),
        }
    }

    /// Python's `repr`.
    pub fn repr(&self) -> impl fmt::Display {
        fmt::from_fn(move |out| match self.data() {
            Data::Text(text) => write!(out, "{}", text_repr(text)),
            Data::Date(text) => date_repr(text, out),
            _ => write!(out, "{self}"),
        })
    }

    pub fn is_truthy(&self) -> bool {
        match self.data() {
            Data::Null => false,
            Data::Bool(value) => *value,
            Data::Int(number) => *number != 0,
            Data::Float(number) => *number != 0.0,
            Data::Text(text) => !text.is_empty(),
            Data::Bytes(bytes) => !bytes.is_empty(),
            Data::List(items) => !items.is_empty(),
            Data::Map(map) => !map.is_empty(),
            Data::BigInt(_) | Data::Date(_) => true,
        }
    }

    /// Python's `==`, under which `1`, `1.0` and `True` are equal.
    pub fn python_eq(&self, other: &Value) -> bool {
        let number = |value: &Value| match *value.data() {
            Data::Bool(value) => Some(f64::from(value)),
            Data::Int(number) => Some(number as f64),
            Data::Float(number) => Some(number),
            _ => None,
        };
        self == other || (self.kind() != other.kind() && number(self).is_some() && number(self) == number(other))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index: usize| if index == 0 { "" } else { ", " };
        match self.data() {
            Data::Null => out.write_str("None"),
            Data::Bool(true) => out.write_str("True"),
            Data::Bool(false) => out.write_str("False"),
            Data::Int(number) => write!(out, "{number}"),
            Data::Float(number) => out.write_str(&float_repr(*number)),
            Data::Text(text) => out.write_str(text),
            Data::BigInt(text) | Data::Date(text) => out.write_str(text),
            Data::Bytes(bytes) => {
                out.write_char('b')?;
                quote(bytes.iter().copied().map(char::from), |c| c.is_ascii_graphic() || c == ' ', out)
            }
            Data::List(items) => {
                out.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    write!(out, "{}{}", comma(index), item.repr())?;
                }
                out.write_char(']')
            }
            Data::Map(map) => {
                out.write_char('{')?;
                for (index, (key, item)) in map.iter().enumerate() {
                    write!(out, "{}{}: {}", comma(index), key.to_value().repr(), item.repr())?;
                }
                out.write_char('}')
            }
        }
    }
}

/// Python's `repr` of a float: `1.0`, `1e+16`, `1e-05`, `inf`.
pub fn float_repr(number: f64) -> String {
    // Rust's `Debug` has the same shortest digits, and turns to an exponent at the same sizes.
    let spelled = format!("{number:?}").to_lowercase();
    match spelled.split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
        Some((digits, Ok(exponent))) => format!("{digits}e{exponent:+03}"),
        _ => spelled,
    }
}

/// Python's `repr` of a string.
pub fn text_repr(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |out| quote(text.chars(), is_printable, out))
}

fn is_printable(c: char) -> bool {
    // Rust escapes the characters that Python does, given a letter for combining marks to sit on.
    (' '..='~').contains(&c) || (!c.is_ascii() && format!("a{c}").escape_debug().count() == 2)
}

fn quote(chars: impl Iterator<Item = char> + Clone, printable: fn(char) -> bool, out: &mut impl Write) -> fmt::Result {
    let holds = |wanted: char| chars.clone().any(|c| c == wanted);
    let mark = if holds('\'') && !holds('"') { '"' } else { '\'' };
    out.write_char(mark)?;
    for c in chars {
        match c {
            '\n' => out.write_str("\\n"),
            '\r' => out.write_str("\\r"),
            '\t' => out.write_str("\\t"),
            _ if c == mark || c == '\\' => write!(out, "\\{c}"),
            _ if printable(c) => out.write_char(c),
            ..='\u{ff}' => write!(out, "\\x{:02x}", c as u32),
            '\u{100}'..='\u{ffff}' => write!(out, "\\u{:04x}", c as u32),
            _ => write!(out, "\\U{:08x}", c as u32),
        }?;
    }
    out.write_char(mark)
}

fn date_repr(text: &str, out: &mut impl Write) -> fmt::Result {
    let zone_start = text.rfind(['+', '-']).filter(|at| *at > "yyyy-mm-dd".len());
    let (local, zone) = text.split_at(zone_start.unwrap_or(text.len()));
    let numbers = |text: &str| -> Vec<i64> { text.split(['-', '+', ' ', ':', '.']).flat_map(str::parse).collect() };
    let mut fields = numbers(local);
    let class = if fields.len() == 3 { "date" } else { "datetime" };
    if fields.len() == 6 && fields[5] == 0 {
        fields.pop();
    }
    write!(out, "datetime.{class}({}", fields.iter().map(i64::to_string).collect::<Vec<_>>().join(", "))?;
    if let [hours, minutes] = numbers(zone)[..] {
        let seconds = hours * 3600 + minutes * 60;
        out.write_str(", tzinfo=datetime.timezone")?;
        match (seconds, zone.starts_with('-')) {
            (0, _) => out.write_str(".utc"),
            (_, false) => write!(out, "(datetime.timedelta(seconds={seconds}))"),
            (_, true) => write!(out, "(datetime.timedelta(days=-1, seconds={}))", 86_400 - seconds),
        }?;
    }
    out.write_char(')')
}
