//! The first line of a generated file, by which kmodel tells that it may replace the file.

use sha2::Digest;

use crate::value::Value;
use crate::yaml::emit;

/// The node that the file came from and a checksum of the rest follow this.
const MARK: &str = "# kmodel generate, format 1: ";

fn checksum(body: &str) -> String {
    hex::encode(&sha2::Sha256::digest(body.replace("\r\n", "\n").trim_end())[..8])
}

pub fn file_text(origin: &str, file: &Value) -> String {
    let body = emit::document(file);
    format!("{MARK}from {origin}, {}\n{body}", checksum(&body))
}

/// The node that a file was generated from, if kmodel wrote it and nobody has edited it.
pub fn origin(text: &str) -> Option<&str> {
    let (first, body) = text.strip_prefix(MARK)?.split_once('\n')?;
    let (origin, sum) = first.trim_end().strip_prefix("from ")?.rsplit_once(", ")?;
    (sum == checksum(body)).then_some(origin)
}
