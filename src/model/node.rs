//! A rendered node.

use typed_arena::Arena;

use super::file::ignored_key;
use super::lineage::Lineage;
use super::query::Query;
use super::resolve::{EXPORTS, PARAMETERS, Resolver};
use super::settings::Syntax;
use super::{Model, UNRESOLVED_RULE};
use crate::problem::{Problem, Problems};
use crate::record;
use crate::value::{Text, Value};

#[derive(Debug)]
pub struct Node {
    pub name: Text,
    /// The pillar.
    pub parameters: Value,
    pub exports: Value,
    /// Its classes, applications and environment.
    pub lineage: Lineage,
    pub warnings: Problems,
}

impl Node {
    /// The node in the shape of reclass's `--nodeinfo`, without what would differ from run to run.
    pub fn info(&self) -> Value {
        let Lineage { classes, applications, environment, members, .. } = &self.lineage;
        record! {
            "__reclass__" => record! {
                "node" => &self.name,
                "name" => &self.name,
                "uri" => format!("yaml_fs://{}", members[0].class.path),
                "environment" => environment,
            },
            "classes" => Value::list(classes),
            "applications" => Value::list(applications),
            "parameters" => self.parameters.clone(),
            "exports" => self.exports.clone(),
            "environment" => environment,
        }
    }

    /// The error for a `path` that ends at `holder`, which has no `key`.
    pub fn lacks(name: &str, path: &str, key: &str, holder: &Value) -> Problem {
        let problem = Problem::new(format!("node {name} has no `{path}`: there is no `{key}`"));
        if key.contains('.') { problem.help("keys are separated by `:`") } else { problem }
            .suggest(key, holder.entries().map(|(key, _)| key))
    }

    /// The parameter at `path`. Failing that, the path may name a part of [`Node::info`], such as `classes`.
    pub fn lookup(&self, path: &str, syntax: &Syntax) -> Result<Value, Problem> {
        let descend = |root: &Value| {
            syntax.keys(path).try_fold(root.clone(), |value, key| match value.get(key) {
                Some(inner) => Ok(inner.clone()),
                None => Err(Node::lacks(&self.name, path, key, &value)),
            })
        };
        descend(&self.parameters).or_else(|problem| descend(&self.info()).map_err(|_| problem))
    }
}

impl Model {
    /// Merges a node's classes and resolves its references.
    pub fn render(&self, name: &str) -> Result<Node, Problems> {
        self.render_lineage(self.lineage(name)?)
    }

    pub fn render_lineage(&self, mut lineage: Lineage) -> Result<Node, Problems> {
        let mut problems = std::mem::take(&mut lineage.problems);
        let (values, mut found) = self.inspect(&lineage, |resolver| {
            resolver.takes_shortcuts = true;
            let values = [PARAMETERS, EXPORTS].map(|root| resolver.value(root).ok().cloned());
            (values, std::mem::take(&mut resolver.problems))
        });
        if problems.has_errors() {
            problems = fold_in_consequences(problems, &mut found);
        }
        let repeated = lineage.merged().flat_map(|member| &member.class.file.repeated_keys);
        let repeated = repeated.filter(|key| key.dropped != key.kept).map(|key| key.warning());
        let slips = lineage.merged().flat_map(|member| &member.class.file.slips).map(ignored_key);
        problems.extend(
            found.into_iter().chain(repeated).chain(slips).map(|problem| {
                if problem.is_error() { lineage.locate(problem) } else { problem.on_node(&lineage.node) }
            }),
        );
        match values {
            [Some(mut parameters), Some(exports)] if !problems.has_errors() => {
                lineage.contracts().for_each(|contract| contract.fill_defaults(&mut parameters));
                Ok(Node { name: lineage.node.clone(), parameters, exports, lineage, warnings: problems })
            }
            _ => {
                let errors = problems.into_iter().filter(Problem::is_error);
                Err(errors.take(if self.settings.group_errors { usize::MAX } else { 1 }).collect())
            }
        }
    }

    /// Gives access to a node's merge, which resolves only what it is asked for.
    pub fn inspect<T>(&self, lineage: &Lineage, look: impl FnOnce(&mut Resolver<'_>) -> T) -> T {
        if lineage.has_queries() {
            self.prepare_queries();
        }
        let arena = Arena::with_capacity(1024);
        let answer = |query: &Query, span, operands: &[&Value]| self.answer(lineage, query, span, operands);
        let files = lineage.merged().map(|member| &*member.class.file);
        look(&mut Resolver::new(&arena, &self.settings, files, Some(&answer)))
    }
}

/// A class that cannot be loaded leaves many references unresolved. They become one note on its error.
fn fold_in_consequences(class_problems: Problems, found: &mut Vec<Problem>) -> Problems {
    const NAMED: usize = 5;
    let is_unresolved = |problem: &Problem| problem.rule == Some(UNRESOLVED_RULE);
    if found.iter().filter(|problem| is_unresolved(problem)).count() <= NAMED {
        return class_problems;
    }
    let unresolved: Vec<Problem> = found.extract_if(.., |problem| is_unresolved(problem)).collect();
    let mut problems: Vec<Problem> = class_problems.into_iter().collect();
    if let Some(cause) = problems.iter_mut().find(|problem| problem.is_error()) {
        cause.notes.push(format!("{} references are unresolved too, which may follow from this:", unresolved.len()));
        cause.notes.extend(unresolved[..NAMED].iter().map(|problem| format!("  {problem}")));
    }
    problems.into_iter().collect()
}
