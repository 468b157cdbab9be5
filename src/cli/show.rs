use std::path::PathBuf;
use std::sync::Arc;

use super::context::Context;
use super::format::Format;
use super::outcome::{Outcome, Status};
use crate::facts_store::read_grains;
use crate::model::Model;
use crate::problem::{Problem, Problems};
use crate::secret::Mask;
use crate::source::Span;
use crate::state::chunk::Chunk;
use crate::state::compile::compile;
use crate::template::{ModelMine, Renderer, Subject, TemplateInput, Templates};
use crate::tree::{Folder, Tree};
use crate::value::Value;

/// Print a node's compiled states
#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:\n  kmodel show ctl01\n  kmodel show ctl01 haproxy 'linux.*' -o json")]
pub struct Args {
    #[arg(add = super::node_names())]
    node: String,
    /// The state files to compile [default: the node's highstate]
    sls: Vec<String>,
    /// Take the grains from this JSON or YAML file instead of the host
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    /// Add the text that each templated `salt://` source gives, as `__rendered__`
    #[arg(long)]
    files: bool,
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

impl Context {
    /// The templates of a model, behind those of each `--states-dir`.
    pub fn templates(&self, model: &Model) -> Result<Arc<Templates>, Problem> {
        let open = |folder: &PathBuf| match Folder::open(folder, &self.options.allow_outside) {
            Ok(tree) => Ok(Arc::new(tree.labelled(&folder.to_string_lossy())) as Arc<dyn Tree>),
            Err(error) => Err(Problem::new(format!("cannot open the states in {}: {error}", folder.display()))),
        };
        Ok(Templates::new(model.tree.clone(), self.options.states_dir.iter().map(open).collect::<Result<_, _>>()?))
    }
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let workspace = context.workspace()?;
    let model = &workspace.model;
    let node = model.render(&args.node)?;
    let mask = || {
        let mut mask = Mask::new(context.options.show_secrets);
        mask.learn(&node.parameters);
        mask
    };
    context.ui.hide(mask());
    context.ui.report(node.warnings.iter());

    let grains = args.facts.as_deref().map(read_grains).transpose()?.unwrap_or_default();
    let mine = ModelMine::new(model, |peer| workspace.facts().load(&peer.name));
    let renderer = Renderer::new(&context.templates(model)?, Subject::of(&node, grains), None, Arc::new(mine));
    let chunks = compile(&renderer, model, &node, &args.sls).map_err(|problems| problems.on_node(&node.name))?;

    let mut problems = Problems::default();
    let described = chunks.iter().map(|chunk| {
        let mut value = chunk.to_value();
        match args.files.then(|| rendered_source(&renderer, chunk)).flatten() {
            Some(Ok(text)) => value
                .as_map_mut()
                .into_iter()
                .for_each(|map| _ = map.insert("__rendered__".into(), text.as_str().into())),
            Some(Err(problem)) => problems.push(problem.on_node(&node.name)),
            None => {}
        }
        value
    });
    // The mask trusts a value's span to show whether a secret was put into it, which a template's does not.
    let listed = Value::list(described).map_scalars(&mut |_, scalar| Some(scalar.clone().at(Span::NONE)));
    context
        .ui
        .print(&Format::or_setting(args.output, &model.settings).document(&mask().value::<&str>(&[], &listed)))?;
    Ok(problems.or_ok(Status::Success)?)
}

fn rendered_source(renderer: &Renderer, chunk: &Chunk) -> Option<Result<String, Problem>> {
    let engine = chunk.args.get("template")?.as_str()?;
    let paths: Vec<&str> = chunk
        .args
        .get("source")?
        .one_or_many()
        .iter()
        .filter_map(|url| url.as_str()?.strip_prefix("salt://"))
        .collect();
    let roots = renderer.templates().roots();
    let path = paths.iter().find(|path| roots.is_file(path)).or(paths.last().filter(|path| !roots.is_folder(path)))?;
    Some(renderer.render_file(chunk, engine, TemplateInput::File(path)))
}
