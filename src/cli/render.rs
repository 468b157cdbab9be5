use super::{Context, Format, Outcome, Status};

/// Print a node's classes, applications and parameters, or one value
#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:\n  kmodel render node01\n  kmodel render node01 demo:greeting -o json")]
pub struct Args {
    /// The node's name
    #[arg(add = super::node_names())]
    node: String,
    /// The path of one parameter, such as linux:system:name
    key: Option<String>,
    /// The format [default: yaml]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let model = &context.workspace()?.model;
    let node = Box::leak(Box::new(model.render(&args.node)?));
    context.ui.report(node.warnings.iter());
    let value = match &args.key {
        Some(key) => node.lookup(key, &model.settings.syntax)?,
        None => node.info(),
    };
    context.ui.print(&Format::or_setting(args.output, &model.settings).document(&context.revealed(value)?))?;
    Ok(Status::Success)
}
