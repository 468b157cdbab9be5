//! Works through a list on all cores and hands the results over in order.

use std::collections::BTreeMap;
use std::sync::mpsc;

/// Calls `consume` on this thread with the position and result of each item. Only a few results
/// wait at any time, so memory does not grow with the list.
pub fn stream<T: Sync, R: Send, E>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    mut consume: impl FnMut(usize, R) -> Result<(), E>,
) -> Result<(), E> {
    const BATCH: usize = 2;
    let (sender, receiver) = mpsc::channel();
    let batches = items.len().div_ceil(BATCH);
    rayon::in_place_scope_fifo(|scope| {
        let mut waiting = items.chunks(BATCH).enumerate();
        let mut start_next = || {
            let Some((number, batch)) = waiting.next() else { return };
            let (sender, work) = (sender.clone(), &work);
            scope.spawn_fifo(move |_| {
                // A panic must reach the consumer, which would otherwise wait for ever.
                let results = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                    batch.iter().map(work).collect::<Vec<R>>()
                }));
                let _ = sender.send((number, results));
            });
        };
        (0..3 * rayon::current_num_threads()).for_each(|_| start_next());
        let mut early = BTreeMap::new();
        for number in 0..batches {
            while !early.contains_key(&number) {
                early.extend(receiver.recv());
            }
            start_next();
            let results = early.remove(&number).transpose().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            for (offset, result) in results.into_iter().flatten().enumerate() {
                consume(number * BATCH + offset, result)?;
            }
        }
        Ok(())
    })
}
