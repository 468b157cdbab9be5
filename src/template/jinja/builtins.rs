//! The filters, tests and functions that a Jinja template finds in its environment.

use crate::template::calls::SaltFunctions;
use crate::template::filters::{self, scalars};
use crate::template::python::{
    Args, Dict, List, Result, Value, as_text, defined, fault, identity, is_undefined, items_of, methods, operators,
    str_of, text_of,
};
use minijinja::value::{Rest, ValueKind, ValueOrKwargs};
use minijinja::{Environment, State};
use std::cmp::Ordering;

pub type Arguments = Rest<ValueOrKwargs>;

pub fn args_of(arguments: Arguments) -> Args {
    Args::from_call(&arguments.into_values())
}

/// Fails on an undefined value, with MiniJinja's account of which one it is.
pub fn require_defined(state: &State, value: &Value) -> Result<()> {
    if value.is_undefined() {
        minijinja::filters::bool(state, value).and_then(|_| defined(value).map(drop))
    } else {
        Ok(())
    }
}

type Finish = fn(Value) -> Result<Value>;
type TypeTest = fn(&Value) -> bool;
type ContentTest = fn(&Value, Args) -> Result<bool>;

/// Filters that MiniJinja itself provides, with what must be done to their result.
fn native_filters() -> [(&'static str, Value, Finish); 11] {
    use minijinja::filters as native;
    let generator = |items| List::generator(items_of(&items)?);
    let rows = |rows| {
        List::generator(items_of(&rows)?.iter().map(|row| List::from_items(items_of(row)?)).collect::<Result<_>>()?)
    };
    [
        ("abs", Value::from_function(native::abs), Ok),
        ("attr", Value::from_function(attribute), Ok),
        ("round", Value::from_function(round), Ok),
        ("map", Value::from_function(native::map), generator),
        ("select", Value::from_function(native::select), generator),
        ("reject", Value::from_function(native::reject), generator),
        ("selectattr", Value::from_function(native::selectattr), generator),
        ("rejectattr", Value::from_function(native::rejectattr), generator),
        ("batch", Value::from_function(native::batch), rows),
        ("slice", Value::from_function(native::slice), rows),
        ("groupby", Value::from_function(native::groupby), |groups| List::from_items(items_of(&groups)?)),
    ]
}

pub fn filter_names() -> impl Iterator<Item = &'static str> {
    let native = native_filters().map(|(name, ..)| name);
    filters::all().map(|(name, _)| *name).chain(native).chain(["default", "d", "method_call"])
}

pub fn add_to(environment: &mut Environment) {
    for (name, filter) in filters::all() {
        environment.add_filter(*name, |state: &State, value: &Value, arguments: Arguments| {
            require_defined(state, value)?;
            filter(value, args_of(arguments))
        });
    }
    for (name, filter, finish) in native_filters() {
        environment.add_filter(name, move |state: &mut State, arguments: Arguments| {
            finish(filter.call(state, &arguments.into_values())?)
        });
    }
    environment.add_filter("default", default);
    environment.add_filter("d", default);
    environment.add_filter("method_call", |state: &mut State, value: Value, name: String, arguments: Arguments| {
        methods::call(state, &value, &name, &arguments.into_values())
    });
    add_tests(environment);
    add_functions(environment);
}

/// Unlike `value.name`, this never finds a dict's key.
fn attribute(value: &Value, name: &str) -> Result<Value> {
    if Dict::of(value).is_some() && !methods::is_method_name(name) {
        return Ok(Value::UNDEFINED);
    }
    methods::attribute(value, name)
}

/// Jinja2 rounds up and down in floats, even an integer.
fn round(state: &mut State, arguments: Arguments) -> Result<Value> {
    let mut arguments = arguments.into_values();
    let [value, _, method] = Args::from_call(&arguments).bind(["value", "precision", "method"])?;
    if let Some(number) = operators::as_float(value.value()?).filter(|_| method.or("common") != "common".into()) {
        arguments[0] = number.into();
    }
    Value::from_function(minijinja::filters::round).call(state, &arguments)
}

fn default(value: &Value, arguments: Arguments) -> Result<Value> {
    let [fallback, if_false] = args_of(arguments).bind(["default_value", "boolean"])?;
    Ok(if is_undefined(value) || (if_false.flag(false)? && !value.is_true()) { fallback.or("") } else { value.clone() })
}

fn add_tests(environment: &mut Environment) {
    let of_type: [(&str, TypeTest); 15] = [
        ("defined", |value| !is_undefined(value)),
        ("undefined", is_undefined),
        ("none", Value::is_none),
        ("boolean", |value| value.kind() == ValueKind::Bool),
        ("true", |value| value.kind() == ValueKind::Bool && value.is_true()),
        ("false", |value| value.kind() == ValueKind::Bool && !value.is_true()),
        ("number", |value| operators::as_float(value).is_some()),
        ("integer", Value::is_integer),
        ("float", |value| value.is_number() && !value.is_integer()),
        ("string", |value| as_text(value).is_some()),
        ("mapping", |value| Dict::of(value).is_some()),
        ("list", |value| List::of(value).is_some_and(|list| !list.is_generator())),
        ("sequence", |value| value.len().is_some() && !List::of(value).is_some_and(List::is_generator)),
        ("escaped", |_| false),
        ("callable", |value| {
            value.kind() == ValueKind::Plain
                || value
                    .get_attr("caller")
                    .is_ok_and(|caller| caller.kind() == ValueKind::Bool && Dict::of(value).is_none())
        }),
    ];
    for (name, test) in of_type {
        environment.add_test(name, move |value: &Value| test(value));
    }
    let of_content: [(&[&str], ContentTest); 14] = [
        (&["iterable"], |value, _| Ok(value.len().is_some())),
        (&["lower"], |value, _| {
            str_of(value).map(|text| text.chars().any(char::is_lowercase) && !text.chars().any(char::is_uppercase))
        }),
        (&["upper"], |value, _| {
            str_of(value).map(|text| text.chars().any(char::is_uppercase) && !text.chars().any(char::is_lowercase))
        }),
        (&["odd"], |value, _| Ok(operators::modulo(value, &2.into())? == Value::from(1))),
        (&["even"], |value, _| Ok(operators::modulo(value, &2.into())? == Value::from(0))),
        (&["divisibleby"], |value, args| Ok(operators::modulo(value, &other(args)?)? == Value::from(0))),
        (&["eq", "equalto", "=="], |value, args| Ok(*value == other(args)?)),
        (&["ne", "!="], |value, args| Ok(*value != other(args)?)),
        (&["lt", "lessthan", "<"], |value, args| operators::compare(value, &other(args)?).map(Ordering::is_lt)),
        (&["le", "<="], |value, args| operators::compare(value, &other(args)?).map(Ordering::is_le)),
        (&["gt", "greaterthan", ">"], |value, args| operators::compare(value, &other(args)?).map(Ordering::is_gt)),
        (&["ge", ">="], |value, args| operators::compare(value, &other(args)?).map(Ordering::is_ge)),
        (&["in"], |value, args| operators::contains(value, &other(args)?)),
        (&["match"], |value, args| {
            let [pattern, ignore_case, multiline] = args.bind(["rgx", "ignorecase", "multiline"])?;
            Ok(scalars::compile(&pattern, &ignore_case, &multiline)?
                .match_start(text_of(value)?)
                .map_err(fault)?
                .is_some())
        }),
    ];
    for (names, test) in of_content {
        for name in names {
            environment.add_test(*name, move |state: &State, value: &Value, arguments: Arguments| {
                require_defined(state, value)?;
                test(value, args_of(arguments))
            });
        }
    }
    environment.add_test("filter", minijinja::tests::is_filter);
    environment.add_test("test", minijinja::tests::is_test);
    environment.add_test("sameas", |value: &Value, other: &Value| {
        identity(value) == identity(other)
            && value.kind() == other.kind()
            && value.is_integer() == other.is_integer()
            && value == other
    });
}

fn other(args: Args) -> Result<Value> {
    args.bind(["other"])?[0].value().cloned()
}

fn add_functions(environment: &mut Environment) {
    environment.add_global("salt", Value::from_object(SaltFunctions::default()));
    environment.add_function("namespace", minijinja::functions::namespace);
    environment.add_function("joiner", minijinja_contrib::globals::joiner);
    environment.add_function("cycler", |items: Rest<Value>| minijinja_contrib::globals::cycler(items.0));
    environment.add_function("range", |arguments: Arguments| range(args_of(arguments)));
    environment.add_function("raise", |message: &Value| Err::<Value, _>(fault(str_of(message)?)));
    for (name, ordered) in [("dict", false), ("odict", true)] {
        environment.add_function(name, move |arguments: Arguments| {
            let dict = Dict::at_level([], ordered, 0);
            methods::update(Dict::expect(&dict)?, args_of(arguments)).map(|()| dict)
        });
    }
}

fn range(args: Args) -> Result<Value> {
    let [first, second, step] = args.bind(["start", "stop", "step"])?;
    let (start, stop) = if second.passed().is_some() { (first.int()?, second.int()?) } else { (0, first.int()?) };
    operators::range(start, stop, step.int_or(1)?)
}
