use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Context, Failure, Outcome, Status};
use crate::facts_store::FactsStore;
use crate::problem::Problems;
use crate::review::diff::Sides;
use crate::target::Target;
use crate::value::Text;

/// Show what a change does to each node
#[derive(clap::Args, Debug)]
#[command(
    after_help = "Examples:\n  kmodel diff\n  kmodel diff main...HEAD --states -o markdown\n  kmodel diff v1 v2 -t 'ctl*' -o html > diff.html"
)]
pub struct Args {
    /// As for git: REV, A B, A..B or A...B [default: HEAD against the work tree]
    #[arg(value_name = "REV", num_args = 0..=2)]
    revisions: Vec<String>,
    /// The nodes to compare [default: all]
    #[arg(short, long, value_name = "EXPR", add = super::node_names())]
    target: Option<String>,
    /// Also compare compiled states and managed files, and name the restarts
    #[arg(long)]
    states: bool,
    /// Take every node's grains from this JSON or YAML file, not from the saved facts
    #[arg(long, value_name = "FILE", requires = "states")]
    facts: Option<PathBuf>,
    /// Let this immutable key change; repeatable
    #[arg(long, value_name = "KEY")]
    allow_change: Vec<String>,
    /// Shorten nothing
    #[arg(long)]
    all: bool,
    /// Exit with status 3 if a node changes
    #[arg(long)]
    exit_code: bool,
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Output {
    Text,
    Json,
    Markdown,
    Html,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let location = context.location()?;
    let sides = Sides::open(&location, &args.revisions)?;
    let names = match &args.target {
        Some(text) => {
            let target = context.options.target(text, &location, &[sides.new, sides.old])?;
            on_either_side(&sides, &target, &FactsStore::new(&location.folder))?
        }
        None => sides.node_names(),
    };
    let inputs = args.states.then(|| context.options.state_inputs(&location, args.facts.as_deref())).transpose()?;
    let keyring = context.options.show_secrets.then_some(&*context.keyring);
    let (report, mask) =
        sides.compare(&names, inputs.map(|inputs| sides.offline(&inputs)), keyring, &args.allow_change)?;
    context.ui.hide(mask);
    context.ui.print(&match args.output {
        Output::Text => report.text(args.all, context.ui.colour),
        Output::Json => report.json(),
        Output::Markdown => report.markdown(args.all),
        Output::Html => report.html(),
    })?;
    let changed = args.exit_code && !(report.affected.is_empty() && report.uncompared.is_empty());
    let errors: Problems = report.broken.into_iter().chain(report.violations).collect();
    Ok(errors.or_ok(if changed { Status::Changes } else { Status::Success })?)
}

/// A node that cannot be told is compared too: leaving it out could hide that the change breaks it.
fn on_either_side(sides: &Sides, target: &Target, facts: &FactsStore) -> Result<Vec<Text>, Failure> {
    let mut names = BTreeSet::new();
    for model in [sides.old, sides.new] {
        let selection = target.select(model, &|node| facts.load(node));
        let broken = selection.problems.iter().flat_map(|problem| problem.nodes.clone());
        names.extend(selection.matched.into_iter().chain(selection.undecided).chain(broken));
    }
    if names.is_empty() { Err(target.matches_nothing().into()) } else { Ok(names.into_iter().collect()) }
}
