//! Keeps the first short loops after a pause on their own thread.
//!
//! The pool has gone to sleep by then, and a woken thread starts late and with cold caches. So a
//! thread works alone until its loops since the pause add up to the cost of waking the pool. That
//! loses at most that cost again if more loops follow.

use std::cell::Cell;

use super::clock::Nanos;

/// The pool is taken to be asleep after a pause this long.
const PAUSE: Nanos = 1_000_000;

/// The work that repays waking it.
pub(super) const WORTH_WAKING: Nanos = 100_000;

thread_local! {
    static LAST_LOOP_END: Cell<Nanos> = const { Cell::new(0) };
    static WORK_SINCE_PAUSE: Cell<Nanos> = const { Cell::new(0) };
}

/// Whether to go to the pool with a loop that is worth sharing with threads that are awake.
#[inline]
pub(super) fn is_worthwhile(now: Nanos, expected: Nanos) -> bool {
    let has_paused = now.saturating_sub(LAST_LOOP_END.get()) > PAUSE;
    let earlier = if has_paused {
        0
    } else {
        WORK_SINCE_PAUSE.get()
    };
    WORK_SINCE_PAUSE.set(earlier.saturating_add(expected));
    WORK_SINCE_PAUSE.get() >= WORTH_WAKING
}

#[inline]
pub(super) fn note_loop_end(now: Nanos) {
    LAST_LOOP_END.set(now);
}
