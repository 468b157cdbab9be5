//! Names in `/etc/hosts`, laid out as Salt does.

use std::net::IpAddr;

use indexmap::IndexMap;

use super::{edit_lines, one_line, set_line};
use crate::problem::Problem;
use crate::state::plan::{Plan, Planned, WriteOptions};
use crate::state::{Args, Function, Parameter, Parsed, State};

const ADDRESSES: &[Parameter] = &[("ip", "An address, or a list of them.")];

pub const FUNCTIONS: &[Function] = &[
    Function::new("host.present", "`/etc/hosts` gives a name to these addresses.", |args| read(args, true)).takes(&[
        ADDRESSES,
        &[("comment", "A comment for their lines."), ("clean", "Whether to take the name from all other addresses.")],
    ]),
    Function::new("host.absent", "`/etc/hosts` does not give a name to these addresses.", |args| read(args, false))
        .takes(&[ADDRESSES]),
    Function::new("host.only", "`/etc/hosts` gives the address `name` exactly these names.", read_only)
        .takes(&[&[("hostnames", "The names.")]]),
];

const FILE: &str = "/etc/hosts";

#[derive(Default)]
struct Entry {
    address: String,
    names: Vec<String>,
    comment: String,
}

impl Entry {
    fn parse(line: &str) -> Option<Self> {
        let (fields, comment) = line.split_once('#').unwrap_or((line, ""));
        let mut words = fields.split_whitespace().map(str::to_owned);
        Some(Self { address: words.next()?, names: words.collect(), comment: comment.trim().to_owned() })
    }

    fn line(&self) -> String {
        let comment = if self.comment.is_empty() { String::new() } else { format!("\t\t# {}", self.comment) };
        format!("{}\t\t{}{comment}", self.address, self.names.join(" "))
    }
}

fn address(args: &Args, key: &str, text: String) -> Result<String, Problem> {
    let without_zone = text.split('%').next().unwrap_or_default();
    without_zone.parse::<IpAddr>().map_err(|_| args.wrong(key, &format!("holds `{text}`, which is no IP address")))?;
    args.word(key, text)
}

struct Name {
    name: String,
    addresses: Vec<String>,
    present: bool,
    clean: bool,
    comment: String,
}

fn read(args: &Args, present: bool) -> Parsed {
    args.value("ip").ok_or_else(|| args.wrong("ip", "is required"))?;
    Ok(Box::new(Name {
        name: args.word("name", args.name())?,
        addresses: args.list("ip")?.into_iter().map(|text| address(args, "ip", text)).collect::<Result<_, _>>()?,
        present,
        clean: args.flag("clean", false)?,
        comment: one_line(args, "comment", &args.text("comment")?.unwrap_or_default())?,
    }))
}

impl Name {
    /// Adding a name merges the lines of each address and drops empty lines.
    fn add(&self, lines: &mut Vec<String>) {
        // A comment is keyed by its line number, and an entry by its address.
        let mut merged = IndexMap::<Result<String, usize>, Entry>::new();
        for (number, line) in lines.iter().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let entry = Entry::parse(line);
            let known = merged.entry(entry.as_ref().map(|entry| entry.address.clone()).ok_or(number)).or_default();
            if let Some(Entry { address, names, comment }) = entry {
                known.address = address;
                known.names.extend(names);
                known.comment.extend(known.comment.is_empty().then_some(comment));
            }
        }
        let mut changed = false;
        for address in &self.addresses {
            let new = || Entry { address: address.clone(), ..Entry::default() };
            let entry = merged.entry(Ok(address.clone())).or_insert_with(new);
            if !entry.names.contains(&self.name) {
                entry.names.push(self.name.clone());
                changed = true;
            }
            if !self.comment.is_empty() && entry.comment != self.comment {
                entry.comment.clone_from(&self.comment);
                changed = true;
            }
        }
        if changed {
            let spelled = |(key, entry): (Result<_, usize>, Entry)| match key {
                Ok(_) => entry.line(),
                Err(number) => lines[number].trim().to_owned(),
            };
            *lines = merged.into_iter().map(spelled).collect();
        }
    }

    fn remove(&self, lines: &mut Vec<String>, is_meant: impl Fn(&String) -> bool) {
        lines.retain_mut(|line| {
            let entry = Entry::parse(line).filter(|entry| is_meant(&entry.address) && entry.names.contains(&self.name));
            let Some(mut entry) = entry else { return true };
            entry.names.retain(|name| *name != self.name);
            let comment = if entry.comment.is_empty() { String::new() } else { format!("# {}", entry.comment) };
            *line = format!("{}\t\t{} {comment}", entry.address, entry.names.join(" "));
            !entry.names.is_empty()
        });
    }
}

impl State for Name {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let change = |lines: &mut Vec<String>| {
            if self.present {
                self.add(lines);
                self.remove(lines, |address| self.clean && !self.addresses.contains(address));
            } else {
                self.remove(lines, |address| self.addresses.contains(address));
            }
        };
        edit_lines(plan, FILE, &WriteOptions::default(), change).map(drop)
    }
}

struct Only(Entry);

fn read_only(args: &Args) -> Parsed {
    args.value("hostnames").ok_or_else(|| args.wrong("hostnames", "is required"))?;
    let names = args.list("hostnames")?.join(" ").split_whitespace().map(str::to_owned).collect();
    Ok(Box::new(Only(Entry { address: address(args, "name", args.name())?, names, comment: String::new() })))
}

impl State for Only {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let Self(wanted) = self;
        let own = |line: &str| Entry::parse(line).filter(|entry| entry.address == wanted.address);
        let change = |lines: &mut Vec<String>| {
            let names: Vec<_> = lines.iter().filter_map(|line| own(line)).flat_map(|entry| entry.names).collect();
            if wanted.names.is_empty() {
                lines.retain(|line| own(line).is_none());
            } else if names != wanted.names {
                set_line(lines, wanted.line(), |line| own(line).is_some());
            }
        };
        edit_lines(plan, FILE, &WriteOptions::default(), change).map(drop)
    }
}
