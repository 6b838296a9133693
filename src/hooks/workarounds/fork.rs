//! Fault, in Halide 14 to 22 and in rayon: the child of a `fork` inherits a pool whose threads are
//! gone. The pool waits for them, or for a lock that one of them held.
//!
//! So if a pool had started its threads, the child runs its loops on the calling thread.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(in crate::hooks) const NO_ASYNC_STAGES: &str = "`async` stages cannot run after a `fork`, \
    since the pool's threads are gone. Fork before the first call, or start a new program";

static HAS_STARTED_THREADS: AtomicBool = AtomicBool::new(false);
static HAS_LOST_THREADS: AtomicBool = AtomicBool::new(false);

/// To be called before each use of a pool.
#[inline]
pub(in crate::hooks) fn note_threads_started() {
    // Not writing keeps the flag in every core's cache.
    if !HAS_STARTED_THREADS.load(Relaxed) {
        HAS_STARTED_THREADS.store(true, Relaxed);
    }
}

/// Whether this process must keep away from every pool, and from the pool's lock.
#[inline]
pub(in crate::hooks) fn has_lost_threads() -> bool {
    HAS_LOST_THREADS.load(Relaxed)
}

/// At the first call, which is after the allocator has registered its own handlers. They then hold
/// its locks only inside ours, as the ageing thread does.
#[cfg(unix)]
pub(in crate::hooks) fn register() {
    use std::cell::Cell;
    use std::mem::ManuallyDrop;

    use crate::memory::{self, ForkLock};

    thread_local! {
        // With no destructor, which would keep a shared library from being unloaded.
        static MEMORY: Cell<Option<ManuallyDrop<ForkLock>>> = const { Cell::new(None) };
    }

    extern "C" fn before() {
        MEMORY.set(Some(ManuallyDrop::new(memory::lock_for_fork())));
    }

    extern "C" fn in_parent() {
        drop(MEMORY.take().map(ManuallyDrop::into_inner));
    }

    extern "C" fn in_child() {
        if let Some(lock) = MEMORY.take() {
            ManuallyDrop::into_inner(lock).unlock_in_child();
        }
        // Other code may have started the rayon pool.
        #[cfg(feature = "rayon")]
        if crate::hooks::settings::wants_rayon() {
            note_threads_started();
        }
        HAS_LOST_THREADS.store(HAS_STARTED_THREADS.load(Relaxed), Relaxed);
    }

    // SAFETY: the handlers are plain functions, which the C library forgets if ours is unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}
