//! `reclass`, `reclass-salt` and `reclass-ansible`, with their flags, output and exit statuses.

pub mod ansible;
pub mod reclass;
pub mod salt;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Context, Failure, Format, Outcome, Status};
use crate::model::{Location, Model, Node};
use crate::problem::{Problem, Problems};
use crate::secret::{Mask, Unsealer};
use crate::value::Value;

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "reclass's options")]
pub struct Flags {
    /// Only yaml_fs
    #[arg(short, long, value_name = "TYPE")]
    storage_type: Option<String>,
    /// The folder of nodes
    #[arg(short = 'u', long, value_name = "DIR")]
    nodes_uri: Option<String>,
    /// The folder of classes
    #[arg(short, long, value_name = "DIR")]
    classes_uri: Option<String>,
    /// Skip missing classes; as in reclass, any value switches this on
    #[arg(short = 'z', long, value_name = "VALUE")]
    ignore_class_notfound: Option<String>,
    /// Skip only those that match
    #[arg(short = 'x', long, value_name = "REGEX")]
    ignore_class_notfound_regexp: Option<String>,
    /// Make folders part of node names
    #[arg(short = 'a', long)]
    compose_node_name: bool,
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    /// Accepted; output is always indented
    #[arg(short = 'y', long)]
    pretty_print: bool,
    /// Accepted; output never has anchors
    #[arg(short = 'r', long)]
    no_refs: bool,
    /// Report only the first error of a node
    #[arg(short = '1', long, overrides_with = "multiple_errors")]
    single_error: bool,
    /// Report all errors of a node
    #[arg(short = '0', long)]
    multiple_errors: bool,
}

/// The command line, with the adapter's name put in if kmodel was started through a link to stand in for one.
pub fn arguments() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let called = words.first().and_then(|path| Path::new(path).file_name()?.to_str());
    let adapter = match (called, words.get(1).and_then(|word| word.to_str())) {
        (Some(name @ ("reclass" | "reclass-salt" | "reclass-ansible")), _) => Some(name),
        // Ansible runs its inventory under whatever name the user gave the link.
        (_, Some("--list" | "--host")) => Some("reclass-ansible"),
        _ => None,
    };
    if let Some(adapter) = adapter.map(OsString::from) {
        words.insert(1, adapter);
    }
    words
}

impl Flags {
    fn open(&self, context: &Context) -> Result<(&'static Model, PathBuf), Problem> {
        let options = &context.options;
        let link_folder = std::env::args_os().next().and_then(|path| Some(Path::new(&path).parent()?.to_owned()));
        let mut location = Location::as_reclass_would(options.base.as_deref(), link_folder, &options.allow_outside)?;
        let text = |given: &Option<String>| given.as_deref().map(Value::from);
        let overrides = [
            ("storage_type", text(&self.storage_type)),
            ("nodes_uri", text(&self.nodes_uri)),
            ("classes_uri", text(&self.classes_uri)),
            ("ignore_class_notfound", self.ignore_class_notfound.as_ref().map(|value| (!value.is_empty()).into())),
            ("ignore_class_notfound_regexp", text(&self.ignore_class_notfound_regexp)),
            ("compose_node_name", self.compose_node_name.then(|| true.into())),
            ("group_errors", (self.single_error || self.multiple_errors).then(|| self.multiple_errors.into())),
        ];
        location.overrides.extend(overrides.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
        let named = [&self.nodes_uri, &self.classes_uri].into_iter().flatten().map(|path| location.folder.join(path));
        location.allowed.extend(named.filter(|path| path.is_dir()).collect::<Vec<_>>());
        Ok((Box::leak(Box::new(location.open()?)), location.tree()?.root().to_owned()))
    }

    /// Opens the model for `work`, and turns its errors into reclass's statuses. `node` is the one that was asked for.
    fn run(&self, context: &Context, node: Option<&str>, work: impl FnOnce(&Model, &Path) -> Outcome) -> Outcome {
        let opened = self.open(context);
        let lacks_node = opened.as_ref().is_ok_and(|(model, _)| node.is_some_and(|node| !model.has_node(node)));
        match opened.map_err(Failure::from).and_then(|(model, folder)| work(model, &folder)) {
            Err(Failure::Problems(problems)) => {
                context.ui.report(problems.iter());
                Ok(if lacks_node { Status::ReclassNoSuchNode } else { Status::ReclassModelError })
            }
            outcome => outcome,
        }
    }

    fn print(&self, context: &Context, model: &Model, usual: Format, value: &Value) -> Outcome {
        let asked = self.output.or(model.settings.output.is_none().then_some(usual));
        context.ui.print(&Format::or_setting(asked, &model.settings).document(value))?;
        Ok(Status::Success)
    }
}

/// A node with its secrets open, for an engine that will apply it.
fn unsealed(context: &Context, model: &Model, name: &str) -> Result<Node, Problems> {
    let mut node = model.render(name)?;
    Unsealer::new(&context.keyring).node(&mut node, &mut Mask::default())?;
    Ok(node)
}

fn timestamp() -> Value {
    jiff::Timestamp::now().strftime("%a %b %e %T %Y").to_string().into()
}

/// [`Node::info`] with the path and the time that reclass adds.
fn node_info(node: &Node, folder: &Path) -> Value {
    let mut info = node.info();
    let about = info.as_map_mut().and_then(|info| info[0].as_map_mut()).expect("it starts with `__reclass__`");
    about.insert(
        "uri".into(),
        format!("yaml_fs://{}", folder.join(&node.lineage.members[0].class.path).display()).into(),
    );
    about.insert("timestamp".into(), timestamp());
    info
}
