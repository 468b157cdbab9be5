//! Kinds of key, and public keys.

use std::fmt;

use rcgen::{KeyPair, PublicKeyData, RsaKeySize};
use x509_parser::prelude::{FromDer, SubjectPublicKeyInfo};

use crate::problem::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    /// With its size in bits.
    Rsa(usize),
    Ecdsa(usize),
    Ed25519,
}

impl KeyKind {
    pub fn new(algorithm: &str, bits: Option<usize>) -> Result<KeyKind, &'static str> {
        match (algorithm, bits) {
            ("rsa", None | Some(2048..=8192)) if bits.is_none_or(|bits| bits.is_multiple_of(8)) => {
                Ok(KeyKind::Rsa(bits.unwrap_or(2048)))
            }
            ("ec" | "ecdsa", None | Some(256 | 384 | 521)) => Ok(KeyKind::Ecdsa(bits.unwrap_or(256))),
            ("ed25519", None) => Ok(KeyKind::Ed25519),
            _ => Err("`rsa` with 2048 to 8192 bits in whole bytes, `ec` with 256, 384 or 521, or `ed25519`"),
        }
    }

    pub fn generate(self) -> Result<KeyPair, Problem> {
        let rsa = |size| KeyPair::generate_rsa_for(&rcgen::PKCS_RSA_SHA256, size);
        match self {
            KeyKind::Rsa(2048) => rsa(RsaKeySize::_2048),
            KeyKind::Rsa(3072) => rsa(RsaKeySize::_3072),
            KeyKind::Rsa(4096) => rsa(RsaKeySize::_4096),
            KeyKind::Rsa(_) => return Err(Problem::new("an authority's RSA key has 2048, 3072 or 4096 bits")),
            _ => KeyPair::generate_for(self.signature()),
        }
        .map_err(super::failed)
    }

    fn signature(self) -> &'static rcgen::SignatureAlgorithm {
        match self {
            KeyKind::Rsa(_) => &rcgen::PKCS_RSA_SHA256,
            KeyKind::Ecdsa(256) => &rcgen::PKCS_ECDSA_P256_SHA256,
            KeyKind::Ecdsa(384) => &rcgen::PKCS_ECDSA_P384_SHA384,
            KeyKind::Ecdsa(_) => &rcgen::PKCS_ECDSA_P521_SHA512,
            KeyKind::Ed25519 => &rcgen::PKCS_ED25519,
        }
    }
}

impl fmt::Display for KeyKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            KeyKind::Rsa(bits) => write!(out, "RSA {bits}"),
            KeyKind::Ecdsa(bits) => write!(out, "ECDSA P-{bits}"),
            KeyKind::Ed25519 => write!(out, "Ed25519"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey {
    pub kind: KeyKind,
    bytes: Vec<u8>,
}

impl PublicKey {
    /// Reads a `PUBLIC KEY` block.
    pub fn from_pem(text: &str) -> Option<PublicKey> {
        PublicKey::of(&SubjectPublicKeyInfo::from_der(super::pem_blocks(text).first()?.contents()).ok()?.1)
    }

    pub(super) fn of(info: &SubjectPublicKeyInfo<'_>) -> Option<PublicKey> {
        let curve = info.algorithm.parameters.as_ref().and_then(|curve| Some(curve.as_oid().ok()?.to_id_string()));
        let kind = match (info.parsed().ok()?, curve.as_deref()) {
            (x509_parser::public_key::PublicKey::RSA(key), _) => KeyKind::Rsa(key.key_size()),
            (_, Some("1.2.840.10045.3.1.7")) => KeyKind::Ecdsa(256),
            (_, Some("1.3.132.0.34")) => KeyKind::Ecdsa(384),
            (_, Some("1.3.132.0.35")) => KeyKind::Ecdsa(521),
            _ if info.algorithm.algorithm.to_id_string() == "1.3.101.112" => KeyKind::Ed25519,
            _ => return None,
        };
        Some(PublicKey { kind, bytes: info.subject_public_key.data.to_vec() })
    }
}

impl PublicKeyData for PublicKey {
    fn der_bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn algorithm(&self) -> &'static rcgen::SignatureAlgorithm {
        self.kind.signature()
    }
}
