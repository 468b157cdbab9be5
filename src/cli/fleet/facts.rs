use super::Reach;
use crate::cli::{Context, Format, Outcome};
use crate::value::{Map, Value};

/// Print the grains of hosts, and save them for the commands that contact no host
#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:\n  kmodel facts -t 'ctl*'\n  kmodel facts -t '*' os osrelease -o json")]
pub struct Args {
    /// The nodes to ask
    #[arg(short, long, value_name = "EXPR", add = crate::cli::node_names())]
    target: String,
    /// The grains to print, such as `ip4_interfaces:eth0` [default: all]
    keys: Vec<String>,
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Format,
    #[command(flatten)]
    reach: Reach,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let visits = args.reach.visit(context, &args.target, |_, host| Ok(host.facts.grains.clone()))?;
    let mut by_node = Map::default();
    for (name, result) in &visits.results {
        match result {
            Ok(grains) if args.keys.is_empty() => _ = by_node.insert(name.clone().into(), grains.clone()),
            Ok(grains) => {
                let chosen = args.keys.iter().map(|key| (key.as_str(), grains.lookup(key).cloned()));
                by_node.insert(name.clone().into(), Value::map(chosen));
            }
            Err(error) => context.ui.say(visits.mask.text(&format!("{name}: {error}"))),
        }
    }
    context.ui.print(&args.output.document(&by_node.into()))?;
    Ok(visits.status(|_| true))
}
