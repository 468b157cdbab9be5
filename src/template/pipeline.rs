//! The renderer line, such as `#!jinja|yaml`.

use crate::problem::Problem;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Engine {
    Jinja,
    Tera,
}

impl Engine {
    pub fn named(name: &str) -> Result<Engine, Problem> {
        match name {
            "jinja" => Ok(Engine::Jinja),
            "tera" => Ok(Engine::Tera),
            _ => Err(Problem::new(format!("the template engine `{name}` is not supported"))
                .help("there are `jinja` and `tera`")),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Yaml,
    Json,
    Text,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pipeline {
    pub engine: Option<Engine>,
    pub format: Format,
}

/// What follows `#!` on the first line, unless that is a script's interpreter.
pub fn renderer_line(text: &str) -> Option<&str> {
    text.lines().next()?.strip_prefix("#!").filter(|line| !line.starts_with('/'))
}

impl Pipeline {
    /// The pipeline that `text` asks for, or else `default`.
    pub fn of(text: &str, default: &str) -> Result<Pipeline, Problem> {
        let line = renderer_line(text).unwrap_or(default).trim();
        let mut stages: Vec<&str> = match line {
            "yaml_jinja" => vec!["jinja", "yaml"],
            "json_jinja" => vec!["jinja", "json"],
            _ => line.split('|').map(str::trim).collect(),
        };
        let format = match stages.pop_if(|last| ["yaml", "json"].contains(last)) {
            Some("yaml") => Format::Yaml,
            Some(_) => Format::Json,
            None => Format::Text,
        };
        match stages[..] {
            [] => Ok(Pipeline { engine: None, format }),
            [engine @ ("jinja" | "tera")] => Ok(Pipeline { engine: Some(Engine::named(engine)?), format }),
            _ => Err(Problem::new(format!("the renderer `{line}` is not supported"))
                .help("there are `yaml` and `json`, alone or after `jinja|` or `tera|`")),
        }
    }
}
