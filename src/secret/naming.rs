//! Which values count as secrets, going by their keys.

use crate::value::{Data, Value};

const SECRET_ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credential",
    "apikey",
    "privatekey",
    "privkey",
    "secretkey",
    "authkey",
    "rootpw",
    "bindpw",
];
const SECRET_WORDS: &[&str] = &["pass", "pwd", "pw", "psk", "kek", "cookie", "keyring", "community"];
/// What makes a following `key` a secret one.
const KEY_KINDS: &[&str] = &[
    "private",
    "priv",
    "api",
    "access",
    "auth",
    "signing",
    "encryption",
    "shared",
    "master",
    "license",
    "hmac",
    "rndc",
    "tsig",
];
/// Last words that describe a secret, or stand beside one, without being one.
const HARMLESS: &[&str] = &[
    "address",
    "age",
    "algorithm",
    "auth",
    "authentication",
    "backend",
    "bit",
    "ca",
    "cert",
    "certificate",
    "class",
    "count",
    "database",
    "day",
    "description",
    "dir",
    "directory",
    "domain",
    "driver",
    "email",
    "enable",
    "enabled",
    "encryption",
    "endpoint",
    "engine",
    "expiration",
    "expiry",
    "file",
    "format",
    "group",
    "host",
    "interval",
    "length",
    "lifetime",
    "location",
    "method",
    "mode",
    "name",
    "namespace",
    "owner",
    "path",
    "policy",
    "port",
    "project",
    "protocol",
    "provider",
    "region",
    "scope",
    "size",
    "store",
    "tenant",
    "time",
    "timeout",
    "ttl",
    "type",
    "uri",
    "url",
    "user",
    "username",
    "version",
];

/// The lower-case words of `adminPassword2` or `admin_passwords`, without digits and plurals.
fn words(key: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for c in key.chars() {
        if !c.is_alphabetic() || (c.is_uppercase() && previous.is_lowercase()) {
            words.push(String::new());
        }
        words.last_mut().into_iter().filter(|_| c.is_alphabetic()).for_each(|word| word.extend(c.to_lowercase()));
        previous = c;
    }
    words.retain(|word| !word.is_empty());
    for word in words.iter_mut().filter(|word| word.ends_with('s') && !word.ends_with("ss")) {
        word.pop();
    }
    words
}

/// What a key says about the values under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Naming {
    /// Such as `passwords`: also the values of a map under it are secrets.
    Secrets,
    /// Such as `password_prod`.
    Secret,
    /// Such as `ceph_key`: a secret if the value looks random.
    Key,
    /// Such as `token_ttl`.
    Harmless,
    Plain,
}

impl Naming {
    pub(super) fn may_be_secret(self) -> bool {
        !matches!(self, Naming::Plain | Naming::Harmless)
    }
}

pub(super) fn naming(key: &str) -> Naming {
    let words = words(key);
    let Some(last) = words.last().map(String::as_str) else { return Naming::Plain };
    let is_secret = |index: usize| {
        let word = words[index].as_str();
        SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending))
            || (SECRET_WORDS.contains(&word) && index + 1 == words.len() && words[0] != "proxy")
            || (word == "key" && index > 0 && KEY_KINDS.contains(&words[index - 1].as_str()))
    };
    match (0..words.len()).rev().find(|&index| is_secret(index)) {
        _ if words.iter().any(|word| matches!(word.as_str(), "public" | "pub")) && last == "key" => Naming::Harmless,
        // `password_user` may be the password of a user.
        Some(_) if matches!(last, "user" | "database") => Naming::Secret,
        _ if HARMLESS.contains(&last) => Naming::Harmless,
        Some(index) if index + 1 == words.len() => Naming::Secrets,
        Some(_) => Naming::Secret,
        None if last == "key" => Naming::Key,
        None => Naming::Plain,
    }
}

/// Whether a scalar is a secret, given the namings of the keys above it, outermost first.
pub(super) fn is_secret(namings: &[Naming], value: &Value) -> bool {
    let text = match value.data() {
        // A small number is a count or a switch, as in `tokens:max_active_keys: 3`.
        Data::Null | Data::Bool(_) | Data::Int(-999..=999) => return false,
        _ => value.to_text(),
    };
    let looks_random = || {
        let is_token = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-".contains(&byte));
        text.len() >= 16 && is_token && !text.starts_with('/') && text.bytes().any(|byte| byte.is_ascii_digit())
    };
    let is_switch = matches!(text.to_lowercase().as_str(), "" | "yes" | "no" | "true" | "false" | "none");
    let is_path = text.starts_with('/') && text[1..].contains('/') && text.contains('.');
    !is_switch
        && !is_path
        && match namings {
            [.., Naming::Secrets | Naming::Secret] => true,
            [.., Naming::Harmless] => false,
            [.., Naming::Key] if looks_random() => true,
            _ => namings.contains(&Naming::Secrets),
        }
}
