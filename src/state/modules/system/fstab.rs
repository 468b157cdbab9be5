//! The lines of `/etc/fstab`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{edit_lines, set_line};
use crate::problem::Problem;
use crate::state::Args;
use crate::state::plan::{Plan, Planned, WriteOptions};

/// The fields, by the names that `match_on` knows.
pub const FIELDS: [&str; 6] = ["device", "name", "fstype", "opts", "dump", "pass_num"];
pub const DEVICE: usize = 0;
pub const FOLDER: usize = 1;
pub const OPTIONS: usize = 3;

/// The fields of a line, with white space escaped.
pub struct Entry(pub [String; 6]);

pub fn path(args: &Args) -> Result<PathBuf, Problem> {
    Ok(args.path("config")?.unwrap_or("/etc/fstab".into()))
}

/// A field as fstab and the kernel spell it.
pub fn escape(field: &str) -> String {
    field.replace(' ', r"\040").replace('\t', r"\011").replace('\n', r"\012")
}

impl Entry {
    pub fn new(fields: [&str; 6]) -> Self {
        Self(fields.map(escape))
    }

    fn parse(line: &str) -> Option<Self> {
        let fields: Vec<_> = line.split_whitespace().collect();
        // mount needs no options, and passes over what follows the last field.
        let is_entry = fields.len() >= OPTIONS && !fields[0].starts_with('#');
        let field = |index| fields.get(index).copied().unwrap_or(if index == OPTIONS { "defaults" } else { "0" });
        is_entry.then(|| Self(std::array::from_fn(|index| field(index).to_owned())))
    }

    pub fn agrees_on(&self, other: &Self, fields: impl IntoIterator<Item = usize>) -> bool {
        fields.into_iter().all(|field| match (field, &self.0[field], &other.0[field]) {
            (OPTIONS, ours, theirs) => ours.split(',').collect::<BTreeSet<_>>() == theirs.split(',').collect(),
            (FOLDER, ours, theirs) => Path::new(ours) == Path::new(theirs),
            (_, ours, theirs) => ours == theirs,
        })
    }

    /// The entry in the file that this one would replace.
    pub fn listed(&self, plan: &mut Plan, file: &Path, keys: &[usize]) -> Planned<Option<Self>> {
        let text = plan.read_text(file)?.unwrap_or_default();
        Ok(text.lines().filter_map(Self::parse).find(|old| self.agrees_on(old, keys.iter().copied())))
    }

    /// Makes this the one entry with its values of the fields `keys`.
    pub fn persist(&self, plan: &mut Plan, file: &Path, keys: &[usize]) -> Planned {
        if self.listed(plan, file, keys)?.is_some_and(|old| self.agrees_on(&old, 0..FIELDS.len())) {
            return Ok(());
        }
        let [device, folder, kind, options, dump, pass] = &self.0;
        let line = format!("{device}\t\t{folder}\t{kind}\t{options}\t{dump} {pass}");
        let is_old = |line: &str| Self::parse(line).is_some_and(|old| self.agrees_on(&old, keys.iter().copied()));
        edit_lines(plan, file, &WriteOptions::default(), |lines| set_line(lines, line, is_old)).map(drop)
    }
}

/// Removes the entries of a folder, or only those with this device.
pub fn remove(plan: &mut Plan, file: &Path, folder: &str, device: Option<&str>) -> Planned {
    let pattern = Entry::new([device.unwrap_or_default(), folder, "", "", "", ""]);
    let is_meant = |entry: Entry| pattern.agrees_on(&entry, device.map(|_| DEVICE).into_iter().chain([FOLDER]));
    let change = |lines: &mut Vec<String>| lines.retain(|line| !Entry::parse(line).is_some_and(is_meant));
    edit_lines(plan, file, &WriteOptions::default(), change).map(drop)
}
