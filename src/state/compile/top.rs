//! `top.sls`: state files for the nodes that targets match.

use crate::model::{Model, Node};
use crate::problem::Problem;
use crate::source::Span;
use crate::target::{Candidate, Target};
use crate::template::{Renderer, compound_target};
use crate::value::{Key, Value};

/// Names of state files, each with where it is written.
type Wanted = Vec<(String, Span)>;

const TOP_FILE: &str = "top.sls";

/// The state files under `base` and under the node's own environment, in written order.
pub fn assigned(renderer: &Renderer, model: &Model, node: &Node) -> Result<Wanted, Problem> {
    if renderer.templates().roots().source(TOP_FILE)?.is_none() {
        return Ok(Vec::new());
    }
    let top = renderer.render_sls("top", TOP_FILE)?;
    let subject = renderer.subject();
    let candidate = Candidate {
        name: &node.name,
        lineage: Some(&node.lineage),
        pillar: Some(&subject.pillar),
        grains: Some(&subject.grains),
    };
    let mut wanted = Vec::new();
    for (environment, targets) in map_entries(&top, TOP_FILE, "a map of environments, such as `base`")? {
        if environment.as_str() == "include" {
            return Err(Problem::new("`include` is not supported in top.sls")
                .at(environment.span(), "here")
                .help("use Jinja's `{% include %}`"));
        }
        let applies = ["base", subject.environment.as_str()].contains(&environment.as_str());
        for (target, items) in map_entries(targets, "an environment", "a map of targets")? {
            let (kind, names) = read_items(items)?;
            let at_target = |problem: Problem| problem.at(target.span(), "here");
            let expression = compound_target(target, kind).map_err(Problem::new).map_err(at_target)?;
            let target = Target::parse(&expression, model.settings.own("node_groups")).map_err(at_target)?;
            if target
                .matches(&candidate)
                .ok_or_else(|| at_target(Problem::new("this target cannot be used in top.sls")))?
                && applies
            {
                wanted.extend(names);
            }
        }
    }
    Ok(wanted)
}

fn map_entries<'a>(
    value: &'a Value,
    subject: &str,
    wanted: &str,
) -> Result<impl Iterator<Item = (&'a Key, &'a Value)>, Problem> {
    if value.is_null() || value.as_map().is_some() { Ok(value.entries()) } else { Err(value.expected(subject, wanted)) }
}

/// The kind of target that `- match:` names, and the state files.
fn read_items(items: &Value) -> Result<(&str, Wanted), Problem> {
    let (mut kind, mut names) = ("compound", Vec::new());
    for item in items.one_or_many() {
        match (item.as_str(), item.get("match").and_then(Value::as_str)) {
            (Some(name), _) => names.push((name.to_owned(), item.span())),
            (_, Some(named)) => kind = named,
            _ => return Err(item.expected("an item of top.sls", "a state file's name, or `match: KIND`")),
        }
    }
    Ok((kind, names))
}
