use std::io;

use indexmap::IndexMap;

use super::{Context, Format, Outcome, Status, Ui};
use crate::model::{Model, Node};
use crate::parallel;
use crate::problem::Problems;
use crate::value::{Map, Text, Value};

/// Print all nodes, with the nodes of each class and application
#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:\n  kmodel inventory -o json\n  kmodel inventory -t 'ctl*'")]
pub struct Args {
    /// The nodes to print [default: all]
    #[arg(short, long, value_name = "EXPR", add = super::node_names())]
    target: Option<String>,
    /// The format [default: yaml]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let workspace = context.workspace()?;
    let (names, mut problems) = workspace.select(args.target.as_deref())?;
    let format = Format::or_setting(args.output, &workspace.model.settings);
    let info = |node: &Node| context.revealed(node.info());
    problems.extend(print(&context.ui, &workspace.model, &names, format, Map::default().into(), &info)?);
    context.ui.report(problems.iter());
    Ok(Status::failed_if(problems.has_errors()))
}

/// For each class or application, the positions of its nodes.
#[derive(Default)]
struct Groups(IndexMap<Text, Vec<u32>, foldhash::fast::RandomState>);

impl Groups {
    fn add(&mut self, groups: impl IntoIterator<Item = Text>, node: usize) {
        groups.into_iter().for_each(|group| self.0.entry(group).or_default().push(node as u32));
    }
}

/// Prints reclass's inventory while its nodes render, so that only a few are in memory at a time.
pub fn print(
    ui: &Ui,
    model: &Model,
    names: &[Text],
    format: Format,
    header: Value,
    info: &(dyn Fn(&Node) -> Result<Value, Problems> + Sync),
) -> io::Result<Problems> {
    /// Most nodes fit, which saves growing the buffer.
    const NODE_BYTES: usize = 256 << 10;
    let mut out = Stream { ui, format, entries: 0, pending: String::new() };
    let mut head = String::from(if format == Format::Json { "{" } else { "" });
    format.write_entry(&mut head, &"__reclass__".into(), &header, 1);
    ui.print(&head)?;
    let (mut problems, mut classes, mut applications) = (Problems::default(), Groups::default(), Groups::default());
    let render = |name: &Text| {
        let node = model.render(name)?;
        let mut text = String::with_capacity(NODE_BYTES);
        format.write_entry(&mut text, &name.clone().into(), &info(&node)?, 2);
        Ok::<_, Problems>((text, node.lineage.classes, node.lineage.applications, node.warnings))
    };
    out.open("nodes")?;
    parallel::stream(names, render, |position, rendered| {
        match rendered {
            Ok((text, own_classes, own_applications, warnings)) => {
                out.entry(&text)?;
                classes.add(own_classes, position);
                applications.add(own_applications, position);
                problems.extend(warnings);
            }
            Err(errors) => problems.extend(errors),
        }
        io::Result::Ok(())
    })?;
    out.close()?;
    for (title, groups) in [("classes", classes), ("applications", applications)] {
        let write = |(group, members): &(Text, Vec<u32>)| {
            let mut text = String::new();
            let members = Value::list(members.iter().map(|&position| &names[position as usize]));
            format.write_entry(&mut text, &group.clone().into(), &members, 2);
            text
        };
        out.open(title)?;
        parallel::stream(&Vec::from_iter(groups.0), write, |_, text| out.entry(&text))?;
        out.close()?;
    }
    ui.print(if format == Format::Json { "\n}\n" } else { "" })?;
    Ok(problems)
}

/// Writes the punctuation around the entries of the inventory's inner maps.
struct Stream<'u> {
    ui: &'u Ui,
    format: Format,
    entries: usize,
    /// Short entries that are not worth a system call each.
    pending: String,
}

impl Stream<'_> {
    fn open(&mut self, title: &str) -> io::Result<()> {
        self.entries = 0;
        self.ui.print(&match self.format {
            Format::Yaml => format!("{title}:"),
            Format::Json => format!(",\n  \"{title}\": {{"),
        })
    }

    fn entry(&mut self, text: &str) -> io::Result<()> {
        const LONG: usize = 32 << 10;
        self.pending.push_str(match (self.format, self.entries) {
            (Format::Yaml, 0) => "\n",
            (Format::Json, 1..) => ",",
            _ => "",
        });
        self.entries += 1;
        if self.pending.len() + text.len() < LONG {
            self.pending.push_str(text);
            return Ok(());
        }
        self.flush()?;
        self.ui.print(text)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.ui.print(&std::mem::take(&mut self.pending))
    }

    fn close(&mut self) -> io::Result<()> {
        self.flush()?;
        self.ui.print(match (self.format, self.entries) {
            (Format::Yaml, 0) => " {}\n",
            (Format::Yaml, _) => "",
            (Format::Json, 0) => "}",
            (Format::Json, _) => "\n  }",
        })
    }
}
