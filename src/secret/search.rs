//! Finds known secrets in text, however a template or a command has written them.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use foldhash::HashMap;
use regex::Regex;
use sha2::Digest;

use super::naming::naming;
use crate::percent;
use crate::value::{Text, json, python};

/// With fewer letters and digits, a secret is not told by them alone.
const SHORTEST_SKELETON: usize = 7;

#[derive(Clone, Debug)]
pub struct Search {
    spellings: AhoCorasick,
    forms: Vec<Form>,
    /// The letters and digits of each secret that has other characters too, which every way of escaping keeps.
    skeletons: Option<AhoCorasick>,
}

/// From the one that hides least to the one that hides most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    /// So short or plain that it also occurs by chance.
    Weak,
    Distinct,
    /// The part of an encoding that does not depend on what stands around the secret.
    Base64,
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || "+/=_-".contains(c)
}

fn decoded(text: &str) -> Option<String> {
    const LENIENT: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let bytes = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT)
        .decode(text.split_whitespace().collect::<String>())
        .ok()?;
    String::from_utf8(bytes).ok().filter(|text| text.len() > 3)
}

impl Search {
    /// Each secret comes with whether it was encrypted. Then it counts however weak it is, and so do its parts.
    pub fn new(secrets: &HashMap<Text, bool>) -> Search {
        let (mut patterns, mut skeletons) = (HashMap::<String, Form>::default(), Vec::new());
        for (secret, was_encrypted) in secrets {
            let inner = was_encrypted.then(|| decoded(secret)).flatten();
            for secret in [secret.trim()].into_iter().chain(inner.as_deref()) {
                let parts = parts(secret).filter(|_| *was_encrypted).flat_map(|part| spellings(part, true));
                for (text, form) in
                    spellings(secret, *was_encrypted).into_iter().chain(parts).filter(|(text, _)| !text.is_empty())
                {
                    patterns.entry(text).and_modify(|known| *known = form.max(*known)).or_insert(form);
                }
                let skeleton = skeleton(secret).0;
                let is_telling = skeleton.len() >= SHORTEST_SKELETON && (*was_encrypted || !is_plain(&skeleton));
                skeletons.extend((is_telling && skeleton.len() < secret.len()).then_some(skeleton));
            }
        }
        let (texts, forms): (Vec<String>, Vec<Form>) = patterns.into_iter().unzip();
        let automaton = |texts: Vec<String>| AhoCorasick::new(texts).expect("secrets fit in memory");
        Search { spellings: automaton(texts), forms, skeletons: (!skeletons.is_empty()).then(|| automaton(skeletons)) }
    }

    /// The secret stretches of `text`; `counts` judges those of weak secrets.
    pub fn find(&self, text: &str, counts: &dyn Fn(&Range<usize>) -> bool) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for found in self.spellings.find_overlapping_iter(text) {
            match self.forms[found.pattern()] {
                Form::Weak if !counts(&found.range()) => {}
                Form::Base64
                    if ranges.last().is_some_and(|last| last.start <= found.start() && found.end() <= last.end) => {}
                Form::Base64 => {
                    let start = text[..found.start()].trim_end_matches(|c| is_base64(c) && c != '=').len();
                    ranges.push(start..text.len() - text[found.end()..].trim_start_matches(is_base64).len());
                }
                _ => ranges.push(found.range()),
            }
        }
        let Some(skeletons) = &self.skeletons else { return ranges };
        let (letters, places) = skeleton(text);
        ranges.extend(skeletons.find_iter(&letters).map(|found| places[found.start()]..places[found.end() - 1] + 1));
        // Escaped and then encoded, as JSON is in a Kubernetes secret.
        let holds_one = |word: &&str| {
            word.len() >= 12 && decoded(word).is_some_and(|inner| skeletons.is_match(&skeleton(&inner).0))
        };
        let start_of = |word: &str| word.as_ptr() as usize - text.as_ptr() as usize;
        let words = text.split(|c| !is_base64(c) || c == '=').filter(holds_one);
        ranges.extend(words.map(|word| start_of(word)..start_of(word) + word.len()));
        ranges
    }
}

/// The ASCII letters and digits of `text` that are no part of an escape, and where each stands.
fn skeleton(text: &str) -> (String, Vec<usize>) {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\\(?:u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|U[[:xdigit:]]{8}|[nrt\\])|%[0-9A-F]{2}|&#?\w{2,6};")
            .expect("the pattern is valid")
    });
    let mut escapes = text.contains(['\\', '%', '&']).then(|| ESCAPE.find_iter(text)).into_iter().flatten().peekable();
    let is_kept = |(at, c): &(usize, char)| {
        while escapes.next_if(|escape| escape.end() <= *at).is_some() {}
        c.is_ascii_alphanumeric() && escapes.peek().is_none_or(|escape| *at < escape.start())
    };
    text.char_indices().filter(is_kept).map(|(at, c)| (c, at)).unzip()
}

fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_lowercase()) || text.bytes().all(|byte| byte.is_ascii_digit())
}

/// What a template may take out of a secret such as `user:password`.
fn parts(secret: &str) -> impl Iterator<Item = &str> {
    let words = secret.split(|c: char| c.is_whitespace() || ":;,=@\"'{}[]".contains(c));
    let is_word = |part: &str| part.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    words.filter(move |part| {
        part.len() >= 6 && part.len() < secret.len() && !is_word(part) && !secret.starts_with("-----")
    })
}

/// The ways in which a secret may be written.
fn spellings(secret: &str, was_encrypted: bool) -> Vec<(String, Form)> {
    let is_plain = is_plain(secret);
    let is_weak = match was_encrypted {
        true => secret.len() < 4,
        false => secret.len() < 6 || (is_plain && (secret.len() < 8 || naming(secret).may_be_secret())),
    };
    let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let in_json = unquoted(json::compact(&secret.into()));
    let ascii_json: String = in_json
        .encode_utf16()
        .map(|unit| if unit < 128 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") })
        .collect();
    let markup = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut texts = vec![secret.to_owned(), in_json, ascii_json, unquoted(python::text_repr(secret).to_string())];
    texts.extend([percent::component(secret), percent::path(secret), percent::form_field(secret)]);
    texts.extend(["''", r"'\''", "'\"'\"'"].map(|quote| secret.replace('\'', quote)));
    texts.extend([markup.replace('"', "&#34;").replace('\'', "&#39;"), markup.replace('"', "&quot;"), markup]);
    // Indenting breaks up a secret of several lines.
    texts.extend(
        secret.lines().map(str::trim).filter(|line| line.len() >= 8 && !line.starts_with("-----")).map(str::to_owned),
    );
    let mut spellings: Vec<(String, Form)> =
        texts.into_iter().map(|text| (text, if is_weak { Form::Weak } else { Form::Distinct })).collect();
    let digests = [
        md5::Md5::digest(secret).to_vec(),
        sha1::Sha1::digest(secret).to_vec(),
        sha2::Sha256::digest(secret).to_vec(),
        sha2::Sha512::digest(secret).to_vec(),
    ];
    spellings.extend(digests.map(|digest| (hex::encode(digest), Form::Distinct)));
    if secret.len() >= 4 {
        spellings.push((hex::encode(secret), Form::Distinct));
    }
    if !is_plain && !is_weak {
        spellings.extend([secret.to_uppercase(), secret.to_lowercase()].map(|text| (text, Form::Distinct)));
    }
    for skipped in 0..3.min(secret.len()) {
        // Whole groups of three bytes encode alike wherever they stand. Tools wrap lines, so long runs go in pieces.
        let bytes = &secret.as_bytes()[skipped..];
        for piece in bytes[..bytes.len() / 3 * 3]
            .chunks(18)
            .filter(|piece| piece.len() >= 6 || (piece.len() == 3 && (6..9).contains(&secret.len())))
        {
            spellings.extend(
                [BASE64_STANDARD_NO_PAD.encode(piece), BASE64_URL_SAFE_NO_PAD.encode(piece)]
                    .map(|text| (text, Form::Base64)),
            );
        }
    }
    spellings.push((BASE64_STANDARD.encode(secret), Form::Weak));
    spellings
}
