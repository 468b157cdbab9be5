use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Context, Outcome, Status};
use crate::model::{Class, Lineage};
use crate::problem::Problem;
use crate::review::reference::{code, table};
use crate::secret::Mask;
use crate::value::Value;
use crate::yaml::emit;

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
    let mut page = String::from("# Parameters\n");
    for (name, contract) in classes.iter().filter_map(|(name, class)| Some((name, class.file.contract.as_ref()?))) {
        _ = write!(page, "\n## {}\n\n{}", code(name), table(contract));
    }
    let mask = Mask::of_model(model, context.options.show_secrets);
    let is_described = |name: &str| {
        let mut schemas =
            classes.values().filter_map(|class| class.file.written.lookup("schema:properties:_param:properties"));
        schemas.any(|properties| properties.get(name).is_some())
    };
    let mut params: BTreeMap<&str, Vec<(&String, &Value)>> = BTreeMap::new();
    for (name, class) in &classes {
        for (key, value) in class.file.parameters.value.get("_param").into_iter().flat_map(Value::entries) {
            params.entry(key).or_default().push((name, value));
        }
    }
    params.retain(|name, _| !is_described(name));
    if !params.is_empty() {
        page += "\n## `_param`s without a contract\n\n| Key | Kind | A value | Set in |\n|---|---|---|---|\n";
    }
    for (name, setters) in params {
        let (class, value) = setters[setters.len() - 1];
        let more = if setters.len() > 1 { format!(" and {} more", setters.len() - 1) } else { String::new() };
        let shown = emit::inline(&mask.value(&[name], value));
        _ = writeln!(
            page,
            "| {} | {} | {} | {}{more} |",
            code(name),
            value.kind(),
            code(&shown[..shown.floor_char_boundary(100)]),
            code(class)
        );
    }
    context.ui.print(&page)?;
    Ok(problems.or_ok(Status::Success)?)
}
