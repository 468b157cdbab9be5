use std::path::PathBuf;

use super::{Context, Outcome, Status};
use crate::bundle;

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
    let mut files = bundle::files();
    files.retain(|(path, _)| args.kubernetes || bundle::is_demo(path));
    bundle::write_new(&folder, &files)?;
    context.ui.say(format_args!(
        "the model is in {}; there, try `kmodel render node01` and `kmodel apply -t node01`",
        folder.display()
    ));
    Ok(Status::Success)
}
