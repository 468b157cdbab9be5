//! The operators whose meaning in Python differs from MiniJinja's.

use super::{
    List, Result, Value, allow_items, allow_text, as_text, defined, expected, fault, is_list_or_tuple, items_of, text,
    tuple, type_name,
};
use minijinja::value::ValueKind;
use std::cmp::Ordering;

/// An `int`, which in Python includes `True` and `False`.
pub fn as_integer(value: &Value) -> Option<i128> {
    match value.kind() {
        ValueKind::Bool => Some(value.is_true().into()),
        ValueKind::Number if value.is_integer() => i128::try_from(value.clone()).ok(),
        _ => None,
    }
}

pub fn as_float(value: &Value) -> Option<f64> {
    let fraction = || value.is_number().then(|| f64::try_from(value.clone()).ok()).flatten();
    as_integer(value).map(|whole| whole as f64).or_else(fraction)
}

pub fn integer(number: i128) -> Value {
    i64::try_from(number).map_or_else(|_| Value::from(number), Value::from)
}

fn mismatch(symbol: &str, left: &Value, right: &Value) -> super::Error {
    fault(format!("cannot use `{symbol}` on {} and {}", type_name(left), type_name(right)))
}

fn arithmetic(
    symbol: &str,
    (left, right): (&Value, &Value),
    on_integers: fn(i128, i128) -> Option<i128>,
    on_floats: fn(f64, f64) -> f64,
) -> Result<Value> {
    if let (Some(a), Some(b)) = (as_integer(left), as_integer(right)) {
        return on_integers(a, b).map(integer).ok_or_else(|| fault("the result does not fit in 128 bits"));
    }
    match (as_float(left), as_float(right)) {
        (Some(a), Some(b)) => Ok(on_floats(a, b).into()),
        _ => Err(mismatch(symbol, left, right)),
    }
}

fn are_alike_sequences(left: &Value, right: &Value) -> bool {
    is_list_or_tuple(left) && is_list_or_tuple(right) && left.is_tuple() == right.is_tuple()
}

fn sequence_like(model: &Value, items: Vec<Value>) -> Result<Value> {
    if model.is_tuple() { tuple(items) } else { List::from_items(items) }
}

pub fn add(left: &Value, right: &Value) -> Result<Value> {
    if let (Some(a), Some(b)) = (as_text(left), as_text(right)) {
        allow_text(a.len() + b.len())?;
        if left.is_safe() != right.is_safe()
            && (if left.is_safe() { b } else { a }).contains(['&', '<', '>', '"', '\''])
        {
            return Err(fault("Jinja2 would escape the text that is added to escaped text here; use `~`"));
        }
        return Ok([a, b].concat().into());
    }
    if are_alike_sequences(left, right) {
        return sequence_like(left, [items_of(left)?, items_of(right)?].concat());
    }
    arithmetic("+", (left, right), i128::checked_add, |a, b| a + b)
}

pub fn multiply(left: &Value, right: &Value) -> Result<Value> {
    for (repeated, times) in [(left, right), (right, left)] {
        let Some(times) = as_integer(times) else { continue };
        let times = usize::try_from(times.max(0)).unwrap_or(usize::MAX);
        if let Some(text) = as_text(repeated) {
            allow_text(text.len().saturating_mul(times))?;
            return Ok(text.repeat(times).into());
        }
        if is_list_or_tuple(repeated) {
            let items = items_of(repeated)?;
            let count = items.len().saturating_mul(times);
            allow_items(count)?;
            return sequence_like(repeated, items.into_iter().cycle().take(count).collect());
        }
    }
    arithmetic("*", (left, right), i128::checked_mul, |a, b| a * b)
}

fn check_divisor(divisor: &Value) -> Result<()> {
    if as_float(divisor) == Some(0.0) { Err(fault("division by zero")) } else { Ok(()) }
}

/// The remainder takes the divisor's sign.
fn floored_remainder(a: i128, b: i128) -> Option<i128> {
    a.checked_rem(b).map(|rest| if rest != 0 && (rest < 0) != (b < 0) { rest + b } else { rest })
}

pub fn modulo(left: &Value, right: &Value) -> Result<Value> {
    if let Some(format) = as_text(left) {
        return text::percent_format(format, right);
    }
    check_divisor(right)?;
    arithmetic("%", (left, right), floored_remainder, |a, b| {
        let rest = a % b;
        if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest.copysign(b) }
    })
}

pub fn divide(left: &Value, right: &Value) -> Result<Value> {
    check_divisor(right)?;
    let quotient = as_float(left).zip(as_float(right)).map(|(a, b)| Value::from(a / b));
    quotient.ok_or_else(|| mismatch("/", left, right))
}

pub fn floor_divide(left: &Value, right: &Value) -> Result<Value> {
    check_divisor(right)?;
    let on_integers = |a: i128, b| a.checked_sub(floored_remainder(a, b)?)?.checked_div(b);
    arithmetic("//", (left, right), on_integers, |a, b| {
        let rest = a % b;
        ((a - rest) / b).round() - f64::from(rest != 0.0 && (rest < 0.0) != (b < 0.0))
    })
}

pub fn power(left: &Value, right: &Value) -> Result<Value> {
    let negative = as_float(right).filter(|exponent| *exponent < 0.0).map(Value::from);
    let on_integers = |a: i128, b| a.checked_pow(u32::try_from(b).ok()?);
    arithmetic("**", (left, negative.as_ref().unwrap_or(right)), on_integers, f64::powf)
}

/// The order of two values. Text and numbers have none, as in Python 3.
pub fn compare(left: &Value, right: &Value) -> Result<Ordering> {
    if let (Some(a), Some(b)) = (as_text(defined(left)?), as_text(defined(right)?)) {
        return Ok(a.cmp(b));
    }
    if let (Some(a), Some(b)) = (as_integer(left), as_integer(right)) {
        return Ok(a.cmp(&b));
    }
    if let Some(order) = as_float(left).zip(as_float(right)).and_then(|(a, b)| a.partial_cmp(&b)) {
        return Ok(order);
    }
    if !are_alike_sequences(left, right) {
        return Err(fault(format!("cannot compare {} with {}", type_name(left), type_name(right))));
    }
    let (a, b) = (items_of(left)?, items_of(right)?);
    match a.iter().zip(&b).find(|(x, y)| x != y) {
        Some((x, y)) => compare(x, y),
        None => Ok(a.len().cmp(&b.len())),
    }
}

/// Python's stable `sorted`.
pub fn sorted_by<T>(items: Vec<T>, reverse: bool, key: impl Fn(&T) -> Result<Value>) -> Result<Vec<T>> {
    let mut keyed = items.into_iter().map(|item| Ok((key(&item)?, item))).collect::<Result<Vec<_>>>()?;
    // MiniJinja's order is total, which `sort_by` needs, and agrees with Python's wherever that exists.
    keyed.sort_by(|(a, _), (b, _)| if reverse { total_order(b, a) } else { total_order(a, b) });
    for pair in keyed.windows(2) {
        compare(&pair[0].0, &pair[1].0)?;
    }
    Ok(keyed.into_iter().map(|(_, item)| item).collect())
}

fn total_order(a: &Value, b: &Value) -> Ordering {
    let number = |value: &Value| as_integer(value).map_or_else(|| value.clone(), integer);
    number(a).cmp(&number(b))
}

pub fn contains(item: &Value, container: &Value) -> Result<bool> {
    if let Some(text) = as_text(container) {
        return Ok(text.contains(as_text(item).ok_or_else(|| expected("a string to look for in a string", item))?));
    }
    match container.kind() {
        ValueKind::Map => Ok(container.as_object().is_some_and(|map| map.get_value(item).is_some())),
        _ => Ok(items_of(container)?.contains(item)),
    }
}

/// `value[start:stop:step]`, as a copy.
pub fn slice(value: &Value, start: Option<i64>, stop: Option<i64>, step: i64) -> Result<Value> {
    if step == 0 {
        return Err(fault("a slice's step cannot be zero"));
    }
    let indices = |length: usize| {
        let length = length as i64;
        let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
        let clamp = |index: i64| if index < 0 { index + length } else { index }.clamp(low, high);
        let (from, to) = if step > 0 { (low, high) } else { (high, low) };
        counting(start.map_or(from, clamp), stop.map_or(to, clamp), step).map(|index| index as usize)
    };
    if let Some(text) = as_text(value) {
        let characters: Vec<char> = text.chars().collect();
        return Ok(indices(characters.len()).map(|index| characters[index]).collect::<String>().into());
    }
    if !matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable) {
        return Err(expected("a string or list to slice", value));
    }
    let items = items_of(value)?;
    sequence_like(value, indices(items.len()).map(|index| items[index].clone()).collect())
}

pub fn range(start: i64, stop: i64, step: i64) -> Result<Value> {
    let count = (i128::from(stop) - i128::from(start))
        .checked_div(step.into())
        .ok_or_else(|| fault("the step cannot be zero"))?;
    allow_items(usize::try_from(count).unwrap_or(0))?;
    List::from_items(counting(start, stop, step))
}

fn counting(start: i64, stop: i64, step: i64) -> impl Iterator<Item = i64> {
    let numbers = std::iter::successors(Some(start), move |number| number.checked_add(step));
    numbers.take_while(move |number| if step > 0 { *number < stop } else { *number > stop })
}
