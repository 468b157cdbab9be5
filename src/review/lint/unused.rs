//! Classes that no node includes, and `_param`s that nothing reads.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashSet;

use crate::folders::FORMULAS;
use crate::model::{Class, Lineage, Model};
use crate::problem::{MAX_HINTS, Problem};
use crate::template::Templates;
use crate::value::{Text, Value};

const PARAMS: &str = "_param";

/// The model's files by path.
type Files = BTreeMap<String, Arc<Class>>;

/// Whether a file is in a folder that the model borrows, such as a submodule. A library has more than one model needs.
fn is_borrowed(model: &Model, path: &str) -> bool {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    let real = |path: &str| model.tree.disk_path(path).ok().flatten();
    path.split_once('/').is_some_and(|(top, _)| top == FORMULAS)
        || folders.any(|folder| model.tree.kind(&format!("{folder}/.git")).is_some())
        || real(path).zip(real("")).is_some_and(|(file, root)| file != root.join(path))
}

/// One finding for each outermost folder without a used class, and for each unused class beside used ones.
pub fn classes(model: &Model, files: &Files, used: &BTreeSet<String>) -> Vec<Problem> {
    let mut named = HashSet::default();
    for class in used.iter().map(|path| &files[path]) {
        // Mirantis lists the classes of nodes that are yet to be generated among its parameters.
        class.file.parameters.value.each_scalar(&mut |_, scalar| named.extend(scalar.as_str()));
    }
    let has_used = |folder: &str| used.range(folder.to_owned()..).next().is_some_and(|path| path.starts_with(folder));
    let mut unused: BTreeMap<&str, Vec<&Class>> = BTreeMap::new();
    for (path, class) in
        files.iter().filter(|(path, class)| !used.contains(*path) && !named.contains(class.name.as_str()))
    {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..=end]);
        unused.entry(folders.find(|folder| !has_used(folder)).unwrap_or(path)).or_default().push(class);
    }
    let finding = |(place, classes): (&str, Vec<&Class>)| {
        let message = match classes[..] {
            [only] => format!("no node includes the class `{}`", only.name),
            _ => format!("no node includes any of the {} classes in {place}", classes.len()),
        };
        Problem::warning(message).rule("unused-class").at(classes[0].file.span, "")
    };
    unused.into_iter().filter(|(_, classes)| !is_borrowed(model, &classes[0].path)).map(finding).collect()
}

/// The `_param`s that a node reads through references whose paths hold references.
pub fn computed_params(model: &Model, lineage: &Lineage) -> Vec<Text> {
    if !lineage.members.iter().any(|member| member.class.file.has_computed_paths) {
        return Vec::new();
    }
    let name = |path: &str| match model.settings.syntax.keys(path).collect::<Vec<_>>()[..] {
        [PARAMS, name, ..] => Some(name.into()),
        _ => None,
    };
    model.inspect(lineage, |resolver| resolver.references()).iter().filter_map(|(_, path, _)| name(path)).collect()
}

pub fn params(
    model: &Model,
    files: &Files,
    used: &BTreeSet<String>,
    computed: &BTreeSet<Text>,
    templates: &Templates,
) -> Result<Vec<Problem>, Problem> {
    let syntax = &model.settings.syntax;
    let (mut read, whole) = (HashSet::default(), format!("{}{PARAMS}{}", syntax.reference.0, syntax.reference.1));
    let is_part_of_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let mut reads_all = false;
    for class in files.values() {
        class.file.written.each_scalar(&mut |_, scalar: &Value| {
            let text = scalar.as_str().unwrap_or_default();
            reads_all |= text.contains(&whole);
            let rests = text.split(PARAMS).skip(1).filter_map(|rest| rest.strip_prefix(syntax.delimiter.as_str()));
            read.extend(rests.filter_map(|rest| rest.split(|c| !is_part_of_name(c)).next()));
        });
    }
    // A template can take `_param` apart in any way, so each word of one that names it counts.
    let texts = templates.roots().mentioning(PARAMS)?;
    read.extend(texts.flat_map(|text| text.split(|c| !is_part_of_name(c) || c == '.')));
    let (mut problems, sorted) = (Vec::new(), BTreeSet::from_iter(&read));
    let mut reported = HashSet::default();
    for class in used.iter().map(|path| &files[path]).filter(|_| !reads_all) {
        for (key, _) in class.file.parameters.value.get(PARAMS).into_iter().flat_map(Value::entries) {
            let name = crate::model::file::Rule::of(key, syntax).1;
            let is_read = read.contains(name) || computed.contains(name) || !name.chars().all(is_part_of_name);
            if !is_read && !is_borrowed(model, &class.path) && reported.insert(name) {
                let problem = Problem::warning(format!("nothing reads `{PARAMS}{}{name}`", syntax.delimiter));
                let problem = problem.rule("unused-param").at(key.span(), "set here");
                problems.push(if problems.len() < MAX_HINTS { problem.suggest(name, &sorted) } else { problem });
            }
        }
    }
    Ok(problems)
}
