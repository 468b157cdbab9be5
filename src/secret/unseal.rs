//! Opens the secrets in a pillar.

use std::sync::{Arc, LazyLock};

use super::{Keyring, Mask, generate};
use crate::model::Node;
use crate::problem::{Problem, Problems};
use crate::sealed::{self, Sealed};
use crate::value::{Key, Value};

const PARAMS: &str = "_param";

type Question<'a> = Box<dyn FnOnce() -> bool + Send + 'a>;

pub struct Unsealer<'a> {
    keyring: &'a Keyring,
    /// Finding this out may read every state file, so it waits for the first secret in `_param`.
    opens_params: LazyLock<bool, Question<'a>>,
    /// For a dry run: a secret that is yet to be generated gets a value that nothing keeps.
    stands_in: bool,
}

impl<'a> Unsealer<'a> {
    pub fn new(keyring: &'a Keyring) -> Unsealer<'a> {
        Unsealer { keyring, opens_params: LazyLock::new(Box::new(|| true)), stands_in: false }
    }

    /// Leaves `_param` closed unless the states `mention` it: it holds a whole cluster's secrets, of which a node uses few.
    pub fn for_states(self, mention: impl FnOnce(&str) -> bool + Send + 'a, dry: bool) -> Unsealer<'a> {
        Unsealer { opens_params: LazyLock::new(Box::new(|| mention(PARAMS))), stands_in: dry, ..self }
    }

    /// Opens a node's parameters and exports, and teaches `mask` what they held.
    pub fn node(&self, node: &mut Node, mask: &mut Mask) -> Result<(), Problems> {
        let parameters = self.open(&node.parameters, mask, &mut node.warnings);
        (node.parameters, node.exports) = (parameters?, self.open(&node.exports, mask, &mut node.warnings)?);
        Ok(())
    }

    /// Teaches `mask` those of a node's secrets that the user's keys open, and tells whether these are all.
    pub fn teach(&self, node: &Node, mask: &mut Mask) -> bool {
        self.open(&node.parameters, mask, &mut Problems::default()).is_ok()
    }

    pub fn value(&self, value: &Value) -> Result<Value, Problems> {
        self.open(value, &mut Mask::default(), &mut Problems::default())
    }

    fn open(&self, value: &Value, mask: &mut Mask, warnings: &mut Problems) -> Result<Value, Problems> {
        let mut errors = Problems::default();
        let opened = value.map_scalars(&mut |keys: &[&Key], scalar| {
            let text = scalar.as_str().filter(|text| sealed::is_in(text) && self.is_used(keys))?;
            let open = |range: std::ops::Range<usize>, sealed: Sealed<'_>| {
                let place = |problem: Problem| problem.at(scalar.span().narrow_to(&text[range.clone()]), "here");
                let plain: Arc<str> = match (self.keyring.open(sealed), sealed) {
                    (Err(missing), Sealed::Placeholder(kind)) if self.stands_in => {
                        warnings.push(place(Problem::warning(format!("{missing}; `kmodel secret generate` does it"))));
                        generate::generate(kind).map_err(place)?.into()
                    }
                    (plain, _) => plain.map_err(place)?,
                };
                mask.add_decrypted(&plain);
                Ok(Some(plain.to_string()))
            };
            sealed::replace(text, open)
                .map_err(|problem| errors.push(problem))
                .ok()
                .map(|text| Value::from(text).at(scalar.span()))
        });
        errors.or_ok(opened)
    }

    fn is_used(&self, keys: &[&Key]) -> bool {
        keys.first().is_none_or(|key| key.as_str() != PARAMS) || *self.opens_params
    }
}
