//! `reclass-config.yml` and `kmodel.yml`.

use regex::Regex;

use super::mapping::ClassMapping;
use crate::problem::{Problem, refuse_unknown_keys};
use crate::source::Source;
use crate::tree::{self, Tree};
use crate::value::{Map, Text, Value};
use crate::yaml::{self, Dialect};

pub const RECLASS_FILE: &str = "reclass-config.yml";
pub const KMODEL_FILE: &str = "kmodel.yml";

/// Keys of `kmodel.yml` that the features they belong to read through [`Settings::own`].
const OWN_KEYS: &[&str] = &["node_groups", "stages", "roster", "lint", "secrets"];

/// The markers that give text and keys a meaning. Parsing a file depends on nothing else.
#[derive(Clone, Debug, PartialEq)]
pub struct Syntax {
    pub delimiter: Text,
    pub escape: Text,
    pub reference: (Text, Text),
    pub query: (Text, Text),
    pub override_prefix: Text,
    pub constant_prefix: Text,
}

impl Syntax {
    /// The keys of a path.
    pub fn keys<'p>(&'p self, path: &'p str) -> impl Iterator<Item = &'p str> {
        // `str::split` is slow to set up for a pattern that is not a `char`.
        let mut rest = Some(path);
        std::iter::from_fn(move || {
            let text = rest?;
            let mut starts = memchr::memchr_iter(self.delimiter.as_bytes()[0], text.as_bytes());
            let end = starts.find(|&at| text[at..].starts_with(self.delimiter.as_str()));
            rest = end.map(|end| &text[end + self.delimiter.len()..]);
            Some(&text[..end.unwrap_or(text.len())])
        })
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    /// The keys as they were given.
    pub written: Map,
    pub syntax: Syntax,
    pub nodes_folder: String,
    pub classes_folder: String,
    pub compose_node_name: bool,
    pub class_mappings: Vec<ClassMapping>,
    pub class_mappings_match_path: bool,
    /// The classes that may be missing.
    pub optional_classes: Vec<Regex>,
    pub ignore_class_notfound_warning: bool,
    pub default_environment: Text,
    pub automatic_parameters: bool,
    pub scalar_parameters: Option<Text>,
    pub allow_scalar_over_dict: bool,
    pub allow_scalar_over_list: bool,
    pub allow_list_over_scalar: bool,
    pub allow_dict_over_scalar: bool,
    pub allow_none_override: bool,
    pub strict_constant_parameters: bool,
    pub ignore_overwritten_missing_references: bool,
    pub inventory_ignore_failed_node: bool,
    pub inventory_ignore_failed_render: bool,
    pub group_errors: bool,
    pub output: Option<Text>,
    pub applications_postfix: Text,
}

impl Settings {
    /// Reads the settings files of a tree. `fallback` counts if it has none; `overrides` always win.
    pub fn load(tree: &dyn Tree, fallback: &Map, overrides: &Map) -> Result<Settings, Problem> {
        let read = |name: &str| tree.kind(name).map(|_| read_file(tree.source(name)?)).transpose();
        let (reclass, kmodel) = (read(RECLASS_FILE)?, read(KMODEL_FILE)?);
        if kmodel.is_none() && tree.kind("kmodel.yaml").is_some() {
            return Err(Problem::new("kmodel.yaml would be ignored").help(format!("name it {KMODEL_FILE}")));
        }
        let mut written = match (reclass, &kmodel) {
            (None, None) => fallback.clone(),
            (reclass, _) => reclass.unwrap_or_default(),
        };
        written.extend(kmodel.clone().into_iter().flatten().chain(overrides.clone()));
        let mut reader = Reader { written: &written, known: Vec::new() };
        let settings = reader.settings(tree)?;
        // reclass ignores keys that it does not know, but a slip in kmodel's own file is worth stopping for.
        refuse_unknown_keys(&kmodel.into(), &reader.known)?;
        Ok(settings)
    }

    /// One of the settings that reclass does not have.
    pub fn own(&self, key: &str) -> &Value {
        static UNSET: Value = Value::NULL;
        debug_assert!(OWN_KEYS.contains(&key), "{key} is not a setting");
        self.written.get(key).unwrap_or(&UNSET)
    }
}

pub(super) fn read_file(source: &'static Source) -> Result<Map, Problem> {
    let value = yaml::load(source, Dialect::Model)?.value;
    match value.as_map() {
        None if !value.is_null() => Err(value.expected("a settings file", "a map")),
        map => Ok(map.cloned().unwrap_or_default()),
    }
}

struct Reader<'a> {
    written: &'a Map,
    known: Vec<&'static str>,
}

impl<'a> Reader<'a> {
    fn settings(&mut self, tree: &dyn Tree) -> Result<Settings, Problem> {
        // These only tune reclass's own output or the way Salt calls it.
        self.known.extend(["no_refs", "pretty_print", "propagate_pillar_data_to_reclass", "verbose_warnings"]);
        self.known.extend(OWN_KEYS);
        if let Some(storage) = self.get("storage_type").filter(|storage| storage.as_str() != Some("yaml_fs")) {
            return Err(Problem::new(format!("the storage type `{storage}` is not supported"))
                .at(storage.span(), "here")
                .help("check the model out into a folder and use `yaml_fs`"));
        }
        for key in ["node_groups", "lint", "secrets"] {
            self.get(key)
                .filter(|value| value.as_map().is_none())
                .map_or(Ok(()), |value| Err(value.expected(&format!("`{key}`"), "a map")))?;
        }
        let base = self.text("inventory_base_uri", ".")?;
        let (nodes, classes) = (self.text("nodes_uri", "nodes")?, self.text("classes_uri", "classes")?);
        // A checkout's settings often name the place where it is installed, so its own folders come first.
        let is_inner = !base.starts_with(['/', '~']) && tree.kind(&crate::tree::join(&base, &nodes)).is_some();
        let base = if !is_inner && tree.kind(&nodes).is_some() { "" } else { &base };
        let optional_classes = self.texts("ignore_class_notfound_regexp")?;
        let optional_classes = match (self.flag("ignore_class_notfound", false)?, optional_classes) {
            (false, _) => Vec::new(),
            (true, []) => vec![pattern("", &Value::NULL)?],
            (true, patterns) => {
                patterns.iter().map(|it| pattern(&format!("^(?:{it})"), it)).collect::<Result<_, _>>()?
            }
        };
        Ok(Settings {
            written: self.written.clone(),
            syntax: Syntax {
                delimiter: self.text("delimiter", ":")?,
                escape: self.text("escape_character", "\\")?,
                reference: self.pair("reference_sentinels", ("${", "}"))?,
                query: self.pair("export_sentinels", ("$[", "]"))?,
                override_prefix: self.text("dict_key_override_prefix", "~")?,
                constant_prefix: self.text("dict_key_constant_prefix", "=")?,
            },
            nodes_folder: folder(base, &nodes),
            classes_folder: folder(base, &classes),
            compose_node_name: self.flag("compose_node_name", false)?,
            class_mappings: self.texts("class_mappings")?.iter().map(ClassMapping::parse).collect::<Result<_, _>>()?,
            class_mappings_match_path: self.flag("class_mappings_match_path", false)?,
            optional_classes,
            ignore_class_notfound_warning: self.flag("ignore_class_notfound_warning", true)?,
            default_environment: self.text("default_environment", "base")?,
            automatic_parameters: self.flag("automatic_parameters", true)?,
            scalar_parameters: self.get("scalar_parameters").filter(|key| key.is_truthy()).map(Value::to_text),
            allow_scalar_over_dict: self.flag("allow_scalar_over_dict", false)?,
            allow_scalar_over_list: self.flag("allow_scalar_over_list", false)?,
            allow_list_over_scalar: self.flag("allow_list_over_scalar", false)?,
            allow_dict_over_scalar: self.flag("allow_dict_over_scalar", false)?,
            allow_none_override: self.flag("allow_none_override", false)?,
            strict_constant_parameters: self.flag("strict_constant_parameters", true)?,
            ignore_overwritten_missing_references: self.flag("ignore_overwritten_missing_references", true)?,
            inventory_ignore_failed_node: self.flag("inventory_ignore_failed_node", false)?,
            inventory_ignore_failed_render: self.flag("inventory_ignore_failed_render", false)?,
            group_errors: self.flag("group_errors", true)?,
            output: self.get("output").map(Value::to_text),
            applications_postfix: self.text("applications_postfix", "_hosts")?,
        })
    }

    fn get(&mut self, key: &'static str) -> Option<&'a Value> {
        self.known.push(key);
        self.written.get(key).filter(|value| !value.is_null())
    }

    fn flag(&mut self, key: &'static str, default: bool) -> Result<bool, Problem> {
        let Some(value) = self.get(key) else { return Ok(default) };
        let flag = value.as_bool().or(value.as_int().map(|number| number != 0));
        flag.ok_or_else(|| value.expected(&format!("`{key}`"), "true or false"))
    }

    fn text(&mut self, key: &'static str, default: &str) -> Result<Text, Problem> {
        self.get(key).map_or(Ok(default.into()), |value| filled_text(key, value))
    }

    fn texts(&mut self, key: &'static str) -> Result<&'a [Value], Problem> {
        let items = self.get(key).map_or(&[][..], Value::one_or_many);
        items.iter().try_for_each(|item| filled_text(key, item).map(drop))?;
        Ok(items)
    }

    fn pair(&mut self, key: &'static str, default: (&str, &str)) -> Result<(Text, Text), Problem> {
        match self.texts(key)? {
            [] => Ok((default.0.into(), default.1.into())),
            [open, close] => Ok((open.to_text(), close.to_text())),
            [first, ..] => Err(first.expected(&format!("`{key}`"), "a list of an opening and a closing text")),
        }
    }
}

fn filled_text(key: &str, value: &Value) -> Result<Text, Problem> {
    match value.as_str() {
        Some("") | None => Err(value.expected(&format!("`{key}`"), "text that is not empty")),
        Some(_) => Ok(value.to_text()),
    }
}

pub(super) fn pattern(text: &str, written: &Value) -> Result<Regex, Problem> {
    Regex::new(text).map_err(|error| {
        Problem::new("this is not a regular expression that kmodel reads")
            .at(written.span(), "here")
            .note(error.to_string())
    })
}

fn folder(base: &str, path: &str) -> String {
    let joined = if path.starts_with('/') { path.to_owned() } else { tree::join(base, path) };
    let names: Vec<&str> = joined.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    format!("{}{}", if joined.starts_with('/') { "/" } else { "" }, names.join("/"))
}
