//! The reclass language: classes and nodes go in, pillars come out.
//!
//! ```
//! let model = kmodel::model::Model::open(env!("CARGO_MANIFEST_DIR"))?;
//! let node = model.render("node01")?;
//! assert_eq!(node.parameters.lookup("kmodel:transport").and_then(|value| value.as_str()), Some("local"));
//! # Ok::<(), kmodel::problem::Problems>(())
//! ```

mod class;
mod exports;
pub mod file;
mod index;
mod lineage;
mod locate;
mod mapping;
mod node;
pub mod query;
pub mod reference;
mod resolve;
pub mod settings;

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

pub use self::class::{Class, Include};
use self::file::ModelFile;
pub use self::lineage::{Lineage, Member};
pub use self::locate::Location;
pub use self::node::Node;
pub use self::resolve::{Effect, Followed, Resolver, Trace, TracedLayer};
pub use self::settings::Settings;
use crate::memo::Memo;
use crate::problem::{Problem, Problems, nearest};
use crate::source::Span;
use crate::tree::Tree;
use crate::value::Text;

const UNRESOLVED_RULE: &str = "unresolved-reference";

/// A model. It reads a file when a node first needs it, and can render nodes from many threads.
pub struct Model {
    pub tree: Arc<dyn Tree>,
    pub settings: Settings,
    /// Sorted by name.
    nodes: Vec<NodeFile>,
    class_index: index::ClassIndex,
    classes: Memo<String, Result<Option<Arc<Class>>, Problem>>,
    /// By the start of the file's source.
    parsed: Arc<Memo<Span, Result<Arc<ModelFile>, Problem>>>,
    all_classes: OnceLock<Vec<(Text, String)>>,
    suggestions: Memo<String, Option<String>>,
    /// By environment and the text of the query.
    answers: Memo<(Text, Text), exports::Answer>,
    queries_prepared: AtomicBool,
}

struct NodeFile {
    name: Text,
    /// The path below the nodes folder, without its extension.
    stem: String,
    /// More than one is an error of this node.
    paths: Vec<String>,
    own: OnceLock<Result<Arc<Class>, Problem>>,
    exports: OnceLock<exports::Exports>,
}

impl NodeFile {
    fn loaded(&self, model: &Model) -> &Result<Arc<Class>, Problem> {
        self.own.get_or_init(|| match self.paths.as_slice() {
            [path] => model.load(&self.name, path.clone()),
            paths => Err(index::defined_twice("node", &self.name, paths.iter().map(String::as_str))),
        })
    }
}

impl Model {
    /// Opens the model in a folder, with the settings that it holds.
    pub fn open(folder: impl AsRef<Path>) -> Result<Model, Problem> {
        Location { folder: folder.as_ref().to_owned(), ..Location::default() }.open()
    }

    pub fn new(tree: Arc<dyn Tree>, settings: Settings) -> Result<Model, Problem> {
        let files = index::node_files(&*tree, &settings)?;
        Ok(Model::with_nodes(tree, settings, files))
    }

    /// Like [`Model::new`], but a tree without a nodes folder is a model without nodes.
    pub fn or_empty(tree: Arc<dyn Tree>, settings: Settings) -> Result<Model, Problem> {
        match tree.kind(&settings.nodes_folder) {
            Some(_) => Model::new(tree, settings),
            None => Ok(Model::with_nodes(tree, settings, Vec::new())),
        }
    }

    fn with_nodes(tree: Arc<dyn Tree>, settings: Settings, files: Vec<(Text, index::Found)>) -> Model {
        let mut nodes: Vec<NodeFile> = Vec::new();
        for (name, index::Found { path, stem }) in files {
            match nodes.last_mut().filter(|last| last.name == name) {
                Some(twin) => twin.paths.push(path),
                None => nodes.push(NodeFile {
                    name,
                    stem,
                    paths: vec![path],
                    own: OnceLock::new(),
                    exports: OnceLock::new(),
                }),
            }
        }
        Model {
            tree,
            settings,
            nodes,
            class_index: index::ClassIndex::default(),
            classes: Memo::default(),
            parsed: Arc::default(),
            all_classes: OnceLock::new(),
            suggestions: Memo::default(),
            answers: Memo::default(),
            queries_prepared: AtomicBool::new(false),
        }
    }

    /// Lets two versions of a model parse the files that they have in common only once.
    pub fn share_files_with(&mut self, other: &Model) {
        if self.settings.syntax == other.settings.syntax {
            self.parsed = other.parsed.clone();
        }
    }

    /// The names of all nodes, sorted.
    pub fn node_names(&self) -> impl ExactSizeIterator<Item = &Text> {
        self.nodes.iter().map(|node| &node.name)
    }

    pub fn has_node(&self, name: &str) -> bool {
        self.node_file(name).is_some()
    }

    /// The files that define a node; more than one is an error.
    pub fn node_paths(&self, name: &str) -> &[String] {
        self.node_file(name).map_or(&[], |node| &node.paths)
    }

    fn node_file(&self, name: &str) -> Option<&NodeFile> {
        self.nodes.binary_search_by(|node| node.name.as_str().cmp(name)).ok().map(|index| &self.nodes[index])
    }

    /// The error for a name that no node has.
    pub fn no_such_node(&self, name: &str) -> Problem {
        let problem = Problem::new(format!("there is no node `{name}`"));
        match self.node_names().find(|known| known.split('.').next() == Some(name)) {
            Some(full) => problem.help(format!("did you mean `{full}`?")),
            None => problem.suggest(name, self.node_names()),
        }
    }

    /// A node's classes in merge order. Classes that fail to load are among its `problems`.
    pub fn lineage(&self, name: &str) -> Result<Lineage, Problem> {
        let node = self.node_file(name).ok_or_else(|| self.no_such_node(name))?;
        lineage::walk(self, node).map_err(|problem| problem.on_node(name))
    }

    /// Renders the class file at `path` as if it were a node.
    pub fn render_class(&self, name: &str, path: &str) -> Result<Node, Problems> {
        let (own, exports) = (OnceLock::new(), OnceLock::new());
        let node = NodeFile { name: name.into(), stem: name.to_owned(), paths: vec![path.to_owned()], own, exports };
        self.render_lineage(lineage::walk(self, &node)?)
    }

    /// The name and path of every class in the classes folder.
    pub fn own_classes(&self) -> Result<Vec<(Text, String)>, Problem> {
        index::class_files(&*self.tree, &self.settings, false)
    }

    /// A hint for a class name that does not exist.
    pub fn class_suggestion(&self, name: &str) -> Option<String> {
        self.suggestions.get(name, || {
            let all = self
                .all_classes
                .get_or_init(|| index::class_files(&*self.tree, &self.settings, true).unwrap_or_default());
            nearest(name, all.iter().map(|(name, _)| name)).map(|near| format!("did you mean `{near}`?"))
        })
    }
}
