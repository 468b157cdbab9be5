use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::context::Context;
use super::fleet::Reach;
use super::format::Format;
use super::outcome::{Outcome, Status};
use crate::facts_store::read_grains;
use crate::fleet::Host;
use crate::model::{Model, Node};
use crate::problem::{Problem, Problems};
use crate::secret::{HIDDEN, Mask, Unsealer};
use crate::state::chunk::Chunk;
use crate::state::compile::compile;
use crate::state::{self, Site, Sources, modules};
use crate::template::{Mine, ModelMine, Unknown};
use crate::value::Value;

/// Print a node's compiled states
#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:\n  kmodel show ctl01\n  kmodel show ctl01 haproxy 'linux.*' -o json")]
#[command(mut_arg("shard", |shard| shard.hide(true).conflicts_with("node")))]
pub struct Args {
    #[arg(add = super::node_names())]
    node: String,
    /// The state files to compile [default: the node's highstate]
    sls: Vec<String>,
    /// Take the grains from this JSON or YAML file instead of the host
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    /// Contact no host and run no command: use --facts or the saved grains
    #[arg(long)]
    offline: bool,
    /// Add the text of the file that each state would write, as `__file__`
    #[arg(long)]
    files: bool,
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    reach: Reach,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let workspace = context.workspace()?;
    let model = &workspace.model;
    let (mut node, templates) = (model.render(&args.node)?, context.templates(model)?);
    let mut mask = Mask::new(context.options.show_secrets);
    // Otherwise encrypted values pass through the templates as they are, and no key is needed.
    if context.options.show_secrets {
        let unsealer = Unsealer::new(&context.keyring).for_states(|word| templates.roots().may_mention(word), true);
        unsealer.node(&mut node, &mut mask)?;
    }
    mask.learn_node(&node);
    context.ui.hide(mask.clone());
    context.ui.report(node.warnings.iter());

    let given = args.facts.as_deref().map(read_grains).transpose()?;
    let known = given.clone().or_else(|| workspace.facts().load(&node.name));
    let view = View { args, model, node: &node, sources: Sources::new(templates), context };
    let offline = known.filter(|_| given.is_some() || args.offline).map(|grains| {
        let (name, own) = (node.name.clone(), grains.clone());
        let mine = ModelMine::new(model, move |peer| {
            if peer.name == name { Some(own.clone()) } else { workspace.facts().load(&peer.name) }
        });
        view.compile(grains, None, Arc::new(mine))
    });
    let compiled = match offline {
        Some(compiled) if args.offline || compiled.unknowns.is_empty() => compiled,
        None if args.offline => {
            let problem = Problem::new("no grains are saved").on_node(&node.name);
            return Err(problem.help("`kmodel facts` gathers them, and `--facts FILE` stands in for them").into());
        }
        _ => {
            let hosts = args.reach.hosts(context, workspace)?;
            match (hosts.open(&node), offline) {
                (Ok(host), _) => {
                    let grains = given.unwrap_or_else(|| host.facts.grains.clone());
                    let compiled = view.compile(grains, Some(&host), hosts.mine(model, []));
                    mask.absorb(hosts.mask().clone());
                    context.ui.hide(mask.clone());
                    compiled
                }
                (Err(error), Some(compiled)) => {
                    context.ui.report([&Problem::warning(format!("cannot ask the host: {error}")).on_node(&node.name)]);
                    compiled
                }
                (Err(error), None) => {
                    let problem = Problem::new(format!("cannot get the host's grains: {error}")).on_node(&node.name);
                    return Err(problem.help("`--offline` uses the saved ones, and `--facts FILE` any others").into());
                }
            }
        }
    };

    if !compiled.unknowns.is_empty() {
        context.ui.report([&guesswork(&compiled.unknowns).on_node(&node.name)]);
    }
    if let Some(listed) = compiled.chunks {
        // The mask trusts a value's span to show whether a secret was put into it, which a template's does not.
        let listed = listed.without_spans();
        let format = Format::or_setting(args.output, &model.settings);
        context.ui.print(&format.document(&mask.value::<&str>(&[], &listed)))?;
    }
    Ok(compiled.problems.on_node(&node.name).or_ok(Status::Success)?)
}

fn guesswork(unknowns: &[Unknown]) -> Problem {
    const MOST_LISTED: usize = 3;
    let listed = unknowns.iter().take(MOST_LISTED).map(|Unknown { what, file }| format!("{what} in {file}"));
    let more = (unknowns.len() > MOST_LISTED).then(|| format!("{} more", unknowns.len() - MOST_LISTED));
    let asked = listed.chain(more).collect::<Vec<_>>().join(", ");
    Problem::warning(format!("only a host could answer these, so they came back empty: {asked}"))
}

struct View<'a> {
    context: &'a Context,
    args: &'a Args,
    model: &'a Model,
    node: &'a Node,
    sources: Arc<Sources>,
}

struct Compiled {
    /// They are there even if some of their files cannot be made.
    chunks: Option<Value>,
    problems: Problems,
    unknowns: Vec<Unknown>,
}

impl View<'_> {
    fn compile(&self, grains: Value, host: Option<&Host>, mine: Arc<dyn Mine>) -> Compiled {
        let site = Site::new(&self.sources, self.node, grains, host.map(|host| &host.link), mine);
        let mut problems = Problems::default();
        let chunks = match compile(&site.renderer, self.model, self.node, &self.args.sls) {
            Ok(chunks) => Some(Value::list(chunks.iter().map(|chunk| self.describe(&site, chunk, &mut problems)))),
            Err(faults) => {
                problems = faults;
                None
            }
        };
        Compiled { chunks, problems, unknowns: site.renderer.unknowns() }
    }

    fn describe(&self, site: &Site, chunk: &Chunk, problems: &mut Problems) -> Value {
        let mut value = chunk.to_value();
        let fields = value.as_map_mut().expect("a chunk is a map");
        match self.args.files.then(|| file_text(site, chunk)).transpose().map(Option::flatten) {
            Ok(text) => fields.extend(text.map(|text| ("__file__".into(), text))),
            Err(problem) => problems.push(problem),
        }
        if chunk.is_private() && !self.context.options.show_secrets {
            let contents = fields
                .iter_mut()
                .filter(|(key, _)| key.as_str() == "__file__" || Chunk::CONTENTS.contains(&key.as_str()));
            contents.for_each(|(_, value)| *value = HIDDEN.into());
        }
        value
    }
}

/// The contents of the file that a state is named for, if the model alone tells them.
fn file_text(site: &Site, chunk: &Chunk) -> Result<Option<Value>, Problem> {
    let name = chunk.full_function();
    let Some(function) = modules::file::FUNCTIONS.iter().find(|function| function.name == name) else {
        return Ok(None);
    };
    let files = (function.parse)(&state::Args { chunk })?.files(site, chunk)?;
    let own = files.iter().find(|(path, _)| path == Path::new(&chunk.name));
    Ok(own.and_then(|(_, blob)| blob.bytes()).map(|bytes| String::from_utf8_lossy(bytes).as_ref().into()))
}
