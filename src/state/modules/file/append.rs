//! Text that a file must hold, added at its end or its start.

use std::path::PathBuf;

use super::content::{self, Content};
use super::{MAKEDIRS, SHOW_CHANGES, hides_diff, terminated};
use crate::problem::Problem;
use crate::state::plan::{Permissions, Plan, Planned, WriteOptions};
use crate::state::{Args, Function, Parameter, Parsed, State};

const TEXT: &[Parameter] = &[("text", "The text, or a list of texts. Each is added unless the file holds its lines.")];
pub(super) const SOURCES: &[Parameter] = &[("sources", "Several sources, each of which is used.")];

pub const APPEND: Function =
    Function::new("file.append", "Adds text at the end of a file, which is created if need be.", |args| {
        read(args, false)
    })
    .takes(&[
        TEXT,
        content::SOURCE,
        SOURCES,
        content::TEMPLATE,
        &[("ignore_whitespace", "Whether lines that differ only in white space count as equal (true).")],
        MAKEDIRS,
        SHOW_CHANGES,
    ])
    .lacks("source_hashes");

pub const PREPEND: Function =
    Function::new("file.prepend", "Adds text at the start of a file, which is created if need be.", |args| {
        read(args, true)
    })
    .takes(&[
        TEXT,
        content::SOURCE,
        SOURCES,
        content::TEMPLATE,
        &[("header", "Whether the text counts as present only at the very start.")],
        MAKEDIRS,
        SHOW_CHANGES,
    ])
    .lacks("source_hashes");

struct Add {
    path: PathBuf,
    texts: Vec<String>,
    sources: Vec<Content>,
    at_start: bool,
    header: bool,
    ignore_whitespace: bool,
    options: WriteOptions,
}

/// `source` and `sources`, which are Jinja templates unless `template` says otherwise.
pub(super) fn sources(args: &Args) -> Result<Vec<Content>, Problem> {
    let listed = args.list("sources")?.into_iter().map(|place| Content::at(args, "sources", &place));
    Content::read(args)?.map(Ok).into_iter().chain(listed).map(|content| Ok(content?.jinja_by_default(args))).collect()
}

fn read(args: &Args, at_start: bool) -> Parsed {
    let (texts, sources) = (args.list("text")?, sources(args)?);
    if args.value("text").is_none() && sources.is_empty() {
        return Err(args.wrong("text", "or `source` is required"));
    }
    let parents = args.flag("makedirs", false)?.then(Permissions::default);
    Ok(Box::new(Add {
        path: args.name_path()?,
        texts: if sources.is_empty() { texts } else { Vec::new() },
        sources,
        at_start,
        header: args.flag("header", false)?,
        ignore_whitespace: args.flag("ignore_whitespace", true)?,
        options: WriteOptions { parents, hide_diff: hides_diff(args)?, ..WriteOptions::default() },
    }))
}

impl Add {
    fn holds(&self, file: &str, text: &str) -> bool {
        if !self.ignore_whitespace {
            return file.contains(text.trim_end_matches('\n'));
        }
        let squeezed = |text: &str| -> Vec<String> {
            text.lines()
                .map(|line| line.split_whitespace().collect::<String>())
                .filter(|line| !line.is_empty())
                .collect()
        };
        let wanted = squeezed(text);
        wanted.is_empty() || squeezed(file).windows(wanted.len()).any(|lines| lines == wanted)
    }

    fn edited(&self, file: &str, texts: &[String]) -> String {
        let missing = texts.iter().filter(|text| self.header || !self.holds(file, text));
        let added: String = missing.flat_map(|text| text.lines()).flat_map(|line| [line, "\n"]).collect();
        match self.at_start {
            _ if added.is_empty() => file.to_owned(),
            true if self.header && file.lines().take(added.lines().count()).eq(added.lines()) => file.to_owned(),
            true => added + file,
            false => terminated(file) + &added,
        }
    }
}

impl State for Add {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let mut texts = self.texts.clone();
        for source in &self.sources {
            texts.push(source.load_text(plan)?);
        }
        plan.edit(&self.path, &self.options, |file| Ok(self.edited(file, &texts))).map(drop)
    }
}
