//! Changes the secrets in a model's files, and not one other byte.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::folders::{AUTHORITIES, FORMULAS};
use crate::model::Model;
use crate::problem::{Problem, Problems};
use crate::save;
use crate::sealed::{self, Sealed};
use crate::source::{Source, Span};
use crate::value::{Key, Value};
use crate::yaml::{self, Dialect};

/// A YAML file that is about to be changed.
pub struct SecretFile {
    path: PathBuf,
    source: &'static Source,
}

impl SecretFile {
    pub fn read(path: &Path) -> Result<SecretFile, Problem> {
        Ok(SecretFile { path: path.to_owned(), source: Source::read(path)? })
    }

    /// The classes, nodes and authorities that hold a sealed value.
    pub fn all(model: &Model) -> Result<Vec<SecretFile>, Problem> {
        let (tree, mut seen, mut files) = (&model.tree, BTreeSet::new(), Vec::new());
        for folder in [&model.settings.classes_folder, &model.settings.nodes_folder, AUTHORITIES, FORMULAS] {
            let paths = tree.kind(folder).map(|_| tree.walk(folder, &|name| name.starts_with('.'))).transpose()?;
            for name in paths.into_iter().flatten().filter(|name| name.ends_with(".yml") || name.ends_with(".yaml")) {
                let (source, path) =
                    (tree.source(&name)?, tree.disk_path(&name).map_err(|error| tree.unreadable(&name, &error))?);
                let path = path.filter(|path| sealed::is_in(source.text) && seen.insert(path.clone()));
                files.extend(path.map(|path| SecretFile { path, source }));
            }
        }
        Ok(files)
    }

    pub fn value(&self) -> Result<Value, Problem> {
        Ok(yaml::load(self.source, Dialect::Model)?.value)
    }

    /// The value at `key`, which may leave out `parameters:`.
    pub fn lookup(&self, key: &str) -> Result<Value, Problem> {
        let whole = self.value()?;
        let found = whole.get("parameters").and_then(|parameters| parameters.lookup(key)).or_else(|| whole.lookup(key));
        found.cloned().ok_or_else(|| {
            let mut keys = Vec::new();
            whole.each_scalar(&mut |path, _| {
                keys.push(path.iter().skip(1).map(|key| key.as_str()).collect::<Vec<_>>().join(":"))
            });
            Problem::new(format!("{} does not set `{key}`", self.source.name)).suggest(key, keys)
        })
    }

    /// Like [`SecretFile::lookup`], for a value that a secret can replace.
    pub fn scalar(&self, key: &str) -> Result<Value, Problem> {
        match self.lookup(key)? {
            value if value.is_container() => Err(value.expected("a secret", "text").help("name each value in it")),
            value if value.is_null() => {
                Err(value.expected("a secret", "text").help("write `''` for a value that is still to be given"))
            }
            value => Ok(value),
        }
    }

    /// Puts the sealed value `token` in the place of the scalar `old`, for [`SecretFile::save`] to write.
    pub fn put(&mut self, old: &Value, token: &str) -> Result<(), Problem> {
        let (text, Range { mut start, end }) = (self.source.text, old.span().range());
        let before = text[..start].trim_end();
        let header =
            before.rfind(['|', '>']).filter(|at| before[at + 1..].bytes().all(|byte| b"+-123456789".contains(&byte)));
        start = header.unwrap_or(start);
        let end = start + text[start..end].trim_end().len();
        let changed = format!("{}'{token}'{}", &text[..start], &text[end..]);

        // The splice must have changed this value, and any alias of it, and nothing else.
        let expected = self.value()?.map_scalars(&mut |_: &[&Key], it| (it.span() == old.span()).then(|| token.into()));
        if yaml::load_text(&changed, Dialect::Model).ok() != Some(expected) {
            return Err(Problem::new("this value is written in a form that cannot be replaced in place")
                .at(old.span(), "here")
                .help("pipe it into `kmodel secret encrypt`, and paste the result"));
        }
        self.source = Source::register(self.source.name, changed);
        Ok(())
    }

    pub fn save(&self) -> Result<(), Problem> {
        self.write(self.source.text)
    }

    fn write(&self, text: &str) -> Result<(), Problem> {
        let had_mark = std::fs::read(&self.path).is_ok_and(|bytes| bytes.starts_with("\u{feff}".as_bytes()));
        save::replace(&self.path, &format!("{}{text}", if had_mark { "\u{feff}" } else { "" }))
    }
}

/// Replaces the sealed values for which `change` gives a new one, and counts them. If one fails, no file is changed.
pub fn rewrite(
    files: &[SecretFile],
    change: impl Fn(Sealed<'_>) -> Result<Option<String>, Problem>,
) -> Result<usize, Problems> {
    let (mut count, mut errors, mut changed) = (0, Problems::default(), Vec::new());
    for file in files {
        let text = sealed::replace(file.source.text, |range, sealed| {
            let place: Span = file.source.span(range);
            change(sealed)
                .inspect(|new| count += usize::from(new.is_some()))
                .map_err(|problem| problem.at(place, "here"))
        });
        changed.extend(
            text.map_err(|problem| errors.push(problem))
                .ok()
                .filter(|text| text != file.source.text)
                .map(|text| (file, text)),
        );
    }
    errors.or_ok(())?;
    changed.iter().try_for_each(|(file, text)| file.write(text))?;
    Ok(count)
}
