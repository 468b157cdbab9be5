//! Constant values in HCL, with their places.

use hcl_edit::expr::{BinaryOperator, Expression, ObjectKey, UnaryOperator};
use hcl_edit::structure::{Body, Structure};
use hcl_edit::template::Element;

use crate::problem::Problem;
use crate::source::{Source, Span};
use crate::value::{Data, Key, Map, Value};

pub struct File {
    source: &'static Source,
    pub body: Body,
}

impl File {
    pub fn parse(source: &'static Source) -> Result<File, Problem> {
        // The parser wants a line break after a heredoc's end.
        let body = hcl_edit::parser::parse_body(&format!("{}\n", source.text)).map_err(|error| {
            // The line is not quoted, as nothing tells yet whether it holds a secret.
            let place = error.location();
            Problem::new(format!(
                "{}:{}:{}: invalid HCL: {}",
                source.name,
                place.line(),
                place.column(),
                error.message()
            ))
        })?;
        Ok(File { source, body })
    }

    pub fn span(&self, item: &dyn hcl_edit::Span) -> Span {
        item.span().map_or(Span::NONE, |bytes| self.source.span(bytes))
    }

    /// A body's attributes. Before Terraform 0.12, a map could be written as a block too.
    pub fn entries(&self, body: &Body) -> Result<Map, Problem> {
        let entry = |structure: &Structure| match structure {
            Structure::Attribute(it) => Ok((Key::new(it.key.as_str(), self.span(&it.key)), self.value(&it.value)?)),
            Structure::Block(it) if it.labels.is_empty() => {
                let span = self.span(&it.ident);
                Ok((Key::new(it.ident.as_str(), span), Value::from(self.entries(&it.body)?).at(span)))
            }
            Structure::Block(it) => Err(Problem::new("this is not a value")
                .at(self.span(&it.ident), "here")
                .help("variables are declared in files whose names end in .tf")),
        };
        without_repeats(body.iter().map(entry))
    }

    pub fn key(&self, key: &ObjectKey) -> Result<Key, Problem> {
        match key {
            ObjectKey::Ident(name) => Ok(Key::new(name.as_str(), self.span(name))),
            ObjectKey::Expression(expression) => Ok(Key::new(self.value(expression)?.to_text(), self.span(expression))),
        }
    }

    /// Text for people, in which Terraform 0.11 left `${…}` as it stands.
    pub fn prose(&self, expression: &Expression) -> Result<String, Problem> {
        let as_written = |element: &Element| match element.as_literal() {
            Some(text) => text.as_str().to_owned(),
            None => self.span(element).text().to_owned(),
        };
        Ok(match expression {
            Expression::StringTemplate(template) => template.iter().map(as_written).collect(),
            Expression::HeredocTemplate(heredoc) => heredoc.template.iter().map(as_written).collect(),
            _ => self.value(expression)?.as_str().unwrap_or_default().to_owned(),
        })
    }

    pub fn value(&self, expression: &Expression) -> Result<Value, Problem> {
        let span = self.span(expression);
        let not_constant = || {
            Problem::new(format!("{span}: this value is not a constant"))
                .help("write the value out, with text in quotes and `$${` for a literal `${`")
        };
        let text = |elements: &mut dyn Iterator<Item = &Element>| {
            elements
                .map(|it| it.as_literal().map(|text| text.as_str()))
                .collect::<Option<String>>()
                .ok_or_else(not_constant)
        };
        let integer = |operand: &Expression| self.value(operand)?.as_int().ok_or_else(not_constant);
        let value: Value = match expression {
            Expression::Null(_) => Value::NULL,
            Expression::Bool(value) => (**value).into(),
            Expression::Number(number) => match (number.as_i64(), number.as_u64()) {
                (Some(small), _) if !number.is_f64() => small.into(),
                (_, Some(large)) if !number.is_f64() => Data::BigInt(large.to_string().into()).into(),
                _ => number.as_f64().ok_or_else(not_constant)?.into(),
            },
            Expression::String(value) => value.as_str().into(),
            Expression::StringTemplate(template) => text(&mut template.iter())?.into(),
            Expression::HeredocTemplate(heredoc) => text(&mut heredoc.template.iter())?.into(),
            Expression::Parenthesis(inner) => self.value(inner.inner())?,
            Expression::Array(items) => {
                items.iter().map(|item| self.value(item)).collect::<Result<Vec<_>, _>>()?.into()
            }
            Expression::Object(object) => {
                without_repeats(object.iter().map(|(key, item)| Ok((self.key(key)?, self.value(item.expr())?))))?.into()
            }
            Expression::UnaryOp(it) if *it.operator == UnaryOperator::Neg => match *self.value(&it.expr)?.data() {
                Data::Float(number) => (-number).into(),
                Data::Int(number) => number.checked_neg().ok_or_else(not_constant)?.into(),
                _ => return Err(not_constant()),
            },
            Expression::BinaryOp(it) if *it.operator == BinaryOperator::Mul => {
                integer(&it.lhs_expr)?.checked_mul(integer(&it.rhs_expr)?).ok_or_else(not_constant)?.into()
            }
            _ => return Err(not_constant()),
        };
        Ok(value.at(span))
    }
}

fn without_repeats(entries: impl Iterator<Item = Result<(Key, Value), Problem>>) -> Result<Map, Problem> {
    let mut map = Map::default();
    for entry in entries {
        let (key, value) = entry?;
        if map.insert(key.clone(), value).is_some() {
            return Err(Problem::new(format!("{}: `{key}` is written twice", key.span())));
        }
    }
    Ok(map)
}
