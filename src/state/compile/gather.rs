//! Renders state files, following their includes, into what Salt calls the high state.

use super::declaration::Declaration;
use crate::problem::{Problem, Problems};
use crate::source::Span;
use crate::template::{Renderer, wildcard_match};
use crate::value::{Key, Value};
use indexmap::IndexMap;
use std::collections::HashSet;

/// Where Salt starts to number states.
const FIRST_ORDER: i64 = 10_000;
const MAX_INCLUDE_DEPTH: usize = 100;

#[derive(Debug, Default)]
pub struct High {
    pub declarations: IndexMap<String, Declaration>,
    pub extensions: Vec<Declaration>,
    pub exclusions: Vec<Exclusion>,
}

#[derive(Debug)]
pub enum Exclusion {
    Sls(String),
    Id(String),
}

pub fn gather(renderer: &Renderer, wanted: &[(String, Span)]) -> Result<High, Problems> {
    let mut gatherer = Gatherer {
        renderer,
        high: High::default(),
        seen: HashSet::new(),
        chain: Vec::new(),
        next_order: FIRST_ORDER,
        problems: Problems::default(),
    };
    for (pattern, span) in wanted {
        gatherer.add(pattern, *span);
    }
    gatherer.problems.or_ok(gatherer.high)
}

struct Gatherer<'a> {
    renderer: &'a Renderer,
    high: High,
    seen: HashSet<String>,
    /// The files that are being read, the outermost first.
    chain: Vec<String>,
    next_order: i64,
    problems: Problems,
}

impl Gatherer<'_> {
    /// Adds the files that a name or pattern stands for. A fault in one does not hide those in the others.
    fn add(&mut self, pattern: &str, wanted_at: Span) {
        let roots = self.renderer.templates().roots();
        let candidates = if pattern.contains(['*', '?', '[']) { roots.sls_names() } else { Ok(&[][..]) };
        let Ok(candidates) = candidates.map_err(|problem| self.problems.push(problem)) else { return };
        let mut names: Vec<&str> =
            candidates.iter().map(String::as_str).filter(|name| wildcard_match(pattern, name)).collect();
        if names.is_empty() {
            names.push(pattern);
        }
        for sls in names {
            if self.seen.insert(sls.into())
                && let Err(problem) = self.add_file(sls, wanted_at)
            {
                self.problems.push(if problem.span().is_none() {
                    problem.at(wanted_at, "wanted here")
                } else {
                    problem
                });
            }
        }
    }

    fn add_file(&mut self, sls: &str, wanted_at: Span) -> Result<(), Problem> {
        let roots = self.renderer.templates().roots();
        let Some(path) = roots.find_sls(sls)? else {
            let stem = sls.replace('.', "/");
            let problem = Problem::new(format!("there is no state file `{sls}`")).at(wanted_at, "wanted here");
            if sls.starts_with("test=") {
                return Err(problem.help("Salt's `test=True` is `--dry-run`"));
            }
            return Err(problem
                .help(format!("it would be {stem}.sls or {stem}/init.sls, in states/ or in a formula"))
                .suggest(sls, roots.sls_names()?));
        };
        if self.chain.len() >= MAX_INCLUDE_DEPTH {
            return Err(Problem::new(format!("includes nest past the limit of {MAX_INCLUDE_DEPTH} files")));
        }
        let data = self.renderer.render_sls(sls, &path)?;
        if data.is_truthy() && data.as_map().is_none() {
            return Err(
                Problem::new(format!("`{sls}` must be a map of ids, not {}", data.kind())).at(data.span(), "here")
            );
        }
        let section = |name| data.as_map().and_then(|map| map.get_key_value(name));

        for (id, body) in section("extend").map(|(key, body)| entries(key, body)).transpose()?.into_iter().flatten() {
            self.high.extensions.push(Declaration::read(id, body, sls)?);
        }
        for item in items(section("exclude"))? {
            self.high.exclusions.push(exclusion(item)?);
        }
        // What a file includes is numbered, and so runs, before the file's own states.
        for item in items(section("include"))? {
            let name = included_name(item, sls, &path)?;
            self.chain.push(sls.into());
            self.add(&name, item.span());
            self.chain.pop();
        }
        for (id, body) in data
            .entries()
            .filter(|(id, _)| !["include", "extend", "exclude"].contains(&id.as_str()) && !id.starts_with("__"))
        {
            let added = Declaration::read(id, body, sls).and_then(|declaration| self.declare(declaration));
            self.problems.extend(added.err());
        }
        Ok(())
    }

    fn declare(&mut self, mut declaration: Declaration) -> Result<(), Problem> {
        if let Some(first) = self.high.declarations.get(declaration.id.as_str()) {
            let problem = Problem::new(format!(
                "the id `{}` is used in both `{}` and `{}`",
                first.id, first.sls, declaration.sls
            ));
            return Err(problem
                .at(declaration.id.span(), "here")
                .at(first.id.span(), "and here")
                .help("ids must be unique on a node; `extend` changes another file's state"));
        }
        for state in declaration.states.iter_mut().filter(|state| state.argument("order").is_none()) {
            state.arguments.push(("order".into(), self.next_order.into()));
            self.next_order += 1;
        }
        declaration.included_from = self.chain.iter().rev().cloned().collect();
        self.high.declarations.insert(declaration.id.to_string(), declaration);
        Ok(())
    }
}

fn entries<'a>(key: &Key, body: &'a Value) -> Result<&'a crate::value::Map, Problem> {
    body.as_map().ok_or_else(|| {
        Problem::new(format!("`{key}` must be a map of ids, not {}", body.kind())).at(key.span(), "here")
    })
}

/// The items of `include` or `exclude`. A template's loop may leave it empty.
fn items<'a>(section: Option<(&Key, &'a Value)>) -> Result<&'a [Value], Problem> {
    match section.filter(|(_, body)| !body.is_null()) {
        Some((key, body)) => body
            .as_list()
            .ok_or_else(|| Problem::new(format!("`{key}` must be a list, not {}", body.kind())).at(key.span(), "here")),
        None => Ok(&[]),
    }
}

fn exclusion(item: &Value) -> Result<Exclusion, Problem> {
    let text = |name| item.as_map().filter(|map| map.len() == 1)?.get(name)?.as_str();
    let exclusion = item
        .as_str()
        .or(text("sls"))
        .map(|sls| Exclusion::Sls(sls.into()))
        .or(text("id").map(|id| Exclusion::Id(id.into())));
    exclusion.ok_or_else(|| Problem::new("`exclude` takes `- sls: NAME` and `- id: ID`").at(item.span(), "here"))
}

/// The absolute name of an included file. All environments share one set of files, so `- base: NAME` is `NAME`.
fn included_name(item: &Value, sls: &str, path: &str) -> Result<String, Problem> {
    let here = |message: String| Problem::new(message).at(item.span(), "here");
    let in_environment = item.as_map().filter(|map| map.len() == 1).and_then(|map| map[0].as_str());
    let written = item
        .as_str()
        .or(in_environment)
        .ok_or_else(|| here(format!("`include` takes names of state files, not {}", item.kind())))?;
    let name = written.trim_start_matches('.');
    if name.len() == written.len() {
        return Ok(name.into());
    }
    let mut parts: Vec<&str> = sls
        .split('.')
        .chain(path.ends_with("/init.sls").then_some("init").filter(|_| !sls.ends_with(".init")))
        .collect();
    let kept = parts
        .len()
        .checked_sub(written.len() - name.len())
        .ok_or_else(|| here(format!("`{written}` leads above the top of the state folders")))?;
    parts.truncate(kept);
    parts.extend(Some(name).filter(|name| !name.is_empty()));
    Ok(parts.join("."))
}
