//! What buffers get from Halide's runtime, once a call has shown that the program has one: kept
//! memory, and threads for large copies.

use std::ops::Range;
use std::sync::OnceLock;

/// Less work than this is over before another thread could help.
const WORTH_SHARING: usize = 256 << 10;

/// Parts of about this many bytes hide the cost of handing them out, and fit the cache.
const PART: usize = 32 << 10;

/// Tells one kind of loop from another, for the scheduler.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    Zeroing,
    Copying,
}

/// Does a range of a job's parts.
pub(crate) type Parts<'a> = dyn Fn(Range<u32>) + Sync + 'a;

pub(crate) struct Tuning {
    pub is_on: fn() -> bool,
    /// Does all of a number of parts, each once, which come to this many bytes. Returns false if
    /// some may not have been done.
    pub share: fn(Work, u32, usize, &Parts) -> bool,
}

pub(crate) static TUNING: OnceLock<Tuning> = OnceLock::new();

pub(super) fn is_on() -> bool {
    TUNING.get().is_some_and(|tuning| (tuning.is_on)())
}

#[inline]
pub(super) fn is_worth_sharing(bytes: usize) -> bool {
    bytes >= WORTH_SHARING
}

/// Calls `work` with ranges that cover `0..steps`, on several threads if its `bytes` are worth that.
/// Ranges that run at the same time are disjoint. Doing one again must do no harm.
pub(super) fn in_parts(
    kind: Work,
    steps: usize,
    bytes: usize,
    work: &(dyn Fn(Range<usize>) + Sync),
) {
    if let Some(tuning) = TUNING
        .get()
        .filter(|it| is_worth_sharing(bytes) && (it.is_on)())
    {
        let part = steps.div_ceil((bytes / PART).min(i32::MAX as usize));
        let step = |index: u32| (index as usize).saturating_mul(part).min(steps);
        let parts = |range: Range<u32>| work(step(range.start)..step(range.end));
        if (tuning.share)(kind, steps.div_ceil(part) as u32, bytes, &parts) {
            return;
        }
    }
    work(0..steps);
}
