//! The model that is built into the binary.

use std::path::Path;

use include_dir::{Dir, DirEntry, include_dir};

use crate::problem::Problem;
use crate::save;

static FOLDERS: [(&str, Dir<'_>); 3] = [
    ("classes", include_dir!("$CARGO_MANIFEST_DIR/classes")),
    ("nodes", include_dir!("$CARGO_MANIFEST_DIR/nodes")),
    ("states", include_dir!("$CARGO_MANIFEST_DIR/states")),
];

/// A path below the model's folder, and the file's text.
pub type File = (String, String);

/// All of the bundled model.
pub fn files() -> Vec<File> {
    let mut files =
        vec![("kmodel.yml".into(), include_str!("../kmodel.yml").into()), (".gitignore".into(), "/demo-out\n".into())];
    for (top, folder) in &FOLDERS {
        let mut waiting: Vec<&DirEntry<'_>> = folder.entries().iter().collect();
        while let Some(entry) = waiting.pop() {
            waiting.extend(entry.children());
            let text = entry.as_file().map(|file| String::from_utf8_lossy(file.contents()).into_owned());
            files.extend(text.map(|text| (format!("{top}/{}", entry.path().display()), text)));
        }
    }
    files.sort();
    files
}

/// Whether a file of the bundled model belongs to the demo node.
pub fn is_demo(path: &str) -> bool {
    path.contains("/demo") || matches!(path, "nodes/node01.yml" | ".gitignore")
}

/// Writes `files` into `folder`, or none of them if one would replace another text.
pub fn write_new(folder: &Path, files: &[File]) -> Result<(), Problem> {
    let is_new = |(path, _): &&File| folder.join(path).symlink_metadata().is_err();
    let differs = |(path, text): &&File| std::fs::read(folder.join(path)).ok().as_deref() != Some(text.as_bytes());
    // A project's own list of ignored files is no reason to stop.
    if let Some((path, _)) = files.iter().find(|file| file.0 != ".gitignore" && !is_new(file) && differs(file)) {
        return Err(Problem::new(format!("{} exists, so nothing is written", folder.join(path).display()))
            .help("name a new folder"));
    }
    files.iter().filter(is_new).try_for_each(|(path, text)| save::replace(&folder.join(path), text))
}
