//! The command line: one file a command.

mod adapter;
mod context;
mod diff;
mod docs;
mod each_node;
mod explain;
mod fleet;
mod format;
mod generate;
mod graph;
mod import;
mod init;
mod inventory;
mod lint;
mod nodes;
mod outcome;
mod packaging;
mod pki;
mod render;
mod secret;
mod show;
mod ui;

use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser};
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate};

use self::context::{Context, Options};
use self::format::Format;
use self::outcome::{Failure, Outcome, Status};
use self::ui::Ui;
use crate::problem::Problem;
use crate::secret::Keyring;

/// Render reclass models and apply Salt states over SSH
#[derive(Parser, Debug)]
#[command(version, max_term_width = 120)]
#[command(
    after_help = "Examples:\n  kmodel render node01\n  kmodel diff main...HEAD\n  kmodel apply --target 'ctl*' --dry-run"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Subcommand, Debug)]
enum Command {
    Render(render::Args),
    Inventory(inventory::Args),
    Nodes(nodes::Args),
    Explain(explain::Args),
    Diff(diff::Args),
    Lint(lint::Args),
    Graph(graph::Args),
    Show(show::Args),
    #[command(flatten)]
    Fleet(fleet::Command),
    #[command(subcommand)]
    Secret(secret::Command),
    #[command(subcommand)]
    Pki(pki::Command),
    Init(init::Args),
    Import(import::Args),
    Generate(generate::Args),
    Docs(docs::Args),
    Reclass(adapter::reclass::Args),
    ReclassSalt(adapter::salt::Args),
    ReclassAnsible(adapter::ansible::Args),
    #[command(flatten)]
    Packaging(packaging::Command),
}

/// All commands and options.
pub fn grammar() -> clap::Command {
    Cli::command()
}

pub fn main() -> ExitCode {
    CompleteEnv::with_factory(grammar).complete();
    let Cli { command, options } = Cli::parse_from(adapter::arguments());
    let context =
        Context { ui: Ui::new(options.show_secrets), keyring: Arc::new(Keyring::new(&options.identity)), options };
    let outcome = match &command {
        Command::Render(args) => render::run(&context, args),
        Command::Inventory(args) => inventory::run(&context, args),
        Command::Nodes(args) => nodes::run(&context, args),
        Command::Explain(args) => explain::run(&context, args),
        Command::Diff(args) => diff::run(&context, args),
        Command::Lint(args) => lint::run(&context, args),
        Command::Graph(args) => graph::run(&context, args),
        Command::Show(args) => show::run(&context, args),
        Command::Fleet(command) => fleet::run(&context, command),
        Command::Secret(command) => secret::run(&context, command),
        Command::Pki(command) => pki::run(&context, command),
        Command::Init(args) => init::run(&context, args),
        Command::Import(args) => import::run(&context, args),
        Command::Generate(args) => generate::run(&context, args),
        Command::Docs(args) => docs::run(&context, args),
        Command::Packaging(command) => packaging::run(&context, command),
        Command::Reclass(args) => adapter::reclass::run(&context, args),
        Command::ReclassSalt(args) => adapter::salt::run(&context, args),
        Command::ReclassAnsible(args) => adapter::ansible::run(&context, args),
    };
    ExitCode::from(finish(&context.ui, outcome) as u8)
}

fn finish(ui: &Ui, outcome: Outcome) -> Status {
    let (problems, status) = match outcome {
        Ok(status) => return status,
        Err(Failure::Io(error)) => (Problem::new(error.to_string()).into(), Status::Failed),
        Err(Failure::Usage(problem)) => (problem.into(), Status::Usage),
        Err(Failure::Problems(problems)) => (problems, Status::Failed),
    };
    ui.report(problems.iter());
    status
}

/// Lets a shell complete the names of the nearest model's nodes.
fn node_names() -> ArgValueCandidates {
    ArgValueCandidates::new(|| {
        let base = std::env::var_os("KMODEL_BASE").map(std::path::PathBuf::from);
        let model = crate::model::Location::find(base.as_deref(), &[]).and_then(|location| location.open());
        model.iter().flat_map(|model| model.node_names()).map(|name| CompletionCandidate::new(name.as_str())).collect()
    })
}
