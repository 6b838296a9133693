//! What buffers get from Halide's runtime, once a call has shown that the program has one: kept
//! memory, and threads for large copies.
//!
//! This module cannot import `hooks`, which therefore fills in [`TUNING`] when it is installed.

use std::ops::Range;
use std::sync::OnceLock;

/// Less work than this is over before another thread could help.
const LEAST_SHARED_BYTES: usize = 256 << 10;

/// Parts of about this many bytes hide the cost of handing them out, and fit the cache.
const PART_BYTES: usize = 32 << 10;

/// Tells one kind of loop from another, for the scheduler.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    Zeroing,
    Copying,
}

/// Does a range of a job's parts.
pub(crate) type Parts<'a> = dyn Fn(Range<u32>) + Sync + 'a;

pub(crate) struct Tuning {
    /// Whether the user has left tuning on.
    pub is_on: fn() -> bool,
    /// Does each of `count` parts once, on several threads. `bytes` is their total size. Returns
    /// false if some may not have been done.
    pub share: fn(kind: Work, count: u32, bytes: usize, parts: &Parts) -> bool,
}

pub(crate) static TUNING: OnceLock<Tuning> = OnceLock::new();

pub(super) fn is_on() -> bool {
    TUNING.get().is_some_and(|tuning| (tuning.is_on)())
}

#[inline]
pub(super) fn is_worth_sharing(bytes: usize) -> bool {
    bytes >= LEAST_SHARED_BYTES
}

/// Calls `work` with ranges that cover `0..steps`, on several threads if its `bytes` are worth that.
/// Ranges that run at the same time are disjoint. Doing one again must do no harm, since this
/// thread starts over if sharing fails.
pub(super) fn in_parts(
    kind: Work,
    steps: usize,
    bytes: usize,
    work: &(dyn Fn(Range<usize>) + Sync),
) {
    let tuning = TUNING
        .get()
        .filter(|it| is_worth_sharing(bytes) && (it.is_on)());
    if let Some(tuning) = tuning {
        // A parallel loop counts its rows in an `i32`.
        let most_parts = (bytes / PART_BYTES).min(i32::MAX as usize);
        let steps_per_part = steps.div_ceil(most_parts);
        let count = steps.div_ceil(steps_per_part) as u32;
        let first_step = |part: u32| (part as usize).saturating_mul(steps_per_part).min(steps);
        let parts = |range: Range<u32>| work(first_step(range.start)..first_step(range.end));
        if (tuning.share)(kind, count, bytes, &parts) {
            return;
        }
    }
    work(0..steps);
}
