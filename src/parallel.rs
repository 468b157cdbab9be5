//! Works through a list on all cores and hands the results over in order.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

/// How many results may wait for each thread, so that memory does not grow with the list.
const BACKLOG: usize = 4;

struct Line<R, C, E> {
    started: usize,
    consumed: usize,
    /// Results that are ready before their turn.
    early: BTreeMap<usize, R>,
    consume: C,
    /// The first error or panic, which ends the work.
    outcome: thread::Result<Result<(), E>>,
}

impl<R, C: FnMut(usize, R) -> Result<(), E>, E> Line<R, C, E> {
    fn is_open(&self) -> bool {
        matches!(self.outcome, Ok(Ok(())))
    }

    fn hand_in(&mut self, position: usize, result: R) -> Result<(), E> {
        self.early.insert(position, result);
        while let Some(result) = self.early.remove(&self.consumed) {
            (self.consume)(self.consumed, result)?;
            self.consumed += 1;
        }
        Ok(())
    }
}

/// Calls `consume` with the position and result of each item, on whichever thread made the last one due.
pub fn stream<T: Sync, R: Send, E: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    consume: impl FnMut(usize, R) -> Result<(), E> + Send,
) -> Result<(), E> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(items.len()).max(1);
    let line = Mutex::new(Line { started: 0, consumed: 0, early: BTreeMap::new(), consume, outcome: Ok(Ok(())) });
    let (lock, moved) = (|| line.lock().unwrap_or_else(PoisonError::into_inner), Condvar::new());
    let run = || {
        loop {
            let is_full = |line: &mut Line<_, _, _>| line.is_open() && line.early.len() >= BACKLOG * threads;
            let mut line = moved.wait_while(lock(), is_full).unwrap_or_else(PoisonError::into_inner);
            let position = line.started;
            let Some(item) = items.get(position).filter(|_| line.is_open()) else { return };
            line.started += 1;
            drop(line);
            // After a panic the others would wait for this result for ever.
            let result = catch_unwind(AssertUnwindSafe(|| work(item)));
            let mut line = lock();
            let was_full = is_full(&mut line);
            if line.is_open() {
                line.outcome =
                    result.and_then(|result| catch_unwind(AssertUnwindSafe(|| line.hand_in(position, result))));
            }
            if was_full || !line.is_open() {
                moved.notify_all();
            }
        }
    };
    // These are not rayon's threads: `work` may use those, and one that waited here could hold up its own earlier job.
    thread::scope(|scope| {
        (1..threads).for_each(|_| _ = scope.spawn(run));
        run();
    });
    line.into_inner().unwrap_or_else(PoisonError::into_inner).outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::time::Duration;

    use super::*;

    #[test]
    fn results_come_in_order_and_few_wait_behind_a_slow_one() {
        let items: Vec<usize> = (0..5000).collect();
        let (started, mut seen) = (AtomicUsize::new(0), Vec::new());
        let most_ahead = (BACKLOG + 1) * thread::available_parallelism().unwrap().get();
        let work = |&item: &usize| {
            started.fetch_add(1, Ordering::Relaxed);
            thread::sleep(Duration::from_millis(if item % 1000 == 0 { 20 } else { 0 }));
            item
        };
        let consume = |position, item| {
            assert!(started.load(Ordering::Relaxed) <= position + most_ahead);
            seen.push((position, item));
            Ok::<_, ()>(())
        };
        stream(&items, work, consume).unwrap();
        assert!(seen.into_iter().eq(items.iter().map(|&item| (item, item))));
    }

    #[test]
    fn an_empty_list_is_done_at_once() {
        assert_eq!(stream(&[], |&item: &usize| item, |_, item| Err(item)), Ok(()));
    }

    #[test]
    fn an_error_or_a_panic_ends_the_work() {
        let items: Vec<usize> = (0..5000).collect();
        assert_eq!(stream(&items, |&item| item, |_, item| if item < 7 { Ok(()) } else { Err(item) }), Err(7));
        let work = |&item: &usize| assert_ne!(item, 7);
        assert!(catch_unwind(|| stream(&items, work, |_, ()| Ok::<_, ()>(()))).is_err());
    }
}
