//! A private key, made on the host.

use std::path::{Path, PathBuf};

use super::{FILE, file, keep_permissions, public_key_script, write_options, write_output};
use crate::pki::{KeyKind, PublicKey};
use crate::state::plan::{Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Function, Parsed, State};

const COMMAND_NOT_FOUND: i32 = 127;

pub const MANAGED: Function =
    Function::new("x509.private_key_managed", "A private key of this kind exists. It is made on the host.", read)
        .takes(&[
            &[
                ("algo", "`rsa`, which is the default, `ec` or `ed25519`."),
                (
                    "keysize",
                    "Its size in bits: 2048 for RSA and 256 for EC by default. A key of another kind is replaced.",
                ),
                ("bits", "The older name of `keysize`."),
                ("new", "Whether to replace the key in any case."),
                ("overwrite", "Whether to replace a file that is not a key."),
                ("verbose", "Accepted."),
            ],
            file::OWNER,
            FILE,
        ])
        .lacks("passphrase cipher encoding pkcs12_encryption_compat");

struct PrivateKey {
    path: PathBuf,
    kind: KeyKind,
    new: bool,
    overwrite: bool,
    options: WriteOptions,
}

fn read(args: &Args) -> Parsed {
    let (algorithm, bits) = (args.text("algo")?, args.number("keysize")?.or(args.number("bits")?));
    let kind = KeyKind::new(algorithm.as_deref().unwrap_or("rsa"), bits)
        .map_err(|kinds| args.wrong("algo", &format!("must be {kinds}")))?;
    let (new, overwrite) = (args.flag("new", false)?, args.flag("overwrite", false)?);
    Ok(Box::new(PrivateKey { path: args.name_path()?, kind, new, overwrite, options: write_options(args)? }))
}

/// What is at the place of a key.
pub(super) enum Found {
    Key(PublicKey),
    /// Only in a dry run: there will be a key, which cannot be looked at yet.
    Coming,
    Nothing,
    NoKey,
}

pub(super) fn look(plan: &mut Plan, path: &Path, may_be_public: bool) -> Planned<Found> {
    let (output, stat) = (plan.probe(&public_key_script(path, may_be_public)), plan.stat(path));
    let output = output?;
    if stat?.is_none() {
        return Ok(Found::Nothing);
    }
    if plan.is_planned(path)? {
        return Ok(Found::Coming);
    }
    match PublicKey::from_pem(&output.text()) {
        Some(key) => Ok(Found::Key(key)),
        None if output.status != COMMAND_NOT_FOUND => Ok(Found::NoKey),
        None if plan.may_yet_appear() => {
            plan.doubt("openssl is not installed yet");
            Ok(Found::Coming)
        }
        None => fail("openssl is not installed on the host"),
    }
}

impl State for PrivateKey {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let (path, mut options) = (&self.path, self.options.clone());
        plan.expect_owner(&options.permissions);
        let has_openssl = plan.probe("command -v openssl");
        match look(plan, path, false)? {
            Found::Coming => return keep_permissions(plan, path, &options),
            Found::Key(key) if key.kind == self.kind && !self.new => return keep_permissions(plan, path, &options),
            Found::NoKey if !self.overwrite && plan.stat(path)?.is_some_and(|stat| stat.size > 0) => {
                return fail(format!(
                    "{} is not a key that openssl reads; `overwrite: True` would replace it",
                    path.display()
                ));
            }
            Found::Key(_) => {}
            Found::NoKey | Found::Nothing => _ = options.permissions.mode.get_or_insert(0o400),
        }
        if !has_openssl?.succeeded() && !plan.may_yet_appear() {
            return fail("openssl is not installed on the host");
        }
        let algorithm = match self.kind {
            KeyKind::Rsa(bits) => format!("RSA -pkeyopt rsa_keygen_bits:{bits}"),
            KeyKind::Ecdsa(bits) => format!("EC -pkeyopt ec_paramgen_curve:P-{bits} -pkeyopt ec_param_enc:named_curve"),
            KeyKind::Ed25519 => "ED25519".to_owned(),
        };
        plan.describe(format!("make an {} key", self.kind));
        write_output(plan, path, format!("openssl genpkey -algorithm {algorithm} 2>/dev/null"), &options)
    }
}
