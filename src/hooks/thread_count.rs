//! The number of threads in Halide's pool, kept in step with the runtime's.

use std::ffi::c_int;
use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::installed::{installed, is_installed};
use super::sync::lock;
use super::workarounds::fork;

/// The size of the runtime's thread table. In WebAssembly it takes any count but 1 for an error.
const MOST: usize = if cfg!(target_family = "wasm") { 1 } else { 256 };

/// Here and in the runtime, the count until somebody chooses one.
const UNCHOSEN: usize = 0;

static COUNT: AtomicUsize = AtomicUsize::new(UNCHOSEN);

/// Held while the runtime's count changes.
static CHANGING: Mutex<()> = Mutex::new(());

pub(crate) fn set(count: usize) {
    let count = if count == 0 {
        default()
    } else {
        count.min(MOST)
    };
    let _changing = lock(&CHANGING);
    COUNT.store(count, Relaxed);
    if is_installed() {
        swap_runtime_count(count);
    }
}

pub(crate) fn get() -> usize {
    if fork::has_lost_threads() {
        return 1;
    }
    refresh();
    match cached() {
        UNCHOSEN => default(),
        count => count,
    }
}

#[inline]
pub(super) fn cached() -> usize {
    COUNT.load(Relaxed)
}

/// At the first call: gives the runtime our count, unless only C code has chosen one.
pub(super) fn adopt() {
    let _changing = lock(&CHANGING);
    if cached() == UNCHOSEN {
        COUNT.store(default(), Relaxed);
        follow_runtime();
    } else {
        swap_runtime_count(cached());
    }
}

/// Notices a direct call to `halide_set_num_threads`.
pub(super) fn refresh() {
    // Whoever holds the lock is bringing the count up to date.
    let Ok(_changing) = CHANGING.try_lock() else {
        return;
    };
    if is_installed() && cached() != UNCHOSEN {
        follow_runtime();
    }
}

/// Before Halide 19, only the setter tells the count.
fn follow_runtime() {
    let theirs = swap_runtime_count(cached());
    if theirs != UNCHOSEN && theirs != cached() {
        swap_runtime_count(theirs);
        COUNT.store(theirs, Relaxed);
    }
}

fn swap_runtime_count(count: usize) -> usize {
    if fork::has_lost_threads() {
        return UNCHOSEN;
    }
    // SAFETY: it takes the pool's lock, and the count is within its range.
    unsafe { (installed().runtime.set_num_threads)(count as c_int) as usize }
}

/// The runtime would count the machine's cores, whatever share of them this process may use.
fn default() -> usize {
    let variable = |name| std::env::var(name).ok()?.trim().parse::<usize>().ok();
    let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
    let chosen = variable("HL_NUM_THREADS").or_else(|| variable("HL_NUMTHREADS"));
    chosen.unwrap_or_else(cores).clamp(1, MOST)
}
