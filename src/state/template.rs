//! A state's template, and the variables that it gets from the state.

use super::chunk::Chunk;
use crate::problem::Problem;
use crate::template::{Renderer, TemplateInput};
use crate::value::Value;

/// The arguments that Salt's file states keep to themselves. Their templates see all others.
const NOT_VARIABLES: &[&str] = &[
    "backup",
    "check_cmd",
    "content",
    "contents",
    "contents_grains",
    "contents_newline",
    "contents_pillar",
    "context",
    "create",
    "creates",
    "defaults",
    "dir_mode",
    "encoding",
    "follow_symlinks",
    "makedirs",
    "onlyif",
    "replace",
    "require",
    "require_in",
    "show_changes",
    "skip_verify",
    "source_hash",
    "template",
    "unless",
    "watch",
    "watch_in",
];

/// A template that a state renders.
#[derive(Clone, Copy)]
pub struct Template<'a> {
    pub engine: &'a str,
    pub input: TemplateInput<'a>,
    /// The file that it is for, if that is not the state's name.
    pub name: Option<&'a str>,
}

impl Template<'_> {
    /// The template sees the state's `defaults`, `context`, `name`, `source` and so on.
    pub(super) fn render(self, renderer: &Renderer, chunk: &Chunk) -> Result<String, Problem> {
        let mut variables = Vec::from(["source", "user", "group", "mode", "attrs"].map(|name| (name, Value::NULL)));
        let arguments = chunk.args.iter().filter(|(name, _)| !NOT_VARIABLES.contains(&name.as_str()));
        variables.extend(arguments.map(|(name, value)| (name.as_str(), value.clone())));
        let mode = chunk.args.get("mode").filter(|mode| !mode.is_null());
        variables.extend(mode.map(|mode| ("mode", format!("{:0>4}", mode.to_text()).into())));
        let names = [("name", self.name.unwrap_or(&chunk.name)), ("__id__", &chunk.id), ("__sls__", &chunk.sls)];
        variables.extend(names.map(|(name, value)| (name, value.into())));
        if let TemplateInput::File(path) = self.input {
            variables.push(("source", format!("salt://{path}").into()));
        }
        for name in ["defaults", "context"] {
            let Some(given) = chunk.args.get(name).filter(|given| given.is_truthy()) else { continue };
            let map = given.as_map().ok_or_else(|| {
                Problem::new(format!("`{name}` must be a map, not {}", given.kind())).at(given.span(), "here")
            })?;
            variables.extend(map.iter().map(|(name, value)| (name.as_str(), value.clone())));
        }
        let rendered = renderer.render_file(self.engine, self.input, &variables);
        rendered.map_err(|problem| problem.at(chunk.span, "for this state"))
    }
}
