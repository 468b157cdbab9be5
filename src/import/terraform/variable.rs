//! One `variable` block.

use hcl_edit::structure::{Block, Structure};

use super::hcl::File;
use super::types::Type;
use super::validation;
use crate::import::put;
use crate::problem::{Problem, Problems};
use crate::secret::Mask;
use crate::value::{Key, Map, Value};

const ARGUMENTS: [&str; 8] =
    ["type", "default", "description", "sensitive", "ephemeral", "nullable", "deprecated", "validation"];

pub struct Variable {
    pub name: Key,
    pub is_sensitive: bool,
    kind: Type,
    default: Option<Value>,
    description: Value,
    is_nullable: bool,
    is_deprecated: bool,
    validations: Vec<Value>,
}

impl Variable {
    pub fn read(file: &File, block: &Block, warnings: &mut Problems) -> Result<Variable, Problem> {
        let [label] = &block.labels[..] else {
            return Err(Problem::new("a variable needs one name").at(file.span(&block.ident), "here"));
        };
        if hcl_edit::Ident::try_new(label.as_str()).is_err() {
            return Err(Problem::new("this is not a valid name for a variable").at(file.span(label), "here"));
        }
        let mut variable = Variable {
            name: Key::new(label.as_str(), file.span(label)),
            is_sensitive: false,
            kind: Type::Any,
            default: None,
            description: Value::NULL,
            is_nullable: true,
            is_deprecated: false,
            validations: Vec::new(),
        };
        block.body.iter().try_for_each(|argument| variable.set(file, argument, warnings))?;
        variable.default = variable.default.take().map(|default| variable.kind.convert(&default));
        Ok(variable)
    }

    fn set(&mut self, file: &File, argument: &Structure, warnings: &mut Problems) -> Result<(), Problem> {
        let unknown = |name: &hcl_edit::Decorated<hcl_edit::Ident>| {
            let problem = Problem::new(format!("a variable has no `{}`", name.as_str()));
            Err(problem.at(file.span(name), "here").suggest(name.as_str(), ARGUMENTS))
        };
        let attribute = match argument {
            Structure::Attribute(attribute) => attribute,
            Structure::Block(block) if block.has_ident("default") => {
                self.default = Some(Value::from(file.entries(&block.body)?).at(file.span(&block.ident)));
                return Ok(());
            }
            Structure::Block(block) if block.has_ident("validation") => {
                match validation::schema(file, block, &self.name) {
                    Some(rule) => self.validations.push(rule),
                    None => {
                        let message = format!("this validation of `{}` is left to Terraform", self.name);
                        warnings.push(Problem::warning(message).at(file.span(&block.ident), "here"));
                    }
                }
                return Ok(());
            }
            Structure::Block(block) => return unknown(&block.ident),
        };
        let (name, value) = (attribute.key.as_str(), || file.value(&attribute.value));
        let switch = || {
            let value = Type::Bool.convert(&value()?);
            value.as_bool().ok_or_else(|| value.expected(&format!("`{name}`"), "true or false"))
        };
        match name {
            "type" => self.kind = Type::read(file, &attribute.value)?,
            "default" => self.default = Some(value()?),
            "description" => self.description = file.prose(&attribute.value)?.trim().into(),
            "sensitive" | "ephemeral" => self.is_sensitive |= switch()?,
            "nullable" => self.is_nullable = switch()?,
            "deprecated" => self.is_deprecated = true,
            _ => return unknown(&attribute.key),
        }
        Ok(())
    }

    pub fn is_required(&self) -> bool {
        self.default.is_none()
    }

    /// A contract is plain text, so such a default goes among the values, where it is encrypted.
    fn has_secret_default(&self) -> bool {
        let is_masked = |default: &Value| {
            let mut mask = Mask::default();
            mask.learn(default);
            mask.value(&[&self.name], default) != *default
        };
        self.default.as_ref().is_some_and(|default| !default.is_null() && (self.is_sensitive || is_masked(default)))
    }

    /// Gives its value in `values` the form that the module would see.
    pub fn settle(&self, values: &mut Map) {
        let given = values.get(&self.name).map(|value| self.kind.convert(value));
        let value = match given {
            Some(null) if null.is_null() && !self.is_nullable => self.default.clone().or(Some(null)),
            None if self.has_secret_default() => self.default.clone(),
            given => given,
        };
        values.extend(value.map(|value| (self.name.clone(), value)));
    }

    pub fn schema(&self) -> Value {
        let mut schema = self.kind.schema(self.is_nullable, self.is_sensitive);
        put(&mut schema, "description", self.description.clone());
        put(&mut schema, "secret", self.is_sensitive.then_some(true).into());
        put(&mut schema, "deprecated", self.is_deprecated.then_some(true).into());
        put(&mut schema, "allOf", Some(Value::from(self.validations.clone())).filter(Value::is_truthy).into());
        let default = self.default.clone().filter(|_| !self.has_secret_default());
        schema
            .as_map_mut()
            .into_iter()
            .for_each(|rules| rules.extend(default.clone().map(|it| ("default".into(), it))));
        schema
    }
}
