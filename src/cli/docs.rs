use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Context, Outcome, Status};
use crate::model::{Class, Lineage};
use crate::problem::Problem;
use crate::review::reference;

/// Write a Markdown reference of the model's parameters
#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:\n  kmodel docs > PARAMETERS.md\n  kmodel docs -t 'ctl*'")]
pub struct Args {
    /// Only the classes of these nodes [default: all classes]
    #[arg(short, long, value_name = "EXPR", add = super::node_names())]
    target: Option<String>,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let workspace = context.workspace()?;
    let (model, (names, mut problems)) = (&workspace.model, workspace.select(args.target.as_deref())?);
    let mut classes: BTreeMap<String, Arc<Class>> = BTreeMap::new();
    for Lineage { members, problems: found, .. } in
        names.par_iter().map(|name| model.lineage(name)).collect::<Result<Vec<_>, Problem>>()?
    {
        classes.extend(
            members.into_iter().filter(|it| it.included_by.is_some()).map(|it| (it.class.name.to_string(), it.class)),
        );
        problems.extend(found);
    }
    for (name, _) in model.own_classes()?.into_iter().filter(|_| args.target.is_none()) {
        classes.extend(model.class(&name)?.map(|class| (name.to_string(), class)));
    }
    context.ui.print(&reference::page(model, &classes, context.options.show_secrets))?;
    Ok(problems.or_ok(Status::Success)?)
}
