//! The type of an unquoted scalar in YAML 1.1.

use std::sync::LazyLock;

use num_bigint::BigInt;
use regex::Regex;

use super::Dialect;
use crate::value::Data;

/// Python refuses longer integers too: converting them takes quadratic time.
const MAX_DIGITS: usize = 4300;

/// What `text` means when it is written without quotes, or why it is no valid number or date.
pub fn typed(text: &str, dialect: Dialect) -> Result<Data, String> {
    special(text, dialect).unwrap_or_else(|| Ok(Data::Text(text.into())))
}

/// Whether `text` is still text when it is written without quotes.
pub fn stays_text(text: &str) -> bool {
    special(text, Dialect::Model).is_none() && !matches!(text, "<<" | "=")
}

/// None for text.
pub(super) fn special(text: &str, dialect: Dialect) -> Option<Result<Data, String>> {
    let data = match text {
        "" | "~" | "null" | "Null" | "NULL" => Data::Null,
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Data::Bool(true),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Data::Bool(false),
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '+' | '.')) => return None,
        _ => {
            let number = integer(text, dialect).or_else(|| float(text).map(|number| Ok(Data::Float(number))));
            return number.or_else(|| date(text).filter(|_| dialect == Dialect::Model));
        }
    };
    Some(Ok(data))
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

fn all_digits(text: &str, radix: u32) -> bool {
    text.chars().all(|c| c.is_digit(radix) || c == '_')
}

/// The leading number and the base-60 digits of `190:20:30`.
fn base_60(text: &str) -> Option<(&str, Vec<u32>)> {
    let mut parts = text.split(':');
    let first =
        parts.next().filter(|first| first.starts_with(|c: char| c.is_ascii_digit()) && all_digits(first, 10))?;
    let digit = |part: &str| part.parse().ok().filter(|digit| *digit < 60 && part.len() <= 2 && !part.starts_with('+'));
    Some((first, parts.map(digit).collect::<Option<_>>()?))
}

pub(super) fn integer(text: &str, dialect: Dialect) -> Option<Result<Data, String>> {
    let (negative, body) = split_sign(text);
    let (digits, radix, sixtieths) = match body.as_bytes() {
        [b'0', b'b', _, ..] => (&body[2..], 2, Vec::new()),
        [b'0', b'x', _, ..] => (&body[2..], 16, Vec::new()),
        [b'0', ..] => (body, 8, Vec::new()),
        _ => base_60(body).map(|(first, rest)| (first, 10, rest))?,
    };
    if !all_digits(digits, radix) {
        return None;
    }
    let radix = if radix == 8 && dialect == Dialect::Salt && body == text { 10 } else { radix };
    if let (Ok(number), true) = (i64::from_str_radix(digits, radix), sixtieths.is_empty()) {
        return Some(Ok(Data::Int(if negative { -number } else { number })));
    }
    if text.len() > MAX_DIGITS {
        return Some(Err(format!("an integer may have at most {MAX_DIGITS} digits")));
    }
    let Some(first) = BigInt::parse_bytes(digits.replace('_', "").as_bytes(), radix) else {
        return Some(Err("this number has no digits".into()));
    };
    let size = sixtieths.into_iter().fold(first, |number, digit| number * 60 + digit);
    let number = if negative { -size } else { size };
    Some(Ok(i64::try_from(&number).map_or_else(|_| Data::BigInt(number.to_string().into()), Data::Int)))
}

pub(super) fn float(text: &str) -> Option<f64> {
    let (negative, body) = split_sign(text);
    let (whole, rest) = body.split_once('.')?;
    let (fraction, exponent) = rest.split_at(rest.find(['e', 'E']).unwrap_or(rest.len()));
    let parse = |digits: &str| digits.replace('_', "").parse::<f64>().ok();
    let size = match body {
        ".inf" | ".Inf" | ".INF" => f64::INFINITY,
        ".nan" | ".NaN" | ".NAN" if body == text => f64::NAN,
        _ if !all_digits(fraction, 10) || !(exponent.is_empty() || exponent[1..].starts_with(['-', '+'])) => {
            return None;
        }
        _ if exponent.contains('_') => return None,
        _ if whole.is_empty() => parse(body).filter(|_| body == text && !fraction.starts_with('_'))?,
        _ => match base_60(whole)? {
            (_, sixtieths) if sixtieths.is_empty() => parse(body)?,
            _ if !exponent.is_empty() => return None,
            _ => {
                let places = body.rsplit(':').zip(std::iter::successors(Some(1.0), |base| Some(base * 60.0)));
                places.map(|(digit, base)| Some(parse(digit)? * base)).sum::<Option<f64>>()?
            }
        },
    };
    Some(if negative { -size } else { size })
}

pub(super) fn date(text: &str) -> Option<Result<Data, String>> {
    static MOMENT: LazyLock<Regex> = LazyLock::new(|| {
        let time = r"(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|([-+])(\d\d?)(?::(\d\d))?))?";
        Regex::new(&format!(r"(?-u)^(\d{{4}})-(\d\d?)-(\d\d?)(?:{time})?$")).expect("the pattern is valid")
    });
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let parts = MOMENT.captures(text)?;
    let part = |index: usize| parts.get(index).map(|part| part.as_str());
    let number = |index: usize| part(index).and_then(|digits| digits.parse::<i8>().ok()).unwrap_or(0);
    if part(4).is_none() && text.len() != "yyyy-mm-dd".len() {
        return None;
    }
    let year: i16 = parts[1].parse().ok()?;
    let moment = jiff::civil::DateTime::new(year, number(2), number(3), number(4), number(5), number(6), 0);
    let (Ok(moment), true) = (moment, year > 0 && i32::from(number(10)) * 60 + i32::from(number(11)) < 24 * 60) else {
        return Some(Err("this looks like a date, but there is no such day or time".into()));
    };
    let mut spelled = moment.date().to_string();
    if part(4).is_some() {
        spelled += &format!(" {}", moment.time());
    }
    let microseconds = format!("{:0<6.6}", part(7).unwrap_or(""));
    if microseconds != "000000" {
        spelled += &format!(".{microseconds}");
    }
    if part(8).is_some() {
        let offset = i32::from(number(10)) * 60 + i32::from(number(11));
        let sign = part(9).filter(|_| offset != 0).unwrap_or("+");
        spelled += &format!("{sign}{:02}:{:02}", offset / 60, offset % 60);
    }
    Some(Ok(Data::Date(spelled.into())))
}
