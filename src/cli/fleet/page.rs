//! Indented lines, coloured for a terminal.

use std::fmt::Write;

use crate::review::outline::printable;

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Heading,
    Good,
    Notable,
    Bad,
    Faint,
}

/// Text for a terminal or a log.
pub struct Page {
    pub text: String,
    colour: bool,
}

impl Page {
    pub fn new(colour: bool) -> Self {
        Self { text: String::new(), colour }
    }

    pub fn line(&mut self, indent: usize, tone: Tone, line: &str) {
        let code = ["", "1", "32", "33", "31", "2"][tone as usize];
        let (start, end) =
            if self.colour && !code.is_empty() { (&*format!("\x1b[{code}m"), "\x1b[0m") } else { ("", "") };
        let _ = writeln!(self.text, "{:indent$}{start}{}{end}", "", printable(line));
    }

    pub fn lines(&mut self, indent: usize, tone: Tone, text: &str) {
        text.lines().for_each(|line| self.line(indent, tone, line));
    }
}
