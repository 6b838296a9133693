//! The runtime's settings: threads, memory, limits for calls, the cache, the profiler and `print`.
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

mod limits;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub use limits::Limits;

use crate::error::Error;
use crate::hooks::workarounds::{cache_pruning, profiler_reset};
use crate::hooks::{self, messages, settings, thread_count};
use crate::memory;
use crate::runtime::Status;

/// Sets how many threads run parallel loops, the caller's included: at most 256, and 0 for the
/// default.
///
/// The default is `HL_NUM_THREADS`, or else the cores that the process's affinity mask and cgroup
/// allow. For loops that run on a rayon pool, the size of that pool counts instead.
pub fn set_thread_count(count: usize) {
    thread_count::set(count);
}

/// The number of threads that run parallel loops.
pub fn thread_count() -> usize {
    thread_count::get()
}

/// Runs `calls` with the parallel loops of its pipelines on at most `limit` threads at a time.
/// With 1 (or 0) they run on this thread. Other threads' calls are not affected.
///
/// It is short for [`Limits::threads`].
pub fn with_thread_limit<R>(limit: usize, calls: impl FnOnce() -> R) -> R {
    Limits::new().threads(limit).run(calls)
}

/// Sends the parallel loops of callers that are on no rayon pool to rayon's global pool, or back to
/// Halide's. It is for the program to call, not for a library.
///
/// A caller that is on a rayon pool always uses that pool.
#[cfg(feature = "rayon")]
pub fn set_global_rayon_pool(on: bool) {
    settings::USE_GLOBAL_RAYON_POOL.store(on, Relaxed);
}

/// Switches this crate's loop scheduling and memory reuse off, or on again. Off, pipelines run as
/// they do for a C caller, and errors are still captured.
pub fn set_tuning(on: bool) {
    settings::TUNED.store(on, Relaxed);
    if !on {
        memory::trim();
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
    settings::KEEP_PARALLEL_RUNTIME.store(true, Relaxed);
    if hooks::is_installed() {
        let message = "the parallel runtime has already been replaced; \
            call `keep_parallel_runtime` before the first pipeline";
        return Err(Error::new(Status::GenericError, message));
    }
    Ok(())
}

/// Sets how many bytes of freed intermediates, staging copies and `Buffer`s are kept for reuse. With
/// 0, none are.
///
/// The default is 512 MiB, or an eighth of the process's cgroup or `RLIMIT_AS` cap if that is less.
/// Whatever the limit, a block that no call has used for about five seconds is freed.
pub fn set_retained_memory_limit(bytes: usize) {
    memory::set_limit(bytes);
}

/// The bytes kept for later calls right now.
pub fn retained_memory() -> usize {
    memory::idle_bytes()
}

/// Frees all memory kept for later calls.
pub fn trim_retained_memory() {
    memory::trim();
}

/// Sets the size of the cache that `memoize()` uses. The default is 1 MiB.
///
/// The cache is pruned as each memoizing call returns. So it can pass this size by what the running
/// calls use and add.
pub fn set_cache_size(bytes: usize) {
    cache_pruning::set_size(bytes);
}

/// Empties the cache that `memoize()` uses. What running calls use or add goes as they return.
pub fn clear_cache() {
    cache_pruning::clear();
}

/// The profiler's report on the pipelines that were built with the `profile` feature. It is empty
/// if none has run.
pub fn profiler_report() -> String {
    profiler_reset::report()
}

/// Forgets what the profiler has measured: now, or as soon as no profiled call is running.
/// The runtime prints whatever remains at exit.
pub fn reset_profiler() {
    profiler_reset::reset();
}

/// Sends each `print()` of a pipeline to `handler`, without its final newline.
///
/// The handler runs on whichever thread prints, possibly under one of the runtime's locks, so it
/// should not call pipelines or this module. If it panics, that line is lost and the call goes on.
pub fn set_print_handler(handler: impl Fn(&str) + Send + Sync + 'static) {
    messages::set_print_handler(Some(Arc::new(handler)));
}

/// Sends `print()` back to where it went before [`set_print_handler`].
pub fn clear_print_handler() {
    messages::set_print_handler(None);
}
