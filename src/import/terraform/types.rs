//! Terraform's type constraints: what they accept, and how they convert a value.

use hcl_edit::expr::Expression;

use super::hcl::File;
use crate::import::tree;
use crate::problem::Problem;
use crate::value::{Data, Key, Value, json};

pub enum Type {
    Any,
    Text,
    Number,
    Bool,
    /// Also a set, whose repeats and order Terraform ignores.
    List(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(Vec<Attribute>),
}

pub struct Attribute {
    name: Key,
    kind: Type,
    /// The default of an optional one, which may be null.
    optional: Option<Value>,
}

/// The name and arguments of a call.
pub fn call(expression: &Expression) -> Option<(&str, Vec<&Expression>)> {
    let call = expression.as_func_call().filter(|call| call.name.namespace.is_empty())?;
    Some((call.name.name.as_str(), call.args.iter().collect()))
}

impl Type {
    pub fn read(file: &File, expression: &Expression) -> Result<Type, Problem> {
        let inner = |expression| Type::read(file, expression);
        let word = expression.as_str().or(expression.as_variable().map(|name| name.as_str()));
        let (name, arguments) = call(expression).unwrap_or((word.unwrap_or_default(), Vec::new()));
        Ok(match (name, &arguments[..]) {
            ("any", []) => Type::Any,
            ("string", []) => Type::Text,
            ("number", []) => Type::Number,
            ("bool", []) => Type::Bool,
            ("list", []) => Type::List(Box::new(Type::Any)),
            ("map", []) => Type::Map(Box::new(Type::Any)),
            ("list" | "set", [item]) => Type::List(Box::new(inner(item)?)),
            ("map", [item]) => Type::Map(Box::new(inner(item)?)),
            ("tuple", [Expression::Array(items)]) => Type::Tuple(items.iter().map(inner).collect::<Result<_, _>>()?),
            ("object", [Expression::Object(object)]) => {
                let attributes = object.iter().map(|(key, item)| Attribute::read(file, file.key(key)?, item.expr()));
                Type::Object(attributes.collect::<Result<_, _>>()?)
            }
            _ => {
                let problem = Problem::new("this is not a type").at(file.span(expression), "here");
                return Err(
                    problem.suggest(name, ["string", "number", "bool", "list", "set", "map", "object", "tuple"])
                );
            }
        })
    }

    /// A secret number is text while it is encrypted. Terraform converts it back.
    pub fn schema(&self, is_nullable: bool, is_secret: bool) -> Value {
        let inner = |kind: &Type| kind.schema(true, is_secret);
        let (name, mut rules): (&str, Vec<(&str, Value)>) = match self {
            Type::Any if is_nullable => return Value::map::<Key, Value>([]),
            Type::Any => return tree([("not:type", "null".into())]),
            Type::Text => ("string", Vec::new()),
            Type::Number => ("number", Vec::new()),
            Type::Bool => ("boolean", Vec::new()),
            Type::List(item) => ("array", vec![("items", inner(item))]),
            Type::Map(item) => ("object", vec![("additionalProperties", inner(item))]),
            Type::Tuple(items) => {
                let each = Some(Value::list(items.iter().map(inner))).filter(Value::is_truthy).into();
                (
                    "array",
                    vec![("prefixItems", each), ("minItems", items.len().into()), ("maxItems", items.len().into())],
                )
            }
            Type::Object(attributes) => {
                let required =
                    Value::list(attributes.iter().filter(|it| it.optional.is_none()).map(|it| it.name.as_str()));
                let properties = Value::map(attributes.iter().map(|it| (it.name.clone(), inner(&it.kind))));
                (
                    "object",
                    vec![("additionalProperties", false.into()), ("required", required), ("properties", properties)],
                )
            }
        };
        let others = [(is_secret && name == "number").then_some("string"), is_nullable.then_some("null")];
        let names: Vec<&str> = [name].into_iter().chain(others.into_iter().flatten()).collect();
        rules.insert(0, ("type", if names.len() == 1 { name.into() } else { Value::list(names) }));
        tree(rules)
    }

    /// `value` as the module would see it. What cannot be converted stays, for the contract to refuse.
    pub fn convert(&self, value: &Value) -> Value {
        let converted = match (self, value.data()) {
            (Type::Text, Data::Float(number)) => number.to_string().into(),
            (Type::Text, Data::Bool(_) | Data::Int(_) | Data::BigInt(_)) => json::compact(value).into(),
            (Type::Number, Data::Float(number)) => {
                number.to_string().parse::<i64>().map_or_else(|_| value.clone(), Value::from)
            }
            (Type::Number, Data::Text(text)) => {
                let float = || text.parse::<f64>().ok().filter(|it| it.is_finite()).map(Value::from);
                text.parse::<i64>().ok().map(Value::from).or_else(float).unwrap_or_else(|| value.clone())
            }
            (Type::Bool, Data::Text(text)) if matches!(text.as_str(), "true" | "1") => true.into(),
            (Type::Bool, Data::Text(text)) if matches!(text.as_str(), "false" | "0") => false.into(),
            (Type::List(kind), Data::List(items)) => Value::list(items.iter().map(|item| kind.convert(item))),
            (Type::Tuple(kinds), Data::List(items)) if kinds.len() == items.len() => {
                Value::list(kinds.iter().zip(items.iter()).map(|(kind, item)| kind.convert(item)))
            }
            (Type::Map(kind), Data::Map(map)) => {
                Value::map(map.iter().map(|(key, item)| (key.clone(), kind.convert(item))))
            }
            (Type::Object(attributes), Data::Map(map)) => {
                let mut map = (**map).clone();
                for Attribute { name, kind, optional } in attributes {
                    let set = [map.get(name), optional.as_ref()].into_iter().flatten().find(|it| !it.is_null());
                    map.extend(set.map(|set| (name.clone(), kind.convert(set))));
                }
                map.into()
            }
            _ => value.clone(),
        };
        converted.at(value.span())
    }
}

impl Attribute {
    fn read(file: &File, name: Key, expression: &Expression) -> Result<Attribute, Problem> {
        let (kind, optional) = match call(expression).as_ref().map(|(name, arguments)| (*name, &arguments[..])) {
            Some(("optional", [kind])) => (*kind, Some(Value::NULL)),
            Some(("optional", [kind, default])) => (*kind, Some(file.value(default)?)),
            _ => (expression, None),
        };
        Ok(Attribute { name, kind: Type::read(file, kind)?, optional })
    }
}
