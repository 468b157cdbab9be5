//! Filters on text and numbers.

use super::Filter;
use crate::template::python::regex::{PythonRegex, RegexFlags};
use crate::template::python::{
    Arg, Args, Dict, Result, Value, allow_text, as_text, expected, fault, none, operators, str_of, text, text_of, tuple,
};
use minijinja::value::ValueKind;

pub const FILTERS: &[(&str, Filter)] = &[
    ("string", |value, args| on_text(value, args, str::to_owned)),
    ("safe", |value, args| args.bind([]).and_then(|[]| Ok(Value::from_safe_string(str_of(value)?.into())))),
    ("lower", |value, args| on_text(value, args, str::to_lowercase)),
    ("upper", |value, args| on_text(value, args, str::to_uppercase)),
    ("title", |value, args| on_text(value, args, |text| minijinja::filters::title(text.into()))),
    ("capitalize", |value, args| on_text(value, args, capitalize)),
    ("center", |value, args| text::pad(&str_of(value)?, "center", args.bind(["width"])?[0].int_or(80)?, " ")),
    ("to_snake_case", |value, args| on_text(value, args, snake_case)),
    ("to_camelcase", |value, args| {
        let kept = usize::from(!args.bind(["uppercamel"])?[0].flag(false)?);
        let words = text_of(value)?.split('_').enumerate();
        Ok(words
            .map(|(index, word)| if index < kept { word.into() } else { capitalize(word) })
            .collect::<String>()
            .into())
    }),
    ("human_to_bytes", human_to_bytes),
    ("filesizeformat", |value, args| {
        let bytes = to_float(value).ok_or_else(|| expected("a number", value))?;
        Ok(minijinja_contrib::filters::filesizeformat(bytes, Some(args.bind(["binary"])?[0].flag(false)?)).into())
    }),
    ("wordwrap", super::wrapping::wordwrap),
    ("trim", trim),
    ("replace", replace),
    ("indent", indent),
    ("format", format),
    ("truncate", truncate),
    ("wordcount", |value, _| {
        Ok(str_of(value)?
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty())
            .count()
            .into())
    }),
    ("int", int),
    ("float", |value, args| Ok(to_float(value).map_or(args.bind(["default"])?[0].or(0.0), Value::from))),
    ("to_num", to_num),
    ("str_to_num", to_num),
    ("to_bool", |value, args| args.bind([]).map(|[]| to_bool(value).into())),
    ("is_hex", |value, _| Ok(as_text(value).is_some_and(|text| parse_integer(text, 16).is_some()).into())),
    ("contains_whitespace", |value, _| Ok(text_of(value)?.contains(char::is_whitespace).into())),
    ("regex_replace", regex_replace),
    ("regex_search", |value, args| regex_groups(value, args, PythonRegex::search)),
    ("regex_match", |value, args| regex_groups(value, args, PythonRegex::match_start)),
    ("regex_escape", |value, args| on_text(value, args, regex_escape)),
    ("path_join", path_join),
    ("skip", |_, _| Ok("".into())),
];

pub fn on_text(value: &Value, args: Args, change: fn(&str) -> String) -> Result<Value> {
    args.bind([])?;
    Ok(change(&str_of(value)?).into())
}

fn capitalize(text: &str) -> String {
    let (first, rest) = text.split_at(text.chars().next().map_or(0, char::len_utf8));
    first.to_uppercase() + &rest.to_lowercase()
}

fn snake_case(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let is_lower = |index: usize| letters.get(index).is_some_and(|letter| letter.is_lowercase());
    let spelled = letters.iter().enumerate().flat_map(|(index, letter)| {
        let starts_word = index > 0 && letter.is_uppercase() && (is_lower(index - 1) || is_lower(index + 1));
        starts_word.then_some('_').into_iter().chain(letter.to_lowercase())
    });
    spelled.collect()
}

/// As in Salt, what is no size gives 0.
fn human_to_bytes(value: &Value, args: Args) -> Result<Value> {
    let [default_unit, metric] = args.bind(["default_unit", "handle_metric"])?;
    let text = str_of(value)?.trim().to_lowercase();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let unit = if unit.is_empty() { default_unit.text_or("b")?.to_lowercase() } else { unit.trim().to_owned() };
    let (letter, ending) = unit.split_at_checked(1).unwrap_or(("?", ""));
    let power =
        "bkmgtpezy".find(letter).filter(|power| ending.is_empty() || (*power > 0 && ["b", "ib"].contains(&ending)));
    let base = if ending == "b" && metric.flag(false)? { 1000_f64 } else { 1024.0 };
    let bytes = number.parse::<f64>().ok().zip(power).map_or(0.0, |(number, power)| number * base.powi(power as i32));
    Ok(operators::integer(bytes as i128))
}

fn trim(value: &Value, args: Args) -> Result<Value> {
    let text = str_of(value)?;
    Ok(match args.bind(["chars"])?[0].optional_text()? {
        Some(characters) => text.trim_matches(|c| characters.contains(c)).into(),
        None => text.trim().into(),
    })
}

fn replace(value: &Value, args: Args) -> Result<Value> {
    let [old, new, count] = args.bind(["old", "new", "count"])?;
    let (text, old, new) = (str_of(value)?, str_of(old.value()?)?, str_of(new.value()?)?);
    let count = usize::try_from(count.int_or(-1)?).unwrap_or(usize::MAX);
    allow_text(text.matches(&*old).take(count).count().saturating_mul(new.len()))?;
    Ok(text.replacen(&*old, &new, count).into())
}

fn indent(value: &Value, mut args: Args) -> Result<Value> {
    let old_name = args.take("indentfirst");
    let [width, first, blank] = args.bind(["width", "first", "blank"])?;
    let width = width.or(4);
    let margin = if as_text(&width).is_some() { width } else { operators::multiply(&" ".into(), &width)? };
    let (margin, first, blank) = (text_of(&margin)?, first.flag(old_name.flag(false)?)?, blank.flag(false)?);
    let padded = format!("{}\n", text_of(value)?);
    let lines = text::lines(&padded, false);
    allow_text(lines.len().saturating_mul(margin.len()))?;
    let indented = lines.iter().enumerate().map(|(index, line)| {
        let wanted = if index == 0 { first } else { blank || !line.is_empty() };
        format!("{}{line}", if wanted { margin } else { "" })
    });
    text::join(&indented.collect::<Vec<_>>(), "\n")
}

fn format(value: &Value, args: Args) -> Result<Value> {
    let values = match (args.positional.is_empty(), args.named.is_empty()) {
        (_, true) => tuple(args.positional)?,
        (true, false) => Dict::from_pairs(args.named)?,
        (false, false) => return Err(fault("`format` takes values by position or by name, not both")),
    };
    text::percent_format(&str_of(value)?, &values)
}

fn truncate(value: &Value, args: Args) -> Result<Value> {
    let [length, cut_words, end, leeway] = args.bind(["length", "killwords", "end", "leeway"])?;
    let (text, length, end) = (text_of(value)?, length.int_or(255)?, end.text_or("...")?);
    let room = usize::try_from(length.saturating_sub(end.chars().count() as i64))
        .map_err(|_| fault("the length is shorter than the end"))?;
    if text.chars().count() as i64 <= length.saturating_add(leeway.int_or(5)?) {
        return Ok(value.clone());
    }
    let kept: String = text.chars().take(room).collect();
    let whole_words = kept.rsplit_once(' ').map_or(kept.as_str(), |(words, _)| words);
    Ok(format!("{}{end}", if cut_words.flag(false)? { &kept } else { whole_words }).into())
}

/// Python's `int(text, base)`.
pub fn parse_integer(text: &str, base: u32) -> Option<i128> {
    let text = text.trim().to_lowercase();
    let digits = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().filter(|(_, radix)| base == 0 || base == *radix);
    let (digits, base) = prefixed
        .filter_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)))
        .next()
        .unwrap_or((digits, if base == 0 { 10 } else { base }));
    let is_sound =
        (2..=36).contains(&base) && !digits.starts_with(['-', '+']) && digits.split('_').all(|group| !group.is_empty());
    let size = is_sound.then(|| i128::from_str_radix(&digits.replace('_', ""), base).ok())??;
    Some(if text.starts_with('-') { -size } else { size })
}

fn to_float(value: &Value) -> Option<f64> {
    let from_text = |text: &str| parse_integer(text, 10).map(|whole| whole as f64).or(text.trim().parse().ok());
    as_text(value).map_or_else(|| operators::as_float(value), from_text)
}

fn int(value: &Value, args: Args) -> Result<Value> {
    let [default, base] = args.bind(["default", "base"])?;
    let base = u32::try_from(base.int_or(10)?).unwrap_or(1);
    let whole = as_text(value).map_or_else(|| operators::as_integer(value), |text| parse_integer(text, base));
    let truncated = || to_float(value).filter(|number| number.is_finite()).map(|number| number as i128);
    Ok(whole.or_else(truncated).map_or_else(|| default.or(0), operators::integer))
}

fn to_num(value: &Value, args: Args) -> Result<Value> {
    args.bind([])?;
    let whole = as_text(value)
        .map_or_else(|| operators::as_float(value).map(|number| number as i128), |text| parse_integer(text, 10));
    Ok(whole.map(operators::integer).or(to_float(value).map(Value::from)).unwrap_or_else(|| value.clone()))
}

fn to_bool(value: &Value) -> bool {
    match (as_text(value), operators::as_integer(value)) {
        (Some(text), _) => ["yes", "1", "true"].contains(&text.to_lowercase().as_str()),
        (_, Some(number)) => number > 0,
        _ => matches!(value.kind(), ValueKind::Seq | ValueKind::Map) && !value.is_tuple() && value.len() > Some(0),
    }
}

pub fn compile(pattern: &Arg, ignore_case: &Arg, multiline: &Arg) -> Result<PythonRegex> {
    let flags = RegexFlags { ignore_case: ignore_case.flag(false)?, multiline: multiline.flag(false)?, dot_all: false };
    PythonRegex::new(pattern.text()?, flags).map_err(fault)
}

fn regex_replace(value: &Value, args: Args) -> Result<Value> {
    let [pattern, replacement, ignore_case, multiline] = args.bind(["rgx", "val", "ignorecase", "multiline"])?;
    let replaced = compile(&pattern, &ignore_case, &multiline)?.substitute(text_of(value)?, replacement.text()?, 0);
    Ok(replaced.map_err(fault)?.0.into())
}

type Search = for<'t> fn(&PythonRegex, &'t str) -> std::result::Result<Option<Vec<Option<&'t str>>>, String>;

fn regex_groups(value: &Value, args: Args, search: Search) -> Result<Value> {
    let [pattern, ignore_case, multiline] = args.bind(["rgx", "ignorecase", "multiline"])?;
    match search(&compile(&pattern, &ignore_case, &multiline)?, text_of(value)?).map_err(fault)? {
        Some(groups) => tuple(groups[usize::from(groups.len() > 1)..].iter().copied().map(Value::from).collect()),
        None => Ok(none()),
    }
}

fn regex_escape(text: &str) -> String {
    let escape = |c| "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}

/// Salt's `path.join`, in which a later part that starts with `/` does not drop the earlier ones.
fn path_join(value: &Value, args: Args) -> Result<Value> {
    let root = as_text(value).ok_or_else(|| expected("a path", value))?;
    let rest = args.rest()?;
    let parts = std::iter::once(Ok(root)).chain(rest.iter().map(text_of)).collect::<Result<Vec<_>>>()?;
    let joined = parts.into_iter().skip_while(|part| part.is_empty()).collect::<Vec<_>>().join("/");
    Ok(crate::template::roots::normalize(&joined).into())
}
