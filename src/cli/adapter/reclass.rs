use super::{Flags, node_info, timestamp};
use crate::cli::{Context, Format, Outcome, Status, inventory};
use crate::model::Node;
use crate::record;
use crate::value::Text;

/// Stand in for `reclass`; a link of that name does the same
#[derive(clap::Args, Debug)]
#[command(version, after_help = "Examples:\n  kmodel reclass --nodeinfo node01\n  kmodel reclass --inventory -o json")]
#[command(group = clap::ArgGroup::new("mode").required(true))]
pub struct Args {
    /// Print all nodes
    #[arg(short, long, group = "mode")]
    inventory: bool,
    /// Print one node
    #[arg(short, long, value_name = "NODE", group = "mode")]
    nodeinfo: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    args.flags.run(context, args.nodeinfo.as_deref(), |model, folder| {
        let info = |node: &Node| context.revealed(node_info(node, folder));
        if let Some(name) = &args.nodeinfo {
            return args.flags.print(context, model, Format::Yaml, &info(&model.render(name)?)?);
        }
        let names: Vec<Text> = model.node_names().cloned().collect();
        let (format, header) =
            (Format::or_setting(args.flags.output, &model.settings), record! { "timestamp" => timestamp() });
        Ok(inventory::print(&context.ui, model, &names, format, header, &info)?.or_ok(Status::Success)?)
    })
}
