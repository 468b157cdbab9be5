//! What follows from a definition: its nodes, and the classes that map it onto kmodel's parameters.

use std::cell::RefCell;

use clap::ValueEnum;
use indexmap::IndexSet;

use super::{Format, class_file, gdc, kismatic, put, terraform};
use crate::contract::is_blank;
use crate::generate::{FOLDER, Wanted};
use crate::model::{Model, Node};
use crate::problem::{Problem, Problems};
use crate::record;
use crate::tree::join;
use crate::value::Value;

/// The parameter that marks a class as a definition, and names its format.
pub const FORMAT_KEY: &str = "imported_format";
const MAX_NODES: usize = 1000;

pub fn class_name(cluster: &str, name: &str) -> String {
    format!("{FOLDER}.{cluster}.{name}")
}

#[derive(Default)]
pub struct Derived {
    cluster: String,
    /// What the class of all nodes includes before the definition, and what it sets.
    pub bases: Vec<String>,
    pub parameters: Value,
    classes: Vec<(String, Value)>,
    pub nodes: Vec<(String, Value)>,
    /// For `kmodel.yml`.
    pub stages: Vec<Value>,
    pub warnings: Problems,
    used: IndexSet<String>,
}

/// A definition, which notes the fields that are taken from it. Paths start at the format's key, or with `/` at the top.
pub struct Fields<'n> {
    format: Format,
    parameters: &'n Value,
    used: RefCell<IndexSet<String>>,
    /// Those that derived files would not follow if they changed.
    copied: RefCell<IndexSet<String>>,
}

impl Fields<'_> {
    fn full(&self, path: &str) -> String {
        path.strip_prefix('/').map_or_else(|| format!("{}:{path}", self.format.key()), str::to_owned)
    }

    fn note_copied(&self, path: &str) {
        self.used.borrow_mut().insert(self.full(path));
        self.copied.borrow_mut().insert(self.full(path));
    }

    pub fn peek(&self, path: &str) -> Value {
        self.parameters.lookup(&self.full(path)).cloned().unwrap_or_default()
    }

    /// The value; null if it is blank.
    pub fn read(&self, path: &str) -> Value {
        self.note_copied(path);
        Some(self.peek(path)).filter(|value| !is_blank(value)).into()
    }

    /// The items of a list, of which only `keys` matter.
    pub fn items(&self, path: &str, keys: &[&str]) -> Vec<Value> {
        keys.iter().for_each(|key| self.note_copied(&format!("{path}:*:{key}")));
        self.peek(path).one_or_many().to_vec()
    }

    /// A reference to the value; null if it is not set, for which these formats also write `""` and 0.
    pub fn refer(&self, path: &str) -> Value {
        let value = self.peek(path);
        if value.is_null() || value.as_str() == Some("") || value.as_int() == Some(0) {
            self.note_copied(path);
            return Value::NULL;
        }
        self.used.borrow_mut().insert(self.full(path));
        Value::from(format!("${{{}}}", self.full(path))).at(value.span())
    }
}

/// The value at `path`; null if it is blank.
pub fn field(holder: &Value, path: &str) -> Value {
    holder.lookup(path).filter(|value| !is_blank(value)).cloned().into()
}

impl Derived {
    /// `definition` is its class, rendered.
    pub fn of(format: Format, cluster: &str, definition: &Node) -> Result<Derived, Problems> {
        let fields =
            Fields { format, parameters: &definition.parameters, used: RefCell::default(), copied: RefCell::default() };
        let mut derived = Derived { cluster: cluster.to_owned(), ..Derived::default() };
        match format {
            Format::Kismatic => kismatic::derive(&fields, &mut derived)?,
            Format::Gdc => gdc::derive(&fields, &mut derived)?,
            Format::Terraform => terraform::derive(&fields, &mut derived)?,
        }
        let copied = Value::list(fields.copied.into_inner());
        let check = record! {
            "description" => format!("Run `kmodel generate`, which reads the class {}.", definition.name),
            // States must not be applied from stale values. Nodes without states can wait.
            "warning" => derived.bases.is_empty(),
            "unchanged" => record! { "checksum" => definition.checksum(&copied), "values" => copied },
        };
        let bases = derived.bases.iter().cloned().chain([definition.name.to_string()]);
        let mut class = class_file(bases, derived.parameters.clone());
        put(&mut class, "schema:checks:generated-files-are-current", check);
        derived.classes.push(("cluster".to_owned(), class));
        Ok(Derived { used: fields.used.into_inner(), ..derived })
    }

    pub fn cluster(&self) -> &str {
        &self.cluster
    }

    /// Adds a class for some of the nodes, and gives its full name.
    pub fn add_class(&mut self, name: &str, parameters: Value) -> String {
        self.classes.push((name.to_owned(), class_file([], parameters)));
        class_name(&self.cluster, name)
    }

    /// `name` has the place that asks for the node.
    pub fn add_node(&mut self, name: &Value, classes: &[String], parameters: Value) -> Result<(), Problem> {
        let text = name.to_text();
        let refuse = |why: String| Err(Problem::new(why).at(name.span(), "here"));
        let is_tame = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        if !text.starts_with(|c: char| c.is_ascii_alphanumeric()) || !text.chars().all(is_tame) || text.len() > 240 {
            return refuse("a node's name takes up to 240 letters, digits, `.`, `_` and `-`".to_owned());
        }
        if self.nodes.iter().any(|(known, _)| *known == text) {
            return refuse(format!("two nodes would be named `{text}`"));
        }
        if self.nodes.len() == MAX_NODES {
            return refuse(format!("the cluster has more nodes than the limit of {MAX_NODES}"));
        }
        let classes = classes.iter().cloned().chain([format!("cluster.{}", self.cluster)]);
        self.nodes.push((text.to_string(), class_file(classes, parameters)));
        Ok(())
    }

    pub fn files(&self, classes_folder: &str, nodes_folder: &str) -> Vec<(String, Value)> {
        let classes = self.classes.iter().map(|(name, file)| {
            (join(classes_folder, &class_name(&self.cluster, name).replace('.', "/")) + ".yml", file.clone())
        });
        let nodes =
            self.nodes.iter().map(|(name, file)| (join(nodes_folder, &format!("{FOLDER}/{name}.yml")), file.clone()));
        classes.chain(nodes).collect()
    }

    /// The outermost fields of `parameters` from which nothing was taken.
    pub fn unused(&self, format: Format, parameters: &Value) -> Vec<String> {
        let mut unused = IndexSet::new();
        for (key, value) in parameters.entries().filter(|(key, _)| key.as_str() != gdc::SITE_KEY) {
            self.find_unused(key, value, key.as_str() == format.key(), &mut unused);
        }
        let own = format!("{}:", format.key());
        unused.into_iter().map(|path: String| path.strip_prefix(&own).unwrap_or(&path).to_owned()).collect()
    }

    fn find_unused(&self, path: &str, value: &Value, is_root: bool, unused: &mut IndexSet<String>) {
        if self.used.contains(path) {
            return;
        }
        if !is_root && !self.used.iter().any(|used| used.strip_prefix(path).is_some_and(|rest| rest.starts_with(':'))) {
            unused.insert(path.to_owned());
            return;
        }
        let items = value.as_list().unwrap_or_default().iter().map(|item| ("*", item));
        for (key, item) in value.entries().map(|(key, item)| (key.as_str(), item)).chain(items) {
            self.find_unused(&format!("{path}:{key}"), item, false, unused);
        }
    }
}

/// What `generate` makes of the model's definitions.
pub fn generated_files(model: &Model) -> Result<Vec<Wanted>, Problems> {
    let mut files = Vec::new();
    for (class, path) in model.own_classes()? {
        let Some(cluster) = class.strip_prefix("cluster.").and_then(|rest| rest.strip_suffix(".definition")) else {
            continue;
        };
        let Some(named) = model.class(&class)?.and_then(|it| it.file.parameters.value.get(FORMAT_KEY).cloned()) else {
            continue;
        };
        let format = Format::from_str(&named.to_text(), false)
            .map_err(|_| named.expected(&format!("`{FORMAT_KEY}`"), "kismatic, gdc or terraform"))?;
        let definition = model.render_class(&class, &path)?;
        definition.violations().or_ok(())?;
        let derived = Derived::of(format, cluster, &definition)?;
        let own = derived.files(&model.settings.classes_folder, &model.settings.nodes_folder);
        files.extend(own.into_iter().map(|(path, file)| (class.clone(), path, file)));
    }
    Ok(files)
}
