//! Options in INI files. Only the lines that must change are touched.

use std::ops::Range;
use std::path::PathBuf;

use super::{edit_lines, one_line};
use crate::state::plan::{Plan, Planned, WriteOptions};
use crate::state::{Args, Function, Parameter, Parsed, State};

const SEPARATOR: &[Parameter] = &[("separator", "What stands between an option and its value (`=`).")];

pub const FUNCTIONS: &[Function] = &[
    Function::new("ini.options_present", "An INI file, which is created if need be, has these options.", |args| {
        read(args, true)
    })
    .takes(&[
        &[
            ("sections", "For each section, a map of options. Any other entry is an option before the first section."),
            ("strict", "Whether to remove all other options and sections."),
            ("no_spaces", "Whether to write no spaces around the separator."),
        ],
        SEPARATOR,
    ])
    .lacks("encoding"),
    Function::new("ini.options_absent", "An INI file lacks these options.", |args| read(args, false))
        .takes(&[&[("sections", "For each section, a list of options.")], SEPARATOR])
        .lacks("encoding"),
];

struct Setting {
    /// `None` for the part before the first section.
    section: Option<String>,
    name: String,
    /// `None` to remove it.
    value: Option<String>,
}

struct Options {
    path: PathBuf,
    settings: Vec<Setting>,
    /// Empty for white space.
    separator: String,
    /// The separator as it is written.
    joint: String,
    strict: bool,
}

fn read(args: &Args, present: bool) -> Parsed {
    let text = |value| one_line(args, "sections", &args.scalar("sections", value)?);
    let mut settings = Vec::new();
    for (key, body) in args.pairs("sections")? {
        let key = one_line(args, "sections", &key)?;
        if !body.is_container() {
            settings.push(Setting { section: None, name: key, value: present.then(|| text(body)).transpose()? });
            continue;
        }
        for (name, value) in body.entries() {
            let (name, value) = (one_line(args, "sections", name)?, present.then(|| text(value)).transpose()?);
            settings.push(Setting { section: Some(key.clone()), name, value });
        }
        for name in body.as_list().unwrap_or_default() {
            if present {
                return Err(args.wrong("sections", &format!("must give `{key}` a map of options, not a list")));
            }
            settings.push(Setting { section: Some(key.clone()), name: text(name)?, value: None });
        }
    }
    let separator = one_line(args, "separator", &args.text("separator")?.unwrap_or("=".into()))?;
    let joint = match separator.as_str() {
        "" => " ".to_owned(),
        _ if args.flag("no_spaces", false)? => separator.clone(),
        _ => format!(" {separator} "),
    };
    Ok(Box::new(Options { path: args.name_path()?, settings, separator, joint, strict: args.flag("strict", false)? }))
}

fn heading(line: &str) -> Option<&str> {
    let line = line.trim().strip_prefix('[')?;
    let commented =
        || line.split_once(']').filter(|(_, rest)| rest.trim_start().starts_with(['#', ';'])).map(|(name, _)| name);
    commented().or_else(|| line.strip_suffix(']'))
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The lines under each heading of a section, or before the first heading.
pub fn bodies(lines: &[String], section: Option<&str>) -> Vec<Range<usize>> {
    let headings = lines.iter().enumerate().filter_map(|(index, line)| Some((index + 1, Some(heading(line)?))));
    let starts = [(0, None)].into_iter().chain(headings).filter(|(_, name)| *name == section);
    let end = |start| (start..lines.len()).find(|index| heading(&lines[*index]).is_some()).unwrap_or(lines.len());
    starts.map(|(start, _)| start..end(start)).collect()
}

impl Options {
    fn split<'a>(&self, line: &'a str) -> Option<(&'a str, &'a str)> {
        let line = Some(line.trim()).filter(|line| !line.starts_with(['#', ';']))?;
        let pair = if self.separator.is_empty() {
            line.split_once(char::is_whitespace)
        } else {
            line.split_once(&self.separator)
        };
        // An option such as `skip-grant-tables` has no value.
        Some(pair.map_or((line, ""), |(name, value)| (name.trim(), value.trim())))
    }

    /// Each option of a section, with its own line and the deeper ones that continue its value.
    fn options(&self, lines: &[String], section: Option<&str>) -> Vec<(String, Range<usize>)> {
        let mut options = Vec::<(String, Range<usize>)>::new();
        for index in bodies(lines, section).into_iter().flatten() {
            let line = &lines[index];
            match options.last_mut() {
                _ if line.trim().is_empty() || line.trim().starts_with(['#', ';']) => {}
                Some((_, own)) if own.end == index && indentation(line) > indentation(&lines[own.start]) => {
                    own.end += 1
                }
                _ => options.extend(self.split(line).map(|(name, _)| (name.to_owned(), index..index + 1))),
            }
        }
        options
    }

    fn apply(&self, lines: &mut Vec<String>, Setting { section, name, value }: &Setting) {
        let section = section.as_deref();
        let found: Vec<_> = self.options(lines, section).into_iter().filter(|(known, _)| known == name).collect();
        let new = value.as_ref().map(|value| format!("{name}{}{value}", self.joint));
        for (_, own) in found.iter().rev().cloned() {
            let first = &lines[own.start];
            if own.len() > 1 || self.split(first).map(|(_, old)| old) != value.as_deref() {
                let indented = new.as_ref().map(|new| format!("{}{new}", &first[..indentation(first)]));
                lines.splice(own, indented);
            }
        }
        let Some(new) = new.filter(|_| found.is_empty()) else { return };
        let Some(body) = bodies(lines, section).pop() else {
            lines.extend(lines.last().is_some_and(|last| !last.is_empty()).then(String::new));
            return lines.extend([format!("[{}]", section.unwrap_or_default()), new]);
        };
        let is_example = |line: &str| {
            line.strip_prefix('#').and_then(|line| self.split(line)).is_some_and(|(known, _)| known == name)
        };
        match body.clone().find(|index| is_example(&lines[*index]) && !lines[*index].starts_with("# ")) {
            Some(index) => lines[index] = new,
            None => {
                let last = body.clone().rfind(|index| !lines[*index].trim().is_empty());
                lines.insert(last.map_or(body.start, |last| last + 1), new);
            }
        }
    }

    fn remove_others(&self, lines: &mut Vec<String>) {
        let named: Vec<_> = lines.iter().filter_map(|line| heading(line)).map(|name| Some(name.to_owned())).collect();
        for section in named.into_iter().chain([None]) {
            let own: Vec<_> = self.settings.iter().filter(|setting| setting.section == section).collect();
            let doomed: Vec<_> = if own.is_empty() && section.is_some() {
                bodies(lines, section.as_deref()).into_iter().map(|body| body.start - 1..body.end).collect()
            } else {
                let options = self.options(lines, section.as_deref()).into_iter();
                options
                    .filter(|(name, _)| own.iter().all(|setting| setting.name != *name))
                    .map(|(_, lines)| lines)
                    .collect()
            };
            doomed.into_iter().rev().for_each(|range| drop(lines.drain(range)));
        }
    }
}

/// Gives a section these `name=value` options, and removes those without a value.
pub fn set_options(lines: &mut Vec<String>, section: &str, options: &[(String, Option<String>)]) {
    let style =
        Options { path: PathBuf::new(), settings: Vec::new(), separator: "=".into(), joint: "=".into(), strict: false };
    for (name, value) in options.iter().cloned() {
        style.apply(lines, &Setting { section: Some(section.to_owned()), name, value });
    }
}

impl State for Options {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let change = |lines: &mut Vec<String>| {
            if self.strict {
                self.remove_others(lines);
            }
            self.settings.iter().for_each(|setting| self.apply(lines, setting));
        };
        edit_lines(plan, &self.path, &WriteOptions::default(), change).map(drop)
    }
}
