//! A report for a terminal.

use std::fmt::Write;

use clap::builder::styling::{AnsiColor, Style};

use super::Report;
use super::layout::Mark;

impl Report {
    pub fn text(&self, all: bool, colour: bool) -> String {
        let mut out = String::new();
        let mut print = |style: Style, text: &str| {
            let style = if colour { style } else { Style::new() };
            _ = writeln!(out, "{style}{text}{style:#}");
        };
        for section in self.sections(all) {
            print(Style::new().bold(), &section.title);
            for line in &section.lines {
                let colour = match line.mark {
                    Mark::Added => Some(AnsiColor::Green),
                    Mark::Removed | Mark::Error => Some(AnsiColor::Red),
                    Mark::Changed => Some(AnsiColor::Yellow),
                    Mark::Nodes => Some(AnsiColor::Cyan),
                    Mark::Plain => None,
                };
                print(Style::new().fg_color(colour.map(Into::into)), &line.text);
            }
            print(Style::new(), "");
        }
        print(Style::new().bold(), &format!("{} ({})", self.summary(), self.title));
        out
    }
}
