//! Hides known secrets in values and in free text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use regex::Regex;

use super::evident;
use super::naming::{Naming, is_secret, naming};
use super::search::Search;
use crate::model::{Lineage, Model, Node};
use crate::problem::Problem;
use crate::source::Span;
use crate::value::{Data, Key, Text, Value};

/// What stands in for a secret.
pub const HIDDEN: &str = "********";

/// The secrets of some pillars. The default knows none yet, but hides private keys and passwords in URLs.
#[derive(Clone, Debug, Default)]
pub struct Mask {
    lifted: bool,
    /// Each with whether it was encrypted.
    secrets: HashMap<Text, bool>,
    /// Where secrets are written. A reference to a whole value keeps this place.
    places: HashSet<Span>,
    namings: HashMap<Text, Naming>,
    search: OnceLock<Search>,
}

impl Mask {
    /// A mask that hides nothing if `show_secrets` is set.
    pub fn new(show_secrets: bool) -> Mask {
        Mask { lifted: show_secrets, ..Mask::default() }
    }

    pub fn add(&mut self, secret: &str) {
        self.insert(secret, false);
    }

    /// Adds a secret that the user has encrypted, and so wants hidden even where it may occur by chance.
    pub fn add_decrypted(&mut self, secret: &str) {
        self.insert(secret, true);
    }

    fn insert(&mut self, secret: &str, was_encrypted: bool) {
        if !secret.trim().is_empty() && self.secrets.get(secret).is_none_or(|known| was_encrypted && !known) {
            self.secrets.insert(secret.into(), was_encrypted);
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

    /// Finds the secrets of a node that has errors, as far as it renders.
    pub fn learn_broken(&mut self, model: &Model, name: &str) {
        if let Ok(lineage) = model.lineage(name) {
            self.learn_pillar(&model.inspect(&lineage, |resolver| resolver.what_renders()), &lineage);
        }
    }

    pub fn of_node(node: &Node, show_secrets: bool) -> Mask {
        let mut mask = Mask::new(show_secrets);
        mask.learn_node(node);
        mask
    }

    /// The secrets of all nodes.
    pub fn of_model(model: &Model, show_secrets: bool) -> Mask {
        let names: Vec<&Text> = model.node_names().filter(|_| !show_secrets).collect();
        let masks = names.into_par_iter().fold(Mask::default, |mut mask, name| {
            match model.render(name) {
                Ok(node) => mask.learn_node(&node),
                Err(_) => mask.learn_broken(model, name),
            }
            mask
        });
        let mut all = Mask::new(show_secrets);
        masks.collect::<Vec<Mask>>().into_iter().for_each(|mask| all.absorb(mask));
        all
    }

    fn learn_below(&mut self, namings: &mut Vec<Naming>, value: &Value) {
        match value.data() {
            Data::List(items) => {
                for item in items.iter() {
                    // An environment variable, as Kubernetes and others list them.
                    let pair = item.as_map().and_then(|map| Some((map.get("value")?, map.get("name")?.as_str()?)));
                    pair.into_iter()
                        .filter(|(value, name)| is_secret(&[naming(name)], value))
                        .for_each(|(value, _)| self.add_value(value));
                    self.learn_below(namings, item);
                }
            }
            Data::Map(map) => {
                for (key, item) in map.iter() {
                    let known = self.namings.get(key.text()).copied();
                    namings
                        .push(known.unwrap_or_else(|| *self.namings.entry(key.text().clone()).or_insert(naming(key))));
                    self.learn_below(namings, item);
                    namings.pop();
                }
            }
            _ if !namings.iter().any(|naming| naming.may_be_secret()) => {}
            _ if is_secret(namings, value) => self.add_value(value),
            _ => {}
        }
    }

    pub fn absorb(&mut self, other: Mask) {
        other.secrets.iter().for_each(|(secret, was_encrypted)| self.insert(secret, *was_encrypted));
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
            // A whole file may stand on one line, and the start of a value tells enough.
            const TELLING: usize = 256;
            let (start, rest) = (pair.get_match().start(), text[pair.get_match().end()..].trim());
            let next = references.get(references.partition_point(|reference| reference.end <= start));
            !next.is_some_and(|reference| reference.contains(&start))
                && is_secret(&[naming(&pair[1])], &rest[..rest.floor_char_boundary(TELLING)].into())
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
        let mut ranges = evident::find(text);
        if !self.secrets.is_empty() {
            ranges.extend(self.search.get_or_init(|| Search::new(&self.secrets)).find(text, counts));
        }
        ranges
    }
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
