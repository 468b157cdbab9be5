//! Applies a target to a model, working out no more about each node than the target asks.

use rayon::prelude::*;

use super::{Candidate, Expression, NameGlob, Target};
use crate::model::Model;
use crate::problem::{Problem, Problems};
use crate::value::{Text, Value};

#[derive(Debug, Default)]
pub struct Selection {
    pub matched: Vec<Text>,
    /// The nodes that only their grains can decide.
    pub undecided: Vec<Text>,
    /// The errors of nodes that would have to render to be decided.
    pub problems: Problems,
}

impl Target {
    /// `grains` gives those of a node, if they are known.
    pub fn select(&self, model: &Model, grains: &(dyn Fn(&str) -> Option<Value> + Sync)) -> Selection {
        let leaves = self.expression.leaves();
        let needs_lineage = leaves
            .iter()
            .any(|leaf| matches!(leaf, Expression::Class(_) | Expression::Application(_) | Expression::Pillar(_)));
        let needs_pillar = leaves.iter().any(|leaf| matches!(leaf, Expression::Pillar(_)));
        let decide = |name: &str| -> Result<Option<bool>, Problems> {
            let known = Candidate { name, ..Candidate::default() };
            if let Some(answer) = self.matches(&known) {
                return Ok(Some(answer));
            }
            let grains = grains(name);
            let known = Candidate { grains: grains.as_ref(), ..known };
            if !needs_lineage || self.matches(&known).is_some() {
                return Ok(self.matches(&known));
            }
            let lineage = model.lineage(name)?;
            let answer = self.matches(&Candidate { lineage: Some(&lineage), ..known });
            if !lineage.problems.has_errors() && (answer.is_some() || !needs_pillar) {
                return Ok(answer);
            }
            let node = model.render_lineage(lineage)?;
            Ok(self.matches(&Candidate { grains: known.grains, ..Candidate::of(&node) }))
        };
        let names: Vec<&Text> = model.node_names().collect();
        let answers: Vec<_> = names.par_iter().map(|name| decide(name)).collect();
        let mut selection = Selection::default();
        for (name, answer) in names.into_iter().zip(answers) {
            match answer {
                Ok(Some(true)) => selection.matched.push(name.clone()),
                Ok(Some(false)) => {}
                Ok(None) => selection.undecided.push(name.clone()),
                Err(problems) => selection.problems.extend(problems),
            }
        }
        selection
    }

    /// The errors for full names of nodes and classes that none of `models` has. Such a slip may hide a host.
    pub fn unknown_names(&self, models: &[&Model]) -> Problems {
        let lacks_class = |name: &str| models.iter().all(|model| matches!(model.class(name), Ok(None)));
        let unknown = |leaf: &Expression| match leaf {
            Expression::Name(NameGlob::Exact(name)) if !models.iter().any(|model| model.has_node(name)) => {
                Some(models[0].no_such_node(name))
            }
            Expression::Class(NameGlob::Exact(name)) if lacks_class(name) => {
                let mut problem = Problem::new(format!("there is no class `{name}`"));
                problem.help = models[0].class_suggestion(name);
                Some(problem)
            }
            _ => None,
        };
        self.expression.leaves().into_iter().filter_map(unknown).collect()
    }

    /// False if their names alone rule out all nodes.
    pub fn may_match(&self, model: &Model) -> bool {
        let named = |name| Candidate { name, lineage: None, pillar: None, grains: None };
        model.node_names().any(|name| self.matches(&named(name)) != Some(false))
    }

    pub fn matches_nothing(&self) -> Problem {
        Problem::new(format!("no node matches the target `{}`", self.text))
    }
}
