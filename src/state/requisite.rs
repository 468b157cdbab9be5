//! Finds the states that requisites name.

use std::collections::HashMap;

use super::chunk::Chunk;
use crate::problem::{MAX_HINTS, Problem, Problems};
use crate::source::Span;
use crate::template::wildcard;
use crate::value::Value;

/// In the order of the weight that Salt gives them when it sorts states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Requisite {
    Onfail,
    OnfailAny,
    OnfailAll,
    Require,
    RequireAny,
    Onchanges,
    OnchangesAny,
    Watch,
    WatchAny,
    Prereq,
    Listen,
}

/// Each keyword, what it means, and whether it is written on the other state.
pub(super) const KEYWORDS: [(&str, Requisite, bool); 17] = [
    ("require", Requisite::Require, false),
    ("require_any", Requisite::RequireAny, false),
    ("watch", Requisite::Watch, false),
    ("watch_any", Requisite::WatchAny, false),
    ("prereq", Requisite::Prereq, false),
    ("onfail", Requisite::Onfail, false),
    ("onfail_any", Requisite::OnfailAny, false),
    ("onfail_all", Requisite::OnfailAll, false),
    ("onchanges", Requisite::Onchanges, false),
    ("onchanges_any", Requisite::OnchangesAny, false),
    ("listen", Requisite::Listen, false),
    ("require_in", Requisite::Require, true),
    ("watch_in", Requisite::Watch, true),
    ("prereq_in", Requisite::Prereq, true),
    ("onfail_in", Requisite::Onfail, true),
    ("onchanges_in", Requisite::Onchanges, true),
    ("listen_in", Requisite::Listen, true),
];

impl Requisite {
    pub fn keyword(self) -> &'static str {
        KEYWORDS.iter().find(|(_, kind, _)| *kind == self).map_or("", |(keyword, ..)| keyword)
    }

    pub fn is_watch(self) -> bool {
        matches!(self, Self::Watch | Self::WatchAny | Self::Listen)
    }

    pub fn is_onchanges(self) -> bool {
        matches!(self, Self::Onchanges | Self::OnchangesAny)
    }

    pub fn is_onfail(self) -> bool {
        matches!(self, Self::Onfail | Self::OnfailAny | Self::OnfailAll)
    }
}

/// The chunk at `state` has a requisite on the one at `on`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub state: usize,
    pub kind: Requisite,
    pub on: usize,
    pub span: Span,
}

/// Chunks by `("id", ID)`, `("sls", SLS)` and `(MODULE, ID)`. A name counts as an id.
struct Index<'a>(HashMap<(&'a str, &'a str), Vec<usize>>);

impl<'a> Index<'a> {
    fn new(chunks: &'a [Chunk]) -> Self {
        let mut index: HashMap<_, Vec<_>> = HashMap::new();
        for (position, chunk) in chunks.iter().enumerate() {
            let (module, id, name) = (&*chunk.module, &*chunk.id, &*chunk.name);
            let files = chunk.included_from.iter().map(|sls| &**sls).chain([&*chunk.sls]).map(|sls| ("sls", sls));
            for key in [("id", id), ("id", name), (module, id), (module, name)].into_iter().chain(files) {
                index.entry(key).or_default().push(position);
            }
        }
        Self(index)
    }

    /// `None` if nothing matches. A pattern never matches `asker` itself.
    fn find(&self, kind: &str, pattern: &str, asker: usize) -> Option<Vec<usize>> {
        if let Some(found) = self.0.get(&(kind, pattern)) {
            return Some(found.iter().copied().filter(|found| kind != "sls" || *found != asker).collect());
        }
        if !pattern.contains(['*', '?', '[']) {
            return None;
        }
        let glob = wildcard(pattern);
        let matching = self.0.iter().filter(|((of, name), _)| *of == kind && glob.matches(name));
        let found: Vec<_> = matching.flat_map(|(_, found)| found).copied().collect();
        (kind == "sls" || !found.is_empty()).then(|| found.into_iter().filter(|found| *found != asker).collect())
    }

    /// `earlier` counts the problems before this one.
    fn dangling(&self, keyword: &str, kind: &str, name: &str, earlier: usize) -> Problem {
        let written = if kind == "id" { name.to_owned() } else { format!("{kind}: {name}") };
        let problem = Problem::new(format!("`{keyword}` names `{written}`, which is no state of this run"));
        if earlier >= MAX_HINTS {
            return problem;
        }
        let mut keys: Vec<_> = self.0.keys().collect();
        keys.sort_unstable();
        match keys.iter().find(|(other, same)| *same == name && !["id", "sls"].contains(other)) {
            Some((other, _)) => problem.help(format!("did you mean `{other}: {name}`?")),
            None => problem
                .help("include the SLS that declares it")
                .suggest(name, keys.iter().filter(|(of, _)| *of == kind).map(|(_, name)| name)),
        }
    }
}

/// The `(kind, name)` pairs of one entry in a requisite list.
fn references(entry: &Value) -> Vec<(&str, &Value)> {
    match entry.as_map() {
        Some(map) => {
            map.iter().map(|(kind, name)| (kind.as_str().split('.').next().unwrap_or_default(), name)).collect()
        }
        None => vec![("id", entry)],
    }
}

pub(super) fn links(chunks: &[Chunk], problems: &mut Problems) -> Vec<Link> {
    let index = Index::new(chunks);
    let mut links = Vec::new();
    for (position, chunk) in chunks.iter().enumerate() {
        for (keyword, kind, inverted) in KEYWORDS {
            let entries = chunk.args.get(keyword).map_or(&[][..], Value::one_or_many);
            for (of, name) in entries.iter().flat_map(references).filter(|(_, name)| !name.is_null()) {
                let span = name.span().or(chunk.span);
                let Some(mut found) = index.find(of, &name.to_text(), position) else {
                    let problem = index.dangling(keyword, of, &name.to_text(), problems.len());
                    problems.push(problem.at(span, format!("in the state `{}`", chunk.id)));
                    continue;
                };
                // An `_in` form amends the state with that id, and goes by name only if there is none.
                let has_id = |other: &usize| chunks[*other].id == name.to_text();
                if inverted && of != "sls" && found.iter().any(has_id) {
                    found.retain(has_id);
                }
                links.extend(found.into_iter().map(|other| {
                    let (state, on) = if inverted { (other, position) } else { (position, other) };
                    Link { state, kind, on, span }
                }));
            }
        }
    }
    links.sort_by_key(|link| (link.state, link.kind, link.on));
    links.dedup_by_key(|link| (link.state, link.kind, link.on));
    links
}
