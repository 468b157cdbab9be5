//! The user's private keys, read when the first secret is opened.

use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use age::secrecy::{ExposeSecret, SecretString};

use crate::memo::Memo;
use crate::problem::Problem;
use crate::sealed::{self, Sealed};

/// Holds the text of an identity file, for CI jobs.
const KEY_VARIABLE: &str = "KMODEL_AGE_KEY";

type Identity = Box<dyn age::Identity + Send + Sync>;

pub struct Keyring {
    /// The files that the user named.
    named: Vec<PathBuf>,
    identities: OnceLock<Result<Vec<Identity>, Problem>>,
    opened: Memo<String, Result<Arc<str>, Problem>>,
}

impl Keyring {
    pub fn new(named: &[PathBuf]) -> Keyring {
        Keyring { named: named.to_vec(), identities: OnceLock::new(), opened: Memo::default() }
    }

    /// The files to look in; the first is kmodel's own.
    fn files(&self) -> Vec<PathBuf> {
        if !self.named.is_empty() {
            return self.named.clone();
        }
        let home = std::env::home_dir().unwrap_or_default();
        let config = std::env::var_os("XDG_CONFIG_HOME")
            .filter(|it| !it.is_empty())
            .map_or_else(|| home.join(".config"), PathBuf::from);
        vec![config.join("kmodel/identity"), home.join(".ssh/id_ed25519"), home.join(".ssh/id_rsa")]
    }

    /// The path and public key of kmodel's own identity, which is made if there is none.
    pub fn own_identity(&self) -> Result<(PathBuf, String), Problem> {
        let path = self.files().swap_remove(0);
        let failed = |error: io::Error| Problem::new(format!("cannot set up the identity {}: {error}", path.display()));
        if !path.exists() {
            write_new_identity(&path).map_err(failed)?;
        }
        let text = std::fs::read_to_string(&path).map_err(failed)?;
        let native = text.lines().find_map(|line| line.trim().parse::<age::x25519::Identity>().ok());
        let ssh = || age::ssh::Recipient::try_from(age::ssh::Identity::from_buffer(text.as_bytes(), None).ok()?).ok();
        let post_quantum = || {
            Some(text.lines().find_map(|line| line.trim().parse::<age::pq::Identity>().ok())?.to_public().to_string())
        };
        let public =
            native.map(|it| it.to_public().to_string()).or_else(post_quantum).or_else(|| Some(ssh()?.to_string()));
        Ok((path.clone(), public.ok_or_else(|| not_an_identity(&path.to_string_lossy()))?))
    }

    fn load(&self) -> Result<Vec<Identity>, Problem> {
        let mut identities = Vec::new();
        if let Some(text) = std::env::var(KEY_VARIABLE).ok().filter(|text| !text.is_empty()) {
            identities.extend(parse(&text, KEY_VARIABLE)?);
        }
        let is_named = !self.named.is_empty();
        for path in self.files().into_iter().filter(|path| is_named || path.exists()) {
            let name = path.to_string_lossy();
            let text =
                std::fs::read_to_string(&path).map_err(|error| Problem::new(format!("cannot read {name}: {error}")));
            match text.and_then(|text| parse(&text, &name)) {
                Ok(found) => identities.extend(found),
                Err(problem) if is_named => return Err(problem),
                // An SSH key of a kind that age lacks was never meant for this.
                Err(_) => {}
            }
        }
        Ok(identities)
    }

    /// The plain text of a sealed value.
    pub fn open(&self, sealed: Sealed<'_>) -> Result<Arc<str>, Problem> {
        let missing = || Problem::new("this secret has not been generated yet").help("run `kmodel secret generate`");
        match sealed {
            Sealed::Encrypted(base64) => self.opened.get(base64, || self.decrypt(base64)),
            _ => Err(sealed.fault().unwrap_or_else(missing)),
        }
    }

    fn decrypt(&self, base64: &str) -> Result<Arc<str>, Problem> {
        let identities = self.identities.get_or_init(|| self.load()).as_ref().map_err(Problem::clone)?;
        let damaged = |why: &dyn std::fmt::Display| Problem::new(format!("cannot decrypt this secret: {why}"));
        let file = sealed::age_file(base64).ok_or_else(|| damaged(&"it is damaged"))?;
        let keys = identities.iter().map(|identity| identity.as_ref() as &dyn age::Identity);
        let mut reader = match file.decrypt(keys) {
            Err(age::DecryptError::NoMatchingKeys) => {
                let files: Vec<String> = self.files().iter().map(|path| path.display().to_string()).collect();
                return Err(Problem::new("none of your keys opens this secret")
                    .note(format!("looked in ${KEY_VARIABLE}, {}", files.join(", ")))
                    .help("name a key with `--identity FILE`, or have a recipient list yours and run `kmodel secret rekey`"));
            }
            reader => reader.map_err(|error| damaged(&error))?,
        };
        let mut plain = String::new();
        reader.read_to_string(&mut plain).map_err(|error| damaged(&error))?;
        Ok(plain.into())
    }
}

fn write_new_identity(path: &Path) -> io::Result<()> {
    let identity = age::x25519::Identity::generate();
    path.parent().map(std::fs::create_dir_all).transpose()?;
    let mut file = std::fs::File::options().write(true).create_new(true).mode(0o600).open(path)?;
    writeln!(file, "# public key: {}\n{}", identity.to_public(), identity.to_string().expose_secret())?;
    file.sync_all()
}

fn not_an_identity(name: &str) -> Problem {
    Problem::new(format!("{name} is neither an age identity nor an Ed25519 or RSA SSH key"))
}

fn parse(text: &str, name: &str) -> Result<Vec<Identity>, Problem> {
    let text = text.trim_start_matches('\u{feff}').trim().to_owned() + "\n";
    if text.starts_with("-----") {
        return match age::ssh::Identity::from_buffer(text.as_bytes(), Some(name.to_owned())) {
            Ok(age::ssh::Identity::Unsupported(_)) | Err(_) => Err(not_an_identity(name)),
            Ok(key) => Ok(vec![Box::new(key.with_callbacks(AskOnce::default()))]),
        };
    }
    let file = age::IdentityFile::from_buffer(text.as_bytes()).ok();
    file.and_then(|file| file.into_identities().ok()).ok_or_else(|| not_an_identity(name))
}

/// Asks the terminal for a key's passphrase.
#[derive(Clone, Default)]
struct AskOnce(Arc<OnceLock<Option<SecretString>>>);

impl age::Callbacks for AskOnce {
    fn display_message(&self, _: &str) {}

    fn confirm(&self, _: &str, _: &str, _: Option<&str>) -> Option<bool> {
        None
    }

    fn request_public_string(&self, _: &str) -> Option<String> {
        None
    }

    fn request_passphrase(&self, prompt: &str) -> Option<SecretString> {
        let terminal = Some(console::Term::stderr()).filter(console::Term::is_term)?;
        let ask = || terminal.write_str(&format!("{prompt}: ")).and_then(|()| terminal.read_secure_line()).ok();
        self.0.get_or_init(|| ask().map(SecretString::from)).clone()
    }
}
