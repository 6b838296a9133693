//! The switches of [`control`](crate::control).

use std::sync::atomic::AtomicBool;

/// Whether loops are rescheduled and memory is reused.
pub(crate) static TUNED: AtomicBool = AtomicBool::new(true);

/// Set by the owner of a custom parallel runtime, which cannot be read back.
pub(crate) static KEEP_PARALLEL_RUNTIME: AtomicBool = AtomicBool::new(false);

/// Whether callers that are on no rayon pool use the global one.
#[cfg(feature = "rayon")]
pub(crate) static USE_GLOBAL_RAYON_POOL: AtomicBool = AtomicBool::new(false);

/// Whether this thread's loops belong on a rayon pool.
#[cfg(feature = "rayon")]
#[inline]
pub(super) fn wants_rayon() -> bool {
    let asked = USE_GLOBAL_RAYON_POOL.load(std::sync::atomic::Ordering::Relaxed);
    asked || rayon_core::current_thread_index().is_some()
}
