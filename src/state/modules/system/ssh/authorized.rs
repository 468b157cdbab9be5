//! The keys that may log in as a user.

use std::path::PathBuf;

use super::{decoded, edit_keys, file_of, is_key_type, key_type};
use crate::problem::Problem;
use crate::state::chunk::Chunk;
use crate::state::modules::file::content::Content;
use crate::state::modules::system::{one_line, set_line};
use crate::state::plan::{Plan, Planned, fail};
use crate::state::{Args, Blob, Function, Parameter, Parsed, Site, State};

const KEY: &[Parameter] = &[
    ("user", "The user."),
    ("enc", "The type of a key that does not name its own."),
    ("comment", "The comment of a key that has none."),
    ("options", "sshd's options for the key, such as `no-pty`."),
    ("source", "A file of keys to use instead of `name`."),
    ("config", "The file, in which `%u` is the user and `%h` their home (`.ssh/authorized_keys`)."),
    ("fingerprint_hash_type", "Accepted; keys are compared whole."),
];

pub const FUNCTIONS: &[Function] = &[
    Function::new("ssh_auth.present", "The key `name`, bare or as a whole line, may log in as a user.", |args| {
        read(args, true)
    })
    .takes(&[KEY])
    .lenient(),
    Function::new("ssh_auth.absent", "The key `name` may not log in as a user.", |args| read(args, false))
        .takes(&[KEY]),
];

#[derive(Clone, Default, PartialEq)]
struct Key {
    options: String,
    kind: String,
    key: String,
    comment: String,
}

impl Key {
    fn parse(line: &str) -> Option<Self> {
        let line = Some(line.trim()).filter(|line| !line.starts_with('#'))?;
        let (mut quoted, mut escaped) = (false, false);
        let ends_options = |character: char| {
            quoted ^= character == '"' && !escaped;
            escaped = character == '\\' && !escaped;
            character.is_whitespace() && !quoted
        };
        let (options, rest) = if is_key_type(line) { ("", line) } else { line.split_once(ends_options)? };
        let (kind, rest) = rest.trim_start().split_once(char::is_whitespace).filter(|(kind, _)| is_key_type(kind))?;
        let (key, comment) = rest.trim_start().split_once(char::is_whitespace).unwrap_or((rest.trim_start(), ""));
        Some(Self { options: options.into(), kind: kind.into(), key: key.into(), comment: comment.trim().into() })
    }

    fn line(&self) -> String {
        format!("{} {} {} {}", self.options, self.kind, self.key, self.comment).trim_start().to_owned()
    }
}

/// A key's bytes begin with the name of its type.
fn type_within(key: &str) -> Option<String> {
    let bytes = decoded(key)?;
    let (length, rest) = bytes.split_first_chunk()?;
    let name = str::from_utf8(rest.get(..u32::from_be_bytes(*length) as usize)?).ok()?;
    is_key_type(name).then(|| name.to_owned())
}

struct Authorized {
    user: String,
    file: String,
    /// With a `source`, only its options count.
    named: Key,
    source: Option<Content>,
    present: bool,
}

fn read(args: &Args, present: bool) -> Parsed {
    let source = args.nonempty("source")?.map(|place| Content::at(args, "source", &place)).transpose()?;
    let options = one_line(args, "options", &args.list("options")?.join(","))?;
    let mut named = Key { options, ..Key::default() };
    if source.is_none() {
        let name = one_line(args, "name", &args.name())?;
        let (key, comment) = name.split_once(char::is_whitespace).unwrap_or((&name, ""));
        // sshd passes over a line whose type is not the key's own, as with `enc: ecdsa` for a larger curve.
        let kind = type_within(key).or(key_type(args)?).unwrap_or("ssh-rsa".into());
        let own = Key::parse(&name).unwrap_or(Key {
            kind,
            key: key.into(),
            comment: comment.trim().into(),
            ..Key::default()
        });
        let comment = one_line(args, "comment", &args.text("comment")?.unwrap_or_default())?;
        let or = |own: String, given| if own.is_empty() { given } else { own };
        named = Key { options: or(own.options, named.options), comment: or(own.comment, comment), ..own };
        if present && decoded(&named.key).is_none() {
            return Err(args.wrong("name", "is no public key"));
        }
    }
    let file = args.nonempty("config")?.unwrap_or(".ssh/authorized_keys".into());
    Ok(Box::new(Authorized { user: args.word("user", args.required("user")?)?, file, named, source, present }))
}

impl Authorized {
    fn keys(&self, plan: &mut Plan) -> Planned<Vec<Key>> {
        let Some(source) = &self.source else { return Ok(vec![self.named.clone()]) };
        let mut keys: Vec<_> =
            source.load_text(plan)?.trim_start_matches('\u{feff}').lines().filter_map(Key::parse).collect();
        for key in keys.iter_mut().filter(|_| !self.named.options.is_empty()) {
            key.options.clone_from(&self.named.options);
        }
        if keys.is_empty() { fail("`source` holds no public key") } else { Ok(keys) }
    }
}

impl State for Authorized {
    fn plan(&self, plan: &mut Plan) -> Planned {
        if !self.present && plan.user(&self.user)?.is_none() {
            return Ok(());
        }
        let (user, keys) = (plan.existing_user(&self.user)?, self.keys(plan)?);
        edit_keys(plan, &file_of(&user, &self.file), &user, |lines| {
            for key in keys {
                let listed = |line: &str| Key::parse(line).filter(|old| old.key == key.key);
                if !self.present {
                    lines.retain(|line| listed(line).is_none());
                } else if !lines.iter().filter_map(|line| listed(line)).eq([key.clone()]) {
                    set_line(lines, key.line(), |line| listed(line).is_some());
                }
            }
        })
    }

    fn files(&self, site: &Site, chunk: &Chunk) -> Result<Vec<(PathBuf, Blob)>, Problem> {
        self.source.as_ref().map(|source| source.offline(site, chunk)).transpose().map(|_| Vec::new())
    }
}
