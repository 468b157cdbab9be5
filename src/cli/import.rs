use std::fmt::Write;
use std::path::PathBuf;

use super::{Context, Failure, Outcome, Status};
use crate::bundle;
use crate::import::{self, Assumption, Format, Request};
use crate::problem::Problem;

/// Turn another tool's cluster definition into a model
#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:\n  kmodel import kismatic kismatic-cluster.yaml --into prod\n  \
    kmodel import gdc user-cluster.yaml ip-block.yaml --into prod\n  \
    kmodel import terraform variables.tf prod.tfvars --into prod")]
pub struct Args {
    format: Format,
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A new folder, or a model that is to gain this cluster
    #[arg(long, value_name = "DIR")]
    into: PathBuf,
    /// What to call the cluster's classes [default: its name in the files, or main]
    #[arg(long)]
    name: Option<String>,
    /// For gdc: a fact that lifts some rules; repeatable
    #[arg(long, value_name = "FACT")]
    assume: Vec<Assumption>,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let Args { format, files, into, name, assume } = args;
    if *format != Format::Gdc && !assume.is_empty() {
        return Err(Failure::Usage(Problem::new("`--assume` is only for gdc")));
    }
    let (ui, request) =
        (&context.ui, Request { format: *format, files, into, name: name.as_deref(), assumptions: assume });
    let imported = import::import(&request, &context.keyring, &|mask| ui.hide(mask))?;
    bundle::write_new(into, &imported.files)?;
    ui.report(imported.warnings.iter());
    let mut report = format!("definition: {}\n", into.join(&imported.definition_path).display());
    _ = writeln!(report, "nodes: {}", imported.nodes.join(" "));
    if !imported.without_effect.is_empty() {
        report += "kept, without effect:\n";
        imported.without_effect.iter().for_each(|key| _ = writeln!(report, "  {}", key.escape_debug()));
    }
    ui.print(&report)?;
    imported.identity.iter().for_each(|path| super::secret::mention_identity(ui, path));
    if *format == Format::Kismatic {
        ui.say("next, in that model: `kmodel secret generate`, `kmodel pki init` and `kmodel apply -t '*' --dry-run`");
        ui.say("an apply builds a new cluster: do not aim it at the hosts of a running one");
    }
    Ok(Status::Success)
}
