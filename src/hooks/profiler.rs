//! Reads and resets the profiler, which aborts if it is reset during a profiled call.

use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::gate::Gate;
use super::{installed, messages};

pub(crate) static GATE: Gate = Gate::new(|| (), reset_if_asked);

static RESET: AtomicBool = AtomicBool::new(false);

pub(crate) fn report() -> String {
    let (Some(hooks), Some(_pass)) = (installed(), GATE.try_enter()) else {
        return String::new();
    };
    // SAFETY: it takes the profiler's lock, and only reads.
    messages::capture_print(|| unsafe { (hooks.runtime.profiler_report)(ptr::null_mut()) })
}

pub(crate) fn reset() {
    RESET.store(true, Relaxed);
    GATE.request_tidying();
}

fn reset_if_asked() {
    if let (true, Some(hooks)) = (RESET.swap(false, Relaxed), installed()) {
        // SAFETY: the gate is empty, so no profiled call runs.
        unsafe { (hooks.runtime.profiler_reset)() };
    }
}
