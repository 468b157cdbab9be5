//! A report for a pull-request comment. All of the model's text stands in code blocks, where it has no meaning.

use super::Report;

/// GitHub takes 65,536 characters in a comment.
const MAX_BYTES: usize = 60_000;

impl Report {
    pub fn markdown(&self, all: bool) -> String {
        let mut out = format!("### kmodel: {}\n", self.summary());
        let sections = self.sections(all);
        let lines = sections.iter().flat_map(|section| {
            let body = section.lines.iter().map(|line| line.text.clone());
            [format!("@@ {} @@", section.title)].into_iter().chain(body).chain([String::new()])
        });
        let (mut body, mut left_out) = (String::new(), 0);
        for line in lines {
            if left_out == 0 && body.len() + line.len() < MAX_BYTES {
                body.extend([&line, "\n"]);
            } else {
                left_out += 1;
            }
        }
        if !body.is_empty() {
            // A long run of backticks would need a fence that passes the size limit by itself.
            let body = body.trim_end().replace(&"`".repeat(100), &format!("{} ", "`".repeat(99)));
            let longest = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest.max(2) + 1);
            out += &format!("\n{fence}diff\n{body}\n{fence}\n");
        }
        if left_out > 0 {
            out += &format!("\n{left_out} more lines do not fit in a comment; `kmodel diff -o html` has them all.\n");
        }
        out
    }
}
