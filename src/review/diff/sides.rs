//! The two versions of a model that revisions name.

use std::io;
use std::sync::Arc;

use crate::model::{Location, Model};
use crate::problem::Problem;
use crate::tree::git::Repository;
use crate::tree::{Revision, Tree};

pub struct Sides {
    pub old: &'static Model,
    pub new: &'static Model,
    /// Such as `main → work tree`.
    pub title: String,
    pub(super) revisions: Vec<Arc<Revision>>,
}

impl Sides {
    /// Reads `revisions` as `git diff` does: none, `REV`, `A B`, `A..B` or `A...B`.
    pub fn open(location: &Location, revisions: &[String]) -> Result<Sides, Problem> {
        let folder = Arc::new(location.tree()?);
        let failed = |error: io::Error| Problem::new(format!("cannot compare revisions: {error}"));
        let repository = Arc::new(Repository::around(folder.root()).map_err(failed)?);
        let (old_name, new_name, from_fork) = ends(revisions);
        let commit = |name: &str| {
            repository.commit(name).map_err(|error| match name {
                "HEAD" => Problem::new("there is no commit to compare with yet").note(error.to_string()),
                _ => Problem::new(format!("`{name}` is not a commit")).note(error.to_string()).help("`-t` names nodes"),
            })
        };
        let commits = || {
            let (old, new) = (commit(old_name)?, new_name.map(commit).transpose()?);
            let Some(new_id) = new.as_ref().filter(|_| from_fork) else { return Ok((old, new)) };
            let fork = repository.ask(&["merge-base", &old, new_id]).map_err(|_| {
                Problem::new(format!("`{}` has no common ancestor", revisions[0]))
                    .help("a shallow clone needs more history")
            })?;
            Ok::<_, Problem>((fork.trim_end().to_owned(), new))
        };
        let (commits, ignored) = rayon::join(commits, || Revision::ignored(&repository));
        let ((old, new), ignored) = (commits?, ignored.map_err(failed)?);
        let side = |commit: Option<&str>, name: &str| {
            let revision =
                commit.map(|commit| Revision::open(&repository, commit, folder.clone(), &ignored).map(Arc::new));
            let revision = revision.transpose().map_err(failed)?;
            let tree = revision.clone().map_or(folder.clone() as Arc<dyn Tree>, |revision| revision);
            let model = location.settings(&*tree).and_then(|settings| Model::or_empty(tree, settings));
            Ok::<_, Problem>((model.map_err(|problem| problem.note(format!("in {name}")))?, revision))
        };
        let new_name = new_name.unwrap_or("the work tree");
        let (old, new) = rayon::join(|| side(Some(&old), old_name), || side(new.as_deref(), new_name));
        let ((mut old, before), (new, after)) = (old?, new?);
        old.share_files_with(&new);
        let title = if from_fork { revisions[0].clone() } else { format!("{old_name} → {new_name}") };
        Ok(Sides {
            old: Box::leak(Box::new(old)),
            new: Box::leak(Box::new(new)),
            title,
            revisions: before.into_iter().chain(after).collect(),
        })
    }
}

/// The old revision, the new one unless it is the work tree, and whether the old side is where they fork.
fn ends(revisions: &[String]) -> (&str, Option<&str>, bool) {
    fn or_head(name: &str) -> &str {
        if name.is_empty() { "HEAD" } else { name }
    }
    match revisions {
        [] => ("HEAD", None, false),
        [range] => match (range.split_once("..."), range.split_once("..")) {
            (Some((old, new)), _) => (or_head(old), Some(or_head(new)), true),
            (_, Some((old, new))) => (or_head(old), Some(or_head(new)), false),
            _ => (range, None, false),
        },
        [old, new, ..] => (old, Some(new), false),
    }
}
