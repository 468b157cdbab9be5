//! An authority as a pillar declares it.

use jiff::SignedDuration;

use super::{KeyKind, Profile};
use crate::duration::{self, DAY};
use crate::problem::{Problem, refuse_unknown_keys};
use crate::value::{Key, Map, Value};

const OWN: &str = "kmodel:pki:authorities";
const MIRANTIS: &str = "salt:minion:ca";

/// The keys of a declaration that make its subject, and Salt's name for each.
const SUBJECT: [(&str, &str); 6] = [
    ("common_name", "CN"),
    ("country", "C"),
    ("state", "ST"),
    ("locality", "L"),
    ("organization", "O"),
    ("organization_unit", "OU"),
];
const OTHER_KEYS: [&str; 7] =
    ["key", "bits", "lifetime", "certificate_lifetime", "days_valid", "store", "signing_policy"];

const LEAF_USAGE: &str = "digitalSignature, nonRepudiation, keyEncipherment";
const AUTHORITY_USAGE: &str = "keyCertSign, cRLSign";

#[derive(Clone, Debug)]
pub struct Authority {
    pub name: Key,
    /// Its file is `pki/STORE.yml`.
    pub store: String,
    pub profile: Profile,
    pub key: KeyKind,
    pub lifetime: SignedDuration,
    pub certificate_lifetime: SignedDuration,
    declared: Value,
}

impl Authority {
    /// The authorities that the pillar of `node` declares.
    pub fn all(node: &str, pillar: &Value) -> Result<Vec<Authority>, Problem> {
        let under = |path: &str| pillar.lookup(path).into_iter().flat_map(Value::entries);
        let known: Vec<&str> = SUBJECT.iter().map(|(key, _)| *key).chain(OTHER_KEYS).collect();
        under(OWN).try_for_each(|(_, declared)| refuse_unknown_keys(declared, &known))?;
        let own = under(OWN).map(|(name, declared)| Authority::read(name, declared, name.to_string(), "ecdsa"));
        // Every Mirantis cluster calls its authority the same, so each is stored under its server.
        let mirantis =
            under(MIRANTIS).map(|(name, declared)| Authority::read(name, declared, format!("{node}/{name}"), "rsa"));
        own.chain(mirantis).collect()
    }

    fn read(name: &Key, declared: &Value, store: String, algorithm: &str) -> Result<Authority, Problem> {
        let given = |path: &str| declared.lookup(path).filter(|value| !value.is_null());
        let lifetime = |own: &str, mirantis: &str, days: i32| {
            given(own).or(given(mirantis)).map_or(Ok(DAY * days), |value| duration::of_days(&format!("`{own}`"), value))
        };
        let algorithm = given("key").map_or(algorithm.into(), Value::to_text);
        let bits =
            given("bits").map(|bits| bits.to_text().parse().unwrap_or(0)).or((algorithm == "rsa").then_some(4096));
        let wrong =
            |what: &str| Problem::new(format!("the authority `{name}` needs {what}")).at(name.span(), "declared here");
        let store = given("store").map_or(store, Value::to_string);
        if store.split('/').any(|part| part.is_empty() || part.starts_with('.')) {
            return Err(wrong("a `store` such as `cluster/name`"));
        }
        let mut args = subject(declared);
        args.entry("CN".into()).or_insert_with(|| name.to_value());
        args.extend(
            [("basicConstraints", "CA:TRUE"), ("keyUsage", AUTHORITY_USAGE)]
                .map(|(key, text)| (key.into(), text.into())),
        );
        Ok(Authority {
            name: name.clone(),
            store,
            profile: Profile::read(&args)?,
            key: KeyKind::new(&algorithm, bits).map_err(wrong)?,
            lifetime: lifetime("lifetime", "days_valid:authority", 3650)?,
            certificate_lifetime: lifetime("certificate_lifetime", "days_valid:certificate", 365)?,
            declared: declared.clone(),
        })
    }

    /// Its policies under the names `AUTHORITY_POLICY`, each as the arguments that it forces.
    pub fn policies(&self) -> impl Iterator<Item = (String, Result<Map, Problem>)> {
        let policies = self.declared.get("signing_policy").into_iter().flat_map(Value::entries);
        policies.map(|(name, policy)| (format!("{}_{name}", self.name), self.policy(name, policy)))
    }

    fn policy(&self, name: &Key, policy: &Value) -> Result<Map, Problem> {
        let (constraints, usage, purpose) = match policy.get("type").and_then(Value::as_str) {
            Some("v3_edge_cert_client") => ("CA:FALSE", Some(LEAF_USAGE), Some("clientAuth")),
            Some("v3_edge_cert_server") => ("CA:FALSE", Some(LEAF_USAGE), Some("serverAuth")),
            Some("v3_edge_cert_open") => ("CA:FALSE", None, None),
            Some("v3_intermediate_ca") => ("CA:TRUE", Some(AUTHORITY_USAGE), None),
            Some("v3_edge_ca") => ("CA:TRUE, pathlen:0", Some(AUTHORITY_USAGE), None),
            _ => {
                let types =
                    "v3_edge_cert_client, v3_edge_cert_server, v3_edge_cert_open, v3_intermediate_ca or v3_edge_ca";
                return Err(
                    Problem::new(format!("the policy `{name}` needs the `type` {types}")).at(name.span(), "here")
                );
            }
        };
        let mut args = subject(&self.declared);
        args.shift_remove("CN");
        let forced = [("basicConstraints", Some(constraints)), ("keyUsage", usage), ("extendedKeyUsage", purpose)];
        args.extend(forced.into_iter().filter_map(|(key, text)| Some((key.into(), text?.into()))));
        args.extend(policy.get("minions").map(|minions| ("minions".into(), minions.clone())));
        args.insert("days_valid".into(), format!("{}s", self.certificate_lifetime.as_secs()).into());
        Ok(args)
    }
}

fn subject(declared: &Value) -> Map {
    SUBJECT.iter().filter_map(|(key, salt)| Some((Key::from(*salt), declared.get(key)?.clone()))).collect()
}
