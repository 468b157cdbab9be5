//! The hosts of a model's nodes, each logged in to at most once.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};

use foldhash::HashSet;

use super::Roster;
use crate::facts_store::FactsStore;
use crate::host::facts::Facts;
use crate::host::{Address, Connector, HostError, Interrupt};
use crate::memo::Memo;
use crate::model::{Model, Node};
use crate::problem::Problem;
use crate::secret::Mask;
use crate::state::HostLink;
use crate::template::{HostAccess, HostAnswer, Mine, ModelMine};
use crate::value::{Text, Value};

pub struct Host {
    pub link: Arc<HostLink>,
    pub facts: Facts,
}

/// Dropping this closes every connection.
pub struct Hosts {
    connector: Connector,
    roster: Roster,
    folder: PathBuf,
    store: FactsStore,
    by_node: Memo<Text, Result<Arc<Host>, HostError>>,
    opened: Mutex<Vec<Arc<Host>>>,
    mask: RwLock<Mask>,
}

impl Hosts {
    /// `folder` is the model's.
    pub fn new(connector: Connector, roster: Roster, folder: &Path) -> Arc<Self> {
        let (store, folder) = (FactsStore::new(folder), folder.to_owned());
        Arc::new(Self {
            connector,
            roster,
            folder,
            store,
            by_node: Memo::default(),
            opened: Mutex::default(),
            mask: RwLock::default(),
        })
    }

    pub fn interrupt(&self) -> &Interrupt {
        self.connector.interrupt()
    }

    /// Starts the mask from this one. The mine adds the secrets of every node that it shows.
    pub fn set_mask(&self, mask: Mask) {
        *self.mask.write().unwrap_or_else(PoisonError::into_inner) = mask;
    }

    pub fn mask(&self) -> RwLockReadGuard<'_, Mask> {
        self.mask.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn address(&self, node: &Node) -> Result<Address, Problem> {
        let mut address = Address::of_node(&node.name, &node.parameters, &self.folder)?;
        self.roster.amend(&node.name, &mut address)?;
        Ok(address)
    }

    /// Logs in, gathers the grains, and saves them for the commands that contact no host.
    pub fn open(&self, node: &Node) -> Result<Arc<Host>, HostError> {
        self.open_at(&node.name, &self.address(node).map_err(|problem| HostError::Unusable(problem.to_string()))?)
    }

    fn open_at(&self, name: &Text, address: &Address) -> Result<Arc<Host>, HostError> {
        self.by_node.get(name, || {
            let (shell, facts) = self.connector.open(name, address, &self.folder)?;
            if self.saved_grains(name).as_ref() != Some(&facts.grains) {
                // They are only a cache, and a model may well be read-only.
                let _ = self.store.save(name, &facts.grains);
            }
            let host = Arc::new(Host { link: HostLink::new(shell), facts });
            self.opened.lock().unwrap_or_else(PoisonError::into_inner).push(host.clone());
            Ok(host)
        })
    }

    pub fn saved_grains(&self, name: &str) -> Option<Value> {
        self.store.load(name)
    }

    /// The nodes as `mine.get` sees them. Those in `live` are asked for their grains; of the
    /// others, only those whose grains have never been saved.
    pub fn mine(self: &Arc<Self>, model: &'static Model, live: impl IntoIterator<Item = Text>) -> Arc<dyn Mine> {
        let (hosts, live) = (self.clone(), live.into_iter().collect::<HashSet<_>>());
        let grains = move |node: &Node| {
            hosts.mask.write().unwrap_or_else(PoisonError::into_inner).learn_node(node);
            let saved = || hosts.saved_grains(&node.name);
            let asked = || hosts.open(node).ok().map(|host| host.facts.grains.clone());
            if live.contains(&node.name) { asked().or_else(saved) } else { saved().or_else(asked) }
        };
        let hosts = self.clone();
        Arc::new(ModelMine::new(model, grains).with_hosts(move |node| {
            Some(Arc::new(Peer { hosts: hosts.clone(), name: node.name.clone(), address: hosts.address(node).ok()? }))
        }))
    }
}

impl Drop for Hosts {
    fn drop(&mut self) {
        let opened = self.opened.get_mut().unwrap_or_else(PoisonError::into_inner);
        opened.iter().for_each(|host| host.link.shell().hang_up());
        opened.iter().for_each(|host| host.link.shell().await_end());
    }
}

/// Another node's host, which is contacted only if a template has a question for it.
struct Peer {
    hosts: Arc<Hosts>,
    name: Text,
    address: Address,
}

impl HostAccess for Peer {
    fn run(&self, script: &str) -> Result<HostAnswer, String> {
        let host = self.hosts.open_at(&self.name, &self.address).map_err(|error| format!("{}: {error}", self.name))?;
        host.link.ask(script)
    }
}
