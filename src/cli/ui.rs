//! The terminal: results on standard output, and everything else on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{PoisonError, RwLock};

use crate::problem::{Look, Problem};
use crate::secret::Mask;

/// More errors than this are counted, not drawn.
const MAX_DRAWN: usize = 200;

pub struct Ui {
    /// Whether standard output takes colour.
    pub colour: bool,
    pub stderr_colour: bool,
    mask: RwLock<Mask>,
}

impl Ui {
    pub fn new(show_secrets: bool) -> Ui {
        let wanted = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Ui {
            colour: wanted && io::stdout().is_terminal(),
            stderr_colour: wanted && io::stderr().is_terminal(),
            mask: RwLock::new(Mask::new(show_secrets)),
        }
    }

    /// Writes a result. A reader that has left is no error, and must not change the command's status.
    pub fn print(&self, text: &str) -> io::Result<()> {
        let mut out = io::stdout().lock();
        let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
        written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    }

    /// Writes a line that is not a result.
    pub fn say(&self, line: impl Display) {
        // With standard error closed there is nobody left to tell.
        let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
    }

    /// Hides these secrets too in every later problem.
    pub fn hide(&self, mask: Mask) {
        self.mask.write().unwrap_or_else(PoisonError::into_inner).absorb(mask);
    }

    /// A problem without secrets in its words.
    pub fn masked(&self, problem: &Problem) -> Problem {
        self.mask.read().unwrap_or_else(PoisonError::into_inner).problem(problem)
    }

    /// A problem with its source lines.
    pub fn draw(&self, problem: &Problem, colour: bool) -> String {
        let mask = self.mask.read().unwrap_or_else(PoisonError::into_inner);
        mask.problem(problem).report(Look { colour, hide: &|line| mask.line(line) })
    }

    /// Reports warnings in a line each, then errors in full.
    pub fn report<'p>(&self, problems: impl IntoIterator<Item = &'p Problem>) {
        let (errors, warnings): (Vec<&Problem>, Vec<&Problem>) =
            problems.into_iter().partition(|problem| problem.is_error());
        for warning in warnings {
            self.say(format_args!("warning: {}", self.masked(warning)));
        }
        errors.iter().take(MAX_DRAWN).for_each(|error| self.say(self.draw(error, self.stderr_colour)));
        if errors.len() > MAX_DRAWN {
            self.say(format_args!("… and {} more errors", errors.len() - MAX_DRAWN));
        }
    }
}
