//! Hides known secrets in values and in free text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use regex::Regex;
use sha2::Digest;

use super::naming::{Naming, is_secret, naming};
use super::sealed::{self, Sealed};
use crate::model::{Lineage, Model, Node};
use crate::problem::Problem;
use crate::source::Span;
use crate::value::{Data, Key, Text, Value, python};

/// What stands in for a secret.
pub const HIDDEN: &str = "********";

/// The secrets of some pillars. The default knows none yet, but hides private keys and passwords in URLs.
#[derive(Clone, Debug, Default)]
pub struct Mask {
    lifted: bool,
    secrets: HashSet<Text>,
    /// Where secrets are written. A reference to a whole value keeps this place.
    places: HashSet<Span>,
    namings: HashMap<Text, Naming>,
    search: OnceLock<Search>,
}

#[derive(Clone, Debug)]
struct Search {
    automaton: AhoCorasick,
    forms: Vec<Form>,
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

impl Mask {
    /// A mask that hides nothing if `show_secrets` is set.
    pub fn new(show_secrets: bool) -> Mask {
        Mask { lifted: show_secrets, ..Mask::default() }
    }

    pub fn add(&mut self, secret: &str) {
        if !secret.trim().is_empty() && self.secrets.insert(secret.into()) {
            self.search.take();
        }
    }

    /// Makes a value, and all inside it, a secret wherever it turns up.
    pub fn add_value(&mut self, value: &Value) {
        value.each_scalar(&mut |_, scalar| {
            if !matches!(scalar.data(), Data::Null | Data::Bool(_)) {
                self.add(&scalar.to_text());
                self.places.extend(Some(scalar.span()).filter(|span| !span.is_none()));
            }
        });
    }

    /// Finds the values whose keys are named like secrets.
    pub fn learn(&mut self, pillar: &Value) {
        if !self.lifted {
            self.learn_below(&mut Vec::new(), pillar);
        }
    }

    /// Finds a node's secrets.
    pub fn learn_node(&mut self, node: &Node) {
        self.learn_pillar(&node.parameters, &node.lineage);
        self.learn(&node.exports);
    }

    /// Like [`Mask::learn`], and finds the values that the node's contracts call secret too.
    pub fn learn_pillar(&mut self, pillar: &Value, lineage: &Lineage) {
        self.learn(pillar);
        lineage.contracts().for_each(|contract| contract.each_secret(pillar, &mut |secret| self.add_value(secret)));
    }

    pub fn of_node(node: &Node, show_secrets: bool) -> Mask {
        let mut mask = Mask::new(show_secrets);
        mask.learn_node(node);
        mask
    }

    /// The secrets of all nodes that render.
    pub fn of_model(model: &Model, show_secrets: bool) -> Mask {
        let names: Vec<&Text> = model.node_names().filter(|_| !show_secrets).collect();
        let nodes = names.into_par_iter().filter_map(|name| model.render(name).ok());
        let masks = nodes.fold(Mask::default, |mut mask, node| {
            mask.learn_node(&node);
            mask
        });
        let mut all = Mask::new(show_secrets);
        masks.collect::<Vec<Mask>>().into_iter().for_each(|mask| all.absorb(mask));
        all
    }

    fn learn_below(&mut self, namings: &mut Vec<Naming>, value: &Value) {
        match value.data() {
            Data::List(items) => items.iter().for_each(|item| self.learn_below(namings, item)),
            Data::Map(map) => {
                for (key, item) in map.iter() {
                    let known = self.namings.get(key.text()).copied();
                    namings
                        .push(known.unwrap_or_else(|| *self.namings.entry(key.text().clone()).or_insert(naming(key))));
                    self.learn_below(namings, item);
                    namings.pop();
                }
            }
            _ if namings.iter().all(|naming| matches!(naming, Naming::Plain | Naming::Harmless)) => {}
            _ if is_secret(namings, value) => self.add_value(value),
            _ => {}
        }
    }

    pub fn absorb(&mut self, other: Mask) {
        other.secrets.iter().for_each(|secret| self.add(secret));
        self.places.extend(other.places);
    }

    /// `text` without secrets, plain or encoded.
    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        replace(text, self.find(text, &|range| is_used_as_value(text, range)), |_| HIDDEN.into())
    }

    /// `value`, which stands under the keys `above`, without secrets.
    pub fn value<S: AsRef<str>>(&self, above: &[S], value: &Value) -> Value {
        if self.lifted {
            return value.clone();
        }
        let naming_of = |key: &str| self.namings.get(key).copied().unwrap_or_else(|| naming(key));
        value.map_scalars(&mut |keys: &[&Key], scalar| {
            let keys = above.iter().map(AsRef::as_ref).chain(keys.iter().map(|key| key.as_str()));
            let namings: Vec<Naming> = keys.map(naming_of).collect();
            if is_secret(&namings, scalar) || self.places.contains(&scalar.span()) {
                return Some(HIDDEN.into());
            }
            let text = scalar.as_str()?;
            // A user or database may well have the name that a careless password has.
            if namings.last() == Some(&Naming::Harmless) && text.bytes().all(|byte| byte.is_ascii_lowercase()) {
                return None;
            }
            let written = scalar.span().text();
            let came_by_reference = |range: &Range<usize>| {
                let secret = &text[range.clone()];
                if written.is_empty() || written.contains('$') {
                    !written.contains(secret) && range.len() > 2
                } else {
                    false
                }
            };
            match replace(text, self.find(text, &came_by_reference), |_| HIDDEN.into()) {
                Cow::Borrowed(_) => None,
                Cow::Owned(masked) => Some(masked.into()),
            }
        })
    }

    /// A source line for a diagnostic, with stars for the bytes of secrets. It also hides values
    /// of secret keys that are not known yet, as a node with an error has no pillar.
    pub fn line(&self, line: Span) -> String {
        static PAIR: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(?-u:([\w.-]+)["']?[ \t]*[:=][ \t]*)"#).expect("the pattern is valid"));
        static REFERENCE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\{[^ }]*\}|\{\{.*?\}\}").expect("the pattern is valid"));
        let text = line.text();
        let mut ranges = self.find(text, &|range| is_used_as_value(text, range));
        let references: Vec<Range<usize>> = REFERENCE.find_iter(text).map(|found| found.range()).collect();
        let starts_secret = |pair: &regex::Captures<'_>| {
            let end = pair.get_match().end();
            !references.iter().any(|reference| reference.contains(&pair.get_match().start()))
                && is_secret(&[naming(&pair[1])], &text[end..].trim().into())
        };
        if let Some(pair) = PAIR.captures_iter(text).find(starts_secret).filter(|_| !self.lifted) {
            let mut start = pair.get_match().end();
            for reference in references.iter().filter(|reference| reference.start >= pair.get_match().end()) {
                ranges.push(start..reference.start);
                start = reference.end;
            }
            ranges.push(start..text.len());
        }
        replace(text, ranges, |length| "*".repeat(length)).into_owned()
    }

    /// A problem without secrets in its words. Its source lines are hidden when it is drawn.
    pub fn problem(&self, problem: &Problem) -> Problem {
        let mut problem = problem.clone();
        let details = &mut *problem;
        let labels = details.labels.iter_mut().map(|(_, label)| label);
        for text in labels.chain([&mut details.message]).chain(&mut details.help).chain(&mut details.notes) {
            *text = self.text(text).into_owned();
        }
        problem
    }

    /// The secret stretches of `text`; `counts` judges those of weak secrets.
    fn find(&self, text: &str, counts: &dyn Fn(&Range<usize>) -> bool) -> Vec<Range<usize>> {
        if self.lifted {
            return Vec::new();
        }
        let mut ranges = self_evident(text);
        ranges.extend(sealed::find(text).filter(|(_, it)| matches!(it, Sealed::Encrypted(_))).map(|(range, _)| range));
        if self.secrets.is_empty() {
            return ranges;
        }
        let search = self.search.get_or_init(|| Search::new(&self.secrets));
        let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=_-".contains(c);
        for found in search.automaton.find_overlapping_iter(text) {
            match search.forms[found.pattern()] {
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
        ranges
    }
}

/// Private-key blocks, and the passwords of URLs.
fn self_evident(text: &str) -> Vec<Range<usize>> {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        let key = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z0-9 ]*-----|$)|AGE-SECRET-KEY-[0-9A-Z-]+";
        Regex::new(&format!(r"({key})|://[^/:@ \t\n]*:([^/@ \t\n$][^/ \t\n]*)@")).expect("the pattern is valid")
    });
    if !(text.contains("PRIVATE KEY")
        || text.contains("AGE-SECRET-KEY")
        || (text.contains("://") && text.contains('@')))
    {
        return Vec::new();
    }
    SECRET.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2))).map(|found| found.range()).collect()
}

/// Whether a weak secret counts in free text. Hiding the password `password` where it names a key would give it away.
fn is_used_as_value(text: &str, range: &Range<usize>) -> bool {
    let next = text[range.end..].trim_start_matches([' ', '"', '\'']);
    let is_in_name = text[..range.start].ends_with('_') || next.starts_with([':', '=', '`', '_']);
    range.len() > 3 && stands_alone(text, range) && !(is_in_name && naming(&text[range.clone()]) != Naming::Plain)
}

fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    !text[..range.start].ends_with(char::is_alphanumeric) && !text[range.end..].starts_with(char::is_alphanumeric)
}

fn replace(text: &str, mut ranges: Vec<Range<usize>>, cover: impl Fn(usize) -> String) -> Cow<'_, str> {
    ranges.retain(|range| !range.is_empty());
    if ranges.is_empty() {
        return Cow::Borrowed(text);
    }
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, joined| {
        let touches = next.start <= joined.end;
        joined.end = if touches { joined.end.max(next.end) } else { joined.end };
        touches
    });
    let (mut masked, mut done) = (String::new(), 0);
    for range in ranges {
        masked.extend([&text[done..range.start], &cover(range.len())]);
        done = range.end;
    }
    Cow::Owned(masked + &text[done..])
}

impl Search {
    fn new(secrets: &HashSet<Text>) -> Search {
        let mut patterns: HashMap<String, Form> = HashMap::default();
        for (text, form) in secrets.iter().flat_map(|secret| spellings(secret)) {
            patterns.entry(text).and_modify(|known| *known = form.max(*known)).or_insert(form);
        }
        let (texts, forms): (Vec<String>, Vec<Form>) =
            patterns.into_iter().filter(|(text, _)| !text.is_empty()).unzip();
        Search { automaton: AhoCorasick::new(texts).expect("secrets fit in memory"), forms }
    }
}

/// The ways in which a template or a command may write a secret.
fn spellings(secret: &str) -> Vec<(String, Form)> {
    let secret = secret.trim();
    let is_plain =
        secret.bytes().all(|byte| byte.is_ascii_lowercase()) || secret.bytes().all(|byte| byte.is_ascii_digit());
    let is_weak = secret.len() < 6 || (is_plain && (secret.len() < 8 || naming(secret) != Naming::Plain));
    let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let percent = |safe: &str| -> String {
        let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || safe.as_bytes().contains(&byte);
        secret
            .bytes()
            .map(|byte| if is_safe(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
            .collect()
    };
    let json = unquoted(crate::value::json::compact(&secret.into()));
    let ascii_json: String = json
        .encode_utf16()
        .map(|unit| if unit < 128 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") })
        .collect();
    let markup = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut texts = vec![secret.to_owned(), json, ascii_json, unquoted(python::text_repr(secret).to_string())];
    texts.extend([percent("-_.~"), percent("-_.~/"), percent("-_.~").replace("%20", "+")]);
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
    spellings.push((base64::prelude::BASE64_STANDARD.encode(secret), Form::Weak));
    spellings
}
