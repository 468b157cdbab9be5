//! Translates the usual conditions of `validation` blocks to JSON Schema.

use hcl_edit::expr::{BinaryOperator as Operator, Expression, TraversalOperator, UnaryOperator};
use hcl_edit::structure::Block;

use super::hcl::File;
use super::types::call;
use crate::import::put;
use crate::record;
use crate::value::Value;

/// What RE2 and JSON Schema's patterns read differently.
const FOREIGN_PATTERNS: [&str; 9] = ["[:", "(?i", "(?s", "(?m", "(?P", r"\A", r"\z", r"\p", r"\Q"];

/// None if any part of the condition has no translation.
pub fn schema(file: &File, block: &Block, variable: &str) -> Option<Value> {
    let condition = &block.body.get_attribute("condition")?.value;
    let mut rule = Translator { file, variable }.rule(condition)?;
    let message = block.body.get_attribute("error_message").and_then(|message| file.value(&message.value).ok());
    put(&mut rule, "message", message.into());
    Some(rule)
}

struct Translator<'a> {
    file: &'a File,
    variable: &'a str,
}

impl Translator<'_> {
    fn is_own(&self, expression: &Expression) -> bool {
        expression.as_traversal().is_some_and(|path| {
            path.expr.as_variable().is_some_and(|root| root.as_str() == "var")
                && matches!(&path.operators[..], [step] if matches!(&**step, TraversalOperator::GetAttr(name) if name.as_str() == self.variable))
        })
    }

    fn constant(&self, expression: &Expression) -> Option<Value> {
        self.file.value(expression).ok()
    }

    fn rule(&self, expression: &Expression) -> Option<Value> {
        match expression {
            Expression::Parenthesis(inner) => self.rule(inner.inner()),
            Expression::UnaryOp(it) if *it.operator == UnaryOperator::Not => {
                Some(record! { "not" => self.rule(&it.expr)? })
            }
            Expression::BinaryOp(it) => self.binary(&it.lhs_expr, *it.operator, &it.rhs_expr),
            _ => match call(expression).as_ref().map(|(name, arguments)| (*name, &arguments[..]))? {
                ("contains", [choices, subject]) if self.is_own(subject) => {
                    Some(record! { "enum" => self.constant(choices).filter(|it| it.as_list().is_some())? })
                }
                ("can", [attempt]) => self.pattern(attempt),
                _ => None,
            },
        }
    }

    fn pattern(&self, attempt: &Expression) -> Option<Value> {
        let (name, arguments) = call(attempt)?;
        let ("regex", [pattern, subject]) = (name, &arguments[..]) else { return None };
        let is_portable =
            |text: &str| regex::Regex::new(text).is_ok() && !FOREIGN_PATTERNS.iter().any(|it| text.contains(it));
        let pattern =
            self.constant(pattern).filter(|it| it.as_str().is_some_and(is_portable) && self.is_own(subject))?;
        Some(record! { "type" => "string", "pattern" => pattern })
    }

    fn binary(&self, left: &Expression, operator: Operator, right: &Expression) -> Option<Value> {
        if let Operator::And | Operator::Or = operator {
            let keyword = if operator == Operator::And { "allOf" } else { "anyOf" };
            return Some(record! { keyword => vec![self.rule(left)?, self.rule(right)?] });
        }
        let limit = self.constant(right)?;
        if call(left).is_some_and(|(name, arguments)| name == "length" && arguments.iter().all(|it| self.is_own(it))) {
            return length(operator, limit.as_int()?);
        }
        let keyword = match operator {
            _ if !self.is_own(left) => return None,
            Operator::Eq => return Some(record! { "const" => limit }),
            Operator::NotEq => return Some(record! { "not" => record! { "const" => limit } }),
            Operator::GreaterEq => "minimum",
            Operator::Greater => "exclusiveMinimum",
            Operator::LessEq => "maximum",
            Operator::Less => "exclusiveMaximum",
            _ => return None,
        };
        serde_json::Value::from(&limit).is_number().then(|| record! { keyword => limit })
    }
}

fn length(operator: Operator, limit: i64) -> Option<Value> {
    let (ends, limit): (&[&str], i64) = match operator {
        Operator::Eq => (&["min", "max"], limit),
        Operator::GreaterEq => (&["min"], limit),
        Operator::Greater => (&["min"], limit.checked_add(1)?),
        Operator::LessEq => (&["max"], limit),
        Operator::Less => (&["max"], limit.checked_sub(1)?),
        _ => return None,
    };
    let keywords = ends.iter().flat_map(|end| ["Length", "Items", "Properties"].map(|what| format!("{end}{what}")));
    (limit >= 0).then(|| Value::map(keywords.map(|keyword| (keyword, limit))))
}
