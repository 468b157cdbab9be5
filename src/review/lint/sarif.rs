//! Findings in SARIF 2.1.0, which code-scanning services show beside the lines.

use serde_json::{Value, json};

use super::RULES;
use crate::problem::Problem;
use crate::source::Span;
use crate::{percent, tree};

/// `prefix` leads from the top of the repository to the model.
pub fn sarif(problems: &[Problem], prefix: &str) -> Value {
    let location = |(span, label): &(Span, String)| {
        let uri = percent::path(&tree::join(prefix, span.file()));
        let width = span.text().lines().next().map_or(0, |line| line.chars().count());
        let region =
            json!({ "startLine": span.line(), "startColumn": span.column(), "endColumn": span.column() + width });
        json!({ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": region }, "message": { "text": label } })
    };
    let result = |problem: &Problem| {
        let text: Vec<&str> =
            [&problem.message].into_iter().chain(&problem.notes).chain(&problem.help).map(String::as_str).collect();
        let (first, others) = problem.labels.split_at(problem.labels.len().min(1));
        json!({
            "ruleId": problem.rule,
            "level": problem.severity.name(),
            "message": { "text": text.join("\n") },
            "locations": first.iter().map(location).collect::<Vec<Value>>(),
            "relatedLocations": others.iter().map(location).collect::<Vec<Value>>(),
        })
    };
    let rules: Vec<Value> =
        RULES.iter().map(|(id, about)| json!({ "id": id, "shortDescription": { "text": about } })).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "kmodel", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "columnKind": "unicodeCodePoints",
            "results": problems.iter().map(result).collect::<Vec<Value>>(),
        }],
    })
}
