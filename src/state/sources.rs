//! What the states of all nodes read on the controller: files and downloads.

use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, OnceLock};

use super::download::{fetch, without_password};
use super::{Blob, Checksum};
use crate::memo::Memo;
use crate::problem::Problem;
use crate::secret::Keyring;
use crate::template::Templates;

/// The files that all nodes share. Each is read or fetched once in a run.
pub struct Sources {
    pub templates: Arc<Templates>,
    /// Opens the keys of authorities. A dry run has none, and so can sign nothing.
    pub keyring: OnceLock<Arc<Keyring>>,
    blobs: Memo<String, Result<Option<Blob>, String>>,
    checksums: Memo<String, Result<String, String>>,
    listings: Memo<String, Result<Arc<[String]>, Problem>>,
}

impl Sources {
    pub fn new(templates: Arc<Templates>) -> Arc<Self> {
        Arc::new(Self {
            templates,
            keyring: OnceLock::new(),
            blobs: Memo::default(),
            checksums: Memo::default(),
            listings: Memo::default(),
        })
    }

    /// The file at `salt://PATH`, if there is one.
    pub fn file(&self, path: &str) -> Result<Option<Blob>, String> {
        self.blobs.get(&format!("salt://{path}"), || {
            let roots = self.templates.roots();
            let read = || match roots.disk_path(path)? {
                Some(place) => Blob::of_stream(move || Ok(Box::new(std::fs::File::open(&place)?)))
                    .map_err(|error| Problem::new(format!("cannot read salt://{path}: {error}"))),
                None => roots.read(path).map(Blob::from),
            };
            roots.is_file(path).then(read).transpose().map_err(|problem| problem.to_string())
        })
    }

    /// The permission bits of the file at `salt://PATH`.
    pub fn mode(&self, path: &str) -> Option<u32> {
        Some(self.templates.roots().disk_path(path).ok()??.metadata().ok()?.mode() & 0o7777)
    }

    /// The relative paths of the files under `salt://FOLDER`.
    pub fn files_under(&self, folder: &str) -> Result<Arc<[String]>, Problem> {
        self.listings.get(folder, || self.templates.roots().files_under(folder).map(Into::into))
    }

    /// Fetches an http or https URL into an unnamed temporary file, and checks it against `expected`.
    pub fn download(&self, url: &str, expected: Option<&Checksum>) -> Result<Blob, String> {
        let shown = without_password(url);
        let fetched =
            self.blobs.get(url, || fetch(url).map(Some).map_err(|error| format!("cannot fetch {shown}: {error}")));
        let blob = fetched?.expect("a download is never absent");
        if let Some(expected) = expected {
            let key = format!("{} {url}", expected.algorithm);
            let actual = self.checksums.get(&key, || expected.of(&blob).map_err(|error| error.to_string()))?;
            if actual != expected.hex {
                return Err(format!("the {} of {shown} is {actual}, not {}", expected.algorithm, expected.hex));
            }
        }
        Ok(blob)
    }
}
