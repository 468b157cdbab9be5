//! Compiles and checks a node's states, which changes nothing.

use std::sync::Arc;

use super::Host;
use super::apply::Apply;
use crate::enforce::Fixed;
use crate::host::Ledger;
use crate::model::Node;
use crate::problem::{Problem, Problems};
use crate::sealed;
use crate::state::chunk::Chunk;
use crate::state::compile::compile;
use crate::state::{Program, Site, still_encrypted};
use crate::template::EmptyMine;
use crate::value::{Map, Value, json};

/// A node that is ready to be applied.
pub(super) struct Job {
    pub host: Arc<Host>,
    pub site: Site,
    pub program: Program,
    pub ledger: Ledger,
    /// The name and text of the host's record of immutable values, if that is to change.
    pub record: Option<(String, String)>,
}

impl Apply<'_> {
    /// `closed` is the node's parameters before its secrets were opened.
    pub(super) fn check(&self, node: &Node, closed: &Value, host: Arc<Host>) -> Result<Job, Problems> {
        let mut site = Site::on_host(&self.sources, node, &host.facts, &host.link, self.mine.clone());
        site.show_secrets = self.show_secrets;
        let program = self.program(node, &site)?;
        program.check_host(&site.login).or_ok(())?;
        let folder = match node.parameters.lookup("kmodel:ledger").filter(|folder| !folder.is_null()) {
            Some(folder) => Some(folder.as_str().ok_or_else(|| folder.expected("kmodel:ledger", "a folder"))?),
            None => None,
        };
        let ledger = Ledger::new(&site.login, folder);
        Ok(Job { record: self.check_immutables(node, closed, &host, &ledger)?, ledger, host, site, program })
    }

    fn check_immutables(
        &self,
        node: &Node,
        closed: &Value,
        host: &Host,
        ledger: &Ledger,
    ) -> Result<Option<(String, String)>, Problems> {
        if node.lineage.contracts().next().is_none() {
            return Ok(None);
        }
        let fixed = Fixed::of_opened(node, closed);
        let (name, text) = (format!("immutable.{}", node.name), json::pretty(&fixed.record()));
        let given =
            ledger.read_record(&mut host.link.shell(), &name).map_err(|error| Problem::new(error.to_string()))?;
        if let Some(given) = &given {
            let record = Value::from(&serde_json::from_slice::<serde_json::Value>(given).unwrap_or_default());
            fixed
                .forbidden_changes(&node.parameters, &record, "when the host was last applied", self.allowed_changes)
                .or_ok(())?;
        }
        Ok(given.map_or(!fixed.is_empty(), |given| given != text.as_bytes()).then_some((name, text)))
    }

    /// Whether the node is sound as far as its saved grains can tell, for a host that is slow to answer.
    pub(super) fn is_sound_offline(&self, node: &Node) -> bool {
        let grains = self.hosts.saved_grains(&node.name).unwrap_or_else(|| Map::default().into());
        let site = Site::new(&self.sources, node, grains, None, Arc::new(EmptyMine));
        self.program(node, &site).is_ok()
    }

    fn program(&self, node: &Node, site: &Site) -> Result<Program, Problems> {
        let chunks = compile(&site.renderer, self.model, node, self.sls);
        site.lack().map_or(Ok(()), Err)?;
        let chunks = chunks?;
        chunks.iter().try_for_each(refuse_sealed)?;
        let program = Program::for_site(chunks, site)?;
        program.check_files(site).or_ok(program)
    }
}

fn refuse_sealed(chunk: &Chunk) -> Result<(), Problem> {
    let found = sealed::is_in(&chunk.name) || chunk.args.values().any(sealed::is_anywhere_in);
    if found { Err(still_encrypted(chunk)) } else { Ok(()) }
}
