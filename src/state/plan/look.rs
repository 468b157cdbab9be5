//! Reads paths as they will be when a state's turn comes.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::shadow::{Contents, Found, Node, owned};
use super::{Halt, Plan, Planned, fail};
use crate::host::probe::{Kind, Stat};
use crate::host::quote_path;
use crate::state::Blob;
use crate::state::blob::Place;

/// As in Linux.
const MOST_LINKS: usize = 40;
/// A larger file is checksummed only when its state's turn has come, and so only once.
pub(super) const QUICK_TO_SUM: u64 = 4 << 20;
const LARGEST_EDIT: u64 = 32 << 20;

impl Plan<'_, '_> {
    /// Asks ahead about a path and its contents, which saves a round trip for each of many files.
    pub fn expect_file(&mut self, path: &Path) {
        self.expect(path);
        if !self.world.answers.digests.contains_key(path) && !self.world.answers.stats.contains_key(path) {
            self.world.missing.digests.insert(path.to_owned());
        }
    }

    /// Asks ahead about a path.
    pub fn expect(&mut self, path: &Path) {
        for path in path.ancestors() {
            if !self.world.answers.stats.contains_key(path) && matches!(self.world.shadow.find(path), Found::Host(..)) {
                self.world.missing.stats.insert(path.to_owned());
            }
        }
    }

    /// What is at a path, without following a link there.
    pub fn lstat(&mut self, path: impl AsRef<Path>) -> Planned<Option<Stat>> {
        Ok(self.locate(path.as_ref(), false)?.1.map(|node| node.stat))
    }

    /// What is at a path, following links.
    pub fn stat(&mut self, path: impl AsRef<Path>) -> Planned<Option<Stat>> {
        Ok(self.locate(path.as_ref(), true)?.1.map(|node| node.stat))
    }

    pub fn is_directory(&mut self, path: impl AsRef<Path>) -> Planned<bool> {
        Ok(self.stat(path)?.is_some_and(|stat| stat.kind == Kind::Directory))
    }

    /// The path without any link in it. It need not exist.
    pub fn resolve(&mut self, path: impl AsRef<Path>) -> Planned<PathBuf> {
        Ok(self.locate(path.as_ref(), true)?.0)
    }

    /// Whether a file's contents are those that an earlier state has planned, and not the host's.
    pub fn is_planned(&mut self, path: impl AsRef<Path>) -> Planned<bool> {
        Ok(self.locate_file(path.as_ref())?.1.is_some_and(|node| matches!(node.contents, Contents::Planned(_))))
    }

    /// A file's size and checksum, in a form that can be written elsewhere.
    pub fn blob(&mut self, path: impl AsRef<Path>) -> Planned<Option<Blob>> {
        let (real, Some(node)) = self.locate_file(path.as_ref())? else { return Ok(None) };
        let original = match node.contents {
            Contents::Planned(blob) => return Ok(Some(blob)),
            Contents::Host(original) => original,
        };
        if node.stat.size > QUICK_TO_SUM {
            self.await_turn()?;
        }
        self.rely_on(|survey| _ = survey.digests.insert(real.clone()));
        match self.world.answers.digests.get(&original) {
            Some(Some(digest)) => Ok(Some(Blob { size: node.stat.size, digest: *digest, place: Place::Host(real) })),
            Some(None) => fail(format!("{} cannot be read", real.display())),
            None => {
                self.world.missing.digests.insert(original);
                Err(Halt::Wait)
            }
        }
    }

    /// A file's contents, or `None` if there is no such file.
    pub fn read(&mut self, path: impl AsRef<Path>) -> Planned<Option<Arc<[u8]>>> {
        let (real, Some(node)) = self.locate_file(path.as_ref())? else { return Ok(None) };
        if node.stat.size > LARGEST_EDIT {
            return fail(format!("{} is larger than {} MB, too large to edit", real.display(), LARGEST_EDIT >> 20));
        }
        self.rely_on(|survey| _ = survey.digests.insert(real.clone()));
        let original = match node.contents {
            Contents::Host(original) | Contents::Planned(Blob { place: Place::Host(original), .. }) => original,
            Contents::Planned(Blob { place: Place::Memory(bytes), .. }) => return Ok(Some(bytes)),
            Contents::Planned(blob) => {
                let mut bytes = Vec::new();
                blob.open().and_then(|mut stream| stream.read_to_end(&mut bytes)).map_err(|error| error.to_string())?;
                return Ok(Some(bytes.into()));
            }
        };
        let output = self.answer(&format!("exec cat -- {}", quote_path(original)))?;
        if output.succeeded() { Ok(Some(output.stdout.as_slice().into())) } else { fail(output.complaint()) }
    }

    pub fn read_text(&mut self, path: impl AsRef<Path>) -> Planned<Option<String>> {
        let text = self.read(&path)?.map(|bytes| String::from_utf8(bytes.to_vec())).transpose();
        text.or_else(|_| fail(format!("{} is not UTF-8 text", path.as_ref().display())))
    }

    /// Everything under a folder, parents first, without following links under it.
    pub fn descendants(&mut self, folder: &Path) -> Planned<Vec<(PathBuf, Stat)>> {
        let real = self.resolve(folder)?;
        let mut candidates = self.names_under(&real, 0)?;
        candidates.retain(|path| *path != real);
        candidates.iter().for_each(|path| self.expect(path));
        let (mut found, mut folders) = (Vec::new(), BTreeSet::from([real.clone()]));
        for path in candidates {
            if path.parent().is_some_and(|parent| folders.contains(parent))
                && let Some(Node { stat, .. }) = self.node(&path)?
            {
                found.push((folder.join(path.strip_prefix(&real).expect("it is under the folder")), stat.clone()));
                folders.extend((stat.kind == Kind::Directory).then_some(path));
            }
        }
        Ok(found)
    }

    /// The paths that may be under `folder`: on the host, planned, or in a folder moved there.
    fn names_under(&mut self, folder: &Path, depth: usize) -> Planned<BTreeSet<PathBuf>> {
        let listing = self.stable_probe(&format!("k_tree {}", quote_path(folder)))?;
        let on_host = listing.stdout.split(|byte| *byte == 0).map(|name| Path::new(OsStr::from_bytes(name)));
        let mut names: BTreeSet<_> = on_host
            .chain(self.world.shadow.touched())
            .filter(|path| path.starts_with(folder))
            .map(Path::to_owned)
            .collect();
        let copies: Vec<_> = (self.world.shadow.copies().filter(|_| depth < 4))
            .filter_map(|(copy, original)| match folder.strip_prefix(copy) {
                Ok(rest) => Some((folder.to_owned(), original.join(rest).components().collect())),
                Err(_) => copy.starts_with(folder).then(|| (copy.to_owned(), original.to_owned())),
            })
            .collect();
        for (copy, original) in copies {
            let copied = self.names_under(&original, depth + 1)?;
            names.extend(copied.iter().filter_map(|path| Some(copy.join(path.strip_prefix(&original).ok()?))));
        }
        Ok(names)
    }

    fn locate_file(&mut self, path: &Path) -> Planned<(PathBuf, Option<Node>)> {
        match self.locate(path, true)? {
            (_, Some(node)) if node.stat.kind != Kind::File => {
                fail(format!("{} is not a regular file", path.display()))
            }
            found => Ok(found),
        }
    }

    /// Walks a path as the kernel would. Two names for one file thus meet in the shadow.
    pub(super) fn locate(&mut self, path: &Path, follow: bool) -> Planned<(PathBuf, Option<Node>)> {
        let mut whole = path.to_owned();
        'walk: for _ in 0..MOST_LINKS {
            let mut real = PathBuf::new();
            let mut node = None::<Node>;
            let mut rest = whole.components();
            while let Some(part) = rest.next() {
                let folder = node.take().map(|node| node.stat).filter(|stat| stat.kind == Kind::Directory);
                if folder.as_ref().is_some_and(|stat| stat.closed) {
                    return fail(format!(
                        "no permission to look into {}; does this node need `sudo: true`?",
                        real.display()
                    ));
                }
                match part {
                    Component::ParentDir => _ = real.pop(),
                    Component::CurDir => {}
                    part => real.push(part),
                }
                if folder.is_some() || !matches!(part, Component::Normal(_)) {
                    node = self.node(&real).inspect_err(|_| self.expect(&whole))?;
                }
                let target = node.as_ref().and_then(|node| node.stat.target.as_ref());
                if let Some(target) = target.filter(|_| follow || rest.clone().next().is_some()) {
                    whole = real.with_file_name("").join(target).components().chain(rest).collect();
                    continue 'walk;
                }
            }
            self.draft.saw_absence |= node.is_none();
            return Ok((real, node));
        }
        fail(format!("{} has too many levels of symbolic links", path.display()))
    }

    /// What is at a path that has no link among its folders.
    fn node(&mut self, path: &Path) -> Planned<Option<Node>> {
        match self.world.shadow.unsettled(path, self.since) {
            Some(_) if !self.world.dry => return Err(Halt::Later),
            Some(true) => self.doubt(format!("an earlier state changes {}", path.display())),
            _ => {}
        }
        self.rely_on(|survey| _ = survey.stats.insert(path.to_owned()));
        match self.world.shadow.find(path) {
            Found::Planned(node) => Ok(node),
            Found::Host(original, owner) => match self.world.answers.stats.get(&original) {
                Some(stat) => {
                    Ok(stat.clone().map(|stat| Node { stat: owned(stat, owner), contents: Contents::Host(original) }))
                }
                None => {
                    self.world.missing.stats.insert(original);
                    Err(Halt::Wait)
                }
            },
        }
    }
}
