//! What templates name and kmodel lacks, found without rendering them.

use super::frame::Frame;
use super::pipeline::{Engine, Pipeline};
use super::{Roots, Templates, calls, jinja};
use crate::problem::Problem;
use crate::source::Span;

/// The `salt` calls and filters that a formula's files name and that do not exist, in any branch.
/// `formula` is a folder or an SLS file at the top of the state folders, such as `linux`.
pub fn missing_from(templates: &Templates, formula: &str) -> Vec<Problem> {
    let roots = &templates.roots;
    let below = roots.files_under(formula).unwrap_or_default().into_iter().map(|path| format!("{formula}/{path}"));
    let paths = below.chain([format!("{formula}.sls")]);
    let files: Vec<_> = paths.filter_map(|path| Some((roots.source(&path).ok()??, path))).collect();
    // Only a state tells which engine a managed file is for, and Tera has filters of its own.
    let uses_tera = files.iter().any(|(source, path)| {
        path.ends_with(".sls") && (source.text.starts_with("#!tera") || source.text.contains("template: tera"))
    });
    let mut problems = Vec::new();
    for (source, path) in files {
        let is_surely_jinja = path.ends_with(".sls") || path.ends_with(".jinja") || source.text.contains("salt[");
        let could_be_jinja = is_surely_jinja || (!uses_tera && !path.ends_with(".tera") && source.text.contains("{%"));
        let is_jinja = Pipeline::of(source.text, "jinja").is_ok_and(|pipeline| pipeline.engine == Some(Engine::Jinja));
        // A file that is not valid Jinja is either no template or fails by itself when it is used.
        if let Some(Ok(prepared)) = (could_be_jinja && is_jinja).then(|| templates.jinja.prepare(source, None)) {
            problems.extend(prepared.uses().filter_map(|(is_filter, name, span)| lack(roots, is_filter, name, span)));
        }
    }
    problems
}

pub(super) fn lack_in_frame(is_filter: bool, name: &str, span: Span) -> Option<Problem> {
    lack(&Frame::current().ok()?.renderer.templates().roots, is_filter, name, span)
}

fn lack(roots: &Roots, is_filter: bool, name: &str, span: Span) -> Option<Problem> {
    let problem = match is_filter {
        true if jinja::filter_names().all(|known| known != name) => {
            Problem::new(format!("there is no filter `{name}`")).suggest(name, jinja::filter_names())
        }
        false if !calls::exists(roots, name) => calls::missing(name),
        _ => return None,
    };
    Some(problem.at(span, "here"))
}
