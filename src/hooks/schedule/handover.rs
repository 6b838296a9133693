//! What a caller loses by going through the pool, and so how many threads a loop is worth.
//!
//! Updates may race. That costs a poor guess, never a wrong result.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::history::running_mean;
use crate::hooks::Apart;

/// A thread is worth waking for this many handovers' worth of work.
const WORTH_A_THREAD: u64 = 3;

/// What a pool whose threads are awake is assumed to cost, until it has been timed.
const HOPED_FOR: u64 = 1_000;

static ESTIMATE: Apart<AtomicU64> = Apart(AtomicU64::new(HOPED_FOR));
static LATEST: Apart<AtomicU64> = Apart(AtomicU64::new(HOPED_FOR));

/// The time after which a thread that works alone should look for help.
#[inline]
pub(super) fn patience() -> u64 {
    4 * WORTH_A_THREAD * ESTIMATE.0.load(Relaxed)
}

/// The threads that `work`, a time, is worth.
#[inline]
pub(super) fn threads_for(work: u64) -> usize {
    let estimate = ESTIMATE.0.load(Relaxed);
    let threads = work / (WORTH_A_THREAD * estimate);
    // An unused pool is never timed again, and it may have been slow only because it slept.
    if threads < 2 && work >= 2 * WORTH_A_THREAD * HOPED_FOR {
        ESTIMATE.0.store(estimate - estimate / 32, Relaxed);
    }
    usize::try_from(threads).unwrap_or(usize::MAX)
}

pub(super) fn note(time: u64) {
    // One slow handover is a thread that woke up or lost its core. It takes two to blame the pool.
    let time = time.min(LATEST.0.swap(time, Relaxed));
    let new = running_mean(ESTIMATE.0.load(Relaxed), time, 3);
    ESTIMATE.0.store(new.clamp(250, 25_000), Relaxed);
}
