//! Lets templates ask a host questions, but not too early.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::host::Shell;
use crate::template::{HostAccess, HostAnswer};

/// A host's shell, shared between the runner and the templates that ask the host questions.
pub struct HostLink {
    shell: Mutex<Shell>,
    /// Set while an answer would come too early, before earlier states have run.
    barred: AtomicBool,
    was_refused: AtomicBool,
}

impl HostLink {
    pub fn new(shell: Shell) -> Arc<Self> {
        Arc::new(Self { shell: Mutex::new(shell), barred: false.into(), was_refused: false.into() })
    }

    /// Runs a script that changes nothing, at any time.
    pub fn ask(&self, script: &str) -> Result<HostAnswer, String> {
        let output = self.shell().run(script).map_err(|error| error.to_string())?;
        Ok(HostAnswer { status: output.status, stdout: output.stdout, stderr: output.stderr })
    }

    /// What `render` gives, unless it asks the host although it may not.
    pub(super) fn guard<T>(&self, may_ask: bool, render: impl FnOnce() -> T) -> Option<T> {
        self.barred.store(!may_ask, Relaxed);
        let rendered = render();
        self.barred.store(false, Relaxed);
        (!self.was_refused.swap(false, Relaxed)).then_some(rendered)
    }

    pub fn shell(&self) -> MutexGuard<'_, Shell> {
        self.shell.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl HostAccess for HostLink {
    fn run(&self, script: &str) -> Result<HostAnswer, String> {
        if self.barred.load(Relaxed) {
            self.was_refused.store(true, Relaxed);
            return Err("the host cannot be asked yet".into());
        }
        self.ask(script)
    }
}
