//! The OpenPGP keys of apt repositories. They are plain files, so a host needs no gpg.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha1::{Digest, Sha1};

use crate::problem::Problem;
use crate::state::modules::file::content::Content;
use crate::state::plan::{Permissions, Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Parameter};

const TRUSTED_FOLDER: &str = "/etc/apt/trusted.gpg.d";
const ARMOR_START: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";
const ARMOR_END: &str = "-----END PGP PUBLIC KEY BLOCK-----";
const PRIMARY_KEY_TAG: u8 = 6;

pub const PARAMETERS: &[Parameter] = &[
    ("key_url", "apt: where its key is. The key goes to the `signed-by` file, or else to `/etc/apt/trusted.gpg.d`."),
    ("key_text", "apt: the key itself."),
    ("keyid", "apt: the ids of primary keys to fetch from `keyserver`."),
    ("keyserver", "apt: a key server, which the controller asks."),
    ("aptkey", "Accepted; `apt-key` is never used."),
    ("allow_insecure_key", "Whether `key_url` may be plain http (true)."),
];

pub enum Key {
    Text(String),
    File(Content),
    /// An id in upper case, and the URL that has its key.
    Served(String, String),
}

fn lookup_url(server: &str, id: &str) -> String {
    let (scheme, host) = server.trim_end_matches('/').split_once("://").unwrap_or(("hkps", server));
    let port = if scheme == "hkp" && !host.contains(':') { ":11371" } else { "" };
    format!("{}://{host}{port}/pks/lookup?op=get&options=mr&search=0x{id}", scheme.replace("hkp", "http"))
}

impl Key {
    pub fn read(args: &Args, needs_server: bool) -> Result<Vec<Self>, Problem> {
        let mut keys: Vec<_> = args.nonempty("key_text")?.map(Self::Text).into_iter().collect();
        if let Some(url) = args.nonempty("key_url")? {
            if url.starts_with("http:") && !args.flag("allow_insecure_key", true)? {
                return Err(args.wrong("key_url", "is plain http, and `allow_insecure_key` is off"));
            }
            keys.push(Self::File(Content::at(args, "key_url", &url)?));
        }
        for id in args.list("keyid")? {
            let id = id.trim_start_matches("0x").replace(' ', "").to_uppercase();
            if id.len() < 8 || !id.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                return Err(args.wrong("keyid", "must be at least 8 hexadecimal digits, in quotes"));
            }
            let url = if needs_server { lookup_url(&args.required("keyserver")?, &id) } else { String::new() };
            keys.push(Self::Served(id, url));
        }
        Ok(keys)
    }

    fn load(&self, plan: &mut Plan) -> Planned<Vec<u8>> {
        let bytes = match self {
            Self::Text(text) => text.as_bytes().into(),
            Self::File(content) => content.load_bytes(plan)?,
            Self::Served(_, url) => {
                plan.await_turn()?;
                plan.site().sources.download(url, None)?.bytes().cloned().unwrap_or_default()
            }
        };
        let ring = without_armor(&bytes).unwrap_or_default();
        let ring = if let Self::Served(id, _) = self { key_with_id(&ring, id) } else { ring };
        match self {
            _ if fingerprints(&ring).next().is_some() => Ok(ring),
            Self::Served(id, _) => fail(format!("the key server has no primary key {id}")),
            _ => fail("the key is no OpenPGP public key"),
        }
    }
}

fn without_armor(bytes: &[u8]) -> Option<Vec<u8>> {
    let Some(text) = str::from_utf8(bytes).ok().filter(|text| text.contains(ARMOR_START)) else {
        return Some(bytes.to_vec());
    };
    let mut ring = Vec::new();
    for block in text.split(ARMOR_START).skip(1) {
        let lines = block.split_once(ARMOR_END)?.0.lines().map(str::trim);
        // Headers have a colon, and the checksum starts with an equals sign.
        let digits: String = lines.filter(|line| !line.contains(':') && !line.starts_with('=')).collect();
        BASE64_STANDARD.decode_vec(digits, &mut ring).ok()?;
    }
    Some(ring)
}

fn with_armor(ring: &[u8]) -> Vec<u8> {
    let lines: Vec<_> = ring.chunks(48).map(|chunk| BASE64_STANDARD.encode(chunk)).collect();
    format!("{ARMOR_START}\n\n{}\n{ARMOR_END}\n", lines.join("\n")).into()
}

/// Each packet whole, with its fingerprint if it is a primary key (RFC 4880, 4.2 and 12.2).
fn packets(mut ring: &[u8]) -> impl Iterator<Item = (&[u8], Option<String>)> {
    let number = |bytes: &[u8]| bytes.iter().fold(0, |number, byte| number << 8 | usize::from(*byte));
    std::iter::from_fn(move || {
        let (first, second) = (*ring.first().filter(|first| **first >= 0x80)?, usize::from(*ring.get(1)?));
        let (tag, header, length) = match second {
            _ if first & 0x40 == 0 => {
                let header = 1 + (1 << (first & 3));
                (first >> 2 & 0xf, header, number(ring.get(1..header)?))
            }
            0..192 => (first & 0x3f, 2, second),
            192..224 => (first & 0x3f, 3, ((second - 192) << 8) + usize::from(*ring.get(2)?) + 192),
            _ => (first & 0x3f, 6, number(ring.get(2..6)?)),
        };
        let packet = ring.split_off(..header.checked_add(length)?)?;
        let framed = || [&[0x99], &(length as u16).to_be_bytes()[..], &packet[header..]].concat();
        Some((packet, (tag == PRIMARY_KEY_TAG).then(|| hex::encode_upper(Sha1::digest(framed())))))
    })
}

fn fingerprints(ring: &[u8]) -> impl Iterator<Item = String> {
    packets(ring).filter_map(|(_, fingerprint)| fingerprint)
}

/// A key server may send any keys along with the one that was asked for.
fn key_with_id(ring: &[u8], id: &str) -> Vec<u8> {
    let mut is_wanted = false;
    let own = packets(ring).filter(|(_, fingerprint)| {
        is_wanted = fingerprint.as_ref().map_or(is_wanted, |fingerprint| fingerprint.ends_with(id));
        is_wanted
    });
    own.flat_map(|(packet, _)| packet.iter().copied()).collect()
}

fn trusted_path(id: &str) -> PathBuf {
    format!("{TRUSTED_FOLDER}/kmodel-{}.gpg", &id[id.len() - 8..]).into()
}

/// Puts the keys in the file `signed_by`, or else each in a file that apt trusts for all repositories.
pub(super) fn plan(keys: &[Key], signed_by: Option<&Path>, present: bool, plan: &mut Plan) -> Planned {
    let options =
        WriteOptions { parents: Some(Permissions::default()), hide_diff: true, ..Permissions::mode(0o644).into() };
    let mut all = Vec::new();
    for key in keys {
        let mut ring = Vec::new();
        if let Key::Served(id, _) = key {
            if !present {
                plan.remove(trusted_path(id))?;
                continue;
            }
            let known = plan.read(signed_by.map_or(trusted_path(id), Path::to_owned))?.unwrap_or_default();
            ring = key_with_id(&without_armor(&known).unwrap_or_default(), id);
        }
        if ring.is_empty() {
            ring = key.load(plan)?;
        }
        match fingerprints(&ring).next().filter(|_| signed_by.is_none()) {
            Some(fingerprint) => _ = plan.write(trusted_path(&fingerprint), &ring, &options)?,
            None => all.extend(&ring),
        }
    }
    if let Some(path) = signed_by.filter(|_| !all.is_empty()) {
        let is_armored = path.extension().is_some_and(|ending| ending == "asc");
        let old = plan.read(path)?.and_then(|old| without_armor(&old));
        if old.as_ref() != Some(&all) {
            plan.write(path, if is_armored { with_armor(&all) } else { all }, &options)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_survive_armor_and_the_packet_reader() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..2000 {
            let ring: Vec<u8> = (0..random.usize(1..200)).map(|_| random.u8(..)).collect();
            assert_eq!(without_armor(&with_armor(&ring)).as_ref(), Some(&ring));
            assert!(ring.starts_with(&packets(&ring).flat_map(|(packet, _)| packet.to_vec()).collect::<Vec<_>>()));
        }
    }
}
