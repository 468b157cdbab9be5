//! A copy of a folder of the states tree.

use std::path::{Path, PathBuf};

use super::content::{self, Content};
use super::directory::{CLEAN, Patterns, clean, reads_clean};
use super::{MAKEDIRS, OWNER, SHOW_CHANGES, hides_diff, permissions, permissions_or_keep};
use crate::host::probe::Kind;
use crate::problem::Problem;
use crate::state::chunk::Chunk;
use crate::state::plan::{Halt, Permissions, Plan, Planned, WriteOptions};
use crate::state::{Args, Blob, Function, Parsed, Site, State};

pub const RECURSE: Function =
    Function::new("file.recurse", "A directory holds the files of a `salt://` directory.", read)
        .takes(&[
            &[
                ("source", "A `salt://` directory. Of a list, the first that holds files."),
                ("dir_mode", "The mode of directories."),
                ("file_mode", "The mode of files, or `keep` for that of each source."),
                ("replace", "Whether to replace the contents of files that exist (true)."),
                ("include_pat", "The only relative paths to copy: globs, or regular expressions after `E@`."),
                ("maxdepth", "How many levels of subdirectories to copy."),
                ("include_empty", "Accepted; like git, the states tree has no empty directories."),
                ("keep_source", "Accepted; nothing is cached on the host."),
            ],
            content::TEMPLATE,
            OWNER,
            CLEAN,
            MAKEDIRS,
            SHOW_CHANGES,
        ])
        .lacks("mode sym_mode keep_symlinks force_symlinks merge backup")
        .lenient();

struct Recurse {
    path: PathBuf,
    sources: Vec<String>,
    template: Option<&'static str>,
    folders: Permissions,
    options: WriteOptions,
    keeps_modes: bool,
    included: Patterns,
    excluded: Patterns,
    max_depth: usize,
    replace: bool,
    clean: bool,
}

fn read(args: &Args) -> Parsed {
    let folder =
        |source: &String| Some(source.strip_prefix("salt://")?.split('?').next()?.trim_matches('/').to_owned());
    let sources: Option<Vec<_>> = args.list("source")?.iter().map(folder).collect();
    let (files, keeps_modes) = permissions_or_keep(args, "file_mode")?;
    Ok(Box::new(Recurse {
        path: args.name_path()?,
        sources: sources
            .filter(|sources| !sources.is_empty())
            .ok_or_else(|| args.wrong("source", "must be a salt:// directory"))?,
        template: args.choice("template", &["jinja", "tera"])?,
        folders: permissions(args, "dir_mode")?,
        options: WriteOptions { hide_diff: hides_diff(args)?, ..files.into() },
        keeps_modes,
        included: Patterns::read(args, "include_pat")?,
        excluded: Patterns::read(args, "exclude_pat")?,
        max_depth: args.number("maxdepth")?.unwrap_or(usize::MAX),
        replace: args.flag("replace", true)?,
        clean: reads_clean(args)?,
    }))
}

impl Recurse {
    /// Each file's path on the host, and its source.
    fn listing(&self, site: &Site) -> Result<Vec<(PathBuf, Content)>, Problem> {
        for folder in &self.sources {
            let files = site.sources.files_under(folder)?;
            if files.is_empty() {
                continue;
            }
            let is_wanted = |relative: &&String| {
                let relative = Path::new(relative);
                let is_included = self.included.is_empty() || self.included.matches(relative);
                is_included && !self.excluded.matches(relative) && relative.components().count() - 1 <= self.max_depth
            };
            let content = |relative: &String| {
                Content::of_salt_path(&crate::tree::join(folder, relative), self.template, &self.path.join(relative))
            };
            return Ok(files
                .iter()
                .filter(is_wanted)
                .map(|relative| (self.path.join(relative), content(relative)))
                .collect());
        }
        Err(Problem::new(format!("no states folder holds files under salt://{}", self.sources.join(" or salt://"))))
    }

    fn plan_file(&self, plan: &mut Plan, path: &Path, content: &Content) -> Planned {
        let folders: Vec<_> = path.ancestors().skip(1).take_while(|folder| *folder != self.path).collect();
        for folder in folders.into_iter().rev() {
            plan.make_directory(folder, &self.folders, None)?;
        }
        let options = if self.keeps_modes { &content.with_own_mode(plan, &self.options)? } else { &self.options };
        match plan.lstat(path)?.map(|stat| stat.kind) {
            Some(Kind::Directory) if self.clean => plan.remove(path)?,
            Some(Kind::File) if !self.replace => return plan.set_permissions(&[path], &options.permissions),
            _ => {}
        }
        let contents = content.load(plan)?;
        plan.write(path, contents, options).map(drop)
    }
}

impl State for Recurse {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let listing = self.listing(plan.site())?;
        listing.iter().for_each(|(path, _)| plan.expect_file(path));
        plan.make_directory(&self.path, &self.folders, Some(&self.folders))?;
        // Going on past a question gathers those of all files into one round trip.
        let mut planned = Ok(());
        for (path, content) in &listing {
            match self.plan_file(plan, path, content) {
                Err(Halt::Wait) => planned = Err(Halt::Wait),
                other if planned.is_ok() => other?,
                _ => {}
            }
        }
        planned?;
        if self.clean { clean(plan, &self.path, &self.excluded) } else { Ok(()) }
    }

    fn files(&self, site: &Site, chunk: &Chunk) -> Result<Vec<(PathBuf, Blob)>, Problem> {
        let mut files = Vec::new();
        for (path, content) in self.listing(site).map_err(|problem| problem.at(chunk.span, "in this state"))? {
            files.extend(content.offline(site, chunk)?.map(|blob| (path, blob)));
        }
        Ok(files)
    }

    fn paths(&self, site: &Site) -> Result<Vec<PathBuf>, Problem> {
        Ok(self.listing(site)?.into_iter().map(|(path, _)| path).collect())
    }
}
