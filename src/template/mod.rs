//! Templates: state files and managed files, in Salt's Jinja or in Tera.

mod calls;
pub mod dump;
mod extension;
mod filters;
mod frame;
mod host;
mod jinja;
mod mine;
mod needs;
mod output;
mod pipeline;
mod python;
mod renderer;
mod roots;
mod subject;
mod tera;
mod version;
mod wildcard;

use crate::tree::Tree;
use std::sync::Arc;

pub use calls::ported::{address_ranges, network_ranges};
pub use extension::run_extension;
pub use host::{HostAccess, HostAnswer};
pub use mine::{EmptyMine, Mine, ModelMine, Peer, compound_target};
pub use needs::missing_from;
pub use python::regex::{PythonRegex, RegexFlags};
pub use renderer::{Renderer, TemplateInput, Unknown};
pub use roots::Roots;
pub use subject::Subject;
pub use version::version_cmp;
pub use wildcard::{wildcard, wildcard_match};

/// The lint rule of a template that fails only as it was given an encrypted value.
pub const CLOSED_SECRET_RULE: &str = "closed-secret";

/// The state folders and their templates, each parsed once for all nodes and threads.
pub struct Templates {
    model: Arc<dyn Tree>,
    roots: Roots,
    jinja: jinja::Jinja,
    tera: tera::Tera,
}

impl Templates {
    /// `states_dirs` are searched before the model's `states` and `formulas/*`.
    pub fn new(model: Arc<dyn Tree>, states_dirs: Vec<Arc<dyn Tree>>) -> Arc<Templates> {
        Arc::new(Templates {
            roots: Roots::new(model.clone(), states_dirs),
            model,
            jinja: jinja::Jinja::new(),
            tera: tera::Tera::default(),
        })
    }

    pub fn model(&self) -> &dyn Tree {
        &*self.model
    }

    pub fn roots(&self) -> &Roots {
        &self.roots
    }
}
