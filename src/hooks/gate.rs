//! Keeps track of who is using a part of the runtime that breaks if it is tidied or torn down
//! under them: the thread pool, the cache, the profiler, the GPU drivers.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{Apart, Failure, cache, context, lock, profiler, schedule};
use crate::{Status, retained};

/// How long a call holds back to let a gate empty. Bounded, since a call inside may be waiting
/// for this one.
const COURTESY: Duration = Duration::from_secs(1);

/// How long `exit` waits for a gate to empty. Bounded, since an extern stage may never return.
const EXIT_WAIT: Duration = Duration::from_secs(10);

/// The tag of the thread that is in `exit`, whose later exit handlers may still call pipelines.
static EXITING_THREAD: AtomicUsize = AtomicUsize::new(0);

/// Held by whatever may call a GPU driver.
pub(crate) static DEVICES: Gate = Gate::new(|| (), || ());

pub(crate) struct Gate {
    state: Mutex<State>,
    emptied: Condvar,
    closed: Apart<AtomicBool>,
    /// Runs before the first user goes in.
    prepare: fn(),
    /// Runs while nobody is inside.
    tidy: fn(),
}

struct State {
    inside: usize,
    wants_tidying: bool,
}

/// Proof of being inside a gate.
pub(crate) struct Pass(&'static Gate);

impl Gate {
    pub const fn new(prepare: fn(), tidy: fn()) -> Self {
        Self {
            state: Mutex::new(State {
                inside: 0,
                wants_tidying: false,
            }),
            emptied: Condvar::new(),
            closed: Apart(AtomicBool::new(false)),
            prepare,
            tidy,
        }
    }

    /// Goes in, unless the process is exiting.
    pub fn try_enter(&'static self) -> Option<Pass> {
        let mut state = lock(&self.state);
        // A nested call would wait for its own caller.
        if state.wants_tidying && !context::in_call() {
            state = self.wait(state, COURTESY, |state| state.wants_tidying);
        }
        if self.shuts_out_this_thread() {
            return None;
        }
        if state.inside == 0 {
            (self.prepare)();
        }
        state.inside += 1;
        Some(Pass(self))
    }

    /// Goes in for a whole call.
    pub fn enter(&'static self) -> Result<Pass, Failure> {
        match self.try_enter() {
            Some(pass) => Ok(pass),
            // The outer call has to come out of its own gates.
            None if context::in_call() => Err(Failure {
                code: Status::GenericError as c_int,
                messages: vec!["the process is exiting".into()],
            }),
            None => wait_for_exit(),
        }
    }

    /// Tidies now, or else as soon as those inside have left, while newcomers hold back.
    pub fn request_tidying(&self) {
        let mut state = lock(&self.state);
        match state.inside {
            // The runtime's destructors may be at work, and take no lock.
            _ if self.shuts_out_this_thread() => {}
            0 => (self.tidy)(),
            _ => state.wants_tidying = true,
        }
    }

    #[inline]
    pub fn is_closed(&self) -> bool {
        self.closed.0.load(Relaxed)
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.state).inside == 0
    }

    fn shuts_out_this_thread(&self) -> bool {
        self.is_closed() && EXITING_THREAD.load(Relaxed) != context::thread_tag()
    }

    fn close(&self) {
        let state = lock(&self.state);
        self.closed.0.store(true, Relaxed);
        // A call that exits the process would wait for itself.
        if !context::in_call() {
            drop(self.wait(state, EXIT_WAIT, |state| state.inside > 0));
        }
    }

    fn wait<'a>(
        &self,
        state: MutexGuard<'a, State>,
        at_most: Duration,
        condition: fn(&mut State) -> bool,
    ) -> MutexGuard<'a, State> {
        let result = self.emptied.wait_timeout_while(state, at_most, condition);
        result.unwrap_or_else(PoisonError::into_inner).0
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        let gate = self.0;
        let mut state = lock(&gate.state);
        state.inside -= 1;
        if state.inside == 0 {
            (gate.tidy)();
            if std::mem::take(&mut state.wants_tidying) || gate.is_closed() {
                gate.emptied.notify_all();
            }
        }
    }
}

/// An error would make the thread's `unwrap` panic, or abort, in the process's last moments.
pub(super) fn wait_for_exit() -> ! {
    loop {
        std::thread::sleep(Duration::from_secs(3600));
    }
}

unsafe extern "C" {
    pub(crate) safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// The runtime's destructors tear it down whoever is using it. Exit handlers run before them.
pub(super) fn close_all_at_exit() {
    extern "C" fn handler() {
        close_all();
    }
    atexit(handler);
}

/// For exit handlers. Returns whether this was the first to do it.
pub(crate) fn close_all() -> bool {
    if EXITING_THREAD.swap(context::thread_tag(), Relaxed) != 0 {
        return false;
    }
    // In the order that calls enter them, so that none stops at one while inside another.
    for gate in [
        &DEVICES,
        &cache::GATE,
        &profiler::GATE,
        &schedule::POOL_GATE,
    ] {
        gate.close();
    }
    // The process may go on, if a library is being unloaded.
    retained::set_limit(0);
    retained::trim();
    true
}
