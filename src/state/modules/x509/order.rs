//! What a certificate is to say and who signs it, going by a state's arguments and its signing policy.

use std::path::PathBuf;

use jiff::SignedDuration;

use crate::duration::{self, DAY};
use crate::pki::{Authority, Profile};
use crate::problem::Problem;
use crate::state::{Args, Site};
use crate::target::{Candidate, Target};
use crate::value::{Map, Value};

pub(super) enum Signer {
    /// The controller, for an authority of the model.
    Model(Box<Authority>),
    /// A key on the host, with its certificate unless the new one signs itself.
    Host { key: PathBuf, certificate: Option<PathBuf> },
}

pub(super) struct Order {
    pub profile: Profile,
    pub lifetime: SignedDuration,
    /// A certificate that ends sooner is issued again.
    pub least_left: SignedDuration,
    pub signer: Signer,
}

/// The name and pillar of the node that declares the state's authority: `ca_server`, or else this one.
fn declarer(site: &Site, args: &Args) -> Result<(String, Value), Problem> {
    let own = site.renderer.subject();
    let Some(server) = args.text("ca_server")?.filter(|server| *server != own.name) else {
        return Ok((own.name.clone(), own.pillar.clone()));
    };
    let found = site.renderer.mine().pillars(&format!("L@{server}")).map_err(Problem::new)?.pop();
    found.ok_or_else(|| args.wrong("ca_server", &format!("names `{server}`, which is no node of the model")))
}

/// The authority that the argument `authority` names.
pub(super) fn named_authority(site: &Site, args: &Args, name: &str) -> Result<Authority, Problem> {
    let (node, pillar) = declarer(site, args)?;
    let all = Authority::all(&node, &pillar)?;
    let unknown = || {
        args.wrong("authority", &format!("names `{name}`, which `kmodel:pki:authorities` of {node} does not declare"))
    };
    let found = all.iter().find(|authority| authority.name.as_str() == name).cloned();
    found.ok_or_else(|| unknown().suggest(name, all.iter().map(|authority| &authority.name)))
}

fn policy(site: &Site, args: &Args, name: &str) -> Result<(Authority, Map), Problem> {
    let (node, pillar) = declarer(site, args)?;
    let (all, mut names) = (Authority::all(&node, &pillar)?, Vec::new());
    for authority in &all {
        for (known, forced) in authority.policies() {
            if known == name {
                return Ok((authority.clone(), forced?));
            }
            names.push(known);
        }
    }
    let Some(written) = pillar.get("x509_signing_policies").and_then(|policies| policies.get(name)) else {
        return Err(args
            .wrong("signing_policy", &format!("names `{name}`, which the node {node} does not declare"))
            .suggest(name, names));
    };
    let forced: Map = written
        .one_or_many()
        .iter()
        .flat_map(Value::entries)
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    let wanted = forced.get("authority").map(Value::to_text);
    let authority =
        all.iter().find(|authority| wanted.as_ref().map_or(all.len() == 1, |wanted| wanted == authority.name.text()));
    let unclear = || {
        Problem::new(format!(
            "the policy `{name}` needs `authority: NAME`, one of the `kmodel:pki:authorities` of {node}"
        ))
        .at(written.span(), "here")
    };
    Ok((authority.cloned().ok_or_else(unclear)?, forced))
}

impl Order {
    pub fn read(site: &Site, args: &Args) -> Result<Order, Problem> {
        let mut given = args.chunk.args.clone();
        let signer = match (args.text("signing_policy")?, args.text("authority")?, args.path("signing_private_key")?) {
            (Some(name), ..) => {
                let (authority, forced) = policy(site, args, &name)?;
                forced.get("minions").map_or(Ok(()), |allowed| admit(site, args, allowed))?;
                given.extend(forced);
                Signer::Model(Box::new(authority))
            }
            (_, Some(name), _) => Signer::Model(Box::new(named_authority(site, args, &name)?)),
            (.., Some(key)) if args.value("ca_server").is_none() => {
                Signer::Host { key, certificate: args.path("signing_cert")? }
            }
            _ => {
                return Err(args.wrong(
                    "signing_policy",
                    "or `authority` is required, unless `signing_private_key` signs on the host",
                ));
            }
        };
        given.retain(|_, value| !value.is_null());
        let days = |key: &str| given.get(key).map(|value| duration::of_days(&format!("`{key}`"), value)).transpose();
        let usual = if let Signer::Model(authority) = &signer { authority.certificate_lifetime } else { DAY * 365 };
        let lifetime = days("days_valid")?.unwrap_or(usual);
        let profile = Profile::read(&given)?;
        if profile.is_nameless() {
            return Err(args.wrong("CN", "or `subjectAltName` is required"));
        }
        profile.params(lifetime).map_err(|problem| problem.at(args.chunk.span, "for this state"))?;
        Ok(Order {
            profile,
            lifetime,
            least_left: days("days_remaining")?.unwrap_or((DAY * 30).min(lifetime / 3)),
            signer,
        })
    }
}

/// A host can claim any grains, so only its name and pillar admit it.
fn admit(site: &Site, args: &Args, allowed: &Value) -> Result<(), Problem> {
    let subject = site.renderer.subject();
    let target =
        Target::parse(&allowed.to_text(), &Value::NULL).map_err(|problem| problem.at(allowed.span(), "here"))?;
    match target.matches(&Candidate { name: &subject.name, pillar: Some(&subject.pillar), ..Candidate::default() }) {
        Some(true) => Ok(()),
        _ => Err(args
            .wrong("signing_policy", &format!("is not open to {}", subject.name))
            .at(allowed.span(), "only to these")),
    }
}
