//! Keys and certificates. A host needs `openssl`; its private keys never leave it.

mod certificate;
mod key;
mod order;
mod pem;

use std::path::Path;

pub use self::certificate::issuer;
use super::file;
use crate::host::{print_bytes, quote_path};
use crate::problem::Problem;
use crate::state::plan::{Plan, Planned, WriteOptions};
use crate::state::{Args, Blob, Function, Parameter};

pub const FUNCTIONS: &[Function] = &[certificate::MANAGED, key::MANAGED, pem::MANAGED];

const FILE: &[Parameter] = &[
    ("mode", "The mode in octal. A new key gets 400."),
    ("makedirs", "Whether to create missing parent directories."),
    ("dir_mode", "Their mode."),
    ("backup", "Whether to keep the old file in kmodel's folder on the host."),
];

fn write_options(args: &Args) -> Result<WriteOptions, Problem> {
    let permissions = file::permissions(args, "mode")?;
    let parents = args.flag("makedirs", false)?.then_some(permissions.with_mode(args.mode("dir_mode")?));
    Ok(WriteOptions { permissions, parents, archive: args.nonempty("backup")?.is_some(), ..WriteOptions::default() })
}

/// Plans a file whose contents are known only once `script` has printed them.
fn write_output(plan: &mut Plan, path: &Path, script: String, options: &WriteOptions) -> Planned {
    plan.write(path, Blob::printed_by(script), options)?;
    let real = plan.resolve(path)?;
    plan.await_contents(real);
    Ok(())
}

fn keep_permissions(plan: &mut Plan, path: &Path, options: &WriteOptions) -> Planned {
    let real = plan.resolve(path)?;
    plan.set_permissions(&[&real], &options.permissions)
}

/// A script that prints the public half of the key at `path`.
fn public_key_script(path: &Path, may_be_public: bool) -> String {
    let read = format!("openssl pkey -in {} -passin pass: -pubout", quote_path(path));
    if may_be_public { format!("{read} 2>/dev/null || {read} -pubin") } else { read }
}

/// A script that prints the signature of `message`, made with the key at `path`.
fn signing_script(path: &Path, digest: &str, message: &[u8]) -> String {
    format!("{} | openssl dgst -{digest} -passin pass: -sign {}", print_bytes(message), quote_path(path))
}
