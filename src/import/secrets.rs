//! Finds and encrypts the secrets of a definition.

use super::Format;
use crate::contract::Contract;
use crate::problem::{Problem, Problems};
use crate::sealed;
use crate::secret::Mask;
use crate::source::Span;
use crate::value::{Key, Value, json};

/// Sections of a plan or a user cluster that hold names and paths, which only look like secrets.
const PUBLIC_SECTIONS: [&str; 4] = ["labels", "taints", "fileRef", "ssh"];

/// Where a definition's secrets are written. Another field that happens to say the same is no secret.
pub struct Secrets(foldhash::HashSet<Span>);

impl Secrets {
    /// Those that the contract declares, and the text that kmodel would mask.
    pub fn find(format: Format, schema: &Value, parameters: &Value) -> Result<Secrets, Problem> {
        let mut places = foldhash::HashSet::default();
        Contract::read(schema)?.each_secret(parameters, &mut |secret| {
            secret.each_scalar(&mut |_, scalar| _ = places.insert(scalar.span()));
        });
        let (by_name, mut by_place) = (Mask::default(), Mask::default());
        by_place.learn(parameters);
        parameters.each_scalar(&mut |keys: &[&Key], scalar| {
            let Some(text) = scalar.as_str() else { return };
            let is_public =
                format != Format::Terraform && keys.iter().any(|key| PUBLIC_SECTIONS.contains(&key.as_str()));
            let stand_in = Value::from(0_i64).at(scalar.span());
            let is_named = !is_public && by_place.value(keys, &stand_in) != stand_in;
            // Text that looks encrypted comes back as it is only from inside an encrypted value.
            if is_named || by_name.text(text) != text || sealed::is_in(text) {
                places.insert(scalar.span());
            }
        });
        Ok(Secrets(places))
    }

    fn holds(&self, scalar: &Value) -> bool {
        let has_content = !scalar.is_null() && scalar.as_bool().is_none() && scalar.as_str() != Some("");
        has_content && self.0.contains(&scalar.span())
    }

    /// The secrets among `parameters`.
    pub fn values(&self, parameters: &Value) -> Value {
        let mut found = Vec::new();
        parameters.each_scalar(&mut |_, scalar| found.extend(self.holds(scalar).then(|| scalar.clone())));
        found.into()
    }

    pub fn seal(
        &self,
        parameters: &Value,
        encrypt: &dyn Fn(&str) -> Result<String, Problem>,
    ) -> Result<Value, Problems> {
        let mut problems = Problems::default();
        let sealed = parameters.map_scalars(&mut |_, scalar| {
            let text = || scalar.as_str().map_or_else(|| json::compact(scalar), str::to_owned);
            let encrypted = self.holds(scalar).then(|| encrypt(&text()))?;
            encrypted.map_err(|problem| problems.push(problem)).ok().map(|text| Value::from(text).at(scalar.span()))
        });
        problems.or_ok(sealed)
    }
}
