//! A report for programs.

use super::{Group, Report};
use crate::problem::Problems;
use crate::record;
use crate::review::diff::Cause;
use crate::value::{Value, json};

impl Report {
    pub fn json(&self) -> String {
        let errors = |problems: &Problems| Value::list(problems.iter().map(|problem| problem.to_value()));
        let unknown =
            |(note, nodes): (&String, &Vec<_>)| record! { "note" => note.as_str(), "nodes" => Value::list(nodes) };
        json::pretty(&record! {
            "compared" => self.compared,
            "affected" => Value::list(&self.affected),
            "added" => Value::list(&self.added),
            "removed" => Value::list(&self.removed),
            "broken" => errors(&self.broken),
            "violations" => errors(&self.violations),
            "still_broken" => errors(&self.still_broken.iter().chain(self.faulty.iter()).cloned().collect()),
            "uncompared" => Value::list(&self.uncompared),
            "repaired" => errors(&self.repaired),
            "changes" => Value::list(self.groups.iter().map(change)),
            "reordered" => Value::list(&self.reordered),
            "unknown" => Value::list(self.unknowns.iter().map(unknown)),
        })
    }
}

fn change(group: &Group) -> Value {
    let change = &group.change;
    let cause = |cause: &Cause| record! { "file" => &cause.file, "line" => cause.line, "removed" => cause.removed };
    let fields = [
        ("subject", Some(change.subject.name().into())),
        ("kind", Some(change.kind().into())),
        ("key", Some(group.key().into())),
        ("path", Some(Value::list(&change.path))),
        ("old_index", change.positions.0.map(Value::from)),
        ("new_index", change.positions.1.map(Value::from)),
        ("old", change.old.clone()),
        ("new", change.new.clone()),
        ("masked", Some(group.masked.into())),
        ("causes", Some(Value::list(group.causes.iter().map(cause)))),
        ("nodes", Some(Value::list(&group.nodes))),
    ];
    Value::map(fields.into_iter().filter_map(|(name, value)| Some((name, value?))))
}
