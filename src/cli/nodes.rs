use super::{Context, Outcome, Status};

/// List the nodes that a target matches
#[derive(clap::Args, Debug)]
#[command(
    after_help = "Examples:\n  kmodel nodes -t 'ctl* and not ctl03'\n  kmodel nodes -t 'C@system.etcd.*'\n  kmodel nodes -t D@main...HEAD"
)]
pub struct Args {
    /// The nodes to list [default: all]
    #[arg(short, long, value_name = "EXPR", add = super::node_names())]
    target: Option<String>,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let (names, problems) = context.workspace()?.select(args.target.as_deref())?;
    context.ui.print(&names.iter().flat_map(|name| [name, "\n"]).collect::<String>())?;
    Ok(problems.or_ok(Status::Success)?)
}
