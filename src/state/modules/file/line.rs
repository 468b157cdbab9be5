//! One line of a file.

use std::path::PathBuf;

use super::{OWNER, SHOW_CHANGES, hides_diff, is_match, must_exist, permissions, regex};
use crate::state::plan::{Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Function, Parsed, State};
use crate::template::PythonRegex;

pub const LINE: Function = Function::new("file.line", "Adds, replaces or deletes one line of a file.", read).takes(&[
    &[
        ("content", "The line."),
        ("mode", "`ensure`, `insert`, `replace` or `delete`."),
        ("match", "Text or a regular expression that finds the line to replace or delete; by default `content`."),
        ("before", "Finds the one line that is to follow it."),
        ("after", "Finds the one line that it is to follow."),
        ("location", "`start` or `end`, for `insert`."),
        ("indent", "Whether the line takes its neighbour's indentation (true)."),
        ("create", "Whether to create a missing file."),
        ("file_mode", "The file's mode."),
        ("backup", "Whether to keep the old file in kmodel's folder on the host."),
        ("quiet", "Accepted; as in Salt, a missing file fails all the same."),
    ],
    OWNER,
    SHOW_CHANGES,
]);

/// Finds lines that hold a text, or that it matches as a regular expression.
struct Finder(String, Option<PythonRegex>);

impl Finder {
    fn all(&self, lines: &[String]) -> Planned<Vec<usize>> {
        let mut found = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            if line.contains(&self.0) || self.1.as_ref().map_or(Ok(false), |regex| is_match(regex, line))? {
                found.push(index);
            }
        }
        Ok(found)
    }

    fn only(&self, lines: &[String]) -> Planned<usize> {
        match self.all(lines)?[..] {
            [index] => Ok(index),
            ref found => fail(format!("`{}` must match one line, and matches {}", self.0, found.len())),
        }
    }
}

struct Line {
    path: PathBuf,
    mode: &'static str,
    content: String,
    matching: Option<Finder>,
    before: Option<Finder>,
    after: Option<Finder>,
    location: Option<&'static str>,
    indent: bool,
    create: bool,
    options: WriteOptions,
}

fn read(args: &Args) -> Parsed {
    let mode = args
        .choice("mode", &["ensure", "insert", "replace", "delete"])?
        .ok_or_else(|| args.wrong("mode", "is required"))?;
    let finder = |key| {
        args.nonempty(key)
            .map(|text| text.map(|text| Finder(text.clone(), regex(args, key, &format!("(?s){text}")).ok())))
    };
    let (before, after, location) = (finder("before")?, finder("after")?, args.choice("location", &["start", "end"])?);
    let is_placed = before.is_some() || after.is_some();
    if (mode == "ensure" || (mode == "insert" && location.is_none())) && !is_placed {
        return Err(args.wrong("mode", &format!("is `{mode}`, which needs `before` or `after`")));
    }
    let content = if mode == "delete" { String::new() } else { args.required("content")? };
    Ok(Box::new(Line {
        path: args.name_path()?,
        mode,
        content: content.trim_end_matches(['\r', '\n']).to_owned(),
        matching: finder("match")?.or(finder("content")?.filter(|_| !is_placed)),
        before,
        after,
        location: location.filter(|_| mode == "insert"),
        indent: args.flag("indent", true)?,
        create: args.flag("create", false)?,
        options: WriteOptions {
            hide_diff: hides_diff(args)?,
            archive: args.flag("backup", false)?,
            ..permissions(args, "file_mode")?.into()
        },
    }))
}

impl Line {
    fn like(&self, neighbour: Option<&String>) -> String {
        match neighbour.filter(|_| self.indent) {
            Some(line) => {
                line.chars().take_while(|c| matches!(c, ' ' | '\t')).chain(self.content.trim_start().chars()).collect()
            }
            None => self.content.clone(),
        }
    }

    fn is(&self, line: Option<&String>) -> bool {
        line.is_some_and(|line| {
            *line == self.content || (self.indent && line.trim_start() == self.content.trim_start())
        })
    }

    fn change(&self, lines: &mut Vec<String>) -> Planned {
        if matches!(self.mode, "replace" | "delete") {
            let found = self.matching.as_ref().map_or(Ok(Vec::new()), |finder| finder.all(lines))?;
            match found.first() {
                Some(&first) if self.mode == "replace" => lines[first] = self.like(lines.get(first)),
                _ => found.iter().rev().for_each(|index| _ = lines.remove(*index)),
            }
            return Ok(());
        }
        let anchor = |finder: &Option<Finder>| {
            finder.as_ref().filter(|_| self.location.is_none()).map(|finder| finder.only(lines)).transpose()
        };
        let at = |index: Option<usize>| index.and_then(|index| lines.get(index));
        // Where the line goes, where it would be already, and whose indentation it takes.
        let (position, present, model) = match (anchor(&self.after)?, anchor(&self.before)?) {
            (Some(after), Some(before)) if self.mode == "ensure" => match before.checked_sub(after) {
                _ if lines.iter().any(|line| self.is(Some(line))) => return Ok(()),
                Some(1) => (before, None, Some(after)),
                Some(2) => {
                    lines[after + 1] = self.like(lines.get(after));
                    return Ok(());
                }
                _ => return fail("more than one line stands between `after` and `before`"),
            },
            (_, Some(before)) if self.mode == "ensure" => (before, before.checked_sub(1), before.checked_sub(1)),
            (_, Some(before)) => (before, before.checked_sub(1), Some(before)),
            (Some(after), None) => (after + 1, Some(after + 1), Some(after)),
            (None, None) if self.location == Some("start") => (0, Some(0), None),
            (None, None) => (lines.len(), lines.len().checked_sub(1), None),
        };
        if !self.is(at(present)) {
            lines.insert(position, self.like(at(model)));
        }
        Ok(())
    }

    fn edited(&self, file: &str) -> Planned<String> {
        let old: Vec<_> = file.lines().map(str::to_owned).collect();
        let mut lines = old.clone();
        self.change(&mut lines)?;
        let newline = if file.contains("\r\n") { "\r\n" } else { "\n" };
        Ok(if lines == old { file.to_owned() } else { lines.iter().flat_map(|line| [line, newline]).collect() })
    }
}

impl State for Line {
    fn plan(&self, plan: &mut Plan) -> Planned {
        if !self.create {
            must_exist(plan, &self.path)?;
        }
        plan.edit(&self.path, &self.options, |file| self.edited(file)).map(drop)
    }
}
