//! What a node's states can use on the controller: files, templates and downloads.

use std::collections::HashMap;
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use super::chunk::Chunk;
use super::{Blob, Checksum};
use crate::host::Shell;
use crate::host::facts::Login;
use crate::memo::Memo;
use crate::problem::Problem;
use crate::sealed;
use crate::secret::Keyring;
use crate::template::{HostAccess, HostAnswer, Renderer, TemplateInput, Templates};
use crate::value::Value;
use std::sync::OnceLock;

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

fn without_password(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

fn fetch(url: &str) -> io::Result<Blob> {
    let mut tls = TlsConfig::builder();
    if let Some(path) = std::env::var_os("SSL_CERT_FILE") {
        let pem = std::fs::read(path)?;
        let certificates =
            parse_pem(&pem).filter_map(|item| if let Ok(PemItem::Certificate(own)) = item { Some(own) } else { None });
        tls = tls.root_certs(RootCerts::new_with_certs(&certificates.collect::<Vec<_>>()));
    }
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(Some(Duration::from_secs(10)))
        .timeout_recv_response(Some(Duration::from_secs(3600)))
        .timeout_recv_body(Some(Duration::from_secs(3600)));
    let response = config.build().new_agent().get(url).call().map_err(ureq::Error::into_io)?;
    let file = Arc::new(tempfile::tempfile()?);
    io::copy(&mut response.into_body().into_reader(), &mut &*file)?;
    Blob::of_stream(move || Ok(Box::new(SharedFile { file: file.clone(), position: 0 })))
}

/// One of several readers of a file, each at its own position.
struct SharedFile {
    file: Arc<std::fs::File>,
    position: u64,
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read_at(buffer, self.position)?;
        self.position += length as u64;
        Ok(length)
    }
}

/// A host's shell, shared between the runner and the templates that ask the host questions.
pub struct HostLink {
    shell: Mutex<Shell>,
    /// Set while an answer would come too early, before earlier states have run.
    barred: AtomicBool,
    was_refused: AtomicBool,
}

impl HostLink {
    pub fn new(shell: Shell) -> Arc<Self> {
        Arc::new(Self { shell: Mutex::new(shell), barred: false.into(), was_refused: false.into() })
    }

    /// Runs a script that changes nothing, at any time.
    pub fn ask(&self, script: &str) -> Result<HostAnswer, String> {
        let output = self.shell().run(script).map_err(|error| error.to_string())?;
        Ok(HostAnswer { status: output.status, stdout: output.stdout, stderr: output.stderr })
    }

    pub fn shell(&self) -> MutexGuard<'_, Shell> {
        self.shell.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl HostAccess for HostLink {
    fn run(&self, script: &str) -> Result<HostAnswer, String> {
        if self.barred.load(Relaxed) {
            self.was_refused.store(true, Relaxed);
            return Err("the host cannot be asked yet".into());
        }
        self.ask(script)
    }
}

/// One node's surroundings.
pub struct Site {
    pub node: String,
    pub renderer: Renderer,
    pub grains: Value,
    pub sources: Arc<Sources>,
    pub login: Login,
    pub host: Option<Arc<HostLink>>,
    /// Whether to fetch and show the contents of files that others may not read.
    pub show_secrets: bool,
    rendered: Mutex<HashMap<String, Result<Blob, Problem>>>,
}

impl Site {
    /// A site without a host. `renderer` must have been given the same `host` that is set later.
    pub fn new(node: &str, renderer: Renderer, grains: Value, sources: Arc<Sources>) -> Self {
        let (login, rendered) = (Login::default(), Mutex::default());
        Self { node: node.to_owned(), renderer, grains, sources, login, host: None, show_secrets: false, rendered }
    }

    /// The error for something that a template has asked for and could not be told.
    pub fn lack(&self) -> Option<Problem> {
        let unknown = self.renderer.unknowns().into_iter().next()?;
        let problem = Problem::new(format!("{} needs {}, which could not be had", unknown.file, unknown.what));
        Some(problem.help("if a host cannot be reached, the facts that `kmodel facts` has saved are used"))
    }

    /// Renders a state's template for the file `name`, once. `None` means that it needs the host
    /// and may not ask it.
    pub fn render(&self, chunk: &Chunk, template: Template, may_ask: bool) -> Option<Result<Blob, Problem>> {
        let Template { engine, input, name } = template;
        let name = name.unwrap_or(&chunk.name);
        let (TemplateInput::File(what) | TemplateInput::Text(what)) = input;
        let key = [&chunk.id, &chunk.module, name, what].join("\0");
        let mut known = self.rendered.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(rendered) = known.get(&key) {
            return Some(rendered.clone());
        }
        self.host.iter().for_each(|host| host.barred.store(!may_ask, Relaxed));
        let rendered = self.renderer.render_file_as(chunk, name, engine, input).and_then(|text| {
            if self.host.is_some() && sealed::is_in(&text) { Err(still_encrypted(chunk)) } else { Ok(Blob::from(text)) }
        });
        if let Some(host) = &self.host {
            host.barred.store(false, Relaxed);
            if host.was_refused.swap(false, Relaxed) {
                return None;
            }
        }
        let rendered = self.lack().filter(|_| self.host.is_some()).map_or(rendered, Err);
        known.insert(key, rendered.clone());
        Some(rendered)
    }
}

/// Only the node's own pillar is decrypted. A secret from anywhere else must not reach a host as it stands.
pub fn still_encrypted(chunk: &Chunk) -> Problem {
    Problem::new(format!("the state `{}` holds a secret that is still encrypted", chunk.id))
        .at(chunk.span, "here")
        .help("put the secret in a class, and read it from the pillar")
}

/// A template that a state renders.
#[derive(Clone, Copy)]
pub struct Template<'a> {
    pub engine: &'a str,
    pub input: TemplateInput<'a>,
    /// The file that it is for, if that is not the state's name.
    pub name: Option<&'a str>,
}
