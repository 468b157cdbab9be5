//! What is shown while an apply runs: a live line on a terminal, plain lines elsewhere.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::summary::{counts, node_list};
use crate::cli::Ui;
use crate::fleet::report::Event;
use crate::review::outline::printable;
use crate::rollout::Batch;
use crate::value::Text;

pub struct Progress<'a> {
    ui: &'a Ui,
    /// Hidden unless standard error is a terminal.
    bar: ProgressBar,
    dry: bool,
    nodes: usize,
}

impl<'a> Progress<'a> {
    pub fn new(ui: &'a Ui, nodes: usize, dry: bool) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {bar:20} {pos}/{len} states  {wide_msg}");
        let bar = ProgressBar::new(0).with_style(style.expect("the template is valid")).with_message("logging in");
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self { ui, bar, dry, nodes }
    }

    /// Takes the live line off the terminal while `write` runs.
    pub fn aside(&self, write: impl FnOnce()) {
        self.bar.suspend(write);
    }

    fn batch_line(&self, number: usize, of: usize, stage: Option<&str>, nodes: &[&str]) -> String {
        let stage = stage.map(|name| format!(", stage {name}")).unwrap_or_default();
        format!("batch {number} of {of}{stage}: {}", node_list(nodes, self.nodes))
    }

    /// Lists the batches that a real run would take, if there are several.
    pub fn foretell(&self, batches: &[Batch], names: &[Text]) {
        for (number, batch) in (1..).zip(batches).filter(|_| batches.len() > 1) {
            let nodes: Vec<_> = batch.nodes.iter().map(|index| names[*index].as_str()).collect();
            self.ui.say(format_args!(
                "a real run's {}",
                self.batch_line(number, batches.len(), batch.stage.as_deref(), &nodes)
            ));
        }
    }

    pub fn show(&self, event: &Event) {
        let say = |line: String| self.aside(|| self.ui.say(printable(&line)));
        match event {
            Event::Checked { node, states } => {
                self.bar.inc_length(*states as u64);
                self.bar.set_message(format!("{node}: checked"));
            }
            Event::Batch { number, of: of @ 2.., stage, nodes } => say(self.batch_line(*number, *of, *stage, nodes)),
            Event::Acting { node, id } => self.bar.set_message(printable(&format!("{node}: {id}"))),
            Event::State { .. } => self.bar.inc(1),
            Event::HealthCheck { node } => self.bar.set_message(format!("{node}: health check")),
            Event::Node { node, summary } if self.nodes > 1 && (self.bar.is_hidden() || !summary.status.is_done()) => {
                say(format!("{node} is done: {}", counts(summary, self.dry)));
            }
            Event::End { .. } => self.bar.finish_and_clear(),
            _ => {}
        }
    }
}
