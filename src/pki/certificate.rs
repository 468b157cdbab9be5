//! A certificate that exists.

use jiff::Timestamp;
use x509_parser::prelude::X509Certificate;

use super::profile::BACKDATING;
use super::{Profile, PublicKey};

/// The PEM blocks of `text`, also if its line breaks were taken out, as Salt formulas do.
pub fn pem_blocks(text: &str) -> Vec<pem::Pem> {
    pem::parse_many(text).unwrap_or_default()
}

pub fn pem_text(blocks: &[pem::Pem]) -> String {
    blocks
        .iter()
        .map(|block| pem::encode_config(block, pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF)))
        .collect()
}

#[derive(Clone)]
pub struct Certificate {
    der: Vec<u8>,
    pub profile: Profile,
    pub key: Option<PublicKey>,
    pub issued: Timestamp,
    pub ends: Timestamp,
}

impl Certificate {
    /// The first certificate of `text`.
    pub fn from_pem(text: &str) -> Option<Certificate> {
        let der = pem_blocks(text).into_iter().find(|block| block.tag() == "CERTIFICATE")?.into_contents();
        let parsed = x509_parser::parse_x509_certificate(&der).ok()?.1;
        let moment =
            |time: x509_parser::time::ASN1Time| Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX);
        let (starts, ends) = (moment(parsed.validity().not_before), moment(parsed.validity().not_after));
        let (profile, key) = (Profile::of(&parsed), PublicKey::of(parsed.public_key()));
        Some(Certificate { profile, key, issued: starts.saturating_add(BACKDATING).ok()?, ends, der })
    }

    fn parsed(&self) -> X509Certificate<'_> {
        x509_parser::parse_x509_certificate(&self.der).expect("it was read before").1
    }

    pub fn is_signed_by(&self, issuer: &Certificate) -> bool {
        let (own, issuer) = (self.parsed(), issuer.parsed());
        own.issuer().as_raw() == issuer.subject().as_raw() && own.verify_signature(Some(issuer.public_key())).is_ok()
    }

    /// Certificates name their issuer's key by this identifier.
    pub fn has_key_id_of(&self, other: &Certificate) -> bool {
        let id = |certificate: &Certificate| {
            let parsed = certificate.parsed();
            let extension =
                parsed.get_extension_unique(&x509_parser::oid_registry::OID_X509_EXT_SUBJECT_KEY_IDENTIFIER);
            extension.ok().flatten().map(|extension| extension.value.to_vec())
        };
        id(self) == id(other)
    }

    /// Signs a certificate for `key` with this one's private key.
    pub fn sign(
        &self,
        signer: &impl rcgen::SigningKey,
        params: &rcgen::CertificateParams,
        key: &impl rcgen::PublicKeyData,
    ) -> Result<String, crate::problem::Problem> {
        let issuer = rcgen::Issuer::from_ca_cert_der(&self.der.as_slice().into(), signer).map_err(super::failed)?;
        let signed = params.signed_by(key, &issuer).map_err(super::failed)?.pem();
        match Certificate::from_pem(&signed) {
            Some(made) if made.is_signed_by(self) => Ok(signed),
            _ => Err(crate::problem::Problem::new(
                "the signing key is not that of the authority's certificate, or its subject repeats a part",
            )),
        }
    }
}
