//! Fault, in Halide 14 to 22: resetting the profiler or shutting it down frees what a running
//! profiled call writes to, or aborts.
//!
//! So profiled calls are counted, and a reset waits until there are none. No call waits for it.

use std::ptr;
use std::sync::Mutex;

use crate::hooks::entry_points::EntryPoints;
use crate::hooks::installed::{installed, is_installed};
use crate::hooks::messages;
use crate::hooks::sync::lock;

static STATE: Mutex<State> = Mutex::new(State {
    users: 0,
    must_reset: false,
});

struct State {
    users: usize,
    must_reset: bool,
}

/// Held during each call that may use the profiler.
pub(in crate::hooks) struct Guard(());

impl Guard {
    pub fn new() -> Self {
        lock(&STATE).users += 1;
        Self(())
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let mut state = lock(&STATE);
        state.users -= 1;
        state.reset_if_due();
    }
}

pub(crate) fn report() -> String {
    if !is_installed() {
        return String::new();
    }
    let _guard = Guard::new();
    // SAFETY: it takes the profiler's lock, and the guard keeps a shutdown away.
    messages::capture_print(|| unsafe { (installed().runtime.profiler_report)(ptr::null_mut()) })
}

pub(crate) fn reset() {
    let mut state = lock(&STATE);
    state.must_reset = is_installed();
    state.reset_if_due();
}

/// Prints the report, and ends the profiler's thread unless a call still needs it.
pub(super) fn finish(runtime: &EntryPoints) {
    let state = lock(&STATE);
    if state.users == 0 {
        // SAFETY: no profiled call runs, and the lock holds new ones back.
        unsafe { (runtime.profiler_shutdown)() };
    } else {
        // SAFETY: it takes the profiler's lock, and only reads.
        unsafe { (runtime.profiler_report)(ptr::null_mut()) };
    }
}

impl State {
    fn reset_if_due(&mut self) {
        if self.must_reset && self.users == 0 {
            self.must_reset = false;
            // SAFETY: no profiled call runs, and our lock holds new ones back.
            unsafe { (installed().runtime.profiler_reset)() };
        }
    }
}
