//! The helpers that rewritten templates call.

use super::builtins::{Arguments, args_of, require_defined};
use crate::template::calls::SaltFunctions;
use crate::template::frame::Frame;
use crate::template::python::{
    Args, Dict, List, Omitted, Result, Value, expected, items_of, methods, operators, str_of, tuple,
};
use minijinja::value::{Object, ObjectRepr, ValueKind};
use minijinja::{Environment, State};
use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Arc;

/// The files that were imported without context, which Jinja2 runs once for each render.
#[derive(Default)]
struct Modules(HashMap<String, Value>);

type Operator = fn(&Value, &Value) -> Result<Value>;

pub fn add_to(environment: &mut Environment) {
    let operators: [(&str, Operator); 12] = [
        ("_add", operators::add),
        ("_multiply", operators::multiply),
        ("_divide", operators::divide),
        ("_floor_divide", operators::floor_divide),
        ("_modulo", operators::modulo),
        ("_power", operators::power),
        ("_concat", |left, right| crate::template::python::text::join(&[str_of(left)?, str_of(right)?], "")),
        ("_lt", |left, right| compared(left, right, Ordering::is_lt)),
        ("_le", |left, right| compared(left, right, Ordering::is_le)),
        ("_gt", |left, right| compared(left, right, Ordering::is_gt)),
        ("_ge", |left, right| compared(left, right, Ordering::is_ge)),
        ("_in", |item, container| match container.downcast_object_ref::<SaltFunctions>() {
            Some(_) => Ok((!container.get_item(item)?.is_undefined()).into()),
            None => operators::contains(item, container).map(Value::from),
        }),
    ];
    for (name, operator) in operators {
        environment.add_filter(name, move |state: &State, left: &Value, right: &Value| {
            require_defined(state, left)?;
            require_defined(state, right)?;
            operator(left, right)
        });
    }

    environment.add_global("_kmodel_omitted", Value::from_object(Omitted));
    environment.add_filter("_list", |items: &Value| List::from_items(items_of(items)?));
    environment.add_filter("_tuple", |items: &Value| tuple(items_of(items)?));
    environment.add_filter("_dict", |items: &Value| {
        Dict::from_pairs(items_of(items)?.chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())))
    });
    environment.add_filter("_slice", |state: &State, value: &Value, bounds: Arguments| {
        require_defined(state, value)?;
        let [start, stop, step] = args_of(bounds).bind(["start", "stop", "step"])?;
        operators::slice(value, start.optional_int()?, stop.optional_int()?, step.int_or(1)?)
    });
    environment.add_filter("_attribute", |state: &State, value: &Value, name: &str| {
        require_defined(state, value)?;
        methods::attribute(value, name)
    });
    environment.add_filter("_iterable", |value: &Value| match value.kind() {
        ValueKind::None => Err(expected("something to iterate over", value)),
        _ => Ok(value.clone()),
    });

    environment.add_filter("_variadic", |inner: Value| Value::from_object(Variadic(inner)));
    environment.add_filter("_surplus", |positional: &Value, named: &Value| match named.is_undefined() {
        true => Err(crate::template::python::fault("this macro is given too many arguments")),
        false => Ok(Value::from((positional.clone(), named.clone()))),
    });

    environment.add_filter("_locate", |state: &State, name: &Value| {
        require_defined(state, name).and_then(|()| Frame::current()?.locate(name, false))
    });
    environment.add_filter("_locate_if_present", |name: &Value| Frame::current()?.locate(name, true));
    environment.add_filter("_place", |_: &Value| Ok(Frame::current()?.place_variables()));
    environment.add_filter("_keep", |state: &mut State, name: String, module: Value| {
        state.get_or_insert_extension_with(Modules::default).0.insert(name, module);
        ""
    });
    environment.add_filter("_kept", |state: &State, name: &str| {
        Value::from(state.get_extension::<Modules>().and_then(|modules| modules.0.get(name)))
    });
}

fn compared(left: &Value, right: &Value, holds: fn(Ordering) -> bool) -> Result<Value> {
    operators::compare(left, right).map(|order| holds(order).into())
}

/// A macro that reads `varargs` or `kwargs`. Its surplus arguments go to two spare parameters.
#[derive(Debug)]
struct Variadic(Value);

impl Object for Variadic {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call(self: &Arc<Self>, state: &mut State<'_, '_>, arguments: &[Value]) -> Result<Value> {
        let parameters = items_of(&self.0.get_attr("arguments")?)?;
        let Args { mut positional, named } = Args::from_call(arguments);
        let surplus = positional.split_off(positional.len().min(parameters.len().saturating_sub(2)));
        let (mut named, keywords): (Vec<_>, Vec<_>) =
            named.into_iter().partition(|(name, _)| name == "caller" || parameters.contains(&name.into()));
        named.extend([("_varargs".into(), tuple(surplus)?), ("_kwargs".into(), Dict::from_pairs(keywords)?)]);
        self.0.call(state, &Args { positional, named }.into_call())
    }
}
