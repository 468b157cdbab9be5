//! The text between two marker lines of a file.

use std::path::PathBuf;

use super::append::{SOURCES, sources};
use super::content::{self, Content};
use super::{BACKUP, SHOW_CHANGES, editing, is_match, must_exist, regex, terminated};
use crate::state::plan::{Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Function, Parsed, State};
use crate::template::PythonRegex;

pub const BLOCKREPLACE: Function =
    Function::new("file.blockreplace", "The text between two markers in a file is this.", read)
        .takes(&[
            &[
                ("marker_start", "Text in the line before the block (`#-- start managed zone --`)."),
                ("marker_end", "Text in the line after it (`#-- end managed zone --`)."),
                ("content", "The block. The text of `source` follows it."),
                ("append_if_not_found", "Whether to add a missing block at the end."),
                ("prepend_if_not_found", "Whether to add it at the start."),
                ("insert_before_match", "A regular expression for the line before which to add it."),
                ("insert_after_match", "A regular expression for the line after which to add it."),
                ("append_newline", "Whether to add a line break after the block; by default only if it has none."),
            ],
            content::SOURCE,
            SOURCES,
            content::TEMPLATE,
            BACKUP,
            SHOW_CHANGES,
        ])
        .lacks("source_hashes");

/// Where a missing block goes.
enum Place {
    Start,
    End,
    /// So many lines after the first that matches.
    Near(PythonRegex, usize),
}

struct Block {
    path: PathBuf,
    start: String,
    end: String,
    content: String,
    sources: Vec<Content>,
    place: Option<Place>,
    append_newline: Option<bool>,
    options: WriteOptions,
}

fn read(args: &Args) -> Parsed {
    let near = |key, offset| {
        args.nonempty(key)?.map(|text| regex(args, key, &text).map(|regex| Place::Near(regex, offset))).transpose()
    };
    let places = [
        args.flag("append_if_not_found", false)?.then_some(Place::End),
        args.flag("prepend_if_not_found", false)?.then_some(Place::Start),
        near("insert_before_match", 0)?,
        near("insert_after_match", 1)?,
    ];
    if places.iter().flatten().count() > 1 {
        return Err(args.wrong("append_if_not_found", "and the other places for a missing block exclude each other"));
    }
    Ok(Box::new(Block {
        path: args.name_path()?,
        start: args.nonempty("marker_start")?.unwrap_or("#-- start managed zone --".into()),
        end: args.nonempty("marker_end")?.unwrap_or("#-- end managed zone --".into()),
        content: args.text("content")?.unwrap_or_default(),
        sources: sources(args)?,
        place: places.into_iter().flatten().next(),
        append_newline: args.maybe_flag("append_newline")?,
        options: editing(args)?,
    }))
}

impl Block {
    fn edited(&self, file: &str, content: &str) -> Planned<String> {
        let lines: Vec<_> = file.split_inclusive('\n').collect();
        let newline = if lines.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
        let mut block = content.replace("\r\n", "\n").replace('\n', newline);
        if self.append_newline.unwrap_or(!content.ends_with('\n')) {
            block += newline;
        }
        let (mut edited, mut inside, mut found) = (String::new(), false, false);
        for line in &lines {
            if let Some(end) = line.find(&self.end).filter(|_| inside) {
                edited.extend([&block, line[end..].trim_end_matches(['\r', '\n']), newline]);
                (inside, found) = (false, true);
            } else if !inside {
                edited += line;
                inside = line.contains(&self.start);
            }
        }
        if inside {
            return fail(format!("{} has `marker_start` without `marker_end`", self.path.display()));
        } else if found {
            return Ok(edited);
        }
        let position = match &self.place {
            Some(Place::Start) => Some(0),
            Some(Place::End) => Some(lines.len()),
            Some(Place::Near(regex, offset)) => {
                let matches = lines
                    .iter()
                    .map(|line| is_match(regex, line.trim_end_matches('\n')))
                    .collect::<Planned<Vec<_>>>()?;
                matches.iter().position(|matched| *matched).map(|index| index + offset)
            }
            None => None,
        };
        let Some(position) = position else {
            return fail(format!("{} does not have the markers", self.path.display()));
        };
        let (before, after) = (terminated(&lines[..position].concat()), lines[position..].concat());
        Ok([&before, &self.start, newline, &block, &self.end, newline, &after].concat())
    }
}

impl State for Block {
    fn plan(&self, plan: &mut Plan) -> Planned {
        must_exist(plan, &self.path)?;
        let mut content = self.content.clone();
        for source in &self.sources {
            content += &source.load_text(plan)?;
        }
        plan.edit(&self.path, &self.options, |file| self.edited(file, &content)).map(drop)
    }
}
