//! Many hosts at once: reaching them, checking all before changing any, rolling out, and reporting.

pub mod apply;
mod check;
mod diff;
mod hosts;
mod member;
pub mod report;
pub mod retry;
mod roster;

pub use self::hosts::{Host, Hosts};
pub use self::member::Member;
pub use self::roster::Roster;

use std::thread::{Builder, Scope, ScopedJoinHandle};

/// Templates recurse deeply. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 16 << 20;

fn spawn<'s, R: Send + 's>(scope: &'s Scope<'s, '_>, work: impl FnOnce() -> R + Send + 's) -> ScopedJoinHandle<'s, R> {
    Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).expect("a thread for each host")
}

/// The allocator would give each of many threads a huge page of its own, 2 MB for a few kB.
fn spare_memory(threads: usize) {
    #[cfg(target_os = "linux")]
    if threads > 16 {
        let _ = rustix::thread::disable_transparent_huge_pages(true);
    }
}

fn join<R>(handle: ScopedJoinHandle<'_, R>) -> R {
    handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Works on all items at once, each on a thread of its own, as most of the time is spent waiting.
pub fn side_by_side<T: Send, R: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let work = &work;
        let handles: Vec<_> = items.into_iter().map(|item| spawn(scope, move || work(item))).collect();
        handles.into_iter().map(join).collect()
    })
}
