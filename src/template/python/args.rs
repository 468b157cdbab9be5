//! Arguments bound by position or by name, as in a Python call.

use super::{Result, Value, defined, expected, fault, operators, text_of};
use minijinja::value::Kwargs;

#[derive(Debug, Default, Clone)]
pub struct Args {
    pub positional: Vec<Value>,
    pub named: Vec<(String, Value)>,
}

impl Args {
    /// Splits MiniJinja's argument list, whose last item holds the keywords.
    pub fn from_call(values: &[Value]) -> Args {
        let Some((keywords, positional)) = values.split_last().filter(|(last, _)| last.is_kwargs()) else {
            return Args { positional: values.to_vec(), named: Vec::new() };
        };
        let pairs = keywords.as_object().and_then(|map| map.try_iter_pairs());
        Args {
            positional: positional.to_vec(),
            named: pairs.into_iter().flatten().map(|(name, value)| (name.to_string(), value)).collect(),
        }
    }

    pub fn into_call(mut self) -> Vec<Value> {
        if !self.named.is_empty() {
            self.positional.push(Kwargs::from_iter(self.named).into());
        }
        self.positional
    }

    /// Takes out one keyword-only argument.
    pub fn take(&mut self, name: &'static str) -> Arg {
        let found = self.named.iter().position(|(given, _)| given == name);
        Arg { name, value: found.map(|index| self.named.remove(index).1) }
    }

    /// Matches the arguments to these parameters. Any other argument is an error, never ignored.
    pub fn bind<const N: usize>(self, names: [&'static str; N]) -> Result<[Arg; N]> {
        if self.positional.len() > N {
            return Err(fault(format!("takes at most {N} arguments here, not {}", self.positional.len())));
        }
        let mut positional = self.positional.into_iter();
        let mut bound = names.map(|name| Arg { name, value: positional.next() });
        for (name, value) in self.named {
            let Some(arg) = bound.iter_mut().find(|arg| arg.name == name) else {
                return Err(fault(format!("the argument `{name}` is not supported; there are: {}", names.join(", "))));
            };
            if arg.value.replace(value).is_some() {
                return Err(fault(format!("the argument `{name}` is given twice")));
            }
        }
        Ok(bound)
    }

    /// The positional arguments of a function that takes any number of them.
    pub fn rest(mut self) -> Result<Vec<Value>> {
        let positional = std::mem::take(&mut self.positional);
        self.bind([])?;
        Ok(positional)
    }
}

#[derive(Debug)]
pub struct Arg {
    name: &'static str,
    value: Option<Value>,
}

impl Arg {
    /// The argument as it was passed, even if it is undefined.
    pub fn passed(&self) -> Option<&Value> {
        self.value.as_ref()
    }

    /// The argument, unless it is left out or `None`.
    pub fn given(&self) -> Result<Option<&Value>> {
        self.passed().filter(|value| !value.is_none()).map(defined).transpose()
    }

    pub fn value(&self) -> Result<&Value> {
        defined(self.passed().ok_or_else(|| fault(format!("the argument `{}` is missing", self.name)))?)
    }

    pub fn or(&self, default: impl Into<Value>) -> Value {
        self.value.clone().unwrap_or_else(|| default.into())
    }

    pub fn text(&self) -> Result<&str> {
        text_of(self.value()?)
    }

    pub fn optional_text(&self) -> Result<Option<&str>> {
        self.given()?.map(text_of).transpose()
    }

    pub fn text_or<'a>(&'a self, default: &'a str) -> Result<&'a str> {
        Ok(self.optional_text()?.unwrap_or(default))
    }

    pub fn flag(&self, default: bool) -> Result<bool> {
        self.passed().map_or(Ok(default), |value| Ok(defined(value)?.is_true()))
    }

    pub fn int(&self) -> Result<i64> {
        let value = self.value()?;
        let whole = operators::as_integer(value).and_then(|number| i64::try_from(number).ok());
        whole.ok_or_else(|| expected(&format!("an integer for `{}`", self.name), value))
    }

    pub fn optional_int(&self) -> Result<Option<i64>> {
        self.given()?.map(|_| self.int()).transpose()
    }

    pub fn int_or(&self, default: i64) -> Result<i64> {
        Ok(self.optional_int()?.unwrap_or(default))
    }
}
