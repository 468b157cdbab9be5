use super::each_node::each_node;
use super::{Context, Outcome, Status};
use crate::generate::{self, Step};
use crate::problem::Problem;
use crate::{import, save};

/// Write nodes/_generated from the `reclass:storage:node` entries of nodes, and from imported definitions
#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:\n  kmodel generate\n  kmodel generate -t 'cfg01*' --check")]
pub struct Args {
    /// The nodes whose entries count [default: all that are not generated themselves]
    #[arg(short, long, value_name = "EXPR", add = super::node_names())]
    target: Option<String>,
    /// Write nothing; list the files that are out of date, and fail if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let workspace = context.workspace()?;
    let (model, (mut names, mut problems)) = (&workspace.model, workspace.select(args.target.as_deref())?);
    names.retain(|name| args.target.is_some() || !generate::is_generated(model, name));
    let sources = each_node(&names, |name| model.render(name)).map_err(|errors| problems.extend(errors));
    let sources = problems.or_ok(sources.unwrap_or_default())?;
    let plan = generate::plan(model, import::generated_files(model)?, &sources)?;
    let is_held = args.check || plan.problems.has_errors();
    for (path, step) in plan.steps.iter().filter(|_| args.check || !is_held) {
        let file = workspace.location.folder.join(path);
        let verb = match step {
            Step::Write(_) if is_held => {
                if file.exists() {
                    "stale"
                } else {
                    "missing"
                }
            }
            Step::Remove if is_held => "left over",
            Step::Write(text) => save::replace(&file, text).map(|()| "wrote")?,
            Step::Remove => std::fs::remove_file(&file)
                .map(|()| "removed")
                .map_err(|error| Problem::new(format!("cannot remove {path}: {error}")))?,
        };
        context.ui.print(&format!("{verb} {path}\n"))?;
    }
    Ok(plan.problems.or_ok(Status::failed_if(args.check && !plan.steps.is_empty()))?)
}
