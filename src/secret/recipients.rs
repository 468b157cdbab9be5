//! The public keys that a model's secrets are encrypted to.

use std::io::Write;

use base64::Engine;

use crate::model::Settings;
use crate::problem::{Problem, refuse_unknown_keys};
use crate::sealed;
use crate::value::Value;

pub struct Recipients(Vec<Box<dyn age::Recipient>>);

impl Recipients {
    /// The entries of the setting `secrets:recipients`.
    pub fn listed(settings: &Settings) -> Result<&[Value], Problem> {
        let setting = settings.own("secrets");
        refuse_unknown_keys(setting, &["recipients"])?;
        Ok(setting.get("recipients").map_or(&[], Value::one_or_many))
    }

    pub fn of(settings: &Settings) -> Result<Recipients, Problem> {
        let read = |entry: &Value| -> Result<Box<dyn age::Recipient>, Problem> {
            let text = entry.to_text();
            if let Ok(recipient) = text.trim().parse::<age::x25519::Recipient>() {
                return Ok(Box::new(recipient));
            }
            if let Ok(recipient) = text.trim().parse::<age::pq::Recipient>() {
                return Ok(Box::new(recipient));
            }
            let unusable =
                Problem::new("this is not an age, ssh-ed25519 or ssh-rsa public key").at(entry.span(), "here");
            Ok(Box::new(text.trim().parse::<age::ssh::Recipient>().map_err(|_| unusable)?))
        };
        match Recipients::listed(settings)? {
            [] => {
                Err(Problem::new("the model lists no one to encrypt secrets to").help("`kmodel secret init` adds you"))
            }
            entries => entries.iter().map(read).collect::<Result<_, _>>().map(Recipients),
        }
    }

    /// `plain` as it is written in a model.
    pub fn seal(&self, plain: &str) -> Result<String, Problem> {
        let encrypt = || -> Result<Vec<u8>, Box<dyn std::error::Error>> {
            let encryptor = age::Encryptor::with_recipients(self.0.iter().map(AsRef::as_ref))?;
            let mut writer = encryptor.wrap_output(Vec::new())?;
            writer.write_all(plain.as_bytes())?;
            Ok(writer.finish()?)
        };
        let bytes = encrypt().map_err(|error| Problem::new(format!("cannot encrypt: {error}")))?;
        Ok(sealed::spell(&base64::prelude::BASE64_STANDARD.encode(bytes)))
    }
}
