//! The wording of what can go wrong while merging and resolving.

use super::merge::Form;
use super::{EXPORTS, Failed, GROWTH_BUDGET, Id, Layer, Missing, PARAMETERS, Piece, Resolver, Shape, Stop};
use crate::model::UNRESOLVED_RULE;
use crate::model::file::Work;
use crate::problem::{MAX_HINTS, Problem, nearest};
use crate::source::Span;
use crate::value::{Key, MAX_DEPTH};

impl<'a> Resolver<'a> {
    /// The key path of a slot.
    pub(super) fn path(&self, mut id: Id) -> String {
        let mut keys = Vec::new();
        while id > EXPORTS {
            let parent = self.slots[id].parent;
            let index = id - self.children(parent).0;
            keys.push(match self.slots[parent].shape {
                Shape::Map { keys, .. } => {
                    self.keys(keys).get_index(index).map_or(String::new(), |(key, _)| key.to_string())
                }
                _ => index.to_string(),
            });
            id = parent;
        }
        keys.extend((id == EXPORTS).then(|| "exports".to_owned()));
        keys.reverse();
        keys.join(&self.settings.syntax.delimiter)
    }

    /// A layer's key if it has one, as a map or list may start on a later line.
    pub(super) fn place(&self, layer: &Layer<'a>) -> Span {
        layer.key.map_or(Span::NONE, Key::span).or(self.span_of(layer.piece))
    }

    pub(super) fn report(&mut self, problem: Problem) -> Failed {
        self.problems.push(problem);
        Failed
    }

    pub(super) fn halt(&mut self, id: Id, why: &str) -> Failed {
        if std::mem::replace(&mut self.halted, true) {
            return Failed;
        }
        self.report(Problem::new(why).at(self.span_of(Piece::Slot(id)), "the limit is reached here"))
    }

    pub(super) fn halt_growth(&mut self, id: Id) -> Failed {
        self.halt(
            id,
            &format!("references grow this node past the limit of {GROWTH_BUDGET} values or {MAX_DEPTH} levels"),
        )
    }

    pub(super) fn report_loop(&mut self, id: Id) -> Failed {
        let mut ring: Vec<Id> = self.waiting.iter().copied().skip_while(|&waiting| waiting != id).collect();
        ring.dedup();
        let paths: Vec<String> = ring.iter().chain([&id]).map(|&slot| self.path(slot)).collect();
        let mut problem = Problem::new(format!("references form a loop: {}", paths.join(" → ")));
        for (slot, next) in ring.iter().zip(&paths[1..]) {
            let refers = |layer: &&Layer<'a>| matches!(layer.piece, Piece::Written { work: Some(Work::Text(_)), .. });
            if let Some(layer) = self.layers_of(*slot).filter(refers).last() {
                problem = problem.at(self.span_of(layer.piece), format!("needs `{next}`"));
            }
        }
        if ring.len() == 1 {
            problem = problem.help("a reference sees the final value, so a key cannot extend what it inherits");
        }
        self.report(problem)
    }

    pub(super) fn report_changed_constant(&mut self, id: Id, constant: &Layer<'a>, change: &Layer<'a>) -> Failed {
        let problem = Problem::new(format!("`{}` is a constant and cannot be changed", self.path(id)));
        self.report(problem.at(self.place(change), "changed here").at(self.place(constant), "made constant here"))
    }

    pub(super) fn report_clash(&mut self, id: Id, old: (&Layer<'a>, Form), new: (&Layer<'a>, Form)) -> Failed {
        let name = |form: Form| match form {
            Form::Null => "null",
            Form::Scalar => "a scalar",
            Form::List => "a list",
            Form::Map => "a map",
        };
        let prefix = &self.settings.syntax.override_prefix;
        let problem = Problem::new(format!("`{}` cannot merge {} over {}", self.path(id), name(new.1), name(old.1)))
            .at(self.place(new.0), name(new.1))
            .at(self.place(old.0), name(old.1))
            .help(format!("to replace the earlier value, put `{prefix}` before the key"));
        self.report(problem)
    }

    pub(super) fn report_stop(&mut self, id: Id, stop: Stop) -> Failed {
        let Stop::Missing(missing) = stop else { return Failed };
        let holder = format!("`{}`", self.path(id));
        for missing in missing {
            let problem = self.unresolved(&missing, &holder);
            self.report(problem);
        }
        Failed
    }

    pub(super) fn warn_overwritten(&mut self, id: Id, missing: Vec<Missing>) {
        for Missing { path, span, .. } in missing {
            let message =
                format!("`{}` refers to `{path}`, which is not set; a later value replaces it", self.path(id));
            let warning = Problem::warning(message).rule("overwritten-missing-reference");
            self.report(warning.at(span.narrow_to(&path), "not set"));
        }
    }

    /// The errors behind a stop in text that is no key's value.
    pub(in crate::model) fn explain_stop(&mut self, stop: Stop, holder: &str) -> Vec<Problem> {
        match stop {
            Stop::Missing(missing) => missing.iter().map(|missing| self.unresolved(missing, holder)).collect(),
            Stop::Failed => std::mem::take(&mut self.problems).into_iter().filter(Problem::is_error).collect(),
        }
    }

    fn unresolved(&mut self, missing: &Missing, holder: &str) -> Problem {
        let Missing { path, span, reached, key } = missing;
        let (label, prefix) = match *reached {
            PARAMETERS => (format!("there is no `{key}`"), String::new()),
            id => (format!("`{}` has no `{key}`", self.path(id)), self.path(id) + &self.settings.syntax.delimiter),
        };
        let problem = Problem::new(format!("{holder} refers to `{path}`, which is not set")).rule(UNRESOLVED_RULE);
        let problem = problem.at(span.narrow_to(path), label);
        let near = match self.settle(*reached).map(|id| self.slots[id].shape) {
            Ok(Shape::Map { keys, .. }) if self.problems.len() < MAX_HINTS => nearest(key, self.keys(keys).keys()),
            _ => None,
        };
        match near {
            Some(near) => problem.help(format!("did you mean `{prefix}{near}`?")),
            None => problem,
        }
    }
}
