//! The commands that work on hosts.

mod apply;
mod facts;
mod page;
mod progress;
mod reach;
mod run;
mod summary;

pub use self::reach::Reach;
use super::{Context, Outcome};

#[derive(clap::Subcommand, Debug)]
pub enum Command {
    Apply(apply::Args),
    Run(run::Args),
    Facts(facts::Args),
}

pub fn run(context: &Context, command: &Command) -> Outcome {
    match command {
        Command::Apply(args) => apply::run(context, args),
        Command::Run(args) => run::run(context, args),
        Command::Facts(args) => facts::run(context, args),
    }
}
