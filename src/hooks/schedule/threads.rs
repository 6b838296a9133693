//! The number of threads, kept in step with the runtime's.

use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::hooks::{Hooks, hooks, installed, lock};

/// The size of the runtime's thread table.
const MOST: usize = 256;

/// 0 until somebody chooses or the first call is made.
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// Held while the runtime's count changes.
static CHANGING: Mutex<()> = Mutex::new(());

pub(crate) fn set(count: usize) {
    let count = if count == 0 { default() } else { count };
    let _changing = lock(&CHANGING);
    COUNT.store(count.min(MOST), Relaxed);
    if let Some(hooks) = installed() {
        swap_runtime_count(hooks, cached());
    }
}

pub(crate) fn get() -> usize {
    if installed().is_some() {
        refresh();
    }
    NonZero::new(cached()).map_or_else(default, NonZero::get)
}

#[inline]
pub(super) fn cached() -> usize {
    COUNT.load(Relaxed)
}

/// Gives the runtime our count, unless only C code has chosen one.
pub(in crate::hooks) fn adopt() {
    let _changing = lock(&CHANGING);
    if cached() == 0 {
        COUNT.store(default(), Relaxed);
        follow_runtime();
    } else {
        swap_runtime_count(hooks(), cached());
    }
}

/// Notices a direct call to `halide_set_num_threads`.
pub(super) fn refresh() {
    if let (Ok(_changing), 1..) = (CHANGING.try_lock(), cached()) {
        follow_runtime();
    }
}

/// Before Halide 19, only the setter tells the count.
fn follow_runtime() {
    let theirs = swap_runtime_count(hooks(), cached());
    if theirs != 0 && theirs != cached() {
        swap_runtime_count(hooks(), theirs);
        COUNT.store(theirs, Relaxed);
    }
}

fn swap_runtime_count(hooks: &Hooks, count: usize) -> usize {
    // SAFETY: it takes the pool's lock, and the count is within its range.
    unsafe { (hooks.runtime.set_num_threads)(count as i32) as usize }
}

/// The runtime would count the machine's cores, whatever share of them this process may use.
fn default() -> usize {
    (["HL_NUM_THREADS", "HL_NUMTHREADS"].iter())
        .find_map(|name| std::env::var(name).ok()?.trim().parse().ok())
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get))
        .clamp(1, MOST)
}
