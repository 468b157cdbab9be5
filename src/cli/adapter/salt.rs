use indexmap::IndexMap;

use super::{Flags, unsealed};
use crate::cli::each_node::each_node;
use crate::cli::{Context, Format, Outcome, Status};
use crate::model::{Lineage, Model};
use crate::problem::Problems;
use crate::record;
use crate::template::Subject;
use crate::value::{Text, Value, json};

/// Stand in for `reclass-salt`, and give a Salt master pillars and tops
#[derive(clap::Args, Debug)]
#[command(version, after_help = "Examples:\n  kmodel reclass-salt --top\n  kmodel reclass-salt --ext-pillar node01")]
#[command(group = clap::ArgGroup::new("mode").required(true))]
pub struct Args {
    /// Print the applications of all nodes, by environment
    #[arg(short, long, group = "mode")]
    top: bool,
    /// Print a node's pillar, decrypted
    #[arg(short, long, value_name = "NODE", group = "mode")]
    pillar: Option<String>,
    /// The same for Salt's cmd_json: after an error the pillar makes Salt refuse to run states
    #[arg(long, value_name = "NODE", group = "mode")]
    ext_pillar: Option<String>,
    /// Print a node's applications for Salt's ext_nodes
    #[arg(long, value_name = "NODE", group = "mode")]
    ext_nodes: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let pillar = |model: &Model, name: &str| {
        Ok::<_, Problems>(Subject::of(&unsealed(context, model, name)?, Value::NULL).pillar)
    };
    if let Some(name) = &args.ext_pillar {
        // Salt reads standard error as part of the JSON, ignores the status, and goes on with an empty pillar.
        let answer = args.flags.open(context).map_err(Problems::from).and_then(|(model, _)| pillar(model, name));
        let errors =
            |problems: Problems| Value::list(problems.iter().map(|problem| context.ui.masked(problem).to_string()));
        context
            .ui
            .print(&json::pretty(&answer.unwrap_or_else(|problems| record! { "_errors" => errors(problems) })))?;
        return Ok(Status::Success);
    }
    args.flags.run(context, args.pillar.as_deref().or(args.ext_nodes.as_deref()), |model, _| {
        let answer = match (&args.pillar, &args.ext_nodes) {
            (Some(name), _) => pillar(model, name)?,
            (_, Some(name)) => {
                let Lineage { applications, environment, .. } = model.render(name)?.lineage;
                record! { "classes" => Value::list(applications), "environment" => environment }
            }
            _ => top(model)?,
        };
        args.flags.print(context, model, Format::Yaml, &answer)
    })
}

fn top(model: &Model) -> Result<Value, Problems> {
    let mut environments: IndexMap<Text, Vec<(Text, Value)>> = IndexMap::new();
    for lineage in each_node(model.node_names(), |name| Ok(model.render(name)?.lineage))? {
        environments.entry(lineage.environment).or_default().push((lineage.node, Value::list(lineage.applications)));
    }
    Ok(Value::map(environments.into_iter().map(|(environment, nodes)| (environment, Value::map(nodes)))))
}
