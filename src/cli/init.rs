use std::path::{Path, PathBuf};

use super::{Context, Outcome, Status};
use crate::bundle;
use crate::folders::STATES;
use crate::model::Location;
use crate::problem::Problem;

/// Start a new model
#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:\n  kmodel init\n  kmodel init prod --kubernetes")]
pub struct Args {
    /// Where to write it [default: the folder of -b, or this one]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Add the Kubernetes cluster to the demo node
    #[arg(long)]
    kubernetes: bool,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let folder = args.folder.clone().or(context.options.base.clone()).unwrap_or_else(|| ".".into());
    refuse_other_model(&std::path::absolute(&folder)?)?;
    let mut files = bundle::files();
    files.retain(|(path, _)| args.kubernetes || bundle::is_demo(path));
    bundle::write_new(&folder, &files)?;
    context.ui.say(format_args!(
        "the model is in {}; there, try `kmodel render node01` and `kmodel apply -t node01`",
        folder.display()
    ));
    Ok(Status::Success)
}

/// The demo node is this machine, and in somebody's model `apply -t '*'` would change it.
fn refuse_other_model(folder: &Path) -> Result<(), Problem> {
    let is_spoilt = |model: &&Path| match folder.strip_prefix(model).ok().and_then(|rest| rest.iter().next()) {
        Some(top) => ["nodes", "classes", STATES].iter().any(|name| top == *name),
        None => !model.join("nodes/node01.yml").exists(),
    };
    let Some(model) = folder.ancestors().filter(|above| Location::holds_model(above)).find(is_spoilt) else {
        return Ok(());
    };
    Err(Problem::new(format!("{} holds a model already, so nothing is written", model.display()))
        .help("name a new folder"))
}
