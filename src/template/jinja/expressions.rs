//! The half of the rewrite that prints expressions.

use super::rewrite::{Printer, Use, quote};
use crate::template::python::methods::is_method_name;
use minijinja::machinery::Span;
use minijinja::machinery::ast::{self, BinOpKind, CallArg, CompareOpKind, Expr, UnaryOpKind};

impl<'a> Printer<'a> {
    /// Prints an expression that binds at least as tightly as a filter.
    pub fn expression(&mut self, expression: &Expr<'a>) {
        let span = expression.span();
        self.anchor(span);
        match expression {
            Expr::Var(variable) => {
                self.macros.iter_mut().for_each(|read| read.extend([variable.id]));
                self.put(variable.id);
            }
            Expr::Const(constant) => self.constant(&constant.value, span),
            Expr::List(list) => self.literal("[", list.items.iter(), "]|_list"),
            Expr::Tuple(tuple) => self.literal("[", tuple.items.iter(), "]|_tuple"),
            Expr::Map(map) => {
                self.literal("[", map.keys.iter().zip(&map.values).flat_map(|(key, value)| [key, value]), "]|_dict")
            }
            Expr::Slice(slice) => {
                let bounds = [&slice.start, &slice.stop, &slice.step].map(Option::as_ref);
                self.helper(&slice.expr, "_slice", &bounds, span);
            }
            Expr::UnaryOp(operation) => {
                self.put(if matches!(operation.op, UnaryOpKind::Not) { "(not " } else { "(-(" });
                self.expression(&operation.expr);
                self.put(if matches!(operation.op, UnaryOpKind::Not) { ")" } else { "))" });
            }
            Expr::BinOp(operation) => self.binary(&operation.left, operation.op, &operation.right, span),
            Expr::Compare(chain) => self.comparisons(chain),
            Expr::IfExpr(choice) => {
                self.put("(");
                self.expression(&choice.true_expr);
                self.put(" if ");
                self.expression(&choice.test_expr);
                self.put(" else ");
                match &choice.false_expr {
                    Some(otherwise) => self.expression(otherwise),
                    None => self.put("_kmodel_omitted"),
                }
                self.put(")");
            }
            Expr::Filter(filter) => {
                if let Some(input) = &filter.expr {
                    self.expression(input);
                    self.put("|");
                }
                self.note_use(true, filter.name.into(), span);
                self.anchor(span);
                self.put(filter.name);
                self.arguments(&filter.args);
            }
            Expr::Test(test) => {
                self.expression(&test.expr);
                self.put(" is ");
                self.anchor(span);
                self.put(test.name);
                self.arguments(&test.args);
            }
            Expr::GetAttr(attribute) if is_method_name(attribute.name) => {
                self.expression(&attribute.expr);
                self.put(&format!("|_attribute('{}')", attribute.name));
            }
            Expr::GetAttr(attribute) => self.attribute(attribute),
            Expr::GetItem(item) => {
                self.operand(&item.expr);
                self.put("[");
                self.expression(&item.subscript_expr);
                self.anchor(span);
                self.put("]");
            }
            Expr::Call(call) => self.call(call),
        }
    }

    /// Prints an expression that `.`, `[` or `(` may follow.
    fn operand(&mut self, expression: &Expr<'a>) {
        let is_tight = match expression {
            Expr::GetAttr(attribute) => !is_method_name(attribute.name),
            other => matches!(other, Expr::Var(_) | Expr::GetItem(_) | Expr::Call(_)),
        };
        self.put(if is_tight { "" } else { "(" });
        self.expression(expression);
        self.put(if is_tight { "" } else { ")" });
    }

    fn attribute(&mut self, attribute: &ast::Spanned<ast::GetAttr<'a>>) {
        self.operand(&attribute.expr);
        self.anchor(attribute.span());
        self.put(".");
        self.put(attribute.name);
    }

    fn constant(&mut self, value: &minijinja::Value, span: Span) {
        match value.as_str() {
            Some(text) => self.put(&quote(text)),
            None if f64::try_from(value.clone()).is_ok_and(f64::is_infinite) => {
                self.refuse("this number is too large", span)
            }
            None => self.put(&value.to_string()),
        }
    }

    fn literal<'e>(&mut self, open: &str, items: impl Iterator<Item = &'e Expr<'a>>, close: &str)
    where
        'a: 'e,
    {
        self.put(open);
        for item in items {
            self.expression(item);
            self.put(",");
        }
        self.put(close);
    }

    /// Prints `input|name(arguments)`, with `none` for an absent argument.
    pub fn helper(&mut self, input: &Expr<'a>, name: &str, arguments: &[Option<&Expr<'a>>], span: Span) {
        self.expression(input);
        self.put("|");
        self.anchor(span);
        self.put(name);
        self.put("(");
        for argument in arguments {
            match argument {
                Some(argument) => self.expression(argument),
                None => self.put("none"),
            }
            self.put(",");
        }
        self.anchor(span);
        self.put(")");
    }

    fn binary(&mut self, left: &Expr<'a>, operator: BinOpKind, right: &Expr<'a>, span: Span) {
        let spelling = match operator {
            BinOpKind::ScAnd => " and ",
            BinOpKind::ScOr => " or ",
            BinOpKind::Eq => " == ",
            BinOpKind::Ne => " != ",
            BinOpKind::Sub => " - ",
            BinOpKind::Lt => "_lt",
            BinOpKind::Lte => "_le",
            BinOpKind::Gt => "_gt",
            BinOpKind::Gte => "_ge",
            BinOpKind::In => "_in",
            BinOpKind::Add => "_add",
            BinOpKind::Mul => "_multiply",
            BinOpKind::Div => "_divide",
            BinOpKind::FloorDiv => "_floor_divide",
            BinOpKind::Rem => "_modulo",
            BinOpKind::Pow => "_power",
            BinOpKind::Concat => "_concat",
        };
        if spelling.starts_with('_') {
            return self.helper(left, spelling, &[Some(right)], span);
        }
        self.put("(");
        self.without_brackets(left, spelling);
        self.put(spelling);
        self.expression(right);
        self.put(")");
    }

    /// Prints the left side of `a or b or c` bare, since the parser limits how deep brackets nest.
    fn without_brackets(&mut self, left: &Expr<'a>, spelling: &str) {
        match left {
            Expr::BinOp(inner)
                if matches!((inner.op, spelling), (BinOpKind::ScOr, " or ") | (BinOpKind::ScAnd, " and ")) =>
            {
                self.without_brackets(&inner.left, spelling);
                self.put(spelling);
                self.expression(&inner.right);
            }
            _ => self.expression(left),
        }
    }

    /// `a < b < c` becomes `a < b and b < c`.
    fn comparisons(&mut self, chain: &ast::Spanned<ast::Compare<'a>>) {
        let printed_before = self.out.text.len();
        let mut left = &chain.expr;
        self.put("(true");
        for step in &chain.ops {
            if matches!(left, Expr::Compare(_)) || self.out.text.len() - printed_before > 1 << 16 {
                return self.refuse("chained comparisons cannot be nested", chain.span());
            }
            let (joint, operator) = match step.op {
                CompareOpKind::Eq => (" and ", BinOpKind::Eq),
                CompareOpKind::Ne => (" and ", BinOpKind::Ne),
                CompareOpKind::Lt => (" and ", BinOpKind::Lt),
                CompareOpKind::Lte => (" and ", BinOpKind::Lte),
                CompareOpKind::Gt => (" and ", BinOpKind::Gt),
                CompareOpKind::Gte => (" and ", BinOpKind::Gte),
                CompareOpKind::In => (" and ", BinOpKind::In),
                CompareOpKind::NotIn => (" and not ", BinOpKind::In),
            };
            self.put(joint);
            self.binary(left, operator, &step.expr, chain.span());
            left = &step.expr;
        }
        self.put(")");
    }

    pub fn call(&mut self, call: &ast::Spanned<ast::Call<'a>>) {
        if let Some(name) = salt_function(&call.expr) {
            self.note_use(false, name, call.expr.span());
        }
        match &call.expr {
            Expr::GetAttr(method) => self.attribute(method),
            callee => self.operand(callee),
        }
        self.arguments(&call.args);
        self.out.text.pop();
        self.anchor(call.span());
        self.put(")");
    }

    fn arguments(&mut self, arguments: &[CallArg<'a>]) {
        self.put("(");
        for argument in arguments {
            let (prefix, value) = match argument {
                CallArg::Pos(value) => (String::new(), value),
                CallArg::Kwarg(name, value) => (format!("{name}="), value),
                CallArg::PosSplat(value) => ("*".into(), value),
                CallArg::KwargSplat(value) => ("**".into(), value),
            };
            self.put(&prefix);
            self.expression(value);
            self.put(",");
        }
        self.put(")");
    }

    fn note_use(&mut self, is_filter: bool, name: String, span: Span) {
        let range = self.original(span);
        self.out.uses.push(Use { is_filter, name, range });
    }
}

/// The function that `salt['a.b']` or `salt.a.b` names.
fn salt_function(callee: &Expr) -> Option<String> {
    let is_salt = |expression: &Expr| matches!(expression, Expr::Var(variable) if variable.id == "salt");
    match callee {
        Expr::GetItem(item) if is_salt(&item.expr) => Some(item.subscript_expr.as_const()?.as_str()?.to_owned()),
        Expr::GetAttr(function) => match &function.expr {
            // Formulas also name a variable `salt`, and call a dict's methods on its members.
            Expr::GetAttr(module)
                if is_salt(&module.expr) && (!is_method_name(function.name) || module.name == "pillar") =>
            {
                Some(format!("{}.{}", module.name, function.name))
            }
            _ => None,
        },
        _ => None,
    }
}
