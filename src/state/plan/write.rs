//! Plans changes to files, folders and links, and carries them forward in the shadow.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::look::QUICK_TO_SUM;
use super::shadow::{Contents, Node, Owner};
use super::{Action, Effect, Plan, Planned, fail, text};
use crate::host::probe::{Kind, Stat};
use crate::host::{Command, print_bytes, quote_path};
use crate::state::blob::{Place, SMALL};
use crate::state::{Blob, Change, FileChange};

const SET_GROUP_ID: u32 = 0o2000;
const SET_IDS: u32 = 0o6000;
const PATHS_PER_COMMAND: usize = 400;

/// What is not given stays as it is, or is the default for something new.
#[derive(Clone, Debug, Default)]
pub struct Permissions {
    /// A name or a number.
    pub user: Option<String>,
    pub group: Option<String>,
    pub mode: Option<u32>,
}

impl Permissions {
    pub fn mode(mode: u32) -> Self {
        Self { mode: Some(mode), ..Self::default() }
    }

    pub fn with_mode(&self, mode: Option<u32>) -> Self {
        Self { mode, ..self.clone() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    pub permissions: Permissions,
    /// Make missing parent folders with these permissions.
    pub parents: Option<Permissions>,
    /// Replace a link at the path, instead of the file that it points to.
    pub replace_link: bool,
    /// A command that is given the new file's path, and must succeed for it to be put in place.
    pub check: Option<String>,
    /// The ending of that path, for a command that minds.
    pub check_suffix: String,
    /// Keep the old contents under the file's name with this appended.
    pub backup_suffix: Option<String>,
    /// Keep the old contents in kmodel's own folder on the host, with the time in their name.
    pub archive: bool,
    pub hide_diff: bool,
}

impl From<Permissions> for WriteOptions {
    fn from(permissions: Permissions) -> Self {
        Self { permissions, ..Self::default() }
    }
}

/// The leading zeros make GNU chmod clear a folder's set-id bits too.
fn chmod(mode: u32, words: &str) -> String {
    format!("chmod {mode:05o} -- {words}")
}

impl Plan<'_, '_> {
    /// Makes a file have these contents. It is replaced in one step, and is private until then.
    /// Returns whether the contents change.
    pub fn write(
        &mut self,
        path: impl AsRef<Path>,
        contents: impl Into<Blob>,
        options: &WriteOptions,
    ) -> Planned<bool> {
        let (path, blob): (_, Blob) = (path.as_ref(), contents.into());
        if blob.size <= QUICK_TO_SUM {
            self.expect_file(path);
        }
        self.expect_owner(&options.permissions);
        let (real, node) = self.locate(path, !options.replace_link)?;
        let old = node.map(|node| node.stat).filter(|stat| stat.kind != Kind::Symlink);
        if let Some(old) = &old {
            if old.kind != Kind::File {
                return fail(format!("{} exists and is not a regular file", path.display()));
            }
            // A size is not surveyed, so a small file is always compared by checksum.
            let may_be_equal = old.size == blob.size || old.size <= QUICK_TO_SUM;
            if may_be_equal && self.blob(&real)?.is_some_and(|old| old.digest == blob.digest) {
                self.set_permissions(&[&real], &options.permissions)?;
                return Ok(false);
            }
        }
        let folder = self.parent_folder(&real, options.parents.as_ref())?;
        let fresh = self.fresh(Kind::File, &folder);
        let new = Stat { size: blob.size, ..self.wanted(old.as_ref().unwrap_or(&fresh), &options.permissions)? };
        self.describe_write(path, &real, old.as_ref(), &new, &blob, options)?;

        let target = quote_path(&real);
        let mut finish = Vec::new();
        if (new.uid, new.gid) != (fresh.uid, fresh.gid) {
            finish.push(format!("chown -h {} -- \"$k_tmp\"", self.owner_word(new.uid, new.gid)?));
        }
        if new.mode != 0o600 {
            finish.push(chmod(new.mode, "\"$k_tmp\""));
        }
        if let Some(check) = &options.check {
            if !options.check_suffix.is_empty() {
                let renamed = format!("\"$k_tmp\"{}", quote_path(&options.check_suffix));
                finish.push(format!("mv -- \"$k_tmp\" {renamed} && k_tmp={renamed}"));
            }
            let command = Command::new(format!("{} \"$KMODEL_FILE\"", check.trim_end())).or_shell(&self.login().shell);
            let script = crate::host::capture(&format!("export KMODEL_FILE=\"$k_tmp\"\n{}", command.script()));
            finish.push(format!("{{ {script} || ! echo check_cmd refused the new file; }}"));
        }
        if let Some((suffix, _)) = options.backup_suffix.as_ref().zip(old.as_ref()) {
            let mut backup = real.clone();
            backup.as_mut_os_string().push(suffix);
            // A second name for the old file needs no space, and keeps its permissions.
            finish.push(format!(
                "{{ ln -f -- {target} {0} 2>/dev/null || cp -p -- {target} {0}; }}",
                quote_path(&backup)
            ));
            let old = self.locate(&real, false)?.1;
            self.world.shadow.replace(&backup, old);
        }
        if options.archive && old.is_some() {
            let folder = format!("\"$k_home/backup1\"{}", quote_path(real.with_file_name("")));
            finish.push(format!(
                "k_folder \"$k_home/backup1\" && mkdir -p -- {folder} && cp -p -- {target} \"$k_home/backup1\"{target}\"_$(date +%Y%m%dT%H%M%S)\""
            ));
        }
        if options.replace_link && self.is_directory(&real)? {
            finish.push(format!("rm -f -- {target}"));
        }
        finish.push(format!("k_commit {target}"));
        let action = transfer(&blob, format!("k_stage {}", quote_path(real.with_file_name(""))), finish.join(" && "));
        self.push(action, Effect::Contained);
        let contents = match &blob.place {
            Place::Host(source) => {
                self.locate(source, true)?.1.map_or(Contents::Planned(blob.clone()), |node| node.contents)
            }
            _ => Contents::Planned(blob),
        };
        self.world.shadow.replace(&real, Some(Node { stat: new, contents }));
        Ok(true)
    }

    /// Changes a text file through a function of its contents, which are empty if it is missing.
    pub fn edit(
        &mut self,
        path: impl AsRef<Path>,
        options: &WriteOptions,
        edit: impl FnOnce(&str) -> Planned<String>,
    ) -> Planned<bool> {
        let path = path.as_ref();
        self.expect_file(path);
        let old = self
            .read(path)?
            .map(|bytes| text::decode(&bytes))
            .map(|text| text.ok_or_else(|| format!("{} is not text", path.display())))
            .transpose()?;
        if old.is_none() && self.may_yet_appear() {
            self.doubt(format!("{} does not exist yet; an earlier package or command may create it", path.display()));
        }
        let new = edit(old.as_deref().unwrap_or_default())?;
        if old.is_none() && new.is_empty() { Ok(false) } else { self.write(path, text::encode(&new), options) }
    }

    /// Sends contents to a private temporary file for one script, which finds its path in `$k_tmp`.
    pub fn act_with_file(
        &mut self,
        summary: impl Into<String>,
        blob: &Blob,
        script: impl Into<String>,
        effect: Effect,
    ) {
        self.describe(summary);
        let script = format!("{{ {}\n}}; k_status=$?; k_discard; (exit $k_status)", script.into());
        self.push(transfer(blob, "k_stage \"${TMPDIR:-/var/tmp}\"".into(), format!("{{ {script}; }}")), effect);
    }

    /// Makes a folder exist with these permissions, and its parents with `parents`, if given.
    pub fn make_directory(
        &mut self,
        path: impl AsRef<Path>,
        permissions: &Permissions,
        parents: Option<&Permissions>,
    ) -> Planned {
        let path = path.as_ref();
        self.expect_owner(permissions);
        let (real, node) = self.locate(path, true)?;
        match node {
            Some(node) if node.stat.kind == Kind::Directory => return self.set_permissions(&[&real], permissions),
            Some(_) => return fail(format!("{} exists and is not a directory", path.display())),
            None => {}
        }
        let folder = self.parent_folder(&real, parents)?;
        let fresh = self.fresh(Kind::Directory, &folder);
        let new = self.wanted(&fresh, permissions)?;
        let target = quote_path(&real);
        let mut script = format!("mkdir -m {:o} -- {target}", new.mode);
        if (new.uid, new.gid) != (fresh.uid, fresh.gid) {
            script += &format!(" && chown {} -- {target}", self.owner_word(new.uid, new.gid)?);
        }
        if (new.mode | fresh.mode) > 0o777 {
            script += &format!(" && {}", chmod(new.mode, &target));
        }
        self.act(format!("create the directory {}{}", path.display(), spelled(permissions)), script, Effect::Contained);
        self.world.shadow.replace(&real, Some(Node { stat: new, contents: Contents::Host(real.clone()) }));
        Ok(())
    }

    /// Makes `path` a link to `target`, replacing a link or a file that is there.
    pub fn symlink(
        &mut self,
        path: &Path,
        target: &Path,
        owner: &Permissions,
        parents: Option<&Permissions>,
    ) -> Planned {
        self.expect_owner(owner);
        let (real, node) = self.locate(path, false)?;
        let old = node.and_then(|node| node.stat.target);
        if old.as_deref() == Some(target) {
            return self.set_permissions(&[&real], owner);
        }
        let folder = self.parent_folder(&real, parents)?;
        let fresh = Stat { target: Some(target.to_owned()), ..self.fresh(Kind::Symlink, &folder) };
        let new = self.wanted(&fresh, owner)?;
        let mut script = format!("ln -sfn -- {} {}", quote_path(target), quote_path(&real));
        if (new.uid, new.gid) != (fresh.uid, fresh.gid) {
            script += &format!(" && chown -h {} -- {}", self.owner_word(new.uid, new.gid)?, quote_path(&real));
        }
        let was = old.map(|old| format!(" (was {})", old.display())).unwrap_or_default();
        self.act(format!("link {} to {}{was}", path.display(), target.display()), script, Effect::Contained);
        self.world.shadow.replace(&real, Some(Node { stat: new, contents: Contents::Host(real.clone()) }));
        Ok(())
    }

    /// Removes a path with all that is under it. A link goes, and what it points to stays.
    pub fn remove(&mut self, path: impl AsRef<Path>) -> Planned {
        let path = path.as_ref();
        let (real, node) = self.locate(path, false)?;
        if real.parent().is_none() {
            return fail(format!("refusing to remove {}, which is the root directory", path.display()));
        }
        if let Some(node) = node {
            let what = if node.stat.kind == Kind::Directory { "the directory " } else { "" };
            self.act(
                format!("remove {what}{}", path.display()),
                format!("rm -rf -- {}", quote_path(&real)),
                Effect::Contained,
            );
            self.world.shadow.replace(&real, None);
        }
        Ok(())
    }

    /// Moves `source` to `path`, replacing what is there.
    pub fn rename(&mut self, source: &Path, path: &Path, parents: Option<&Permissions>) -> Planned {
        let (from, to, node) = self.clear_the_way(source, path, parents)?;
        let script = format!("mv -f -- {} {}", quote_path(&from), quote_path(&to));
        self.act(format!("move {} to {}", source.display(), path.display()), script, Effect::Contained);
        self.world.shadow.copy(&from, &to, node, None);
        self.world.shadow.replace(&from, None);
        Ok(())
    }

    /// Copies a folder to `path`, replacing what is there, and gives all of it to `owner`.
    pub fn copy_directory(
        &mut self,
        source: &Path,
        path: &Path,
        owner: Owner,
        parents: Option<&Permissions>,
    ) -> Planned {
        let (from, to, mut node) = self.clear_the_way(source, path, parents)?;
        let (folder, owner_word) = (quote_path(to.with_file_name("")), self.owner_word(owner.0, owner.1)?);
        // The copy is made in a private folder, so that half of one never counts as done.
        let script = format!(
            "k_tmp=$(mktemp -d {folder}/.kmodel.XXXXXX) && cp -a -- {} \"$k_tmp/copy\" && chown -hR {owner_word} -- \"$k_tmp/copy\" \
             && mv -- \"$k_tmp/copy\" {} && k_discard",
            quote_path(&from),
            quote_path(&to)
        );
        self.act(format!("copy {} to {}", source.display(), path.display()), script, Effect::Contained);
        (node.stat.uid, node.stat.gid) = owner;
        self.world.shadow.copy(&from, &to, node, Some(owner));
        Ok(())
    }

    /// Says that a planned action fills the folder `path` with a copy of `source`.
    pub fn foresee_copy(&mut self, source: &Path, path: &Path, owner: Owner, mode: u32) -> Planned {
        let (from, to) = (self.resolve(source)?, self.resolve(path)?);
        let stat =
            Stat { kind: Kind::Directory, mode, uid: owner.0, gid: owner.1, size: 0, target: None, closed: false };
        self.world.shadow.copy(&from, &to, Node { stat, contents: Contents::Host(to.clone()) }, Some(owner));
        // Good enough for a dry run; a real one looks.
        self.world.shadow.unsettle(&to, false);
        Ok(())
    }

    /// Sets the owner and mode of paths that exist. For a link, that is the link's own owner.
    pub fn set_permissions(&mut self, paths: &[&Path], permissions: &Permissions) -> Planned {
        let mut scripts = indexmap::IndexMap::<_, Vec<String>>::new();
        for path in paths {
            let (real, Some(node)) = self.locate(path, false)? else {
                return fail(format!("{} does not exist", path.display()));
            };
            let (old, new) = (&node.stat, self.wanted(&node.stat, permissions)?);
            if *old != new {
                self.describe_permissions(path, old, &new)?;
                let owner = ((old.uid, old.gid) != (new.uid, new.gid))
                    .then(|| self.owner_word(new.uid, new.gid))
                    .transpose()?;
                scripts.entry((old.mode, owner, new.mode)).or_default().push(quote_path(&real));
                self.world.shadow.update(&real, Node { stat: new, ..node });
            }
        }
        for ((old_mode, owner, mode), paths) in scripts {
            for words in paths.chunks(PATHS_PER_COMMAND).map(|paths| paths.join(" ")) {
                let mut commands = Vec::new();
                if let Some(owner) = &owner {
                    // The new owner must never have the old, wider mode.
                    commands.extend((old_mode & !mode != 0).then(|| chmod(old_mode & mode, &words)));
                    commands.push(format!("chown -h {owner} -- {words}"));
                }
                // chown clears the set-id bits.
                commands.extend((old_mode != mode || mode > 0o777).then(|| chmod(mode, &words)));
                self.push(Action::Script(commands.join(" && ")), Effect::Contained);
            }
        }
        Ok(())
    }

    /// Asks ahead about the accounts, along with whatever else is asked.
    pub fn expect_owner(&mut self, permissions: &Permissions) {
        let _ = permissions.user.as_ref().map(|user| self.user(user));
        let _ = permissions.group.as_ref().map(|group| self.group(group));
    }

    fn clear_the_way(
        &mut self,
        source: &Path,
        path: &Path,
        parents: Option<&Permissions>,
    ) -> Planned<(PathBuf, PathBuf, Node)> {
        self.expect(path);
        let (from, Some(node)) = self.locate(source, false)? else {
            return fail(format!("{} does not exist", source.display()));
        };
        let (to, old) = self.locate(path, false)?;
        if from.starts_with(&to) || to.starts_with(&from) {
            return fail(format!("{} and {} are the same, or one holds the other", source.display(), path.display()));
        }
        self.parent_folder(&to, parents)?;
        if old.is_some_and(|old| (old.stat.kind, node.stat.kind) != (Kind::File, Kind::File)) {
            self.remove(&to)?;
        }
        Ok((from, to, node))
    }

    /// The folder that holds `real`, made first if `parents` allows it.
    fn parent_folder(&mut self, real: &Path, parents: Option<&Permissions>) -> Planned<Stat> {
        let Some(folder) = real.parent() else { return fail("the root directory cannot be replaced") };
        if self.lstat(folder)?.is_none() {
            let shown = folder.display();
            match parents {
                Some(permissions) => self.make_directory(folder, permissions, parents)?,
                None if self.may_yet_appear() => {
                    self.doubt(format!("{shown} does not exist yet; an earlier package or command may create it"));
                    let changes = self.draft.changes.len();
                    self.make_directory(folder, &Permissions::default(), Some(&Permissions::default()))?;
                    self.draft.changes.truncate(changes);
                }
                None => return fail(format!("the directory {shown} does not exist; `makedirs: True` would create it")),
            }
        }
        let stat = self.lstat(folder)?.filter(|stat| stat.kind == Kind::Directory);
        stat.ok_or_else(|| format!("{} is not a directory", folder.display()).into())
    }

    /// What the host gives a new entry in `folder`.
    fn fresh(&self, kind: Kind, folder: &Stat) -> Stat {
        let inherited = folder.mode & SET_GROUP_ID;
        let mode = match kind {
            Kind::Directory => 0o755 | inherited,
            Kind::Symlink => 0o777,
            _ => 0o644,
        };
        let gid = if inherited == 0 { self.login().gid } else { folder.gid };
        Stat { kind, mode, uid: self.login().uid, gid, size: 0, target: None, closed: false }
    }

    fn wanted(&mut self, current: &Stat, permissions: &Permissions) -> Planned<Stat> {
        let uid = permissions.user.as_ref().map_or(Ok(current.uid), |user| self.uid(user))?;
        let gid = permissions.group.as_ref().map_or(Ok(current.gid), |group| self.gid(group))?;
        let mode = match (current.kind, permissions.mode) {
            (Kind::Symlink, _) => current.mode,
            (_, Some(mode)) => mode,
            // Someone's set-id program must not come to run as its new owner.
            (Kind::File, None) if (uid, gid) != (current.uid, current.gid) => current.mode & !SET_IDS,
            _ => current.mode,
        };
        Ok(Stat { uid, gid, mode, ..current.clone() })
    }

    fn describe_permissions(&mut self, path: &Path, old: &Stat, new: &Stat) -> Planned {
        let shown = path.display();
        if (old.uid, old.gid) != (new.uid, new.gid) {
            let names =
                [self.user_name(old.uid), self.group_name(old.gid), self.user_name(new.uid), self.group_name(new.gid)];
            let names = names.into_iter().collect::<Planned<Vec<_>>>()?;
            self.describe(format!(
                "change the owner of {shown} from {} to {}",
                names[..2].join(":"),
                names[2..].join(":")
            ));
        }
        if old.mode != new.mode {
            self.describe(format!("change the mode of {shown} from {:04o} to {:04o}", old.mode, new.mode));
        }
        Ok(())
    }

    fn describe_write(
        &mut self,
        path: &Path,
        real: &Path,
        old: Option<&Stat>,
        new: &Stat,
        blob: &Blob,
        options: &WriteOptions,
    ) -> Planned {
        let mut is_public = old.into_iter().chain([new]).all(|stat| stat.mode & 0o004 != 0);
        for folder in real.ancestors().skip(1) {
            is_public &= self.lstat(folder)?.is_some_and(|stat| stat.mode & 0o001 != 0);
        }
        let text = |bytes: &[u8]| str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).map(Arc::<str>::from);
        let diff = if options.hide_diff {
            Err("`show_changes` is off")
        } else if !is_public && !self.site().show_secrets {
            Err("others may not read it")
        } else if blob.size.max(old.map_or(0, |old| old.size)) > SMALL {
            Err("it is large")
        } else {
            let after = if let Place::Host(source) = &blob.place { self.read(source)? } else { blob.bytes().cloned() };
            let before = if old.is_some() { self.read(real)? } else { None };
            match (before.as_deref().map(text), after.as_deref().and_then(text)) {
                (Some(None), _) | (_, None) => Err("it is binary"),
                (old, Some(new)) => Ok(FileChange { path: path.to_owned(), old: old.flatten(), new }),
            }
        };
        let why = diff
            .as_ref()
            .err()
            .filter(|_| !matches!(blob.place, Place::Printed(_)))
            .map(|why| format!("; no diff, because {why}"))
            .unwrap_or_default();
        match old {
            Some(old) => {
                self.describe_permissions(path, old, new)?;
                self.describe(format!("update {}{why}", path.display()));
            }
            None => self.describe(format!("create {}{}{why}", path.display(), spelled(&options.permissions))),
        }
        self.draft.changes.extend(diff.ok().map(Change::File));
        Ok(())
    }
}

/// What was asked for, such as ` (root:adm 0640)`.
fn spelled(permissions: &Permissions) -> String {
    let group = permissions.group.as_ref().map(|group| format!(":{group}")).unwrap_or_default();
    let mode = permissions.mode.map(|mode| format!(" {mode:04o}")).unwrap_or_default();
    match format!("{}{group}{mode}", permissions.user.as_deref().unwrap_or_default()).trim() {
        "" => String::new(),
        all => format!(" ({all})"),
    }
}

/// An action that runs `stage`, fills `$k_tmp` with the blob, and runs `finish`.
fn transfer(blob: &Blob, stage: String, finish: String) -> Action {
    let fill = match &blob.place {
        Place::Memory(bytes) if blob.size <= SMALL => print_bytes(bytes),
        Place::Host(source) => format!("cat -- {}", quote_path(source)),
        Place::Printed(script) => format!("{{ {script}; }}"),
        _ => return Action::Upload { stage, blob: blob.clone(), finish },
    };
    Action::Script(format!("{stage} && {fill} >\"$k_tmp\" && {finish}"))
}
