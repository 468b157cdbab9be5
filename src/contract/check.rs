//! A named check across fields, or across the nodes that share a contract, as it is written.

use crate::problem::{Problem, nearest, refuse_unknown_keys};
use crate::value::{Key, Value};

const KINDS: [&str; 9] =
    ["disjoint", "within", "outside", "unique", "equal", "ascending", "size", "count", "unchanged"];
const OPTIONS: [&str; 4] = ["across", "per", "description", "warning"];

#[derive(Debug)]
pub struct Check {
    pub name: Key,
    pub kind: Key,
    pub written: Value,
}

impl Check {
    pub fn read_all(checks: &Value) -> Result<Vec<Check>, Problem> {
        let checks = checks.as_map().ok_or_else(|| checks.expected("`checks`", "a map of names to checks"))?;
        checks.iter().map(|(name, written)| Check::read(name, written)).collect()
    }

    fn read(name: &Key, written: &Value) -> Result<Check, Problem> {
        let wrong = |what: &str| Problem::new(format!("the check `{name}` needs {what}")).at(name.span(), "here");
        refuse_unknown_keys(written, &[&KINDS[..], &OPTIONS].concat())?;
        let [(kind, operands)] =
            written.entries().filter(|(key, _)| KINDS.contains(&key.as_str())).collect::<Vec<_>>()[..]
        else {
            return Err(wrong(&format!("exactly one of {}", KINDS.join(", "))));
        };
        let (first, second): (&[&str], &[&str]) = match kind.as_str() {
            "within" | "outside" => (&["addresses"], &["ranges"]),
            "size" => (&["ranges"], &["equals", "at_least", "at_most"]),
            "count" => (&["items", "nodes"], &["equals", "at_least", "at_most"]),
            "unchanged" => (&["values"], &["checksum"]),
            _ => (&[], &[]),
        };
        let optional: &[&str] = if kind.as_str() == "count" { &["times", "unless"] } else { &[] };
        refuse_unknown_keys(operands, &[first, second, optional].concat())?;
        if let Some(lacking) = [first, second]
            .into_iter()
            .find(|keys| !keys.is_empty() && keys.iter().all(|key| operands.get(key).is_none()))
        {
            return Err(wrong(&format!("`{}` under `{kind}`", lacking.join("` or `"))));
        }
        if let Some(across) = written.get("across").filter(|across| across.as_str() != Some("nodes")) {
            return Err(across.expected("`across`", "`nodes`"));
        }
        Ok(Check { name: name.clone(), kind: kind.clone(), written: written.clone() })
    }

    /// A path that is not set is left out, so a mistyped one would switch the check off.
    pub fn refuse_slips(&self, properties: &[&str]) -> Result<(), Problem> {
        let mut slip = None;
        self.written.each_scalar(&mut |keys, path| {
            let is_path = !keys.last().is_some_and(|key| ["nodes", "across", "description"].contains(&key.as_str()));
            let first = path
                .as_str()
                .and_then(|path| path.split(':').next())
                .filter(|first| is_path && !properties.contains(first));
            if let Some((first, near)) = first
                .and_then(|first| Some((first, nearest(first, properties)?)))
                .filter(|(first, _)| !first.starts_with('/'))
            {
                slip = Some(
                    Problem::new(format!("`{first}` is not among the `properties` here"))
                        .at(path.span(), "here")
                        .help(format!("did you mean `{near}`?")),
                );
            }
        });
        slip.map_or(Ok(()), Err)
    }

    /// What stands under its kind.
    pub fn operands(&self) -> &Value {
        &self.written.as_map().expect("it was read as a map")[&self.kind]
    }

    /// The target of a count of nodes.
    pub fn counted_nodes(&self) -> Option<&Value> {
        self.operands().as_map()?.get("nodes")
    }

    pub fn is_checksum(&self) -> bool {
        self.kind.as_str() == "unchanged"
    }

    pub fn is_across_nodes(&self) -> bool {
        self.counted_nodes().is_some() || ["across", "per"].iter().any(|key| self.written.get(key).is_some())
    }
}
