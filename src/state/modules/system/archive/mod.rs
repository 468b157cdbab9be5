//! Archives that are unpacked on a host.
//!
//! The host keeps a record of each: its checksum, and then its listing. While all of that listing
//! is in place, the archive is not fetched again.

mod listing;

use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};

use self::listing::{Format, Members};
use super::query;
use crate::host::probe::Kind;
use crate::host::{capture, print_bytes, quote, quote_path};
use crate::problem::Problem;
use crate::state::blob::Place;
use crate::state::chunk::Chunk;
use crate::state::modules::file::content::{self, Content};
use crate::state::modules::file::{OWNER, permissions};
use crate::state::plan::{Effect, Permissions, Plan, Planned, fail};
use crate::state::{Args, Blob, Function, Parsed, Site, State};

pub const FUNCTIONS: &[Function] = &[Function::new(
    "archive.extracted",
    "A tar or zip archive is unpacked in the folder `name`, unless all of its members are there. \
     A member that would land outside that folder is an error. Both ends need `tar` or `unzip`.",
    read,
)
.takes(&[
    content::SOURCE,
    &[
        ("archive_format", "`tar` or `zip`; by default `zip` for a source that ends in `.zip`."),
        ("options", "Options for `tar` or `unzip`, such as `--strip-components=1`. If they choose among a tar's members, it is unpacked again only once all its files are gone."),
        ("tar_options", "The older name of `options`."),
        ("if_missing", "A path whose existence means that there is nothing to do."),
        ("source_hash_update", "Whether to unpack again unless kmodel has unpacked this very archive there."),
        ("overwrite", "Whether to unpack on every run."),
        ("enforce_toplevel", "Whether the archive must hold a single folder and nothing beside it (true)."),
        ("enforce_ownership_on", "The path that `user` and `group` are for; by default all that is unpacked."),
        ("clean", "Whether to remove the archive's top-level paths before unpacking."),
        ("clean_parent", "Whether to remove the folder `name` before unpacking."),
        ("force", "Whether to remove a file where the archive has a folder, or the reverse, or a link that leads out of `name`."),
        ("keep", "The older name of `keep_source`."),
        ("trim_output", "Accepted; members are never listed."),
        ("use_cmd_unzip", "Accepted; `unzip` is always used."),
    ],
    OWNER,
])
.lacks(
    "password list_options extract_perms skip_files_list_verify use_etag signature source_hash_sig signed_by_any \
     signed_by_all keyring gnupghome sig_backend",
)
.lenient()];

/// Stands for the checksum while the archive is being unpacked.
const UNFINISHED: &str = "unfinished";

struct Extracted {
    folder: PathBuf,
    content: Content,
    format: Format,
    /// A shell word for the host's record.
    record: String,
    owner: Permissions,
    owned: Option<PathBuf>,
    if_missing: Option<PathBuf>,
    follows_checksum: bool,
    overwrite: bool,
    single_folder: bool,
    clean: bool,
    clean_parent: bool,
    force: bool,
}

/// What the host has of an archive's members.
struct Survey {
    is_complete: bool,
    has_files: bool,
    /// The paths that unpacking must not meet.
    in_the_way: Vec<PathBuf>,
}

fn read(args: &Args) -> Parsed {
    let (folder, owned) = (args.name_path()?, args.path("enforce_ownership_on")?);
    if owned.as_ref().is_some_and(|owned| !owned.starts_with(&folder)) {
        return Err(args.wrong("enforce_ownership_on", "must be inside `name`"));
    }
    let format = Format::read(args)?;
    let identity = [&[args.chunk.id.clone(), args.name()], format.selection()].concat();
    let key = hex::encode(&Sha256::digest(identity.join("\0"))[..10]);
    Ok(Box::new(Extracted {
        content: Content::read(args)?.ok_or_else(|| args.wrong("source", "is required"))?,
        record: format!("\"$k_home/archives1/{key}\""),
        owner: Permissions { mode: None, ..permissions(args, "mode")? },
        if_missing: args.path("if_missing")?,
        follows_checksum: args.flag("source_hash_update", false)?,
        overwrite: args.flag("overwrite", false)?,
        single_folder: args.flag("enforce_toplevel", true)?,
        clean: args.flag("clean", false)?,
        clean_parent: args.flag("clean_parent", false)?,
        force: args.flag("force", false)?,
        format,
        folder,
        owned,
    }))
}

impl Extracted {
    fn listing(&self, plan: &mut Plan, blob: &Blob) -> Planned<String> {
        plan.await_turn()?;
        if let Place::Host(path) = &blob.place {
            return query(plan, &self.format.list(&quote_path(path)));
        }
        let list = |command: &str| {
            let mut file = tempfile::NamedTempFile::new()?;
            std::io::copy(&mut blob.open()?, &mut file)?;
            Command::new("sh").args(["-c", command, "sh"]).arg(file.path()).output()
        };
        // Listing takes as long as unpacking, so all hosts share one listing.
        static LISTINGS: std::sync::LazyLock<crate::memo::Memo<String, Result<String, String>>> =
            std::sync::LazyLock::new(Default::default);
        let command = self.format.list("\"$1\"");
        let listed = LISTINGS.get(&format!("{} {command}", hex::encode(blob.digest)), || match list(&command) {
            Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            Ok(output) => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
            Err(error) => Err(error.to_string()),
        });
        listed.or_else(|error| fail(format!("cannot list the archive: {error}")))
    }

    fn survey(&self, plan: &mut Plan, members: &Members) -> Planned<Survey> {
        members.keys().for_each(|member| plan.expect(&self.folder.join(member)));
        let mut survey = Survey { is_complete: true, has_files: false, in_the_way: Vec::new() };
        let root = plan.resolve(&self.folder)?;
        for (member, is_folder) in members {
            let path = self.folder.join(member);
            let found = if *is_folder { plan.stat(&path)? } else { plan.lstat(&path)? };
            let fits = found.map(|found| (found.kind == Kind::Directory) == *is_folder);
            survey.is_complete &= fits == Some(true);
            survey.has_files |= fits == Some(true) && !is_folder;
            // A link, perhaps of an earlier archive, would lead the members under it elsewhere.
            if fits == Some(false) || (*is_folder && !plan.resolve(&path)?.starts_with(&root)) {
                survey.in_the_way.push(path);
            }
        }
        Ok(survey)
    }

    fn top_level(&self, members: &Members) -> Vec<PathBuf> {
        members
            .keys()
            .filter(|member| member.components().count() == 1)
            .map(|member| self.folder.join(member))
            .collect()
    }

    /// The paths that `user` and `group` are for, with all that is under them.
    fn owned(&self, members: &Members) -> Vec<PathBuf> {
        let is_wanted = self.owner.user.is_some() || self.owner.group.is_some();
        let paths = self.owned.clone().map_or_else(|| self.top_level(members), |path| vec![path]);
        if is_wanted { paths } else { Vec::new() }
    }

    fn keep_owner(&self, plan: &mut Plan, members: &Members) -> Planned {
        let mut paths = Vec::new();
        for top in self.owned(members) {
            if plan.lstat(&top)?.is_some_and(|stat| stat.kind == Kind::Directory) {
                paths.extend(plan.descendants(&top)?.into_iter().map(|(path, _)| path));
            }
            paths.push(top);
        }
        plan.set_permissions(&paths.iter().map(PathBuf::as_path).collect::<Vec<&Path>>(), &self.owner)
    }

    fn make_room(&self, plan: &mut Plan, members: &Members, in_the_way: Vec<PathBuf>) -> Planned {
        let doomed = match in_the_way.first() {
            _ if self.clean_parent => vec![self.folder.clone()],
            _ if self.clean => self.top_level(members),
            Some(path) if !self.force => {
                return fail(format!("{} is in the archive's way; `force: True` would remove it", path.display()));
            }
            _ => in_the_way,
        };
        doomed.iter().try_for_each(|path| plan.remove(path))?;
        if plan.is_directory(&self.folder)? {
            return Ok(());
        }
        let owner = Permissions { user: self.owner.user.clone(), ..Permissions::default() };
        plan.make_directory(&self.folder, &owner, Some(&owner))
    }

    fn unpack(&self, plan: &mut Plan, blob: &Blob, record: &str, members: &Members) -> Planned {
        let Permissions { user, group, .. } = &self.owner;
        user.as_ref().map(|user| plan.uid(user)).transpose()?;
        group.as_ref().map(|group| plan.gid(group)).transpose()?;
        let owner = quote(
            [user.clone(), group.as_ref().map(|group| format!(":{group}"))].into_iter().flatten().collect::<String>(),
        );
        let file = if let Place::Host(path) = &blob.place { quote_path(path) } else { "\"$k_tmp\"".to_owned() };
        let mut steps = vec![
            format!("k_folder \"$k_home/archives1\" && echo {UNFINISHED} >{}", self.record),
            format!("( cd -- {} && {} )", quote_path(&self.folder), self.format.unpack(&file)),
        ];
        steps.extend(self.owned(members).iter().map(|path| format!("chown -hR {owner} -- {}", quote_path(path))));
        steps.push(format!("{} >{}", print_bytes(record.as_bytes()), self.record));
        let summary = format!("unpack {} paths in {}", members.len(), self.folder.display());
        match blob.place {
            Place::Host(_) => plan.act(summary, capture(&steps.join(" && ")), Effect::Installs),
            _ => plan.act_with_file(summary, blob, capture(&steps.join(" && ")), Effect::Installs),
        }
        self.top_level(members).iter().for_each(|path| plan.unsettle(path));
        Ok(())
    }
}

impl State for Extracted {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let marker = self.if_missing.as_ref().map(|path| plan.stat(path)).transpose();
        let record = plan.stable_probe(&format!("exec cat {}", self.record))?.text();
        let (recorded, recorded_listing) = record.split_once('\n').unwrap_or((&record, ""));
        if marker?.flatten().is_some() && recorded != UNFINISHED {
            return Ok(());
        }
        let checksum = match self.content.checksum(plan)? {
            Some(checksum) => checksum.hex,
            None => hex::encode(self.content.load(plan)?.digest),
        };
        let is_due = self.overwrite || recorded == UNFINISHED || (self.follows_checksum && recorded != checksum);
        let listing = if recorded == checksum {
            recorded_listing.to_owned()
        } else {
            let blob = self.content.load(plan)?;
            self.listing(plan, &blob)?
        };
        let members = self.format.members(&listing)?;
        let is_single_folder = self.top_level(&members).len() <= 1 && members.values().next() != Some(&false);
        if self.single_folder && !is_single_folder {
            return fail("the archive does not hold a single folder; `enforce_toplevel: False` allows that");
        }
        let Survey { is_complete, has_files, in_the_way } = self.survey(plan, &members)?;
        // The listing cannot tell which members a selection leaves out, so there the record decides.
        let is_selected = !self.format.selection().is_empty() && recorded == checksum && has_files;
        if (is_complete || is_selected) && !is_due {
            return self.keep_owner(plan, &members);
        }
        let blob = self.content.load(plan)?;
        self.make_room(plan, &members, in_the_way)?;
        self.unpack(plan, &blob, &format!("{checksum}\n{listing}"), &members)
    }

    fn files(&self, site: &Site, chunk: &Chunk) -> Result<Vec<(PathBuf, Blob)>, Problem> {
        self.content.offline(site, chunk).map(|_| Vec::new())
    }
}
