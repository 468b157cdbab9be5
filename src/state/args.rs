//! Reads a state's arguments as typed values, with errors that point at them.

use std::path::{Component, PathBuf};

use super::chunk::Chunk;
use crate::problem::Problem;
use crate::value::Value;

/// An argument that is null counts as not given, as in Salt.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    pub chunk: &'a Chunk,
}

impl<'a> Args<'a> {
    /// The state's name, which is its id unless it says otherwise.
    pub fn name(&self) -> String {
        self.chunk.name.to_string()
    }

    pub fn value(&self, key: &str) -> Option<&'a Value> {
        self.chunk.args.get(key).filter(|value| !value.is_null())
    }

    /// An error about an argument: `wrong("mode", "must be octal")`.
    pub fn wrong(&self, key: &str, fault: &str) -> Problem {
        let chunk = self.chunk;
        let span = self.value(key).map_or(chunk.span, |value| value.span().or(chunk.span));
        Problem::new(format!("`{key}` of {} {fault}", chunk.full_function()))
            .at(span, format!("in the state `{}`", chunk.id))
    }

    /// Any scalar under `key`, as Python would print it.
    pub fn scalar(&self, key: &str, value: &Value) -> Result<String, Problem> {
        match value.to_text() {
            _ if value.is_container() => Err(self.wrong(key, &format!("must be text, not {}", value.kind()))),
            text if text.contains('\0') => Err(self.wrong(key, "holds a NUL character")),
            text => Ok(text.to_string()),
        }
    }

    pub fn text(&self, key: &str) -> Result<Option<String>, Problem> {
        self.value(key).map(|value| self.scalar(key, value)).transpose()
    }

    /// Like [`Self::text`], but `''` and `False` count as not given too.
    pub fn nonempty(&self, key: &str) -> Result<Option<String>, Problem> {
        let given = |value: &&Value| value.is_truthy() || value.as_int().is_some();
        self.value(key).filter(given).map(|value| self.scalar(key, value)).transpose()
    }

    pub fn required(&self, key: &str) -> Result<String, Problem> {
        self.text(key)?.ok_or_else(|| self.wrong(key, "is required"))
    }

    /// A list of scalars, or a single one.
    pub fn list(&self, key: &str) -> Result<Vec<String>, Problem> {
        self.value(key).map_or(&[][..], Value::one_or_many).iter().map(|item| self.scalar(key, item)).collect()
    }

    /// A map, or a list of maps as Salt also takes it.
    pub fn pairs(&self, key: &str) -> Result<Vec<(String, &'a Value)>, Problem> {
        let maps = self.value(key).map_or(&[][..], Value::one_or_many);
        if maps.iter().any(|map| map.as_map().is_none()) {
            return Err(self.wrong(key, "must be a map or a list of maps"));
        }
        Ok(maps.iter().flat_map(Value::entries).map(|(name, value)| (name.as_str().to_owned(), value)).collect())
    }

    pub fn maybe_flag(&self, key: &str) -> Result<Option<bool>, Problem> {
        let Some(value) = self.value(key) else { return Ok(None) };
        match value.to_text().to_lowercase().as_str() {
            "true" | "1" => Ok(Some(true)),
            "false" | "0" | "" => Ok(Some(false)),
            _ => Err(self.wrong(key, "must be true or false")),
        }
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool, Problem> {
        Ok(self.maybe_flag(key)?.unwrap_or(default))
    }

    pub fn number<T: std::str::FromStr>(&self, key: &str) -> Result<Option<T>, Problem> {
        let parse = |text: String| text.parse().map_err(|_| self.wrong(key, "is not a number that fits here"));
        self.text(key)?.filter(|text| !text.is_empty()).map(parse).transpose()
    }

    /// Permission bits. `644`, `0644` and `'0o644'` are all rw-r--r--.
    pub fn mode(&self, key: &str) -> Result<Option<u32>, Problem> {
        let parse = |text: String| {
            let bits = u32::from_str_radix(text.trim_start_matches("0o"), 8).ok().filter(|bits| *bits <= 0o7777);
            bits.ok_or_else(|| self.wrong(key, "must be octal digits, such as 644"))
        };
        self.nonempty(key)?.map(parse).transpose()
    }

    /// One of a few words.
    pub fn choice(&self, key: &str, words: &[&'static str]) -> Result<Option<&'static str>, Problem> {
        let find = |text: String| {
            let found = words.iter().copied().find(|word| word.eq_ignore_ascii_case(&text));
            found.ok_or_else(|| self.wrong(key, &format!("must be one of: {}", words.join(", "))).suggest(&text, words))
        };
        self.nonempty(key)?.map(find).transpose()
    }

    pub fn path(&self, key: &str) -> Result<Option<PathBuf>, Problem> {
        self.nonempty(key)?.map(|text| self.absolute(key, &text)).transpose()
    }

    /// The name, as an absolute path.
    pub fn name_path(&self) -> Result<PathBuf, Problem> {
        self.absolute("name", &self.name())
    }

    /// The path in `text`, which came from the argument `key`.
    pub fn absolute(&self, key: &str, text: &str) -> Result<PathBuf, Problem> {
        let path: PathBuf = std::path::Path::new(text).components().collect();
        if !path.is_absolute() {
            Err(self.wrong(key, &format!("must be an absolute path, not `{text}`")))
        } else if path.components().next_back() == Some(Component::ParentDir) {
            Err(self.wrong(key, "must not end in `..`"))
        } else {
            Ok(path)
        }
    }

    /// A name for a tool such as `useradd` or `systemctl`, which would take `-x` for an option.
    pub fn word(&self, key: &str, text: String) -> Result<String, Problem> {
        if text.is_empty() || text.starts_with('-') || text.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(self.wrong(key, &format!("must be a plain name, not {text:?}")));
        }
        Ok(text)
    }
}
