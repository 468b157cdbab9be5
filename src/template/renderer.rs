//! Renders templates for one node.

use super::frame::{Frame, folder_of};
use super::jinja::{Jinja, Whitespace};
use super::output::Output;
use super::pipeline::{Engine, Format, Pipeline};
use super::python::{self, Dict, convert};
use super::{HostAccess, Mine, Subject};
use super::{Templates, filters, tera};
use crate::problem::Problem;
use crate::record;
use crate::source::{Source, Span};
use crate::value::Value;
use crate::yaml::{self, Dialect};
use std::cell::Cell;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

#[derive(Debug, Clone, Copy)]
pub enum TemplateInput<'a> {
    /// A path in the state folders, without `salt://`.
    File(&'a str),
    Text(&'a str),
}

/// Something that a template asked for and that only a host could have told.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unknown {
    /// Such as `cmd.shell`, or `the facts of web01`.
    pub what: String,
    /// The state file or managed file being rendered.
    pub file: String,
}

/// Cheap to clone. What one template changes in `pillar`, the node's later templates see, as in Salt.
#[derive(Clone)]
pub struct Renderer(Arc<Node>);

struct Node {
    templates: Arc<Templates>,
    subject: Subject,
    host: Option<Arc<dyn HostAccess>>,
    mine: Arc<dyn Mine>,
    data: OnceLock<NodeData>,
    tera_data: OnceLock<Result<tera::Context, Problem>>,
    unknowns: Mutex<Vec<Unknown>>,
}

pub(super) struct NodeData {
    pub pillar: python::Value,
    pub grains: python::Value,
    pub opts: python::Value,
}

/// A template's text, and its path in the state folders if it has one.
#[derive(Clone, Copy)]
enum Template<'a> {
    File(&'a str, &'static Source),
    Text(&'a str),
}

pub(super) type Variables = Vec<(String, python::Value)>;

impl Renderer {
    /// Without a `host` no command is run anywhere, and what would have needed one is recorded as [`Unknown`].
    pub fn new(
        templates: &Arc<Templates>,
        subject: Subject,
        host: Option<Arc<dyn HostAccess>>,
        mine: Arc<dyn Mine>,
    ) -> Renderer {
        let templates = templates.clone();
        Renderer(Arc::new(Node {
            templates,
            subject,
            host,
            mine,
            data: OnceLock::new(),
            tera_data: OnceLock::new(),
            unknowns: Mutex::default(),
        }))
    }

    pub fn templates(&self) -> &Arc<Templates> {
        &self.0.templates
    }

    pub fn subject(&self) -> &Subject {
        &self.0.subject
    }

    pub fn unknowns(&self) -> Vec<Unknown> {
        self.0.unknowns.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// What `pillar.get` finds under a key such as `a:b`.
    pub fn pillar_value(&self, key: &str) -> Option<Value> {
        convert::to_data(&filters::data::at_path(&self.data().pillar, key, ":")?).ok()
    }

    /// The data of the state file at `path`. Its spans point into the templates that wrote it.
    pub fn render_sls(&self, sls: &str, path: &str) -> Result<Value, Problem> {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let variables = [
            ("sls", sls.to_owned()),
            ("slspath", folder.to_owned()),
            ("sls_path", folder.replace('/', "_")),
            ("slsdotpath", folder.replace('/', ".")),
            ("slscolonpath", folder.replace('/', ":")),
            ("tplpath", path.to_owned()),
            ("tplfile", path.to_owned()),
            ("tpldir", folder_of(path).to_owned()),
            ("tpldot", folder.replace('/', ".")),
        ];
        self.render_data(
            TemplateInput::File(path),
            "jinja|yaml",
            variables.map(|(name, value)| (name.to_owned(), value.into())).into(),
        )
    }

    /// The text of a managed file. Of variables with one name, the last counts.
    pub fn render_file(
        &self,
        engine: &str,
        input: TemplateInput,
        variables: &[(&str, Value)],
    ) -> Result<String, Problem> {
        let variables = variables.iter().map(|(name, value)| (name.to_string(), convert::from_ordered_data(value)));
        Ok(self.render(Engine::named(engine)?, self.template(input)?, variables.collect())?.text)
    }

    /// Runs the pipeline that a text asks for, or else `default`.
    pub(super) fn render_data(
        &self,
        input: TemplateInput,
        default: &str,
        variables: Variables,
    ) -> Result<Value, Problem> {
        let template = self.template(input)?;
        let (text, whole, first_line) = match template {
            Template::File(_, source) => (source.text, source.span(0..source.text.len()), source.line_span(1)),
            Template::Text(text) => (text, Span::NONE, Span::NONE),
        };
        let pipeline = Pipeline::of(text, default).map_err(|problem| problem.at(first_line, "here"))?;
        let output = match pipeline.engine {
            Some(engine) => self.render(engine, template, variables)?,
            None => {
                let mut output = Output::new(text.to_owned());
                output.attribute(0, whole, true);
                output
            }
        };
        match pipeline.format {
            Format::Text => Ok(output.text.into()),
            Format::Yaml => load_yaml(&output),
            Format::Json => {
                let json = if output.text.starts_with("#!") {
                    output.text.trim_start_matches(|c| c != '\n')
                } else {
                    &output.text
                };
                let loaded = convert::from_json(json).and_then(|value| convert::to_data(&value));
                loaded
                    .map(|value| value.at(first_line))
                    .map_err(|error| python::problem_of(error).at(first_line, "in this file"))
            }
        }
    }

    fn template<'a>(&self, input: TemplateInput<'a>) -> Result<Template<'a>, Problem> {
        let roots = &self.0.templates.roots;
        match input {
            TemplateInput::File(path) => {
                Ok(Template::File(path, roots.source(path)?.ok_or_else(|| roots.missing(path))?))
            }
            TemplateInput::Text(text) => Ok(Template::Text(text)),
        }
    }

    fn render(&self, engine: Engine, template: Template, variables: Variables) -> Result<Output, Problem> {
        let templates = &self.0.templates;
        let frame = |whitespace| match template {
            Template::File(path, source) => Frame::new(self, source.name, path, whitespace),
            Template::Text(_) => Frame::new(self, "a state's argument", "", whitespace),
        };
        if engine == Engine::Tera {
            let prepared = match template {
                Template::File(path, source) => templates.tera.prepare(&templates.roots, path, source)?,
                Template::Text(text) => templates.tera.prepare_text(&templates.roots, text)?,
            };
            let mut context = self
                .0
                .tera_data
                .get_or_init(|| tera::context_of(&self.shared_variables()).map_err(python::problem_of))
                .clone()?;
            context.extend(tera::context_of(&variables).map_err(python::problem_of)?);
            return frame(Whitespace::default()).enter(|| prepared.render(&context));
        }
        let prepared = match template {
            Template::File(_, source) => templates.jinja.prepare(source, None)?,
            Template::Text(text) => Jinja::prepare_text(text)?,
        };
        let pairs = self.shared_variables().into_iter().chain(variables).map(|(name, value)| (name.into(), value));
        frame(prepared.whitespace).enter(|| templates.jinja.render(&prepared, Dict::at_level(pairs, false, 0)))
    }

    fn shared_variables(&self) -> Variables {
        let NodeData { pillar, grains, opts } = self.data();
        let environment = python::Value::from(&self.0.subject.environment);
        let shared = [
            ("pillar", pillar),
            ("grains", grains),
            ("opts", opts),
            ("saltenv", &environment),
            ("__env__", &environment),
        ];
        shared.map(|(name, value)| (name.to_owned(), value.clone())).into()
    }

    pub(super) fn data(&self) -> &NodeData {
        self.0.data.get_or_init(|| {
            let Subject { name, pillar, grains, environment } = &self.0.subject;
            let as_dict = |value: &Value| if value.is_null() { Dict::empty() } else { convert::from_data(value) };
            let opts = record! {
                "id" => name.as_str(), "saltenv" => environment.as_str(), "pillarenv" => Value::NULL, "test" => false,
                "__cli" => "salt-call", "__role" => "minion", "file_client" => "local", "master" => "salt", "user" => "root",
                "config_dir" => "/etc/salt", "cachedir" => "/var/cache/salt/minion", "pki_dir" => "/etc/salt/pki/minion",
            };
            NodeData { pillar: as_dict(&with_modes_as_written(pillar)), grains: as_dict(grains), opts: as_dict(&opts) }
        })
    }

    pub(super) fn host(&self) -> Option<&dyn HostAccess> {
        self.0.host.as_deref()
    }

    pub fn mine(&self) -> &Arc<dyn Mine> {
        &self.0.mine
    }

    pub(super) fn note_unknown(&self, what: &str, file: &str) {
        let (mut unknowns, unknown) = (
            self.0.unknowns.lock().unwrap_or_else(PoisonError::into_inner),
            Unknown { what: what.into(), file: file.into() },
        );
        if !unknowns.contains(&unknown) {
            unknowns.push(unknown);
        }
    }
}

/// A class file's `mode: 0644` is the number 420, which a state would take for the mode 0420.
fn with_modes_as_written(pillar: &Value) -> Value {
    pillar.map_scalars(&mut |keys, value| {
        let is_mode = keys
            .last()
            .is_some_and(|key| ["mode", "umask", "perms", "permissions"].iter().any(|name| key.ends_with(name)));
        is_mode.then(|| value.octal_digits()).flatten().map(Value::from)
    })
}

fn load_yaml(output: &Output) -> Result<Value, Problem> {
    let reached = Cell::new(0);
    let loaded = yaml::load_located(&output.text, Dialect::Salt, &|range| {
        reached.set(range.start);
        output.origin(range)
    });
    loaded.map(|document| document.value).map_err(|problem| {
        let (number, line) = output.line_at(reached.get());
        let written = problem.span().source().map(|source| source.line_span(problem.span().line()).text());
        if written == Some(line) {
            problem
        } else {
            problem.note(format!("line {number} of the template's output is: {line}"))
        }
    })
}
