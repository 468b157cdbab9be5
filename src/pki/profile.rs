//! The names and usages of a certificate, as the model asks for them or as a certificate has them.

use std::collections::BTreeSet;
use std::net::IpAddr;

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, DnValue, ExtendedKeyUsagePurpose, IsCa, KeyUsagePurpose, SanType,
};
use x509_parser::prelude::{GeneralName, X509Certificate};

use crate::problem::Problem;
use crate::secret::generate::random_bytes;
use crate::value::{Map, Value};

/// A certificate starts this long before it is made, for hosts whose clocks are behind.
pub(super) const BACKDATING: SignedDuration = SignedDuration::from_mins(5);

const COUNTRY: &[u64] = &[2, 5, 4, 6];
const EMAIL: &[u64] = &[1, 2, 840, 113549, 1, 9, 1];

/// The parts of a subject in their order, with Salt's names for each.
const SUBJECT: [(&[u64], [&str; 2]); 9] = [
    (COUNTRY, ["C", "countryName"]),
    (&[2, 5, 4, 8], ["ST", "stateOrProvinceName"]),
    (&[2, 5, 4, 7], ["L", "localityName"]),
    (&[2, 5, 4, 10], ["O", "organizationName"]),
    (&[2, 5, 4, 11], ["OU", "organizationalUnitName"]),
    (&[2, 5, 4, 3], ["CN", "commonName"]),
    (&[2, 5, 4, 42], ["GN", "givenName"]),
    (&[2, 5, 4, 4], ["SN", "surname"]),
    (EMAIL, ["Email", "emailAddress"]),
];

/// In the order of their bits.
const USAGES: [(&str, KeyUsagePurpose); 9] = [
    ("digitalSignature", KeyUsagePurpose::DigitalSignature),
    ("nonRepudiation", KeyUsagePurpose::ContentCommitment),
    ("keyEncipherment", KeyUsagePurpose::KeyEncipherment),
    ("dataEncipherment", KeyUsagePurpose::DataEncipherment),
    ("keyAgreement", KeyUsagePurpose::KeyAgreement),
    ("keyCertSign", KeyUsagePurpose::KeyCertSign),
    ("cRLSign", KeyUsagePurpose::CrlSign),
    ("encipherOnly", KeyUsagePurpose::EncipherOnly),
    ("decipherOnly", KeyUsagePurpose::DecipherOnly),
];

const PURPOSES: [(&str, ExtendedKeyUsagePurpose); 6] = [
    ("serverAuth", ExtendedKeyUsagePurpose::ServerAuth),
    ("clientAuth", ExtendedKeyUsagePurpose::ClientAuth),
    ("codeSigning", ExtendedKeyUsagePurpose::CodeSigning),
    ("emailProtection", ExtendedKeyUsagePurpose::EmailProtection),
    ("timeStamping", ExtendedKeyUsagePurpose::TimeStamping),
    ("OCSPSigning", ExtendedKeyUsagePurpose::OcspSigning),
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// Positions in [`SUBJECT`], with their values.
    subject: BTreeSet<(usize, String)>,
    /// Such as `DNS:example.com`.
    names: BTreeSet<String>,
    usages: BTreeSet<usize>,
    purposes: BTreeSet<usize>,
    /// For an authority, how many more may stand below it, if that is limited.
    authority: Option<Option<u8>>,
}

impl Profile {
    /// Reads the arguments of `x509.certificate_managed`.
    pub fn read(args: &Map) -> Result<Profile, Problem> {
        let mut profile = Profile::default();
        for (part, (oid, keys)) in SUBJECT.iter().enumerate() {
            for value in keys.iter().filter_map(|key| args.get(*key)).flat_map(Value::one_or_many) {
                profile.subject.insert((part, value.to_string()));
                // rcgen keeps one value of a kind, and has two spellings for the common kinds.
                let most = if matches!(DnType::from_oid(oid), DnType::CustomDnType(_)) { 1 } else { 2 };
                if value.is_container() || profile.subject.iter().filter(|(it, _)| *it == part).count() > most {
                    return Err(value.expected(&format!("`{}`", keys[0]), &format!("text, with at most {most} values")));
                }
            }
        }
        for (written, name) in words(args, "subjectAltName") {
            let wrong = || Problem::new(format!("`{name}` is not a name such as `DNS:example.com` or `IP:192.0.2.1`"));
            profile.names.insert(alternative_name(&name).ok_or_else(|| wrong().at(written.span(), "here"))?.0);
        }
        profile.usages = positions(args, "keyUsage", &USAGES.map(|(name, _)| name))?;
        profile.purposes = positions(args, "extendedKeyUsage", &PURPOSES.map(|(name, _)| name))?;
        let mut depth = None;
        for (written, word) in words(args, "basicConstraints") {
            match word.to_lowercase().split_once(':').map(|(key, value)| (key.trim(), value.trim())) {
                Some(("ca", "true")) => profile.authority = Some(None),
                Some(("ca", "false") | ("critical", _)) => {}
                Some(("pathlen", number)) if number.parse::<u8>().is_ok() => depth = number.parse().ok(),
                _ => return Err(written.expected("`basicConstraints`", "like `CA:FALSE` or `CA:TRUE, pathlen:0`")),
            }
        }
        profile.authority = profile.authority.map(|_| depth);
        Ok(profile)
    }

    pub(super) fn of(certificate: &X509Certificate<'_>) -> Profile {
        let part = |attribute: &x509_parser::x509::AttributeTypeAndValue<'_>| {
            let oid: Vec<u64> = attribute.attr_type().iter()?.collect();
            Some((SUBJECT.iter().position(|(known, _)| *known == oid)?, attribute.as_str().ok()?.to_owned()))
        };
        let name = |name: &GeneralName<'_>| {
            let address = |bytes: &[u8]| {
                <[u8; 4]>::try_from(bytes).map(IpAddr::from).or(<[u8; 16]>::try_from(bytes).map(IpAddr::from))
            };
            match name {
                GeneralName::DNSName(name) => format!("DNS:{name}"),
                GeneralName::RFC822Name(name) => format!("email:{name}"),
                GeneralName::URI(name) => format!("URI:{name}"),
                GeneralName::IPAddress(bytes) => {
                    address(bytes).map_or(String::new(), |address| format!("IP:{address}"))
                }
                other => other.to_string(),
            }
        };
        let names = certificate.subject_alternative_name().ok().flatten();
        let bits = certificate.key_usage().ok().flatten().map_or(0, |usage| usage.value.flags);
        let purposes = certificate.extended_key_usage().ok().flatten().map_or([false; 6], |extension| {
            let it = extension.value;
            [it.server_auth, it.client_auth, it.code_signing, it.email_protection, it.time_stamping, it.ocsp_signing]
        });
        let constraints = certificate.basic_constraints().ok().flatten().filter(|constraints| constraints.value.ca);
        Profile {
            subject: certificate.subject().iter_attributes().filter_map(part).collect(),
            names: names.iter().flat_map(|names| &names.value.general_names).map(name).collect(),
            usages: (0..USAGES.len()).filter(|bit| bits >> bit & 1 == 1).collect(),
            purposes: (0..PURPOSES.len()).filter(|index| purposes[*index]).collect(),
            authority: constraints.map(|it| it.value.path_len_constraint.map(|depth| depth as u8)),
        }
    }

    pub fn is_authority(&self) -> bool {
        self.authority.is_some()
    }

    pub fn is_nameless(&self) -> bool {
        self.subject.is_empty() && self.names.is_empty()
    }

    pub fn has_same_names(&self, other: &Profile) -> bool {
        (&self.subject, &self.names) == (&other.subject, &other.names)
    }

    /// Such as `CN=web, DNS:example.com`.
    pub fn names(&self) -> String {
        let subject = self.subject.iter().map(|(part, value)| format!("{}={value}", SUBJECT[*part].1[0]));
        subject.chain(self.names.iter().cloned()).collect::<Vec<_>>().join(", ")
    }

    /// What rcgen needs for a certificate that starts now.
    pub fn params(&self, lifetime: SignedDuration) -> Result<CertificateParams, Problem> {
        let moment = |offset: SignedDuration| {
            time::OffsetDateTime::from_unix_timestamp(Timestamp::now().as_second() + offset.as_secs())
                .map_err(|_| Problem::new("the certificate would end after the year 9999"))
        };
        let mut params = CertificateParams::default();
        (params.not_before, params.not_after) = (moment(-BACKDATING)?, moment(lifetime)?);
        params.serial_number = Some([&[1][..], &random_bytes::<16>()].concat().into());
        params.distinguished_name = rcgen::DistinguishedName::new();
        for (part, value) in &self.subject {
            let oid = SUBJECT[*part].0;
            let kind = Some(DnType::from_oid(oid)).filter(|kind| params.distinguished_name.get(kind).is_none());
            let value = match oid {
                COUNTRY => DnValue::PrintableString(value.as_str().try_into().map_err(super::failed)?),
                EMAIL => DnValue::Ia5String(value.as_str().try_into().map_err(super::failed)?),
                _ => value.into(),
            };
            params.distinguished_name.push(kind.unwrap_or_else(|| DnType::CustomDnType(oid.to_vec())), value);
        }
        params.subject_alt_names = self.names.iter().filter_map(|name| Some(alternative_name(name)?.1)).collect();
        params.key_usages = self.usages.iter().map(|bit| USAGES[*bit].1).collect();
        params.extended_key_usages = self.purposes.iter().map(|index| PURPOSES[*index].1.clone()).collect();
        params.is_ca = match self.authority {
            None => IsCa::ExplicitNoCa,
            Some(depth) => IsCa::Ca(depth.map_or(BasicConstraints::Unconstrained, BasicConstraints::Constrained)),
        };
        params.use_authority_key_identifier_extension = true;
        Ok(params)
    }
}

/// The items of an extension, written as OpenSSL has it (`critical, a, b`) or as a list or map.
fn words<'a>(args: &'a Map, key: &str) -> Vec<(&'a Value, String)> {
    let of_item = |item: &'a Value| {
        let pairs = item.entries().map(|(key, value)| format!("{key}:{value}")).collect::<Vec<String>>();
        let text = if item.as_map().is_some() { pairs.join(",") } else { item.to_string() };
        let words = text.split(',').map(|word| word.trim().trim_start_matches("critical ").trim().to_owned());
        words.filter(|word| !matches!(word.as_str(), "" | "critical")).map(|word| (item, word)).collect::<Vec<_>>()
    };
    args.get(key).map_or(&[][..], Value::one_or_many).iter().flat_map(of_item).collect()
}

fn positions(args: &Map, key: &str, known: &[&str]) -> Result<BTreeSet<usize>, Problem> {
    let position = |(written, word): (&Value, String)| {
        let unknown =
            || Problem::new(format!("`{key}` has no `{word}`")).at(written.span(), "here").suggest(&word, known);
        known.iter().position(|name| name.eq_ignore_ascii_case(&word)).ok_or_else(unknown)
    };
    words(args, key).into_iter().map(position).collect()
}

/// A name in its usual spelling, and for rcgen.
fn alternative_name(text: &str) -> Option<(String, SanType)> {
    let (kind, name) = text.split_once(':').map(|(kind, name)| (kind.trim().to_lowercase(), name.trim()))?;
    let ascii = || Some(name).filter(|name| !name.is_empty() && !name.contains(' '))?.try_into().ok();
    match kind.as_str() {
        "dns" => Some((format!("DNS:{name}"), SanType::DnsName(ascii()?))),
        "email" => Some((format!("email:{name}"), SanType::Rfc822Name(ascii()?))),
        "uri" => Some((format!("URI:{name}"), SanType::URI(ascii()?))),
        "ip" | "ip address" => name.parse().ok().map(|address| (format!("IP:{address}"), SanType::IpAddress(address))),
        _ => None,
    }
}
