//! Walks a node's classes into the order in which they merge.

use std::ops::Range;
use std::sync::{Arc, Weak};

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use typed_arena::Arena;

use super::class::{Class, Include};
use super::file::ModelFile;
use super::resolve::{Resolver, Stop};
use super::{Model, NodeFile};
use crate::contract::Contract;
use crate::problem::{Problem, Problems};
use crate::record;
use crate::source::Span;
use crate::value::{Map, Text};

const MAX_CLASS_DEPTH: usize = 500;

/// The files that make up a node, before any value is merged.
#[derive(Debug, Default)]
pub struct Lineage {
    pub node: Text,
    pub environment: Text,
    /// The node's own file first, then each class where it is first included.
    pub members: Vec<Member>,
    /// Positions in `members`, in merge order.
    order: Vec<usize>,
    /// The names that reclass lists, in its order, which is not the merge order.
    pub classes: IndexSet<Text, foldhash::fast::RandomState>,
    pub applications: Vec<Text>,
    pub problems: Problems,
}

#[derive(Debug)]
pub struct Member {
    pub class: Arc<Class>,
    /// The member that included this one, and where.
    pub included_by: Option<(usize, Span)>,
}

impl Lineage {
    /// The members in merge order.
    pub fn merged(&self) -> impl Iterator<Item = &Member> {
        self.order.iter().map(|&index| &self.members[index])
    }

    /// The contracts of the members, the last merged first, as its defaults win.
    pub fn contracts(&self) -> impl Iterator<Item = &Contract> {
        self.order.iter().rev().filter_map(|&index| self.members[index].class.file.contract.as_ref())
    }

    pub fn has_queries(&self) -> bool {
        self.members.iter().any(|member| member.class.file.has_queries)
    }

    /// Whether the node merges or lists a class for whose name `test` holds.
    pub fn has_class(&self, test: impl Fn(&str) -> bool) -> bool {
        self.classes.iter().chain(self.class_names()).any(|name| test(name))
    }

    /// The names of the merged classes, with references expanded.
    pub fn class_names(&self) -> impl Iterator<Item = &Text> {
        self.members.iter().filter(|member| member.included_by.is_some()).map(|member| &member.class.name)
    }

    /// The members that lead from the node to the file of `span`.
    pub fn chain(&self, span: Span) -> Vec<&Member> {
        let last = self.members.iter().find(|member| !span.is_none() && member.class.file.span.in_same_source(span));
        let upward = std::iter::successors(last, |member| Some(&self.members[member.included_by?.0]));
        let mut chain: Vec<&Member> = upward.collect();
        chain.reverse();
        chain
    }

    /// `node → class → class`, down to the file of `span`; nothing for the node's own file.
    pub fn chain_text(&self, span: Span) -> Option<String> {
        let names: Vec<&str> = self.chain(span).iter().map(|member| member.class.name.as_str()).collect();
        (names.len() > 1).then(|| names.join(" → "))
    }

    /// Adds the node, and the chain of classes that led to the problem's place.
    pub fn locate(&self, problem: Problem) -> Problem {
        let chain = self.chain_text(problem.span());
        chain.into_iter().fold(problem.on_node(&self.node), |problem, chain| problem.note(format!("through {chain}")))
    }
}

pub(super) fn walk(model: &Model, node: &NodeFile) -> Result<Lineage, Problem> {
    let own = node.loaded(model).clone()?;
    let settings = &model.settings;
    let lineage = Lineage {
        node: node.name.clone(),
        environment: own.file.environment.clone().unwrap_or_else(|| settings.default_environment.clone()),
        members: vec![Member { class: own.clone(), included_by: None }],
        classes: IndexSet::with_capacity_and_hasher(128, Default::default()),
        ..Lineage::default()
    };
    let seen = HashMap::with_capacity_and_hasher(128, Default::default());
    let mut walk = Walk { model, lineage, seen, open: Vec::new(), complete: 0 };
    let mapped_name = if settings.class_mappings_match_path { node.stem.as_str() } else { &node.name };
    let mut mapped = Vec::new();
    for mapping in &settings.class_mappings {
        for name in mapping.classes_for(mapped_name) {
            mapped.push(model.include(name.into(), mapping.span)?);
        }
    }
    walk.include_all(0, &mapped, Marks::default());
    let automatic = automatic_parameters(model, &walk.lineage, &own.file);
    let file = Arc::new(ModelFile::from_value(record! { "parameters" => automatic }, &settings.syntax)?);
    walk.lineage.order.push(walk.lineage.members.len());
    walk.lineage.members.push(Member { class: Arc::new(Class { file, ..Class::default() }), included_by: None });
    walk.merge(0, Marks::default());
    // Repeats stay until here, as a `~` may remove one and not the other.
    let mut listed = HashSet::default();
    walk.lineage.applications.retain(|name| listed.insert(name.clone()));
    Ok(walk.lineage)
}

fn automatic_parameters(model: &Model, lineage: &Lineage, own: &ModelFile) -> Map {
    let mut parameters = Map::default();
    if model.settings.automatic_parameters {
        let name = record! { "full" => &lineage.node, "short" => lineage.node.split('.').next() };
        parameters.insert("_reclass_".into(), record! { "name" => name, "environment" => &lineage.environment });
    }
    if let Some(key) = &model.settings.scalar_parameters {
        let early = own.parameters.value.get(key).cloned();
        parameters.insert(key.clone().into(), early.unwrap_or_else(|| Map::default().into()));
    }
    parameters
}

/// Where the merge order and the applications stood when a class was entered.
#[derive(Clone, Copy, Default)]
struct Marks {
    order: usize,
    applications: usize,
}

struct Walk<'m> {
    model: &'m Model,
    lineage: Lineage,
    /// The position of each class among the members, and whether it is merged yet.
    seen: HashMap<*const Class, (usize, bool)>,
    /// The members whose includes are being walked.
    open: Vec<usize>,
    /// How much of the merge order belongs to finished includes of the node itself.
    complete: usize,
}

impl Walk<'_> {
    fn merge(&mut self, member: usize, marks: Marks) {
        let class = self.lineage.members[member].class.clone();
        self.include_all(member, &class.includes, marks);
        self.lineage.order.push(member);
        self.merge_applications(&class.file, marks.applications);
    }

    fn include_all(&mut self, member: usize, includes: &[Include], marks: Marks) {
        self.model.load_ahead(includes);
        self.open.push(member);
        for include in includes {
            if member == 0 {
                self.complete = self.lineage.order.len();
            }
            if let Err(problems) = self.include(member, include, marks) {
                let located: Vec<Problem> = problems.into_iter().map(|problem| self.lineage.locate(problem)).collect();
                self.lineage.problems.extend(located);
            }
        }
        self.open.pop();
        self.lineage.classes.extend(includes.iter().map(|include| include.name.clone()));
    }

    fn include(&mut self, parent: usize, include: &Include, marks: Marks) -> Result<(), Vec<Problem>> {
        let class = match include.found.get().and_then(Weak::upgrade) {
            Some(class) => class,
            None => {
                let name = self.class_name(include, marks)?;
                let loaded =
                    self.model.class(&name).map_err(|problem| vec![self.unloadable(problem, parent, include)])?;
                let Some(class) = loaded else {
                    return self.missing(&name, include).map_or(Ok(()), |problem| Err(vec![problem]));
                };
                if include.parts.is_none() {
                    include.found.get_or_init(|| Arc::downgrade(&class));
                }
                class
            }
        };
        let address = Arc::as_ptr(&class);
        match self.seen.get(&address) {
            Some((_, true)) => return Ok(()),
            Some((first, false)) => return Err(vec![self.cycle(*first, include)]),
            None if self.open.len() > MAX_CLASS_DEPTH => {
                let message = format!("classes include each other past the limit of {MAX_CLASS_DEPTH} levels");
                return Err(vec![Problem::new(message).at(include.span, "here")]);
            }
            None => {}
        }
        let member = self.lineage.members.len();
        self.lineage.members.push(Member { class, included_by: Some((parent, include.span)) });
        self.seen.insert(address, (member, false));
        let inner = Marks { order: self.lineage.order.len(), applications: self.lineage.applications.len() };
        self.merge(member, inner);
        self.seen.insert(address, (member, true));
        Ok(())
    }

    /// `~name` reaches only what was added from `scope` on: the class's own ancestors.
    fn merge_applications(&mut self, file: &ModelFile, scope: usize) {
        for (name, span) in &file.applications {
            let Some(unwanted) = name.strip_prefix('~') else {
                self.lineage.applications.push(name.clone());
                continue;
            };
            let mut in_scope = self.lineage.applications.split_off(scope);
            if self.lineage.applications.iter().any(|known| known == unwanted) {
                let message =
                    format!("`{name}` does not remove the application: a class that this one does not include adds it");
                let warning = Problem::warning(message).rule("ineffective-removal").at(*span, "here");
                self.lineage.problems.push(
                    self.lineage.locate(warning.help("remove it in the node, or in a class that includes the other")),
                );
            }
            in_scope.retain(|known| known != unwanted);
            self.lineage.applications.append(&mut in_scope);
        }
    }

    fn class_name(&self, include: &Include, marks: Marks) -> Result<Text, Vec<Problem>> {
        let Some(parts) = &include.parts else { return Ok(include.name.clone()) };
        let expand = |merged: Range<usize>| {
            let arena = Arena::new();
            let files = self.lineage.order[merged].iter().map(|&member| &*self.lineage.members[member].class.file);
            let mut resolver = Resolver::new(&arena, &self.model.settings, files, None);
            resolver
                .text(parts, include.span)
                .map_err(|stop| (matches!(stop, Stop::Missing(_)), resolver.explain_stop(stop, "a class name")))
        };
        // reclass asks this class's earlier includes, then the node's finished ones, and skips those between.
        let so_far = self.lineage.order.len();
        if let Err((true, _)) = expand(marks.order..so_far)
            && let Ok(name) = expand(0..self.complete)
        {
            return Ok(name);
        }
        let note = |problem: Problem| problem.note("a class name sees only the classes that are merged before it");
        expand(0..so_far).map_err(|(_, problems)| problems.into_iter().map(note).collect())
    }

    fn cycle(&self, first: usize, closing: &Include) -> Problem {
        let ring: Vec<&Member> =
            self.open.iter().skip_while(|&&open| open != first).map(|&open| &self.lineage.members[open]).collect();
        let names: Vec<&str> = ring.iter().chain(&ring[..1]).map(|member| member.class.name.as_str()).collect();
        let problem = Problem::new(format!("classes include each other in a cycle: {}", names.join(" → ")));
        let includes = ring[1..].iter().filter_map(|member| member.included_by);
        includes.fold(problem.at(closing.span, "this closes the cycle"), |problem, (_, span)| problem.at(span, ""))
    }

    fn unloadable(&self, problem: Problem, parent: usize, include: &Include) -> Problem {
        if problem.span().is_none() {
            return problem.at(include.span, "included here");
        }
        let chain = self
            .lineage
            .chain_text(include.span)
            .unwrap_or_else(|| self.lineage.members[parent].class.name.to_string());
        problem.note(format!("through {chain} → {}", include.name))
    }

    fn missing(&self, name: &str, include: &Include) -> Option<Problem> {
        let settings = &self.model.settings;
        if settings.optional_classes.iter().any(|pattern| pattern.is_match(name)) {
            let warning =
                Problem::warning(format!("class `{name}` is not found, and is skipped")).rule("skipped-class");
            return settings.ignore_class_notfound_warning.then(|| warning.at(include.span, "included here"));
        }
        let mut problem = Problem::new(format!("class `{name}` is not found")).at(include.span, "included here");
        problem.help = self.model.class_suggestion(name);
        Some(problem)
    }
}
