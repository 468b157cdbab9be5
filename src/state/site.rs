//! What one node's states can use on the controller.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::chunk::Chunk;
use super::{Blob, HostLink, Sources, Template};
use crate::host::facts::{Facts, Login};
use crate::model::Node;
use crate::problem::Problem;
use crate::sealed;
use crate::template::{HostAccess, Mine, Renderer, Subject, TemplateInput};
use crate::value::Value;

/// One node's surroundings.
pub struct Site {
    pub node: String,
    pub renderer: Renderer,
    pub grains: Value,
    pub sources: Arc<Sources>,
    pub login: Login,
    pub host: Option<Arc<HostLink>>,
    /// Whether to fetch and show the contents of files that others may not read.
    pub show_secrets: bool,
    rendered: Mutex<HashMap<String, Result<Blob, Problem>>>,
}

impl Site {
    /// A site for looking at states. Its templates may ask `host`, and get empty answers if there is none.
    pub fn new(
        sources: &Arc<Sources>,
        node: &Node,
        grains: Value,
        host: Option<&Arc<HostLink>>,
        mine: Arc<dyn Mine>,
    ) -> Self {
        let access = host.map(|host| host.clone() as Arc<dyn HostAccess>);
        let renderer = Renderer::new(&sources.templates, Subject::of(node, grains), access, mine);
        Self {
            node: node.name.to_string(),
            grains: renderer.subject().grains.clone(),
            renderer,
            sources: sources.clone(),
            login: Login::default(),
            host: None,
            show_secrets: false,
            rendered: Mutex::default(),
        }
    }

    /// A site for applying states to `host`, where a guess or a closed secret in a file is an error.
    pub fn on_host(
        sources: &Arc<Sources>,
        node: &Node,
        facts: &Facts,
        host: &Arc<HostLink>,
        mine: Arc<dyn Mine>,
    ) -> Self {
        let site = Self::new(sources, node, facts.grains.clone(), Some(host), mine);
        Self { login: facts.login.clone(), host: Some(host.clone()), ..site }
    }

    /// The error for something that a template has asked for and could not be told.
    pub fn lack(&self) -> Option<Problem> {
        let unknown = self.renderer.unknowns().into_iter().next()?;
        let problem = Problem::new(format!("{} needs {}, which could not be had", unknown.file, unknown.what));
        Some(problem.help("if a host cannot be reached, the facts that `kmodel facts` has saved are used"))
    }

    /// Renders a state's template for the file `name`, once. `None` means that it needs the host
    /// and may not ask it.
    pub fn render(&self, chunk: &Chunk, template: Template, may_ask: bool) -> Option<Result<Blob, Problem>> {
        let (TemplateInput::File(what) | TemplateInput::Text(what)) = template.input;
        let key = [&chunk.id, &chunk.module, template.name.unwrap_or(&chunk.name), what].join("\0");
        let mut known = self.rendered.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(rendered) = known.get(&key) {
            return Some(rendered.clone());
        }
        let render = || template.render(&self.renderer, chunk);
        let rendered = match &self.host {
            None => render(),
            Some(host) => {
                let text = host.guard(may_ask, render)?;
                let text = self.lack().map_or(text, Err);
                text.and_then(|text| if sealed::is_in(&text) { Err(still_encrypted(chunk)) } else { Ok(text) })
            }
        };
        let rendered = rendered.map(Blob::from);
        known.insert(key, rendered.clone());
        Some(rendered)
    }
}

/// Only the node's own pillar is decrypted. A secret from anywhere else must not reach a host as it stands.
pub fn still_encrypted(chunk: &Chunk) -> Problem {
    Problem::new(format!("the state `{}` holds a secret that is still encrypted", chunk.id))
        .at(chunk.span, "here")
        .help("put the secret in a class, and read it from the pillar")
}
