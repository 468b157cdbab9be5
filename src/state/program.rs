//! A node's states, checked and in running order. Making one needs no host.

use std::path::PathBuf;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::chunk::Chunk;
use super::conditions::{self, Conditions};
use super::plan::{Plan, Planned, fail};
use super::requisite::{self, KEYWORDS};
use super::{Args, Blob, Function, Requisite, Site, State, graph, modules};
use crate::host::facts::Login;
use crate::problem::{Problem, Problems};

/// One state in a program.
pub struct Unit {
    pub chunk: Chunk,
    pub function: &'static Function,
    /// Positions in the program. All but `prereq` point backwards.
    pub requisites: Vec<(Requisite, usize)>,
    /// The states that do something when this one changes.
    pub reactors: Vec<usize>,
    /// This is the reaction to `listen`, which runs after all other states.
    pub is_listener: bool,
    pub(super) state: Arc<dyn State>,
    pub(super) conditions: Arc<Conditions>,
}

impl Unit {
    fn new(chunk: Chunk, external: &dyn Fn(&Chunk) -> Option<&'static Function>, problems: &mut Problems) -> Unit {
        let (function, state, conditions) =
            read(&chunk, external, problems).unwrap_or_else(|| (&UNREAD, Arc::new(Unread), Conditions::default()));
        let conditions = Arc::new(conditions);
        Unit { chunk, function, requisites: Vec::new(), reactors: Vec::new(), is_listener: false, state, conditions }
    }

    /// The id under which it is reported.
    pub fn id(&self) -> String {
        format!("{}{}", if self.is_listener { "listener_" } else { "" }, self.chunk.id)
    }

    /// Names this state on a host, from one run to the next.
    pub(super) fn key(&self, node: &str) -> String {
        let identity = [node, &self.chunk.module, &self.id(), &self.chunk.name].join("\0");
        hex::encode(&Sha256::digest(identity)[..10])
    }

    /// Whether its details are to stay out of reports.
    pub fn is_quiet(&self) -> bool {
        self.conditions.no_log
    }

    /// The files that it writes, as far as they are known without asking the host.
    pub fn files(&self, site: &Site) -> Result<Vec<(PathBuf, Blob)>, Problem> {
        self.state.files(site, &self.chunk)
    }

    fn is_conditional(&self) -> bool {
        let gates = |(kind, _): &(Requisite, _)| kind.is_onchanges() || kind.is_onfail() || *kind == Requisite::Prereq;
        self.conditions.has_guard() || !self.conditions.creates.is_empty() || self.requisites.iter().any(gates)
    }
}

pub struct Program {
    pub units: Vec<Unit>,
    pub warnings: Problems,
}

impl Program {
    /// Finds every unknown function, bad argument, dangling requisite and cycle.
    pub fn new(chunks: Vec<Chunk>) -> Result<Self, Problems> {
        Self::with_functions(chunks, &|_| None).and_then(|(program, unread)| unread.or_ok(program))
    }

    /// Like [`Program::new`], with the functions that the site's state folders provide.
    pub fn for_site(chunks: Vec<Chunk>, site: &Site) -> Result<Self, Problems> {
        Self::to_review(chunks, site).and_then(|(program, unread)| unread.or_ok(program))
    }

    /// A program in which a state that cannot be read has a stand-in, and the problems of such states.
    pub fn to_review(chunks: Vec<Chunk>, site: &Site) -> Result<(Self, Problems), Problems> {
        Self::with_functions(chunks, &|chunk| modules::system::external::find(site.sources.templates.roots(), chunk))
    }

    /// `external` is asked about each chunk whose function is not built in.
    fn with_functions(
        chunks: Vec<Chunk>,
        external: &dyn Fn(&Chunk) -> Option<&'static Function>,
    ) -> Result<(Self, Problems), Problems> {
        let mut problems = Problems::default();
        let links = requisite::links(&chunks, &mut problems);
        let order = graph::order(&chunks, &links, &mut problems);
        let has_order = !problems.has_errors();
        let mut units: Vec<_> =
            chunks.into_iter().map(|chunk| Some(Unit::new(chunk, external, &mut problems))).collect();
        if !has_order {
            return Err(problems);
        }

        let mut place = vec![0; units.len()];
        order.iter().enumerate().for_each(|(position, index)| place[*index] = position);
        let mut units: Vec<Unit> = order.iter().filter_map(|index| units[*index].take()).collect();
        let mut listening = Vec::new();
        for link in links {
            let (state, on) = (place[link.state], place[link.on]);
            match link.kind {
                Requisite::Listen if units[state].function.reacts => listening.push((state, on)),
                Requisite::Listen => {
                    let message = format!("{} cannot listen: it does nothing on a change", units[state].function.name);
                    problems.push(Problem::new(message).at(link.span, "here").help("use `onchanges`"));
                }
                Requisite::Prereq => {
                    units[state].requisites.push((link.kind, on));
                    units[on].requisites.push((Requisite::Require, state));
                }
                kind => units[state].requisites.push((kind, on)),
            }
        }
        listening.sort_unstable();
        for group in listening.chunk_by(|a, b| a.0 == b.0) {
            let Unit { chunk, function, state, conditions, .. } = &units[group[0].0];
            let (chunk, state, conditions) = (chunk.clone(), state.clone(), conditions.clone());
            let requisites = group.iter().map(|(_, on)| (Requisite::Listen, *on)).collect();
            units.push(Unit {
                chunk,
                function,
                requisites,
                reactors: Vec::new(),
                is_listener: true,
                state,
                conditions,
            });
        }
        for position in 0..units.len() {
            for (kind, on) in units[position].requisites.clone() {
                let reacts = kind.is_onchanges() || (kind.is_watch() && units[position].function.reacts);
                if reacts && units[on].reactors.last() != Some(&position) {
                    units[on].reactors.push(position);
                }
            }
        }
        Ok(match problems.has_errors() {
            true => (Self { units, warnings: Problems::default() }, problems),
            false => (Self { units, warnings: problems }, Problems::default()),
        })
    }

    /// Finds missing sources and broken templates. A state that may well not run is left to fail
    /// when it does, as in Salt.
    pub fn check_files(&self, site: &Site) -> Problems {
        self.units.iter().filter(|unit| !unit.is_conditional()).filter_map(|unit| unit.files(site).err()).collect()
    }

    /// Finds the states that kmodel cannot carry out on this host, of those that are sure to run.
    pub fn check_host(&self, login: &Login) -> Problems {
        let problem = |unit: &Unit| {
            let lack = unit.state.unsupported(login)?;
            Some(Problem::new(format!("{} cannot run: {lack}", unit.function.name)).at(unit.chunk.span, "this state"))
        };
        self.units.iter().filter(|unit| !unit.is_conditional()).filter_map(problem).collect()
    }

    /// The positions of the states that run or restart, directly or not, when those at `changed` change.
    pub fn reactions(&self, changed: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut reacts = vec![false; self.units.len()];
        let mut pending: Vec<_> = changed.into_iter().collect();
        while let Some(cause) = pending.pop() {
            pending.extend(
                self.units[cause].reactors.iter().filter(|reactor| !std::mem::replace(&mut reacts[**reactor], true)),
            );
        }
        (0..reacts.len()).filter(|position| reacts[*position]).collect()
    }
}

/// Stands in for a state that cannot be read, so that the others can be reviewed.
struct Unread;

static UNREAD: Function = Function::new("unread", "", |_| Ok(Box::new(Unread))).reacts();

impl State for Unread {
    fn plan(&self, _: &mut Plan) -> Planned {
        fail("this state cannot be read")
    }
}

fn read(
    chunk: &Chunk,
    external: &dyn Fn(&Chunk) -> Option<&'static Function>,
    problems: &mut Problems,
) -> Option<(&'static Function, Arc<dyn State>, Conditions)> {
    let name = chunk.full_function();
    let built_in = modules::all().find(|function| function.name == name);
    // `module.run` is built in, but the function that it calls may not be.
    let own = (built_in.is_none() || chunk.module == "module").then(|| external(chunk)).flatten();
    let Some(function) = own.or(built_in) else {
        let problem = Problem::new(format!("kmodel has no state function `{name}`"))
            .at(chunk.span, format!("in the state `{}`", chunk.id))
            .help("docs/modules.md lists the functions")
            .note(modules::system::external::how(&name));
        problems.push(problem.suggest(&name, modules::all().map(|function| function.name)));
        return None;
    };
    let args = Args { chunk };
    let mut globals: Vec<_> = KEYWORDS.iter().map(|(keyword, ..)| *keyword).collect();
    globals.extend(conditions::PARAMETERS.iter().map(|(name, _)| *name));
    if args.value("onlyif").or(args.value("unless")).is_some() {
        globals.extend(conditions::GUARD_SETTINGS);
    } else if let Some(key) =
        ["runas", "umask"].into_iter().find(|key| args.value(key).is_some() && !function.accepts(key))
    {
        problems.push(args.wrong(key, "is implemented only for `onlyif` and `unless`"));
        globals.push(key);
    }
    problems.extend(function.check_names(chunk, &globals));
    if chunk.name.contains('\0') {
        problems.push(args.wrong("name", "holds a NUL character"));
    }
    let conditions = Conditions::read(&args, function).map_err(|problem| problems.push(problem));
    let state = (function.parse)(&args).map_err(|problem| problems.push(problem));
    Some((function, state.ok()?.into(), conditions.ok()?))
}
