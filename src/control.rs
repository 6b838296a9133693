//! The runtime's settings: threads, memory, the cache, the profiler and `print`.
//!
//! Every function here is safe to call at any time, from any thread, while pipelines run. A
//! setting made before the first call through this crate takes effect with that call.
//!
//! ```
//! use halide_sys::control;
//!
//! control::set_thread_count(4);
//! control::set_print_handler(|line| eprintln!("halide: {line}"));
//! assert_eq!(control::thread_count(), 4);
//! ```

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::hooks::messages::{PRINT_HANDLER, PrintHandler};
use crate::hooks::schedule::{self, threads};
use crate::hooks::{self, cache, profiler};
use crate::{Error, Status, retained};

/// Sets how many threads run parallel loops, the caller's included: at most 256, and 0 for the
/// default.
///
/// The default is `HL_NUM_THREADS`, or else the cores that the process's affinity mask and cgroup
/// allow. With the `rayon` feature, the size of the caller's pool counts instead.
pub fn set_thread_count(count: usize) {
    threads::set(count);
}

/// The number of threads that run parallel loops.
pub fn thread_count() -> usize {
    threads::get()
}

/// Runs `calls` with the parallel loops of its pipelines on at most `limit` threads at a time.
/// With 1 (or 0) they run on this thread. Other threads' calls are not affected.
///
/// `async` stages still get the threads without which they cannot finish.
pub fn with_thread_limit<R>(limit: usize, calls: impl FnOnce() -> R) -> R {
    schedule::with_thread_limit(limit, calls)
}

/// Switches this crate's loop scheduling and memory reuse off, or on again. Off, pipelines run as
/// they do for a C caller, and errors are still captured.
pub fn set_tuning(on: bool) {
    hooks::TUNED.store(on, Relaxed);
    if !on {
        retained::trim();
    }
}

/// Leaves in place what the program installed with `halide_set_custom_parallel_runtime`.
///
/// The runtime cannot tell what that was, so the first call would replace it. With it kept, a
/// message from an `async` stage is printed or may reach another call's error, and a failing
/// stage is that runtime's to handle.
///
/// # Errors
/// If a pipeline has already been called.
pub fn keep_parallel_runtime() -> Result<(), Error> {
    hooks::KEEP_PARALLEL_RUNTIME.store(true, Relaxed);
    match hooks::installed() {
        None => Ok(()),
        Some(_) => Err(Error::new(
            Status::GenericError,
            "the parallel runtime has already been replaced; \
             call `keep_parallel_runtime` before the first pipeline",
        )),
    }
}

/// Sets how many bytes of pipelines' freed intermediates are kept for later calls. The default is
/// 512 MiB, and 0 keeps none.
pub fn set_retained_memory_limit(bytes: usize) {
    retained::set_limit(bytes);
}

/// The bytes kept for later calls right now.
pub fn retained_memory() -> usize {
    retained::idle_bytes()
}

/// Frees all memory kept for later calls.
pub fn trim_retained_memory() {
    retained::trim();
}

/// Sets the size of the cache that `memoize()` uses. The default is 1 MiB.
///
/// The cache is pruned between memoizing calls, not during them. So it can pass this size by as
/// much again, plus what the running calls add.
pub fn set_cache_size(bytes: usize) {
    cache::set_size(bytes);
}

/// Empties the cache that `memoize()` uses: now, or when the memoizing calls that are running
/// have returned.
pub fn clear_cache() {
    cache::clear();
}

/// The profiler's report on the pipelines that were built with the `profile` feature. It is empty
/// if none has run.
pub fn profiler_report() -> String {
    profiler::report()
}

/// Forgets what the profiler has measured: now, or when the profiled calls that are running have
/// returned. The runtime prints whatever remains at exit.
pub fn reset_profiler() {
    profiler::reset();
}

/// Sends each `print()` of a pipeline to `handler`, without its final newline.
///
/// The handler runs on whichever thread prints, possibly under one of the runtime's locks, so it
/// should not call pipelines or this module. If it panics, that line is lost and the call goes on.
pub fn set_print_handler(handler: impl Fn(&str) + Send + Sync + 'static) {
    replace_print_handler(Some(Arc::new(handler)));
}

/// Sends `print()` back to where it went before [`set_print_handler`].
pub fn clear_print_handler() {
    replace_print_handler(None);
}

fn replace_print_handler(handler: Option<PrintHandler>) {
    // Dropped after the lock is released, since that runs the user's code.
    let _old = std::mem::replace(&mut *hooks::lock(&PRINT_HANDLER), handler);
}
