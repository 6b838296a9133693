//! Which call a thread is working for.
//!
//! A thread that waits in Halide's pool runs other callers' tasks. So a thread has no call while
//! it is in the pool, and each task brings its own.

use std::cell::Cell;
use std::ops::Range;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::AtomicIsize;

use super::{hooks, lock};

thread_local! {
    // No destructor, so hooks can read it while the thread or the process ends.
    static CURRENT: Cell<*const Call> = const { Cell::new(ptr::null()) };
}

/// The state of one call, on its caller's stack.
#[derive(Default)]
pub(crate) struct Call {
    /// What the runtime said, on whichever thread.
    pub messages: Mutex<Vec<String>>,
    /// Grows with the buffers, which tells a thumbnail's loops from a poster's.
    pub size: u64,
    /// For a memoizing call: at least the bytes that it has left in the cache.
    pub unfreed: Option<AtomicIsize>,
    /// Whether `print` goes to `messages` too.
    pub captures_print: bool,
    pub wanted: Mutex<Vec<Wanted>>,
}

/// The box round all that bounds queries have asked of one output of an extern stage.
pub(crate) struct Wanted {
    pub name: &'static str,
    pub region: Vec<Range<i32>>,
    /// Whether the stage has been called to compute any of it.
    pub is_begun: bool,
}

impl Call {
    /// Runs `work` on this thread as part of this call.
    #[inline(always)]
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        run_for(Some(self), work)
    }

    #[inline]
    pub fn into_messages(self) -> Vec<String> {
        (self.messages.into_inner()).unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

/// Runs `work` as part of `call`, or of none.
#[inline(always)]
pub(super) fn run_for<R>(call: Option<&Call>, work: impl FnOnce() -> R) -> R {
    struct Restore(*const Call);
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            CURRENT.set(self.0);
        }
    }
    let _restore = Restore(CURRENT.replace(call.map_or(ptr::null(), ptr::from_ref)));
    work()
}

/// Hands `work` the call that this thread is working for.
#[inline]
pub(super) fn with_current<R>(work: impl FnOnce(Option<&Call>) -> R) -> R {
    // SAFETY: only `run_for` stores a pointer, to a call that outlives it, and it restores the
    // one before on every way out. `work` runs below that frame and cannot keep the reference.
    work(unsafe { CURRENT.get().as_ref() })
}

pub(super) fn in_call() -> bool {
    !CURRENT.get().is_null()
}

/// Lends `work` what the current call has asked of its extern stages.
pub(crate) fn with_wanted<R>(work: impl FnOnce(&mut Vec<Wanted>) -> R) -> Option<R> {
    with_current(|call| {
        // A user's parallel runtime may run another call's tasks on this thread.
        let call = call.filter(|_| !hooks().own_parallel_runtime)?;
        Some(work(&mut lock(&call.wanted)))
    })
}

/// Differs between live threads.
#[inline]
pub(super) fn thread_tag() -> usize {
    CURRENT.with(|current| ptr::from_ref(current).addr())
}
