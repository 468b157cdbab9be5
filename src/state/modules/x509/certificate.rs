//! A certificate for a key on the host. Only the public key is taken from there.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rcgen::PublicKeyData;

use super::key::{Found, look};
use super::order::{Order, Signer};
use super::{FILE, file, keep_permissions, signing_script, write_options, write_output};
use crate::host::print_bytes;
use crate::pki::{Authority, Certificate, KeyKind, PublicKey, Stored};
use crate::problem::Problem;
use crate::state::chunk::Chunk;
use crate::state::plan::{Halt, Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Blob, Function, Parameter, Parsed, Site, State};
use crate::template::HostAccess;
use crate::value::Value;

const SIGNING: &[Parameter] = &[
    ("authority", "An authority of `kmodel:pki:authorities`, for which the controller signs."),
    ("ca_server", "The node whose pillar declares the authority or policy, if not this one. It is not contacted."),
    ("signing_policy", "A policy of an authority; its arguments win over the state's."),
    ("signing_private_key", "A key on the host that signs instead."),
    ("signing_cert", "That key's certificate. Without it, the certificate signs itself."),
    ("private_key", "The path of the key to certify."),
    ("public_key", "The same; it may also be a public key."),
    (
        "days_valid",
        "The lifetime, in days or like `8760h`; by default the authority's `certificate_lifetime`, or a year.",
    ),
    ("days_remaining", "It is issued again when less is left: by default 30 days, or a third of a shorter lifetime."),
];

const CONTENTS: &[Parameter] = &[
    ("CN", "The common name."),
    ("C", "The country."),
    ("ST", "The state."),
    ("L", "The locality."),
    ("O", "One or two organizations."),
    ("OU", "One or two units."),
    ("GN", "The given name."),
    ("SN", "The surname."),
    ("Email", "The address."),
    ("commonName", "As `CN`."),
    ("countryName", "As `C`."),
    ("stateOrProvinceName", "As `ST`."),
    ("localityName", "As `L`."),
    ("organizationName", "As `O`."),
    ("organizationalUnitName", "As `OU`."),
    ("emailAddress", "As `Email`."),
    ("subjectAltName", "`DNS:`, `IP:`, `email:` and `URI:` names, with commas or as a list."),
    ("keyUsage", "Such as `digitalSignature, keyEncipherment`."),
    ("extendedKeyUsage", "Such as `serverAuth, clientAuth`."),
    ("basicConstraints", "`CA:FALSE`, which is the default, or like `CA:TRUE, pathlen:0`."),
    ("subjectKeyIdentifier", "Accepted; it is always a hash."),
    ("authorityKeyIdentifier", "Accepted; it is always the signer's key identifier."),
];

pub const MANAGED: Function =
    Function::new("x509.certificate_managed", "A certificate has these names, is from this authority, and is not near its end.", read)
        .takes(&[SIGNING, CONTENTS, file::OWNER, FILE])
        .lacks(
            "managed_private_key append_certs csr digest algorithm encoding serial_number serial_bits not_before not_after subject \
             copypath prepend_cn private_key_passphrase public_key_passphrase signing_private_key_passphrase issuerAltName \
             authorityInfoAccess crlDistributionPoints certificatePolicies policyConstraints nameConstraints nsComment nsCertType",
        );

struct Managed {
    path: PathBuf,
    key: PathBuf,
    options: WriteOptions,
}

fn read(args: &Args) -> Parsed {
    let own = if args.value("signing_cert").is_none() { args.path("signing_private_key")? } else { None };
    let key = args.path("private_key")?.or(args.path("public_key")?).or(own);
    let key = key.ok_or_else(|| args.wrong("private_key", "is required"))?;
    Ok(Box::new(Managed { path: args.name_path()?, key, options: write_options(args)? }))
}

/// An authority's file. It may be missing only in a run that signs nothing.
pub(super) fn stored(site: &Site, authority: &Authority) -> Result<Option<Stored>, Problem> {
    match authority.stored(site.sources.templates.model())? {
        None if site.sources.keyring.get().is_some() => Err(authority.not_made()),
        Some(stored) if stored.certificate.ends < Timestamp::now() => {
            Err(Problem::new(format!("the authority `{}` has expired", authority.store))
                .help("see `kmodel pki renew --help`"))
        }
        stored => Ok(stored),
    }
}

/// What about a state's authority decides whether its certificate is issued anew.
pub fn issuer(site: &Site, chunk: &Chunk) -> Option<Value> {
    let Signer::Model(authority) = Order::read(site, &Args { chunk }).ok()?.signer else { return None };
    let stored = stored(site, &authority).ok()??;
    let key = stored.certificate.key.map(|key| hex::encode(&Blob::from(key.der_bytes()).digest[..8]));
    Some(
        crate::record! { "fingerprint" => key, "reissue_before" => stored.reissue_before.map(|moment| moment.to_string()) },
    )
}

impl State for Managed {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let order = Order::read(plan.site(), &Args { chunk: plan.chunk() })?;
        plan.expect_file(&self.path);
        plan.expect_owner(&self.options.permissions);
        let key = match look(plan, &self.key, true)? {
            Found::Key(key) => Some(key),
            Found::Coming => None,
            Found::Nothing if plan.may_yet_appear() => None,
            Found::Nothing | Found::NoKey => return fail(format!("there is no key at {}", self.key.display())),
        };
        let (issuer, stored) = match &order.signer {
            Signer::Model(authority) => {
                let stored = stored(plan.site(), authority)?;
                (stored.as_ref().map(|stored| stored.certificate.clone()), stored)
            }
            Signer::Host { certificate, .. } => {
                (certificate_at(plan, certificate.as_ref().unwrap_or(&self.path))?, None)
            }
        };
        let reason = match certificate_at(plan, &self.path)? {
            None => "there is none",
            Some(old) if key.is_none() || old.key != key => "its key has changed",
            Some(old) if !old.profile.has_same_names(&order.profile) => "its names have changed",
            Some(old) if !issuer.as_ref().is_some_and(|issuer| old.is_signed_by(issuer)) => "its authority has changed",
            Some(old) if old.profile != order.profile => "its usages have changed",
            Some(old) if old.ends.duration_since(Timestamp::now()) < order.least_left => "its end is near",
            Some(old) if stored.as_ref().is_some_and(|it| Some(old.issued) <= it.reissue_before) => {
                "it is to be renewed"
            }
            Some(_) => return keep_permissions(plan, &self.path, &self.options),
        };
        if let Some(ends) = stored
            .as_ref()
            .map(|it| it.certificate.ends)
            .filter(|ends| ends.duration_since(Timestamp::now()) < order.lifetime)
        {
            plan.describe(format!("note that its authority ends before it, on {}", ends.strftime("%F")));
        }
        let mut pem = String::new();
        if let Some(keyring) = plan.site().sources.keyring.get() {
            let key = key.ok_or(Halt::Later)?;
            let params = order.profile.params(order.lifetime)?;
            pem = match (&order.signer, stored) {
                (Signer::Host { key: signing_key, certificate }, _) => {
                    let signer = HostKey::at(plan, signing_key)?;
                    match (certificate, issuer) {
                        (Some(_), Some(issuer)) => issuer.sign(&signer, &params, &key)?,
                        (Some(path), None) => return fail(format!("there is no certificate at {}", path.display())),
                        (None, _) if signer.public != key => {
                            return fail("a certificate signs itself only with its own key");
                        }
                        (None, _) => params.self_signed(&signer).map_err(|error| error.to_string())?.pem(),
                    }
                }
                (Signer::Model(authority), stored) => {
                    let stored = stored.ok_or_else(|| authority.not_made())?;
                    stored.certificate.sign(&stored.open_key(keyring)?, &params, &key)?
                }
            };
        }
        plan.describe(format!("issue a certificate, as {reason}: {}", order.profile.names()));
        write_output(plan, &self.path, print_bytes(pem.as_bytes()), &self.options)
    }

    fn files(&self, site: &Site, chunk: &Chunk) -> Result<Vec<(PathBuf, Blob)>, Problem> {
        if let Signer::Model(authority) = Order::read(site, &Args { chunk })?.signer
            && let (Some(stored), Some(keyring)) = (stored(site, &authority)?, site.sources.keyring.get())
        {
            stored.open_key(keyring)?;
        }
        Ok(Vec::new())
    }
}

/// None also for one that a dry run has only planned.
fn certificate_at(plan: &mut Plan, path: &Path) -> Planned<Option<Certificate>> {
    if plan.is_planned(path)? {
        return Ok(None);
    }
    Ok(plan.read(path)?.and_then(|bytes| Certificate::from_pem(&String::from_utf8_lossy(&bytes))))
}

/// A private key that signs where it is.
struct HostKey<'a> {
    host: &'a dyn HostAccess,
    path: &'a Path,
    public: PublicKey,
}

impl<'a> HostKey<'a> {
    fn at<'w: 'a>(plan: &mut Plan<'_, 'w>, path: &'a Path) -> Planned<HostKey<'a>> {
        let (found, host) = (look(plan, path, false)?, plan.site().host.as_deref());
        plan.await_turn()?;
        match (found, host) {
            (Found::Key(public), Some(host)) if public.kind != KeyKind::Ed25519 => Ok(HostKey { host, path, public }),
            _ => fail(format!("there is no RSA or EC key at {}", path.display())),
        }
    }
}

impl PublicKeyData for HostKey<'_> {
    fn der_bytes(&self) -> &[u8] {
        self.public.der_bytes()
    }

    fn algorithm(&self) -> &'static rcgen::SignatureAlgorithm {
        self.public.algorithm()
    }
}

impl rcgen::SigningKey for HostKey<'_> {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        let digest = match self.public.kind {
            KeyKind::Ecdsa(384) => "sha384",
            KeyKind::Ecdsa(521) => "sha512",
            _ => "sha256",
        };
        let answer =
            self.host.run(&signing_script(self.path, digest, message)).ok().filter(|answer| answer.status == 0);
        answer.map(|answer| answer.stdout).ok_or(rcgen::Error::RemoteKeyError)
    }
}
