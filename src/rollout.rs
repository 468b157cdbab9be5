//! The order in which nodes are changed, and when to stop.

use std::str::FromStr;
use std::time::Duration;

use foldhash::HashMap;

use crate::model::{Model, Node};
use crate::problem::{Problem, expect_settings};
use crate::target::{Candidate, Target};
use crate::value::Value;

const KEYS: [&str; 5] = ["stage", "batch", "max_fail", "health_check", "health_timeout"];
pub const HEALTH_TIMEOUT_SECONDS: u64 = 60;

/// A number of nodes, or a share of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Amount {
    Count(usize),
    Percent(usize),
}

impl FromStr for Amount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let amount = match text.strip_suffix('%') {
            Some(share) => share.parse().ok().filter(|share| *share <= 100).map(Self::Percent),
            None => text.parse().ok().map(Self::Count),
        };
        amount.ok_or_else(|| "a number of nodes, or a share such as 25%".to_owned())
    }
}

impl Amount {
    pub fn batch(text: &str) -> Result<Self, String> {
        match text.parse()? {
            Self::Count(0) | Self::Percent(0) => Err("more than none".to_owned()),
            amount => Ok(amount),
        }
    }

    /// A share is rounded down.
    fn of(self, total: usize) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Percent(share) => total * share / 100,
        }
    }
}

/// A limit, and where it is written. The nodes that have it from the same place count together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Limit {
    amount: Amount,
    place: String,
}

#[derive(Clone, Debug)]
pub struct HealthCheck {
    pub command: String,
    pub timeout: Duration,
}

/// What the command line adds to the model's limits.
#[derive(Default)]
pub struct Limits {
    pub batch: Option<Amount>,
    pub max_fail: Option<Amount>,
    pub health_check: Option<HealthCheck>,
    /// Drops the model's stages and batch sizes.
    pub all_at_once: bool,
}

/// How one node takes part in a rollout.
#[derive(Clone, Default)]
pub struct Policy {
    /// Its place among the stages; past their end if it is in none.
    stage: usize,
    batch: Option<Limit>,
    max_fail: Option<Limit>,
    pub health_check: Option<HealthCheck>,
}

struct Stage {
    name: String,
    target: Option<Target>,
    settings: Value,
}

/// The `stages` of `kmodel.yml`.
pub struct Stages(Vec<Stage>);

impl Stages {
    pub fn read(model: &Model) -> Result<Self, Problem> {
        let settings = &model.settings;
        let mut stages: Vec<Stage> = Vec::new();
        for entry in settings.own("stages").one_or_many() {
            if entry.is_container() {
                expect_settings(entry, "a stage", &[&["name", "target"], &KEYS[1..]].concat())?;
            }
            let name = entry.as_str().or(entry.get("name").and_then(Value::as_str));
            let name = name.ok_or_else(|| entry.expected("a stage", "a name, or a map with a `name`"))?;
            if stages.iter().any(|stage| stage.name == name) {
                return Err(Problem::new(format!("two stages are named `{name}`")).at(entry.span(), "the second"));
            }
            let parse = |target: &Value| {
                Target::parse(&target.to_text(), settings.own("node_groups"))
                    .and_then(|parsed| parsed.unknown_names(&[model]).into_iter().next().map_or(Ok(parsed), Err))
                    // A mistyped pattern would lift the stage's limits from its nodes.
                    .and_then(|parsed| if parsed.may_match(model) { Ok(parsed) } else { Err(parsed.matches_nothing()) })
                    .map_err(|problem| problem.at(target.span(), "here"))
            };
            stages.push(Stage {
                name: name.to_owned(),
                target: entry.get("target").map(parse).transpose()?,
                settings: entry.clone(),
            });
        }
        Ok(Self(stages))
    }

    fn position(&self, node: &Node, named: Option<&Value>) -> Result<usize, Problem> {
        if let Some(named) = named {
            let (name, names) = (named.to_text(), || self.0.iter().map(|stage| &stage.name));
            return names().position(|known| *known == name).ok_or_else(|| {
                Problem::new(format!("`stages` in kmodel.yml has no stage `{name}`"))
                    .at(named.span(), "here")
                    .suggest(&name, names())
            });
        }
        let candidate = Candidate::of(node);
        for (position, stage) in self.0.iter().enumerate() {
            match stage.target.as_ref().map(|target| target.matches(&candidate)) {
                Some(Some(true)) => return Ok(position),
                Some(None) => {
                    let problem = Problem::new("a stage's target must be decided by the model alone, without grains");
                    return Err(problem.at(stage.settings.span(), "this stage"));
                }
                _ => {}
            }
        }
        Ok(self.0.len())
    }

    /// Reads the node's `kmodel:rollout`, and takes what that leaves out from its stage.
    pub fn policy(&self, node: &Node) -> Result<Policy, Problem> {
        let own = node.parameters.lookup("kmodel:rollout").cloned().unwrap_or_default();
        expect_settings(&own, "kmodel:rollout", &KEYS)?;
        let stage = self.position(node, own.get("stage").filter(|name| !name.is_null()))?;
        let levels = [Some(&own), self.0.get(stage).map(|stage| &stage.settings)];
        let get = |key| levels.into_iter().find_map(|level| level?.get(key).filter(|value| !value.is_null()));
        let limit = |key, parse: fn(&str) -> Result<Amount, String>| {
            let read = |value: &Value| {
                let amount = parse(&value.to_text()).map_err(|wanted| value.expected(&format!("`{key}`"), &wanted))?;
                let is_in_node = value.span().file().ends_with(node.lineage.members[0].class.path.as_str());
                Ok(Limit {
                    amount,
                    place: if is_in_node { "the nodes' own files".to_owned() } else { value.span().to_string() },
                })
            };
            get(key).map(read).transpose()
        };
        let seconds = |value: &Value| {
            value.to_text().parse().map_err(|_| value.expected("`health_timeout`", "a number of seconds"))
        };
        let timeout = Duration::from_secs(get("health_timeout").map_or(Ok(HEALTH_TIMEOUT_SECONDS), seconds)?);
        let health_check = |value: &Value| match value.as_str() {
            Some(command) => Ok(HealthCheck { command: command.to_owned(), timeout }),
            None => Err(value.expected("`health_check`", "a shell command")),
        };
        Ok(Policy {
            stage,
            batch: limit("batch", Amount::batch)?,
            max_fail: limit("max_fail", Amount::from_str)?,
            health_check: get("health_check").map(health_check).transpose()?,
        })
    }
}

/// Nodes that are changed at the same time.
#[derive(Debug, PartialEq, Eq)]
pub struct Batch {
    pub stage: Option<String>,
    /// Positions among the policies.
    pub nodes: Vec<usize>,
}

/// The policies of a run's nodes.
pub struct Rollout {
    pub stages: Stages,
    pub policies: Vec<Policy>,
    pub limits: Limits,
}

impl Rollout {
    /// Whether the model wants some of these nodes to wait for others.
    pub fn is_ordered_by_model(&self) -> bool {
        let spans_stages = self.policies.windows(2).any(|pair| pair[0].stage != pair[1].stage);
        !self.limits.all_at_once && (spans_stages || self.policies.iter().any(|policy| policy.batch.is_some()))
    }

    pub fn batches(&self) -> Vec<Batch> {
        let heeded = !self.limits.all_at_once;
        let stage_of = |node: &usize| if heeded { self.policies[*node].stage } else { usize::MAX };
        let limit_of = |node: usize| self.policies[node].batch.as_ref().filter(|_| heeded);
        let mut nodes: Vec<usize> = (0..self.policies.len()).collect();
        nodes.sort_by_key(stage_of);
        let mut batches = Vec::new();
        for stage in nodes.chunk_by(|a, b| stage_of(a) == stage_of(b)) {
            let most = self.limits.batch.map_or(usize::MAX, |amount| amount.of(stage.len()).max(1));
            let mut sizes = HashMap::<_, usize>::default();
            stage.iter().filter_map(|node| limit_of(*node)).for_each(|limit| *sizes.entry(limit).or_default() += 1);
            sizes.iter_mut().for_each(|(limit, size)| *size = limit.amount.of(*size).max(1));
            let mut waiting = stage.to_vec();
            while !waiting.is_empty() {
                let mut room = sizes.clone();
                let fits = |node: &mut usize| match limit_of(*node).and_then(|limit| room.get_mut(limit)) {
                    Some(left) => std::mem::replace(left, left.saturating_sub(1)) > 0,
                    None => true,
                };
                let name = self.stages.0.get(stage_of(&stage[0])).map(|stage| stage.name.clone());
                batches.push(Batch { stage: name, nodes: waiting.extract_if(.., fits).take(most).collect() });
            }
        }
        batches
    }

    /// Why no further batch may start, now that these nodes have failed.
    pub fn reason_to_stop(&self, failed: &[usize]) -> Option<String> {
        let limit_of = |node: &usize| self.policies[*node].max_fail.as_ref();
        let exceeded = |count: usize, allowed: usize, place: &str| {
            let nodes = if count == 1 { "node has" } else { "nodes have" };
            (count > allowed).then(|| format!("{count} {nodes} failed, and {place} allows {allowed}"))
        };
        let overall = match self.limits.max_fail {
            Some(amount) => exceeded(failed.len(), amount.of(self.policies.len()), "--max-fail"),
            None => exceeded(failed.iter().filter(|node| limit_of(node).is_none()).count(), 0, "--max-fail"),
        };
        overall.or_else(|| {
            failed.iter().filter_map(limit_of).find_map(|limit| {
                let size = self.policies.iter().filter(|policy| policy.max_fail.as_ref() == Some(limit)).count();
                let count = failed.iter().filter(|node| limit_of(node) == Some(limit)).count();
                exceeded(count, limit.amount.of(size), &format!("`max_fail` in {}", limit.place))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_hold_every_node_once_in_stage_order_within_all_limits() {
        let mut random = fastrand::Rng::with_seed(5);
        let limits = [None, Some(Amount::Count(1)), Some(Amount::Count(3)), Some(Amount::Percent(30))];
        for _ in 0..300 {
            let policy = |_| {
                let batch = random.choice(limits).unwrap().map(|amount| Limit { amount, place: String::new() });
                Policy { stage: random.usize(..3), batch, ..Policy::default() }
            };
            let policies: Vec<_> = (0..40).map(policy).collect();
            let most = random.usize(1..50);
            let limits = Limits { batch: Some(Amount::Count(most)), ..Limits::default() };
            let batches = Rollout { stages: Stages(Vec::new()), policies: policies.clone(), limits }.batches();
            let mut all: Vec<_> = batches.iter().flat_map(|batch| batch.nodes.clone()).collect();
            assert!(all.is_sorted_by_key(|node| policies[*node].stage));
            all.sort_unstable();
            assert!(all.into_iter().eq(0..40));
            for Batch { nodes, .. } in batches {
                assert!(nodes.len() <= most);
                for policy in nodes.iter().map(|node| &policies[*node]) {
                    assert_eq!(policy.stage, policies[nodes[0]].stage);
                    let is_alike = |other: &&Policy| (other.stage, &other.batch) == (policy.stage, &policy.batch);
                    let size = policies.iter().filter(is_alike).count();
                    let allowed = policy.batch.as_ref().map_or(size, |limit| limit.amount.of(size).max(1));
                    assert!(nodes.iter().map(|node| &policies[*node]).filter(is_alike).count() <= allowed);
                }
            }
        }
    }
}
