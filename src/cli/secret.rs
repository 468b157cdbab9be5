use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::{Context, Outcome, Status};
use crate::model::settings::KMODEL_FILE;
use crate::problem::{Problem, Problems};
use crate::save;
use crate::sealed::{self, KINDS, Sealed};
use crate::secret::files::{self, SecretFile};
use crate::secret::generate::generate;
use crate::secret::{Recipients, Unsealer};
use crate::value::Value;
use crate::yaml::emit;

/// Encrypt, show, edit, generate and re-key secrets
#[derive(clap::Subcommand, Debug)]
#[command(
    after_help = "Examples:\n  kmodel secret init\n  kmodel secret encrypt classes/db.yml _param:db_password\n  \
    kmodel secret show classes/db.yml _param:db_password"
)]
pub enum Command {
    /// Make your identity if you have none, and list it as a recipient of the model
    Init,
    /// Encrypt a value of a file in place; or else print standard input encrypted
    Encrypt {
        #[arg(requires = "keys")]
        file: Option<PathBuf>,
        /// Paths of parameters, such as _param:db_password
        #[arg(value_name = "KEY")]
        keys: Vec<String>,
    },
    /// Print a file or one of its values decrypted; or else standard input
    Show { file: Option<PathBuf>, key: Option<String> },
    /// Change a value of a file in $EDITOR, or to what is piped in, and encrypt it
    Edit { file: PathBuf, key: String },
    /// Fill each `ENC[generate:KIND]` of the model; or print one new secret of a kind, encrypted
    Generate {
        #[arg(value_parser = KINDS)]
        kind: Option<String>,
    },
    /// Encrypt every secret anew, to the recipients that the model lists now
    Rekey,
}

pub fn run(context: &Context, command: &Command) -> Outcome {
    let (ui, keyring) = (&context.ui, &context.keyring);
    let recipients = || Recipients::of(&context.workspace()?.model.settings);
    let opened = |value: &Value| Unsealer::new(keyring).value(value);
    match command {
        Command::Init => init(context)?,
        Command::Encrypt { file: None, .. } => ui.print(&(recipients()?.seal(&given_secret()?)? + "\n"))?,
        Command::Encrypt { file: Some(path), keys } => {
            let (mut file, recipients) = (SecretFile::read(path)?, recipients()?);
            for key in keys {
                let value = file.scalar(key)?;
                file.put(&value, &recipients.seal(&plain_text(context, &value)?)?)?;
            }
            file.save()?;
        }
        Command::Show { file, key } => {
            let value = match (file.as_deref().map(SecretFile::read).transpose()?, key) {
                (Some(file), Some(key)) => file.lookup(key)?,
                (Some(file), None) => file.value()?,
                (None, _) => piped()?.into(),
            };
            let value = opened(&value)?;
            ui.print(
                &value.as_str().map_or_else(|| emit::document(&value), |text| format!("{}\n", without_line_end(text))),
            )?;
        }
        Command::Edit { file, key } => {
            let (mut file, recipients) = (SecretFile::read(file)?, recipients()?);
            let value = file.scalar(key)?;
            let around = sealed::replace::<Problem>(&value.to_text(), |_, _| Ok(Some(String::new())))?;
            plain_text(context, &Value::from(around).at(value.span()))?;
            let new = if std::io::stdin().is_terminal() {
                edited(&opened(&value)?.to_text())?
            } else {
                Some(given_secret()?)
            };
            if let Some(new) = new {
                file.put(&value, &recipients.seal(&new)?)?;
                file.save()?;
            }
        }
        Command::Generate { kind: Some(kind) } => ui.print(&(recipients()?.seal(&generate(kind)?)? + "\n"))?,
        Command::Generate { kind: None } => {
            let (recipients, files) = (recipients()?, SecretFile::all(&context.workspace()?.model)?);
            let fill = |sealed: Sealed<'_>| match sealed {
                Sealed::Placeholder(kind) => recipients.seal(&generate(kind)?).map(Some),
                _ => Ok(None),
            };
            ui.say(format_args!("secrets generated: {}", files::rewrite(&files, fill)?));
        }
        Command::Rekey => {
            let (recipients, files) = (recipients()?, SecretFile::all(&context.workspace()?.model)?);
            let rekey = |sealed: Sealed<'_>| match sealed {
                Sealed::Placeholder(_) => Ok(None),
                _ => recipients.seal(&keyring.open(sealed)?).map(Some),
            };
            ui.say(format_args!("secrets encrypted anew: {}", files::rewrite(&files, rekey)?));
        }
    }
    Ok(Status::Success)
}

pub(super) fn mention_identity(ui: &super::Ui, path: &Path) {
    ui.say(format_args!("your identity is {}; keep a copy, as secrets cannot be opened without it", path.display()));
}

fn init(context: &Context) -> Result<(), Problems> {
    let workspace = context.workspace()?;
    let (identity, public) = context.keyring.own_identity()?;
    mention_identity(&context.ui, &identity);
    let settings = &workspace.model.settings;
    if Recipients::listed(settings)?.iter().any(|listed| listed.to_text().starts_with(&public)) {
        return Ok(());
    }
    if settings.written.contains_key("secrets") {
        context.ui.say(format_args!("add this to `secrets:recipients` in {KMODEL_FILE}, and have a recipient run `kmodel secret rekey`:\n  - {public}"));
        return Ok(());
    }
    let path = workspace.location.folder.join(KMODEL_FILE);
    let old = if path.exists() { crate::source::Source::read(&path)?.text.trim_end() } else { "" };
    let text = format!("{old}\n\nsecrets:\n  recipients:\n    - {public}\n");
    crate::yaml::load_text(&text, crate::yaml::Dialect::Model)
        .map_err(|_| Problem::new(format!("add `secrets: {{recipients: [{public}]}}` to {KMODEL_FILE}")))?;
    save::replace(&path, text.trim_start())?;
    context.ui.say(format_args!("{KMODEL_FILE} lists you as a recipient"));
    Ok(())
}

/// What a value that is not encrypted yet says, as a reference to it would give it.
fn plain_text(context: &Context, value: &Value) -> Result<String, Problem> {
    use crate::model::reference::{Part, parse};
    let refuse = |why: &str| Problem::new(format!("this value {why}")).at(value.span(), "here");
    let text = value.to_text();
    match parse(&text, &context.workspace()?.model.settings.syntax) {
        _ if sealed::is_in(&text) => Err(refuse("is encrypted already")),
        _ if value.as_str().is_none() && value.span().text() != text => {
            Err(refuse(&format!("is read as {}, which is not what is written", value.kind()))
                .help("put it in quotes first"))
        }
        Ok(None) => Ok(text.to_string()),
        Ok(Some(parts)) => {
            match &parts[..] {
                [Part::Text(unescaped)] => Ok(unescaped.to_string()),
                _ => Err(refuse("holds a reference, which encrypting would freeze")
                    .help("encrypt the value that it refers to")),
            }
        }
        Err(why) => Err(refuse(&format!("has a malformed reference: {why}"))),
    }
}

fn piped() -> Result<String, Problem> {
    std::io::read_to_string(std::io::stdin())
        .map_err(|error| Problem::new(format!("cannot read standard input: {error}")))
}

/// `echo` and editors end a single line with a line break that is no part of it.
fn without_line_end(text: &str) -> &str {
    let line = text.strip_suffix('\n').map(|line| line.strip_suffix('\r').unwrap_or(line));
    line.unwrap_or(text)
}

fn as_secret(text: &str) -> Result<String, Problem> {
    match without_line_end(text) {
        "" => Err(Problem::new("the secret is empty, so nothing is encrypted")),
        line if !line.contains('\n') => Ok(line.to_owned()),
        _ => Ok(text.to_owned()),
    }
}

fn given_secret() -> Result<String, Problem> {
    if !std::io::stdin().is_terminal() {
        return as_secret(&piped()?);
    }
    let terminal = console::Term::stderr();
    let typed = terminal.write_str("Secret: ").and_then(|()| terminal.read_secure_line());
    as_secret(&typed.map_err(|error| Problem::new(format!("cannot read the secret: {error}")))?)
}

/// What the user's editor makes of `text`, if it changes it.
fn edited(text: &str) -> Result<Option<String>, Problem> {
    let edit = || -> std::io::Result<Option<String>> {
        use std::os::unix::fs::PermissionsExt;
        // In memory where possible, and in a folder of its own, which takes the editor's backups with it.
        let memory = Some(Path::new("/dev/shm"))
            .filter(|folder| folder.is_dir())
            .map_or_else(std::env::temp_dir, Path::to_owned);
        let folder = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir_in(memory)?;
        let path = folder.path().join("secret");
        std::fs::File::create_new(&path)?.write_all(text.as_bytes())?;
        let editor = std::process::Command::new("sh")
            .args(["-c", "exec ${VISUAL:-${EDITOR:-vi}} \"$0\""])
            .arg(&path)
            .status()?;
        editor.success().then(|| std::fs::read_to_string(&path)).transpose()
    };
    let new = edit().map_err(|error| Problem::new(format!("cannot edit the secret: {error}")))?;
    let new = new.ok_or_else(|| Problem::new("the editor failed, so nothing is changed"))?;
    Ok(Some(as_secret(&new)?).filter(|new| new != text))
}
