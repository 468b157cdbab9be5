use std::path::PathBuf;

use super::{Context, Outcome, Status};
use crate::problem::Problems;
use crate::review::graph::Graph;
use crate::secret::Mask;

/// Draw a node's class tree, or its states in running order
#[derive(clap::Args, Debug)]
#[command(
    after_help = "Examples:\n  kmodel graph ctl01\n  kmodel graph ctl01 --states -o dot | dot -Tsvg > states.svg"
)]
pub struct Args {
    #[arg(add = super::node_names())]
    node: String,
    /// The state files to draw [default: the node's highstate]
    #[arg(requires = "states")]
    sls: Vec<String>,
    /// Draw the states and their requisites, not the classes
    #[arg(long)]
    states: bool,
    /// Take the grains from this JSON or YAML file, not from the saved facts
    #[arg(long, value_name = "FILE", requires = "states")]
    facts: Option<PathBuf>,
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Output {
    Text,
    Dot,
    Mermaid,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let workspace = context.workspace()?;
    let (graph, problems) = if args.states {
        let node = workspace.model.render(&args.node)?;
        let mask = Mask::of_node(&node, context.options.show_secrets);
        context.ui.hide(mask.clone());
        let offline = workspace.offline(args.facts.as_deref())?;
        offline.assumption(&node.name).into_iter().for_each(|note| context.ui.say(format_args!("note: {note}")));
        (Graph::of_states(&offline.compile(&node, &args.sls)?.program, &mask), Problems::default())
    } else {
        let lineage = workspace.model.lineage(&args.node)?;
        (Graph::of_classes(&lineage), lineage.problems)
    };
    context.ui.print(&match args.output {
        Output::Text => graph.text(),
        Output::Dot => graph.dot(),
        Output::Mermaid => graph.mermaid(),
    })?;
    Ok(problems.or_ok(Status::Success)?)
}
