//! Draws a tree of text.

#[derive(Default)]
pub struct Outline {
    /// Its own lines.
    pub lines: Vec<String>,
    pub children: Vec<Outline>,
}

impl Outline {
    pub fn new(line: impl Into<String>) -> Outline {
        Outline { lines: vec![line.into()], children: Vec::new() }
    }

    pub fn draw(&self) -> String {
        let mut out = String::new();
        self.draw_into(&mut out, "", "");
        out
    }

    fn draw_into(&self, out: &mut String, first: &str, rest: &str) {
        let stem = if self.children.is_empty() { "  " } else { "│ " };
        for (index, line) in self.lines.iter().enumerate() {
            out.extend(if index == 0 { [first, ""] } else { [rest, stem] });
            out.extend([&printable(line), "\n"]);
        }
        for (index, child) in self.children.iter().enumerate() {
            let (branch, below) =
                if index + 1 == self.children.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            child.draw_into(out, &[rest, branch].concat(), &[rest, below].concat());
        }
    }
}

/// `text` with its control characters spelled out, so that it stays on its line and cannot steer a terminal.
pub fn printable(text: &str) -> String {
    text.chars().fold(String::new(), |mut out, c| {
        if c.is_control() && c != '\t' {
            out.extend(c.escape_default())
        } else {
            out.push(c)
        }
        out
    })
}
