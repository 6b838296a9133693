//! Whether a loop that follows a pause should wake the pool.
//!
//! A woken thread starts late, with cold caches, and at times on its waker's core. None of that
//! shows in a handover, so such a loop is timed both ways, and takes the quicker.

use std::cell::Cell;

use super::clock;
use super::history::Record;

/// The pool is taken to be asleep after a pause this long.
const PAUSE: u64 = 1_000_000;

/// More work than this pays for waking any pool.
const WORTH_WAKING: u64 = 2_000_000;

thread_local! {
    /// When this thread last finished a loop that was worth sharing.
    static LAST_END: Cell<u64> = const { Cell::new(0) };
    /// How much more it may do before it wakes the pool regardless.
    static ALLOWANCE: Cell<u64> = const { Cell::new(0) };
}

/// Runs a loop, which is worth sharing with a pool that is awake, one way or the other. `alone`
/// gets the time after which to look for help. `record` finds the loop's entry for each way.
#[inline]
pub(super) fn choose(
    expected: u64,
    record: impl Fn(usize) -> Record,
    alone: impl FnOnce(u64),
    together: impl FnOnce(),
) {
    let start = clock::now();
    if start.saturating_sub(LAST_END.get()) > PAUSE {
        ALLOWANCE.set(WORTH_WAKING);
    }
    let Some(left) = ALLOWANCE.get().checked_sub(expected) else {
        ALLOWANCE.set(0);
        together();
        return LAST_END.set(clock::now());
    };
    let (mut taken, mut passed_over) = (record(1), record(2));
    // A way that has not been timed counts as the quicker.
    if let Some(shared) = taken.expected.filter(|&it| passed_over.expected < Some(it)) {
        (taken, passed_over) = (passed_over, taken);
        // If more loops follow, they soon repay a waking, which costs less than `shared`.
        ALLOWANCE.set(left.min(4 * shared));
        alone(shared);
    } else {
        ALLOWANCE.set(0);
        together();
    }
    LAST_END.set(clock::now());
    taken.average(LAST_END.get().saturating_sub(start));
    passed_over.fade();
}
