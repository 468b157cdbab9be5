//! Answers inventory queries from the exports of all nodes.

use std::sync::atomic::Ordering;

use rayon::prelude::*;
use typed_arena::Arena;

use super::query::{Operand, Query};
use super::resolve::{EXPORTS, Resolver};
use super::{Lineage, Model, NodeFile};
use crate::problem::Problem;
use crate::source::Span;
use crate::value::{Map, Text, Value};

pub(super) type Answer = Result<Value, Vec<Problem>>;

/// What a node exports, as far as it can be rendered.
pub(super) struct Exports {
    value: Value,
    /// The paths that fail, and the errors of them all.
    failed: Vec<Vec<Text>>,
    errors: Vec<Problem>,
}

impl Exports {
    fn of(model: &Model, node: &NodeFile) -> Exports {
        let broken = |errors| Exports { value: Value::NULL, failed: vec![Vec::new()], errors };
        let lineage = match super::lineage::walk(model, node) {
            Ok(lineage) if lineage.problems.has_errors() => return broken(lineage.problems.into_iter().collect()),
            Ok(lineage) => lineage,
            Err(problem) => return broken(vec![problem]),
        };
        let arena = Arena::new();
        let mut resolver =
            Resolver::new(&arena, &model.settings, lineage.merged().map(|member| &*member.class.file), None);
        let mut failed = Vec::new();
        let value = resolver.partial(EXPORTS, &mut Vec::new(), &mut failed).unwrap_or_default();
        Exports { value, failed, errors: resolver.problems }
    }

    fn get(&self, path: &[Text]) -> Option<&Value> {
        path.iter().try_fold(&self.value, |value, key| value.get(key))
    }

    fn fails_at(&self, path: &[Text]) -> bool {
        self.failed.iter().any(|failed| failed.starts_with(path) || path.starts_with(failed))
    }
}

impl Model {
    fn exports<'m>(&'m self, node: &'m NodeFile) -> &'m Exports {
        node.exports.get_or_init(|| Exports::of(self, node))
    }

    /// Renders every node's exports side by side, which the first query would otherwise do one by one.
    pub(super) fn prepare_queries(&self) {
        if !self.queries_prepared.swap(true, Ordering::Relaxed) {
            self.nodes.par_iter().for_each(|node| _ = self.exports(node));
        }
    }

    /// What the query at `span` gives to `asker`.
    pub(super) fn answer(&self, asker: &Lineage, query: &Query, span: Span, operands: &[&Value]) -> Answer {
        let search = || self.search(&asker.environment, query, operands);
        // Each answer looks at every node, so one that other nodes will ask for too is kept.
        let is_common = !span.in_same_source(asker.members[0].class.file.span)
            && query.tests.iter().all(|test| matches!(test.operand, Operand::Literal(_)));
        if is_common { self.answers.get(&(asker.environment.clone(), query.text.clone()), search) } else { search() }
    }

    fn search(&self, environment: &str, query: &Query, operands: &[&Value]) -> Answer {
        let ignore_errors = query.ignore_errors || self.settings.inventory_ignore_failed_render;
        let (mut names, mut values, mut errors) = (Vec::new(), Map::default(), Vec::new());
        for node in &self.nodes {
            let is_seen = match node.loaded(self) {
                Ok(own) => {
                    query.all_environments
                        || own.file.environment.as_ref().unwrap_or(&self.settings.default_environment) == environment
                }
                Err(_) => !self.settings.inventory_ignore_failed_node,
            };
            if !is_seen {
                continue;
            }
            let exports = self.exports(node);
            let mut read = query.export.iter().chain(query.tests.iter().map(|test| &test.export));
            if !ignore_errors && read.any(|path| exports.fails_at(path)) {
                let of_node = |error: &Problem| {
                    let mut error = error.clone();
                    (error.message, error.nodes, error.rule) =
                        (format!("on node {}, {}", node.name, error.message), Vec::new(), None);
                    error
                };
                errors.extend(exports.errors.iter().filter(|problem| problem.is_error()).map(of_node));
                continue;
            }
            let passes = query.tests.iter().zip(operands).fold(true, |so_far, (test, operand)| {
                let holds = exports.get(&test.export).is_some_and(|value| value.python_eq(operand) == test.equal);
                if test.and { so_far && holds } else { so_far || holds }
            });
            match &query.export {
                _ if !passes => {}
                Some(path) => values.extend(exports.get(path).map(|value| (node.name.clone().into(), value.clone()))),
                None => names.push(&node.name),
            }
        }
        match query.export {
            _ if !errors.is_empty() => Err(errors),
            Some(_) => Ok(values.into()),
            None => Ok(Value::list(names)),
        }
    }
}
