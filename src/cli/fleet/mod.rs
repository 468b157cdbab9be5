use super::{Context, Outcome};

#[derive(clap::Subcommand, Debug)]
pub enum Command {}

pub fn run(_: &Context, command: &Command) -> Outcome {
    match *command {}
}
