//! Runs many steps in one round trip, and stops as soon as the plan behind them may be wrong.

use std::fmt::Write;

use tokio::io::AsyncWriteExt;

use super::shell::OUTPUT_LIMIT;
use super::{HostError, Output, Shell};

/// What one state does on the host.
#[derive(Default)]
pub struct Step {
    /// Decides whether the action runs.
    pub guard: Option<String>,
    /// Runs in place of the action if the guard says no.
    pub otherwise: Option<String>,
    pub action: String,
    pub then: Then,
}

/// What follows a step whose action has run and succeeded. A failure always ends the pipeline.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Then {
    #[default]
    Continue,
    /// Continue if the action changed nothing that the pipeline's `survey` prints.
    Verify,
    Stop,
}

pub enum Progress {
    /// The step with this index has begun.
    Began(usize),
    /// Its guard said no.
    Skipped,
    Ran(Output),
    /// It spoiled the plan, so what was planned after it does not hold.
    Diverged,
}

fn script(steps: &[Step], survey: &str) -> String {
    // Sizes are left out: a folder's grows with every entry, and checksums cover the files.
    let mut script = format!("k_survey() {{\n{{ k_size=0\n{survey}\n}} 2>&1 | sha256sum\n}}\nk_steps() {{\n");
    for (index, step) in steps.iter().enumerate() {
        let (before, after) = match step.then {
            Then::Verify if !survey.is_empty() => {
                ("k_before=$(k_survey)\n", "[ \"$k_before\" = \"$(k_survey)\" ] || { k_frame diverged 0; return; }\n")
            }
            Then::Stop => ("", "k_frame diverged 0; return\n"),
            _ => ("", ""),
        };
        let action = format!("{before}{{ {}\n}} 2>&1\nk_end $? || return\n{after}", step.action);
        let _ = writeln!(script, "k_begin {index} || return");
        let _ = match &step.guard {
            // A guard may be slow, and an interrupt during it must still hold the action back.
            Some(guard) => writeln!(
                script,
                "if {guard}\nthen [ -z \"$k_stop\" ] || return\n{action}else {}\nk_frame skipped 0\nfi",
                step.otherwise.as_deref().unwrap_or(":")
            ),
            None => write!(script, "{action}"),
        };
    }
    script + "}\n"
}

impl Shell {
    /// Runs the steps in order until one fails or diverges, or the run is interrupted.
    ///
    /// The host may also end the pipeline between any two steps; the caller plans the rest anew.
    pub fn pipeline(
        &mut self,
        steps: &[Step],
        survey: &str,
        mut report: impl FnMut(Progress),
    ) -> Result<(), HostError> {
        let request =
            format!("{{ {}k_lease 0; k_listen; k_steps </dev/null; k_finish; k_unlisten; }}\n", script(steps, survey));
        self.round_trips += 1;
        let outcome = self.shared.runtime.block_on(async {
            self.input.write_all(request.as_bytes()).await?;
            // Until the host listens, its shell would read a stop as part of the script.
            self.replies.next(OUTPUT_LIMIT).await?;
            let mut stopped = false;
            loop {
                let frame = tokio::select! {
                    biased;
                    () = self.shared.interrupt.raised(), if !stopped => {
                        stopped = true;
                        self.input.write_all(b"stop\n").await?;
                        continue;
                    }
                    frame = self.replies.next(OUTPUT_LIMIT) => frame?,
                };
                match frame.tag.as_str() {
                    "begin" => report(Progress::Began(usize::try_from(frame.status).unwrap_or(usize::MAX))),
                    "skipped" => report(Progress::Skipped),
                    "ran" => report(Progress::Ran(frame.into())),
                    "diverged" => report(Progress::Diverged),
                    _ if stopped => return Ok(()),
                    _ => return self.input.write_all(b"next\n").await,
                }
            }
        });
        outcome.map_err(|error| self.lost(&error))
    }
}
