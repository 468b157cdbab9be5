//! Compiles a node's states without its host.

use std::sync::Arc;

use crate::facts_store::FactsStore;
use crate::memo::Memo;
use crate::model::{Model, Node};
use crate::problem::{Problem, Problems};
use crate::record;
use crate::state::chunk::Chunk;
use crate::state::compile::compile;
use crate::state::{Program, Site, Sources, Unit};
use crate::template::{Mine, ModelMine, Templates};
use crate::tree::Tree;
use crate::value::{Text, Value};

/// What compiling states needs besides the model.
pub struct StateInputs {
    states_dirs: Vec<Arc<dyn Tree>>,
    /// The grains of every node, from `--facts`.
    given_facts: Option<Value>,
    saved_facts: FactsStore,
    loaded_facts: Memo<String, Option<Value>>,
}

impl StateInputs {
    pub fn new(states_dirs: Vec<Arc<dyn Tree>>, given_facts: Option<Value>, saved_facts: FactsStore) -> Arc<Self> {
        Arc::new(StateInputs { states_dirs, given_facts, saved_facts, loaded_facts: Memo::default() })
    }

    fn facts(&self, node: &str) -> Option<Value> {
        self.given_facts.clone().or_else(|| self.loaded_facts.get(node, || self.saved_facts.load(node)))
    }
}

pub struct Offline {
    model: &'static Model,
    inputs: Arc<StateInputs>,
    sources: Arc<Sources>,
    mine: Arc<dyn Mine>,
}

pub struct Compiled {
    pub program: Program,
    pub site: Site,
}

impl Offline {
    pub fn new(model: &'static Model, inputs: &Arc<StateInputs>) -> Offline {
        let of_peers = inputs.clone();
        Offline {
            model,
            inputs: inputs.clone(),
            sources: Sources::new(Templates::new(model.tree.clone(), inputs.states_dirs.clone())),
            mine: Arc::new(ModelMine::new(model, move |peer| of_peers.facts(&peer.name))),
        }
    }

    pub fn templates(&self) -> &Templates {
        &self.sources.templates
    }

    /// What is assumed about a node, if its facts are not known.
    pub fn assumption(&self, node: &str) -> Option<&'static str> {
        self.inputs.facts(node).is_none().then_some("no facts are saved, so the host is taken to run Debian 12")
    }

    pub fn has_states(&self) -> Result<bool, Problem> {
        Ok(!self.templates().roots().sls_names()?.is_empty())
    }

    /// Compiles a node's highstate and renders its files. The problems are those of single states, which spoil no other.
    pub fn review(&self, node: &Node) -> Result<(Compiled, Problems), Problems> {
        let (site, chunks) = self.chunks(node, &[], self.grains(node))?;
        let (program, mut problems) = Program::to_review(chunks, &site).map_err(|all| all.on_node(&node.name))?;
        problems.extend(program.check_files(&site));
        Ok((Compiled { program, site }, problems.on_node(&node.name)))
    }

    pub fn compile(&self, node: &Node, named: &[String]) -> Result<Compiled, Problems> {
        self.compile_with(node, named, self.grains(node))
    }

    pub fn compile_with(&self, node: &Node, named: &[String], grains: Value) -> Result<Compiled, Problems> {
        let (site, chunks) = self.chunks(node, named, grains)?;
        Ok(Compiled { program: Program::for_site(chunks, &site).map_err(|all| all.on_node(&node.name))?, site })
    }

    fn grains(&self, node: &Node) -> Value {
        self.inputs.facts(&node.name).unwrap_or_else(|| assumed_grains(&node.name))
    }

    fn chunks(&self, node: &Node, named: &[String], grains: Value) -> Result<(Site, Vec<Chunk>), Problems> {
        let site = Site::new(&self.sources, node, grains, None, self.mine.clone());
        let chunks = compile(&site.renderer, self.model, node, named).map_err(|all| all.on_node(&node.name))?;
        Ok((site, chunks))
    }
}

/// Such as `file.managed config (/etc/app.conf)`.
pub fn label(unit: &Unit) -> Text {
    let chunk = &unit.chunk;
    let name =
        if chunk.name == chunk.id { String::new() } else { format!(" ({})", chunk.name.lines().next().unwrap_or("")) };
    format!("{} {}{name}", chunk.full_function(), chunk.id).into()
}

fn assumed_grains(node: &str) -> Value {
    let (host, domain) = node.split_once('.').unwrap_or((node, ""));
    record! {
        "id" => node, "fqdn" => node, "host" => host, "nodename" => host, "localhost" => host, "domain" => domain,
        "kernel" => "Linux", "kernelrelease" => "6.1.0", "init" => "systemd", "virtual" => "physical",
        "os" => "Debian", "os_family" => "Debian", "osfullname" => "Debian", "osfinger" => "Debian-12",
        "oscodename" => "bookworm", "osrelease" => "12", "osmajorrelease" => 12_i64, "osrelease_info" => Value::list([12_i64]),
        "osarch" => "amd64", "cpuarch" => "x86_64", "num_cpus" => 1_i64, "mem_total" => 1024_i64,
        "cpu_flags" => Vec::new(), "ipv4" => Value::list(["127.0.0.1"]), "ipv6" => Vec::new(), "fqdn_ip4" => Vec::new(),
        "ip_interfaces" => record! { "lo" => Value::list(["127.0.0.1"]) },
        "ip4_interfaces" => record! { "lo" => Value::list(["127.0.0.1"]) },
        "saltversion" => "3008", "saltversioninfo" => Value::list([3008_i64, 0]), "cwd" => "/root",
    }
}
