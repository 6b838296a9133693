//! Keeps the memoization cache bounded without letting it prune itself.
//!
//! The runtime's pruning corrupts its list when it passes an entry that is in use. So the cache
//! has no limit while a memoizing call runs, and is pruned when the last one leaves.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::gate::Gate;
use super::installed;

pub(crate) static GATE: Gate = Gate::new(|| set_runtime_size(i64::MAX), prune);

/// Starts as the runtime's own default.
static SIZE: AtomicUsize = AtomicUsize::new(1 << 20);
static GROWTH: AtomicUsize = AtomicUsize::new(0);
static CLEAR: AtomicBool = AtomicBool::new(false);

pub(crate) fn set_size(bytes: usize) {
    SIZE.store(bytes, Relaxed);
    GATE.request_tidying();
}

pub(crate) fn clear() {
    CLEAR.store(true, Relaxed);
    GATE.request_tidying();
}

/// Calls that keep overlapping never leave the gate empty, so enough growth forces it.
pub(crate) fn note_growth(bytes: usize) {
    if bytes > 0 && GROWTH.fetch_add(bytes, Relaxed).saturating_add(bytes) > SIZE.load(Relaxed) {
        GATE.request_tidying();
    }
}

fn prune() {
    // The runtime reads 0 as its default. Its cleanup function takes no lock, so is not used.
    const NOTHING: i64 = 1;
    GROWTH.store(0, Relaxed);
    if CLEAR.swap(false, Relaxed) {
        set_runtime_size(NOTHING);
    }
    set_runtime_size(i64::try_from(SIZE.load(Relaxed)).map_or(i64::MAX, |size| size.max(NOTHING)));
}

fn set_runtime_size(bytes: i64) {
    if let Some(hooks) = installed() {
        // SAFETY: it takes the cache's lock, and the gate is empty, so no entry is in use.
        unsafe { (hooks.runtime.cache_set_size)(bytes) };
    }
}
