//! Filters that quote, encode or hash.

use super::Filter;
use super::scalars::on_text;
use crate::percent;
use crate::template::python::{Args, Dict, Result, Value, as_text, fault, items_of, str_of, text_of, undecodable};
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{KeyInit, Mac};
use sha2::Digest;

pub const FILTERS: &[(&str, Filter)] = &[
    ("quote", |value, args| on_text(value, args, shell_quote)),
    ("escape", |value, args| args.bind([]).and_then(|[]| escape(value))),
    ("e", |value, args| args.bind([]).and_then(|[]| escape(value))),
    ("forceescape", |value, args| args.bind([]).and_then(|[]| escape(&str_of(value)?.into()))),
    ("urlencode", urlencode),
    ("base64_encode", |value, args| args.bind([]).and_then(|[]| base64_encode(value))),
    ("base64_decode", |value, args| args.bind([]).and_then(|[]| base64_decode(value))),
    ("md5", |value, _| digest(value, "md5")),
    ("sha1", |value, _| digest(value, "sha1")),
    ("sha256", |value, _| digest(value, "sha256")),
    ("sha512", |value, _| digest(value, "sha512")),
    ("hmac_compute", hmac_compute),
    ("uuid", uuid),
];

fn bytes_of(value: &Value) -> Result<&[u8]> {
    value.as_bytes().map_or_else(|| text_of(value).map(str::as_bytes), Ok)
}

pub fn base64_encode(value: &Value) -> Result<Value> {
    Ok(BASE64_STANDARD.encode(bytes_of(value)?).into())
}

/// Text if the result is UTF-8, and else bytes, as in Salt.
pub fn base64_decode(value: &Value) -> Result<Value> {
    let text = text_of(value)?;
    let digits: String = text.split_whitespace().collect();
    let bytes = BASE64_STANDARD.decode(digits).map_err(|_| undecodable(text, "this is not valid base64"))?;
    Ok(String::from_utf8(bytes).map_or_else(|error| Value::from_bytes(error.into_bytes()), Value::from))
}

pub fn digest(value: &Value, algorithm: &str) -> Result<Value> {
    let bytes = bytes_of(value)?;
    Ok(Value::from(match algorithm {
        "md5" => hex::encode(md5::Md5::digest(bytes)),
        "sha1" => hex::encode(sha1::Sha1::digest(bytes)),
        "sha256" => hex::encode(sha2::Sha256::digest(bytes)),
        "sha512" => hex::encode(sha2::Sha512::digest(bytes)),
        other => return Err(fault(format!("the checksum `{other}` is not supported"))),
    }))
}

fn hmac_compute(value: &Value, args: Args) -> Result<Value> {
    let [secret] = args.bind(["shared_secret"])?;
    let mac = hmac::Hmac::<sha2::Sha256>::new_from_slice(bytes_of(secret.value()?)?)
        .map_err(|error| fault(error.to_string()))?;
    Ok(hex::encode(mac.chain_update(bytes_of(value)?).finalize().into_bytes()).into())
}

/// A version 5 UUID in Salt's own namespace.
fn uuid(value: &Value, args: Args) -> Result<Value> {
    const SALT_NAMESPACE: u128 = 0x91633EBF_1C86_5E33_935A_28061F4B480E;
    args.bind([])?;
    let mut bytes =
        sha1::Sha1::new().chain_update(SALT_NAMESPACE.to_be_bytes()).chain_update(str_of(value)?.as_bytes()).finalize();
    bytes[6] = bytes[6] & 0x0f | 0x50;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&bytes[group])).join("-").into())
}

/// Python's `shlex.quote`, to the byte.
fn shell_quote(text: &str) -> String {
    let is_bare = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c));
    if is_bare { text.to_owned() } else { format!("'{}'", text.replace('\'', r#"'"'"'"#)) }
}

/// Text that is escaped already, or marked as safe, stays as it is.
fn escape(value: &Value) -> Result<Value> {
    if value.is_safe() {
        return Ok(value.clone());
    }
    let text = str_of(value)?.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    Ok(Value::from_safe_string(text.replace('"', "&#34;").replace('\'', "&#39;")))
}

fn urlencode(value: &Value, args: Args) -> Result<Value> {
    args.bind([])?;
    let pairs = match Dict::of(value) {
        Some(dict) => dict.pairs().into_iter().map(Value::from).collect(),
        None if as_text(value).is_some() || value.len().is_none() => return Ok(percent::path(&str_of(value)?).into()),
        None => items_of(value)?,
    };
    let encode = |part: &Value| Ok(percent::form_field(&str_of(part)?));
    let field = |pair: &Value| Ok(items_of(pair)?.iter().map(encode).collect::<Result<Vec<_>>>()?.join("="));
    Ok(pairs.iter().map(field).collect::<Result<Vec<_>>>()?.join("&").into())
}
