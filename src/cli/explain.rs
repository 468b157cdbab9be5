use indexmap::IndexMap;
use rayon::prelude::*;

use super::format::TextOrJson;
use super::{Context, Outcome, Status};
use crate::problem::{Problem, Problems};
use crate::record;
use crate::review::explain::{self, Use};
use crate::review::outline::printable;
use crate::secret::Mask;
use crate::value::{Text, Value, json};

/// Show where a value comes from, or which keys use it
#[derive(clap::Args, Debug)]
#[command(
    after_help = "Examples:\n  kmodel explain node01 demo:greeting\n  kmodel explain '*' _param:cluster_domain --uses"
)]
pub struct Args {
    /// The node's name; with --uses, any target
    #[arg(add = super::node_names())]
    node: String,
    /// The path of a parameter, such as linux:system:name, or exports:KEY
    key: String,
    /// List the keys whose values depend on this one
    #[arg(long)]
    uses: bool,
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: TextOrJson,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    if args.uses {
        return uses(context, args);
    }
    let model = &context.workspace()?.model;
    let (lineage, mut mask) = (model.lineage(&args.node)?, Mask::new(context.options.show_secrets));
    let history = explain::history(model, &lineage, &args.key, &mut mask);
    let history = history.map_err(Problems::from).and_then(|history| context.revealed(history));
    context.ui.hide(mask);
    if let Ok(history) = &history {
        context.ui.print(&match args.output {
            TextOrJson::Text => explain::outline(history).draw(),
            TextOrJson::Json => json::pretty(history),
        })?;
    }
    if lineage.problems.has_errors() || history.as_ref().is_ok_and(|history| history.get("value").is_none()) {
        model.render_lineage(lineage)?;
    }
    history?;
    Ok(Status::Success)
}

fn uses(context: &Context, args: &Args) -> Outcome {
    let workspace = context.workspace()?;
    let (model, (names, problems)) = (&workspace.model, workspace.select(Some(&args.node))?);
    let of_node = |name: &Text| Ok(explain::uses(model, &model.lineage(name)?, &args.key));
    let mut users: IndexMap<Use, Vec<&Text>> = IndexMap::new();
    for (name, uses) in names.iter().zip(names.par_iter().map(of_node).collect::<Result<Vec<_>, Problem>>()?) {
        uses.into_iter().for_each(|found| users.entry(found).or_default().push(name));
    }
    let line = |(found, nodes): (&Use, &Vec<&Text>)| {
        let count =
            if names.len() > 1 { format!(", on {} of {} nodes", nodes.len(), names.len()) } else { String::new() };
        printable(&format!("{} ← {}  ({}{count})", found.key, found.refers_to, found.place)) + "\n"
    };
    let entry = |(found, nodes): (&Use, &Vec<&Text>)| {
        record! {
            "key" => found.key.as_str(), "refers_to" => &found.refers_to,
            "file" => found.place.file(), "line" => found.place.line(), "nodes" => Value::list(nodes.iter().copied()),
        }
    };
    context.ui.print(&match args.output {
        TextOrJson::Text => users.iter().map(line).collect(),
        TextOrJson::Json => json::pretty(&Value::list(users.iter().map(entry))),
    })?;
    if users.is_empty() {
        context.ui.say(format_args!("no key refers to `{}`", args.key));
    }
    Ok(problems.or_ok(Status::Success)?)
}
