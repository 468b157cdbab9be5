//! The keys of the hosts that a user, or everyone, trusts.

use std::collections::BTreeSet;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use super::{decoded, edit_keys, file_of, key_type};
use crate::host::quote;
use crate::state::modules::system::edit_lines;
use crate::state::plan::{Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};

const FILE: &[Parameter] = &[
    ("user", "Whose file it is. Without one it is `/etc/ssh/ssh_known_hosts`."),
    ("config", "Another file than `.ssh/known_hosts` or that one."),
    ("port", "The host's port (22)."),
];

pub const FUNCTIONS: &[Function] = &[
    Function::new(
        "ssh_known_hosts.present",
        "The keys of the host `name` are known. Without `key` or `fingerprint`, whatever it presents is trusted.",
        |args| read(args, true),
    )
    .takes(&[
        FILE,
        &[
            ("key", "The key, which needs `enc`. Otherwise `ssh-keyscan` fetches it."),
            ("enc", "The type of key."),
            ("fingerprint", "The key's MD5 or SHA-256 in hex pairs, or `SHA256:…`. No other key is added."),
            ("fingerprint_hash_type", "Accepted; the fingerprint's length tells."),
            ("hash_known_hosts", "Whether the host's name is hashed (true)."),
            ("timeout", "Seconds to wait for the host (5)."),
        ],
    ]),
    Function::new("ssh_known_hosts.absent", "No key of the host `name` is known.", |args| read(args, false))
        .takes(&[FILE]),
];

/// A key's type and its base64.
type Key = (String, String);

struct Known {
    host: String,
    port: u16,
    user: Option<String>,
    file: String,
    kind: Option<String>,
    key: Option<String>,
    fingerprint: Option<String>,
    hashed: bool,
    timeout: u32,
    present: bool,
}

fn read(args: &Args, present: bool) -> Parsed {
    let user = args.nonempty("user")?.map(|user| args.word("user", user)).transpose()?;
    let file = match &user {
        Some(_) => args.nonempty("config")?.unwrap_or(".ssh/known_hosts".into()),
        None => args.path("config")?.map_or("/etc/ssh/ssh_known_hosts".into(), |path| path.display().to_string()),
    };
    let (key, kind, fingerprint) = (args.nonempty("key")?, key_type(args)?, args.nonempty("fingerprint")?);
    if key.as_ref().is_some_and(|key| kind.is_none() || fingerprint.is_some() || decoded(key).is_none()) {
        return Err(args.wrong("key", "must be base64, with `enc` and without `fingerprint`"));
    }
    Ok(Box::new(Known {
        host: args.word("name", args.name())?,
        port: args.number("port")?.unwrap_or(22),
        hashed: args.flag("hash_known_hosts", true)?,
        timeout: args.number("timeout")?.unwrap_or(5),
        user,
        file,
        kind,
        key,
        fingerprint,
        present,
    }))
}

fn hashed(name: &str, salt: &[u8]) -> String {
    let mac = Hmac::<sha1::Sha1>::new_from_slice(salt).expect("any length will do").chain_update(name);
    format!("|1|{}|{}", BASE64_STANDARD.encode(salt), BASE64_STANDARD.encode(mac.finalize().into_bytes()))
}

fn has_fingerprint(key: &str, fingerprint: &str) -> bool {
    let bytes = decoded(key).unwrap_or_default();
    match fingerprint.strip_prefix("SHA256:") {
        Some(digits) => BASE64_STANDARD_NO_PAD.encode(Sha256::digest(bytes)) == digits,
        None => [hex::encode(md5::Md5::digest(&bytes)), hex::encode(Sha256::digest(&bytes))]
            .contains(&fingerprint.trim_start_matches("MD5:").replace(':', "").to_lowercase()),
    }
}

impl Known {
    /// The host as the file names it.
    fn name(&self) -> String {
        if self.port == 22 { self.host.to_lowercase() } else { format!("[{}]:{}", self.host.to_lowercase(), self.port) }
    }

    /// The key in a line, if that is for this host and of the wanted type.
    fn key_in(&self, line: &str) -> Option<Key> {
        let [names, kind, key, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        let is_own = |name: &str| match name.strip_prefix("|1|").and_then(|rest| decoded(rest.split('|').next()?)) {
            Some(salt) => hashed(&self.name(), &salt) == name,
            None => name.eq_ignore_ascii_case(&self.name()),
        };
        let is_wanted = names.split(',').any(is_own) && self.kind.as_ref().is_none_or(|wanted| wanted == kind);
        is_wanted.then(|| (kind.to_owned(), key.to_owned()))
    }

    fn wanted(&self, plan: &mut Plan, known: &BTreeSet<Key>) -> Planned<BTreeSet<Key>> {
        let is_trusted = |(_, key): &Key| self.fingerprint.as_ref().is_none_or(|print| has_fingerprint(key, print));
        match self.kind.clone().zip(self.key.clone()) {
            _ if !self.present => return Ok(BTreeSet::new()),
            Some(key) if !known.contains(&key) => return Ok([key].into()),
            None if self.fingerprint.is_none() || !known.iter().any(is_trusted) => {}
            _ => return Ok(known.clone()),
        }
        let scan =
            plan.probe(&format!("exec ssh-keyscan -T {} -p {} {}", self.timeout, self.port, quote(&self.host)))?;
        let offered: Vec<_> = scan.text().lines().filter_map(|line| self.key_in(line)).collect();
        if offered.is_empty() {
            return fail(format!("cannot get a key from {}: {}", self.name(), scan.complaint()));
        }
        let trusted: BTreeSet<_> = offered.into_iter().filter(is_trusted).collect();
        if trusted.is_empty() { fail(format!("no key of {} has that fingerprint", self.name())) } else { Ok(trusted) }
    }

    fn line(&self, node: &str, (kind, key): &Key) -> String {
        // The salt need only differ from others, and this way a dry run shows the very line.
        let salt = sha1::Sha1::digest([node, &self.file, key].join("\0"));
        format!("{} {kind} {key}", if self.hashed { hashed(&self.name(), &salt) } else { self.name() })
    }
}

impl State for Known {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let user = match &self.user {
            Some(name) if !self.present && plan.user(name)?.is_none() => return Ok(()),
            name => name.as_ref().map(|name| plan.existing_user(name)).transpose()?,
        };
        let path = user.as_ref().map_or(PathBuf::from(&self.file), |user| file_of(user, &self.file));
        let known = plan.read_text(&path)?.unwrap_or_default().lines().filter_map(|line| self.key_in(line)).collect();
        let (wanted, node) = (self.wanted(plan, &known)?, &plan.site().node);
        let change = |lines: &mut Vec<String>| {
            lines.retain(|line| self.key_in(line).is_none_or(|key| wanted.contains(&key)));
            lines.extend(wanted.difference(&known).map(|key| self.line(node, key)));
        };
        match &user {
            Some(user) => edit_keys(plan, &path, user, change),
            None => edit_lines(plan, &path, &WriteOptions::default(), change).map(drop),
        }
    }
}
