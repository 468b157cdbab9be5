use std::path::Path;

use indexmap::IndexMap;

use super::{Flags, node_info, unsealed};
use crate::cli::each_node::each_node;
use crate::cli::{Context, Format, Outcome};
use crate::model::Node;
use crate::record;
use crate::value::{Text, Value};

/// Stand in for `reclass-ansible`, as an inventory script
#[derive(clap::Args, Debug)]
#[command(
    version,
    after_help = "Examples:\n  kmodel reclass-ansible --list\n  ln -s \"$(command -v kmodel)\" hosts; ansible-inventory -i hosts --graph"
)]
#[command(group = clap::ArgGroup::new("mode").required(true))]
pub struct Args {
    /// Print a group for each class and application, and all variables, decrypted
    #[arg(short, long, group = "mode")]
    list: bool,
    /// Print one node's variables, decrypted
    #[arg(short = 't', long, value_name = "NODE", group = "mode")]
    host: Option<String>,
    /// What follows an application's name in its group's name [default: _hosts]
    #[arg(long, value_name = "TEXT")]
    applications_postfix: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    args.flags.run(context, args.host.as_deref(), |model, folder| {
        if let Some(name) = &args.host {
            return args.flags.print(
                context,
                model,
                Format::Json,
                &variables(&unsealed(context, model, name)?, folder),
            );
        }
        let postfix = args.applications_postfix.as_deref().unwrap_or(&model.settings.applications_postfix);
        let nodes = each_node(model.node_names(), |name| unsealed(context, model, name))?;
        let mut groups: IndexMap<Text, Vec<&Text>> = IndexMap::new();
        for Node { name, lineage, .. } in &nodes {
            let of_applications =
                lineage.applications.iter().map(|application| format!("{application}{postfix}").into());
            let mut own: Vec<Text> = lineage.classes.iter().cloned().chain(of_applications).collect();
            // Ansible knows a host only through a group.
            own.extend(own.is_empty().then(|| "ungrouped".into()));
            own.into_iter().for_each(|group| groups.entry(group).or_default().push(name));
        }
        let meta =
            record! { "hostvars" => Value::map(nodes.iter().map(|node| (node.name.clone(), variables(node, folder)))) };
        let groups = groups.into_iter().map(|(group, names)| (group, Value::list(names)));
        args.flags.print(context, model, Format::Json, &Value::map(groups.chain([("_meta".into(), meta)])))
    })
}

fn variables(node: &Node, folder: &Path) -> Value {
    let info = node_info(node, folder);
    let lists = info.entries().filter(|(key, _)| matches!(key.as_str(), "classes" | "applications"));
    let about = info.get("__reclass__").into_iter().flat_map(Value::entries).chain(lists);
    let about = Value::map(about.map(|(key, value)| (key.clone(), value.clone())));
    let mut variables = node.parameters.clone();
    variables.as_map_mut().expect("parameters are a map").insert("__reclass__".into(), about);
    variables
}
