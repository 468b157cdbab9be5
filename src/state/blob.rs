//! A file's contents, wherever they are, and checksums of them.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use sha2::{Digest as _, Sha256};

use crate::host::probe::Digest;

/// Contents up to this size are held in memory, diffed, and sent inside a pipeline.
pub const SMALL: u64 = 512 << 10;

type Opener = dyn Fn() -> io::Result<Box<dyn Read>> + Send + Sync;

#[derive(Clone)]
pub struct Blob {
    pub size: u64,
    pub digest: Digest,
    pub(super) place: Place,
}

#[derive(Clone)]
pub(super) enum Place {
    Memory(Arc<[u8]>),
    Controller(Arc<Opener>),
    Host(PathBuf),
    /// What this script will print on the host.
    Printed(String),
}

impl<T: AsRef<[u8]>> From<T> for Blob {
    fn from(bytes: T) -> Self {
        let bytes = bytes.as_ref();
        Self { size: bytes.len() as u64, digest: Sha256::digest(bytes).into(), place: Place::Memory(bytes.into()) }
    }
}

impl Blob {
    /// Contents that exist only once a script has printed them on the host. They equal no others.
    pub fn printed_by(script: String) -> Self {
        Self { size: 1, digest: [0; 32], place: Place::Printed(script) }
    }

    /// Reads a stream once to measure it, and keeps it in memory only if it is small.
    pub fn of_stream(open: impl Fn() -> io::Result<Box<dyn Read>> + Send + Sync + 'static) -> io::Result<Self> {
        let mut stream = open()?;
        let mut start = Vec::new();
        if (&mut stream).take(SMALL + 1).read_to_end(&mut start)? as u64 <= SMALL {
            return Ok(start.into());
        }
        let (digest, size) = hash::<Sha256>(&mut start.chain(stream))?;
        Ok(Self { size, digest: digest.try_into().expect("32 bytes"), place: Place::Controller(Arc::new(open)) })
    }

    /// The contents, if they are in memory.
    pub fn bytes(&self) -> Option<&Arc<[u8]>> {
        match &self.place {
            Place::Memory(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// Where the contents are, if that is on the host.
    pub fn host_path(&self) -> Option<&PathBuf> {
        if let Place::Host(path) = &self.place { Some(path) } else { None }
    }

    /// Fails for a file that is on the host.
    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        match &self.place {
            Place::Memory(bytes) => Ok(Box::new(io::Cursor::new(bytes.clone()))),
            Place::Controller(open) => open(),
            Place::Printed(_) => Err(io::Error::other("an earlier state has yet to make it")),
            Place::Host(path) => Err(io::Error::other(format!("{} is on the host", path.display()))),
        }
    }
}

fn hash<H: sha2::Digest>(stream: &mut dyn Read) -> io::Result<(Vec<u8>, u64)> {
    let (mut hasher, mut chunk, mut size) = (H::new(), vec![0; 64 << 10], 0);
    loop {
        match stream.read(&mut chunk)? {
            0 => return Ok((hasher.finalize().to_vec(), size)),
            length => {
                hasher.update(&chunk[..length]);
                size += length as u64;
            }
        }
    }
}

type Hasher = fn(&mut dyn Read) -> io::Result<(Vec<u8>, u64)>;

/// Each algorithm's name, the hex digits of its sums, and its code.
const ALGORITHMS: [(&str, usize, Hasher); 6] = [
    ("md5", 32, hash::<md5::Md5>),
    ("sha1", 40, hash::<sha1::Sha1>),
    ("sha224", 56, hash::<sha2::Sha224>),
    ("sha256", 64, hash::<Sha256>),
    ("sha384", 96, hash::<sha2::Sha384>),
    ("sha512", 128, hash::<sha2::Sha512>),
];

/// A `source_hash`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checksum {
    /// With `sum` appended, this names the tool on a host.
    pub algorithm: &'static str,
    pub hex: String,
}

impl Checksum {
    /// Reads `sha256=HEX`, or bare digits whose count tells the algorithm.
    pub fn parse(text: &str) -> Option<Self> {
        let (named, hex) = text.trim().split_once('=').unwrap_or(("", text.trim()));
        let (algorithm, ..) = ALGORITHMS.into_iter().find(|(_, digits, _)| *digits == hex.len())?;
        let valid = hex.bytes().all(|digit| digit.is_ascii_hexdigit())
            && (named.is_empty() || named.eq_ignore_ascii_case(algorithm));
        valid.then(|| Self { algorithm, hex: hex.to_ascii_lowercase() })
    }

    /// Finds the sum of `file_name` in a listing such as `SHA256SUMS`, or the only sum in it.
    pub fn find(listing: &str, file_name: &str) -> Option<Self> {
        let words = |line: &str| line.split([' ', '\t', '(', ')', '*']).map(str::to_owned).collect::<Vec<_>>();
        let sums: Vec<_> = listing
            .lines()
            .map(words)
            .filter_map(|words| Some((words.iter().find_map(|word| Self::parse(word))?, words)))
            .collect();
        let named = sums.iter().find(|(_, words)| words.iter().any(|word| word.rsplit('/').next() == Some(file_name)));
        named.or(sums.first().filter(|_| sums.len() == 1)).map(|(sum, _)| sum.clone())
    }

    /// The sum of `blob` by this algorithm.
    pub fn of(&self, blob: &Blob) -> io::Result<String> {
        match ALGORITHMS.into_iter().find(|(name, ..)| *name == self.algorithm && *name != "sha256") {
            Some((.., hasher)) => Ok(hex::encode(hasher(&mut blob.open()?)?.0)),
            None => Ok(hex::encode(blob.digest)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checksums_are_found_by_name_in_gnu_and_bsd_listings() {
        let (empty, other) = ("d41d8cd98f00b204e9800998ecf8427e", "0".repeat(32));
        for listing in [
            format!("{other}  a.tar\n{empty} *./b.tar\n"),
            format!("MD5 (a.tar) = {other}\r\nMD5 (b.tar) = {empty}\r\n"),
        ] {
            let sum = Checksum::find(&listing, "b.tar").unwrap();
            assert_eq!(sum.of(&Blob::from("")).unwrap(), sum.hex);
            assert_eq!(Checksum::find(&listing, "c.tar"), None);
        }
        assert_eq!(Checksum::parse(&format!("sha256={empty}")), None);
    }
}
