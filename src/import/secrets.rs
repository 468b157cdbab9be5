//! Finds and encrypts the secrets of a definition.

use crate::contract::Contract;
use crate::problem::{Problem, Problems};
use crate::secret::{Mask, sealed};
use crate::value::{Key, Value};

/// Sections of names and paths, which only look like secrets.
const PUBLIC_SECTIONS: [&str; 4] = ["labels", "taints", "fileRef", "ssh"];

/// Knows the values that the contract calls secret.
pub fn declared(schema: &Value, parameters: &Value) -> Result<Mask, Problem> {
    let mut mask = Mask::default();
    Contract::read(schema)?.each_secret(parameters, &mut |secret| mask.add_value(secret));
    Ok(mask)
}

/// Encrypts what is declared secret, and the text that kmodel would mask.
pub fn seal(
    parameters: &Value,
    declared: &Mask,
    encrypt: &dyn Fn(&str) -> Result<String, Problem>,
) -> Result<Value, Problems> {
    let mut problems = Problems::default();
    let sealed = parameters.map_scalars(&mut |keys: &[&Key], scalar| {
        let is_public = keys.iter().skip(2).any(|key| PUBLIC_SECTIONS.contains(&key.as_str()));
        let names = if is_public || scalar.as_str().is_none() { &[] } else { keys };
        let text = scalar.as_str().map_or_else(|| crate::value::json::compact(scalar), str::to_owned);
        // Text that looks encrypted comes back as it is only from inside an encrypted value.
        let is_secret = declared.value(names, scalar) != *scalar || sealed::is_in(&text);
        let has_content = !text.is_empty() && !scalar.is_null() && scalar.as_bool().is_none();
        let encrypted = (is_secret && has_content).then(|| encrypt(&text))?;
        encrypted.map_err(|problem| problems.push(problem)).ok().map(|text| Value::from(text).at(scalar.span()))
    });
    problems.or_ok(sealed)
}
