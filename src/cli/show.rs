use super::{Context, Outcome};

#[derive(clap::Args, Debug)]
pub struct Args {}

pub fn run(_: &Context, _: &Args) -> Outcome {
    Err(crate::problem::Problem::new("`show` is not built yet").into())
}
