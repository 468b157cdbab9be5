use std::path::{Path, PathBuf};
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
use crate::state::{self, Site, Sources, modules};
use crate::template::{ModelMine, Renderer, Subject, Templates};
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
    /// Add the text of the file that each state would write, as `__file__`
    #[arg(long)]
    files: bool,
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

impl Context {
    /// The templates of a model, behind those of each `--states-dir`.
    pub fn templates(&self, model: &Model) -> Result<Arc<Templates>, Problem> {
        Ok(Templates::new(model.tree.clone(), self.states_dirs()?))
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
    let (templates, subject) = (context.templates(model)?, Subject::of(&node, grains));
    let renderer = Renderer::new(&templates, subject.clone(), None, Arc::new(mine));
    let chunks = compile(&renderer, model, &node, &args.sls).map_err(|problems| problems.on_node(&node.name))?;

    let site = Site::new(&node.name, renderer, subject.grains, Sources::new(templates));
    let mut problems = Problems::default();
    let described = chunks.iter().map(|chunk| {
        let mut value = chunk.to_value();
        match args.files.then(|| file_text(&site, chunk)).transpose().map(Option::flatten) {
            Ok(text) => value.as_map_mut().expect("a map").extend(text.map(|text| ("__file__".into(), text))),
            Err(problem) => problems.push(problem.on_node(&node.name)),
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

/// The contents of the file that a state is named for, if the model alone tells them.
fn file_text(site: &Site, chunk: &Chunk) -> Result<Option<Value>, Problem> {
    let name = chunk.full_function();
    let Some(function) = modules::file::FUNCTIONS.iter().find(|function| function.name == name) else { return Ok(None) };
    let files = (function.parse)(&state::Args { chunk })?.files(site, chunk)?;
    let own = files.iter().find(|(path, _)| path == Path::new(&chunk.name));
    Ok(own.and_then(|(_, blob)| blob.bytes()).map(|bytes| String::from_utf8_lossy(bytes).as_ref().into()))
}
