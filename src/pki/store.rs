//! An authority's file: its certificate, and its key encrypted.

use std::path::Path;

use jiff::Timestamp;
use rcgen::KeyPair;

use super::{Authority, Certificate, pem_blocks, pem_text};
use crate::folders::AUTHORITIES;
use crate::problem::Problem;
use crate::secret::{Keyring, Recipients, Unsealer};
use crate::tree::Tree;
use crate::value::Value;
use crate::yaml::{self, Dialect, emit};
use crate::{record, save};

const FORMAT_VERSION: i64 = 1;

/// Stands in a dry run for the certificate of an authority that has no file yet.
pub const NOT_MADE_YET: &str = "-----BEGIN CERTIFICATE-----\nnot+made+yet\n-----END CERTIFICATE-----\n";

pub struct Stored {
    /// With any certificates above it.
    pub pem: String,
    pub certificate: Certificate,
    key: Value,
    /// Certificates that were issued until then are issued again.
    pub reissue_before: Option<Timestamp>,
}

impl Authority {
    pub fn path(&self) -> String {
        format!("{AUTHORITIES}/{}.yml", self.store)
    }

    /// None if it has not been made or imported yet.
    pub fn stored(&self, tree: &dyn Tree) -> Result<Option<Stored>, Problem> {
        let path = self.path();
        let Some(source) = tree.kind(&path).map(|_| tree.source(&path)).transpose()? else { return Ok(None) };
        let file = yaml::load(source, Dialect::Model)?.value;
        let wrong =
            |what: &str| Problem::new(format!("this is not an authority's file: {what}")).at(source.line_span(1), "");
        if file.get("version").and_then(Value::as_int) != Some(FORMAT_VERSION) {
            return Err(wrong(&format!("this kmodel reads version {FORMAT_VERSION}")));
        }
        let pem = file.get("certificate").map(Value::to_string).unwrap_or_default();
        let certificate = Certificate::from_pem(&pem).ok_or_else(|| wrong("it has no certificate"))?;
        let key = file.get("key").cloned().ok_or_else(|| wrong("it has no key"))?;
        let reissue_before = file
            .get("reissue_before")
            .map(|it| it.to_text().parse().map_err(|_| it.expected("`reissue_before`", "a time")));
        Ok(Some(Stored { pem, certificate, key, reissue_before: reissue_before.transpose()? }))
    }

    pub fn not_made(&self) -> Problem {
        Problem::new(format!("the authority `{}` has no file {} yet", self.name, self.path()))
            .at(self.name.span(), "declared here")
            .help("make it with `kmodel pki init`, or bring in an existing one with `kmodel pki import`")
    }

    /// A certificate for this authority, signed with its own key.
    pub fn self_signed(&self, key: &KeyPair) -> Result<String, Problem> {
        Ok(self.profile.params(self.lifetime)?.self_signed(key).map_err(super::failed)?.pem())
    }
}

impl Stored {
    /// Checks that `key` can sign for the first certificate of `pem`, and encrypts it.
    pub fn new(pem: &str, key: &KeyPair, recipients: &Recipients) -> Result<Stored, Problem> {
        let certificate = Certificate::from_pem(pem).filter(|certificate| certificate.profile.is_authority());
        let certificate = certificate.ok_or_else(|| Problem::new("this is not the PEM certificate of an authority"))?;
        certificate.sign(key, &rcgen::CertificateParams::default(), key)?;
        let mut blocks = pem_blocks(pem);
        blocks.retain(|block| block.tag() == "CERTIFICATE");
        let pem = pem_text(&blocks);
        Ok(Stored { pem, certificate, key: recipients.seal(&key.serialize_pem())?.into(), reissue_before: None })
    }

    pub fn open_key(&self, keyring: &Keyring) -> Result<KeyPair, Problem> {
        let pem = Unsealer::new(keyring)
            .value(&self.key)
            .map_err(|problems| problems.into_iter().next().expect("one error"))?;
        KeyPair::from_pem(&pem.to_text())
            .map_err(|_| Problem::new("this is not a private key").at(self.key.span(), "here"))
    }

    pub fn save(&self, path: &Path) -> Result<(), Problem> {
        let mut file =
            record! { "version" => FORMAT_VERSION, "certificate" => self.pem.as_str(), "key" => self.key.clone() };
        let mark = self.reissue_before.map(|moment| ("reissue_before".into(), format!("{moment:.0}").into()));
        file.as_map_mut().expect("a map").extend(mark);
        save::replace(path, &emit::document(&file))
    }
}
