//! Fresh random secrets.

use base64::Engine;
use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256, PKCS_RSA_SHA256, RsaKeySize};

use crate::problem::Problem;
use crate::sealed::unknown_kind;

pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    bytes
}

pub fn generate(kind: &str) -> Result<String, Problem> {
    match kind {
        "password" => {
            let bytes = std::iter::repeat_with(random_bytes::<128>).flatten();
            let password = bytes.filter(u8::is_ascii_alphanumeric).skip_while(u8::is_ascii_digit).take(32);
            Ok(password.map(char::from).collect())
        }
        "base64" => Ok(base64::prelude::BASE64_STANDARD.encode(random_bytes::<32>())),
        "ecdsa" => pem(KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)),
        "rsa" => pem(KeyPair::generate_rsa_for(&PKCS_RSA_SHA256, RsaKeySize::_3072)),
        _ => Err(unknown_kind(kind)),
    }
}

fn pem(key: Result<KeyPair, rcgen::Error>) -> Result<String, Problem> {
    key.map(|key| key.serialize_pem()).map_err(|error| Problem::new(format!("cannot make the key: {error}")))
}
