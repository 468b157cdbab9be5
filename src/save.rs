//! Writes a model's own files.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::problem::Problem;

/// Makes the file at `path`, or the one that a link there leads to, hold `text`, in one step.
pub fn replace(path: &Path, text: &str) -> Result<(), Problem> {
    let write = || -> io::Result<()> {
        let real = if path.exists() { path.canonicalize()? } else { std::path::absolute(path)? };
        let folder = real.parent().unwrap_or(&real);
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
        if let Ok(old) = real.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.persist(&real).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| Problem::new(format!("cannot write {}: {error}", path.display())))
}
