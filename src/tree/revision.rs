//! A model as a git commit holds it.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::git::{Repository, has_id};
use super::{Entry, Folder, Kind, Tree, join};
use crate::problem::Problem;

const MAX_LINKS: usize = 40;

pub struct Revision {
    root: Item,
    top: PathBuf,
    /// The model's folder below `top`.
    prefix: String,
    work_tree: Arc<Folder>,
}

type Entries = BTreeMap<String, Item>;

enum Item {
    Folder(Entries),
    File(Object),
    Link(Object, OnceLock<Result<String, String>>),
    Submodule {
        commit: Object,
        path: String,
        root: OnceLock<Result<Box<Item>, String>>,
    },
    /// Git ignores it, so it is no part of any change and every revision has it as it is on disk.
    Ignored,
}

struct Object {
    repository: Arc<Repository>,
    id: String,
}

enum Found<'r> {
    /// With its path below the top of the repository.
    Folder(&'r Entries, Vec<String>),
    File(&'r Object),
    OnDisk(String),
}

impl Revision {
    /// The folder of `work_tree` as it is in `commit`, with the `ignored` paths of the work tree.
    pub fn open(
        repository: &Arc<Repository>,
        commit: &str,
        work_tree: Arc<Folder>,
        ignored: &str,
    ) -> io::Result<Revision> {
        let mut root = list_commit(repository, commit)?;
        ignored.split_terminator('\0').for_each(|path| insert(&mut root, path.trim_end_matches('/'), Item::Ignored));
        let top = repository.top.clone();
        let prefix = work_tree.root().strip_prefix(&top).map_err(io::Error::other)?.to_string_lossy().into_owned();
        Ok(Revision { root: Item::Folder(root), top, prefix, work_tree })
    }

    /// The paths that git ignores, for [`Revision::open`].
    pub fn ignored(repository: &Repository) -> io::Result<String> {
        repository.ask(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
    }

    /// Fails if a submodule was needed and could not be read, as two sides that both lack it would look the same.
    pub fn check_submodules(&self) -> Result<(), Problem> {
        fn check(item: &Item) -> Result<(), Problem> {
            match item {
                Item::Folder(entries) => entries.values().try_for_each(check),
                Item::Submodule { root, .. } => {
                    root.get().map_or(Ok(()), |root| check(root.as_deref().map_err(Problem::new)?))
                }
                _ => Ok(()),
            }
        }
        check(&self.root)
    }

    fn find(&self, path: &str) -> io::Result<Found<'_>> {
        let start = if path.starts_with('/') { path.to_owned() } else { join(&self.prefix, path) };
        self.follow(&start, MAX_LINKS)
    }

    /// Walks `path`, which is absolute or starts at the top of the repository.
    fn follow(&self, path: &str, links_left: usize) -> io::Result<Found<'_>> {
        let on_disk = || Ok(Found::OnDisk(self.top.join(path).to_string_lossy().into_owned()));
        let inside = match path.starts_with('/').then(|| Path::new(path).strip_prefix(&self.top)) {
            None => path,
            Some(Ok(inside)) => inside.to_str().unwrap_or_default(),
            Some(Err(_)) => return on_disk(),
        };
        let (mut walked, mut item) = (Vec::<(&str, &Item)>::new(), &self.root);
        let mut names = inside.split('/').filter(|name| !matches!(*name, "" | "."));
        while let Some(name) = names.next() {
            if name == ".." {
                let Some((_, parent)) = walked.pop() else { return on_disk() };
                item = parent;
                continue;
            }
            let Item::Folder(entries) = item else { return Err(io::ErrorKind::NotFound.into()) };
            let next = match entries.get(name).ok_or(io::ErrorKind::NotFound)? {
                Item::Ignored => return on_disk(),
                Item::Link(..) if links_left == 0 => return Err(io::Error::other("links form a loop")),
                Item::Link(link, target) => {
                    let read = || link.repository.blob(&link.id).map_err(|error| error.to_string());
                    let target = target.get_or_init(|| Ok(String::from_utf8_lossy(&read()?).into_owned()));
                    let target = target.as_deref().map_err(|why| io::Error::other(why.clone()))?;
                    let before = walked.iter().map(|(name, _)| *name).filter(|_| !target.starts_with('/'));
                    return self
                        .follow(&before.chain([target]).chain(names).collect::<Vec<_>>().join("/"), links_left - 1);
                }
                Item::Submodule { commit, path, root } => root
                    .get_or_init(|| open_submodule(commit, path))
                    .as_deref()
                    .map_err(|why| io::Error::other(why.clone()))?,
                next => next,
            };
            walked.push((name, std::mem::replace(&mut item, next)));
        }
        match item {
            Item::Folder(entries) => {
                Ok(Found::Folder(entries, walked.iter().map(|(name, _)| (*name).to_owned()).collect()))
            }
            Item::File(object) => Ok(Found::File(object)),
            _ => unreachable!("links and submodules are followed"),
        }
    }

    fn kind_of(&self, found: io::Result<Found<'_>>) -> Option<Kind> {
        match found {
            Ok(Found::File(_)) => Some(Kind::File),
            Ok(Found::OnDisk(path)) => self.work_tree.kind(&path),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            // A submodule that cannot be read must fail when it is listed, not pass for absent.
            Ok(Found::Folder(..)) | Err(_) => Some(Kind::Folder),
        }
    }
}

fn list_commit(repository: &Arc<Repository>, commit: &str) -> io::Result<Entries> {
    let mut root = Entries::new();
    for line in repository.ask(&["ls-tree", "-r", "-z", "--full-tree", commit])?.split_terminator('\0') {
        let parsed = line.split_once('\t').and_then(|(about, path)| Some((about.rsplit_once(' ')?, path)));
        let ((kind, id), path) = parsed.ok_or_else(|| io::Error::other(format!("git listed `{line}`")))?;
        let object = Object { repository: repository.clone(), id: id.to_owned() };
        let item = match kind {
            "120000 blob" => Item::Link(object, OnceLock::new()),
            "160000 commit" => Item::Submodule { commit: object, path: path.to_owned(), root: OnceLock::new() },
            _ => Item::File(object),
        };
        insert(&mut root, path, item);
    }
    Ok(root)
}

/// Adds `item` unless something else is there or in its way.
fn insert(entries: &mut Entries, path: &str, item: Item) {
    let Some((folder, rest)) = path.split_once('/') else {
        entries.entry(path.to_owned()).or_insert(item);
        return;
    };
    if let Item::Folder(inner) = entries.entry(folder.to_owned()).or_insert_with(|| Item::Folder(Entries::new())) {
        insert(inner, rest, item);
    }
}

fn open_submodule(commit: &Object, path: &str) -> Result<Box<Item>, String> {
    let entries = commit.repository.submodule(path).and_then(|module| list_commit(&Arc::new(module), &commit.id));
    entries.map(|entries| Box::new(Item::Folder(entries))).map_err(|_| {
        format!(
            "the submodule {path} lacks the commit {:.12}; run `git submodule update --init`, or fetch in it",
            commit.id
        )
    })
}

impl Tree for Revision {
    fn kind(&self, path: &str) -> Option<Kind> {
        self.kind_of(self.find(path))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let (entries, place) = match self.find(folder)? {
            Found::Folder(entries, place) => (entries, place.join("/")),
            Found::File(_) => return Err(io::ErrorKind::NotADirectory.into()),
            Found::OnDisk(path) => return self.work_tree.list(&path),
        };
        let entry = |(name, item): (&String, &Item)| {
            let kind = match item {
                Item::File(_) => Kind::File,
                Item::Folder(_) | Item::Submodule { .. } => Kind::Folder,
                Item::Link(..) | Item::Ignored => self.kind_of(self.follow(&join(&place, name), MAX_LINKS))?,
            };
            Some(Entry { name: name.clone(), kind })
        };
        Ok(entries.iter().filter_map(entry).collect())
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self.find(path)? {
            Found::Folder(..) => Err(io::ErrorKind::IsADirectory.into()),
            Found::OnDisk(path) => self.work_tree.read(&path),
            // Most files are unchanged, and reading one from disk is several times faster than asking git.
            Found::File(Object { repository, id }) => {
                self.work_tree.read(path).ok().filter(|bytes| has_id(bytes, id)).map_or_else(|| repository.blob(id), Ok)
            }
        }
    }

    fn disk_path(&self, _: &str) -> io::Result<Option<PathBuf>> {
        Ok(None)
    }
}
