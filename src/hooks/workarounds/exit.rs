//! Fault, in Halide 14 to 22: at exit, the runtime's destructors stop the pool and the profiler and
//! free the cache, whoever is still using them. The process then crashes or hangs.
//!
//! `halide-sys-build` disables those destructors, and this handler stands in for them. It tidies
//! what nobody is using, and never waits for a call. It also runs when a shared library is
//! unloaded. No call can be running then, so no thread is left in the library's code.

use std::sync::OnceLock;

#[cfg(not(target_family = "wasm"))]
use libc::atexit;

use super::{cache_pruning, fork, profiler_reset};
use crate::hooks::entry_points::EntryPoints;
use crate::hooks::pool;
use crate::memory;
#[cfg(target_family = "wasm")]
use crate::wasm::atexit;

static RUNTIME: OnceLock<&'static EntryPoints> = OnceLock::new();

/// Registers the handler, unless that has happened.
#[doc(hidden)]
pub fn tidy_at_exit(runtime: &'static EntryPoints) {
    if RUNTIME.set(runtime).is_ok() {
        #[cfg(windows)]
        super::loader_lock::stay_loaded();
        // SAFETY: the handler is a plain function, and runs before its library is unloaded.
        unsafe { atexit(tidy) };
    }
}

extern "C" fn tidy() {
    #[cfg(windows)]
    if super::loader_lock::threads_have_been_killed() {
        return;
    }
    // After a `fork`, the threads to join are gone, and may have taken locks with them.
    let Some(runtime) = RUNTIME.get().filter(|_| !fork::has_lost_threads()) else {
        return;
    };
    pool::stop_halide_pool_if_idle(runtime);
    profiler_reset::finish(runtime);
    cache_pruning::free_if_idle(runtime);
    memory::shut_down();
}

/// Has [`tidy_at_exit`] run when the program or library is loaded, so
/// that the handler is there even if only C code calls the pipelines.
#[doc(hidden)]
#[macro_export]
macro_rules! __tidy_at_exit {
    () => {
        const _: () = {
            #[used]
            #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
            #[cfg_attr(
                target_vendor = "apple",
                unsafe(link_section = "__DATA,__mod_init_func")
            )]
            #[cfg_attr(
                all(unix, not(target_vendor = "apple")),
                unsafe(link_section = ".init_array")
            )]
            static CONSTRUCTOR: extern "C" fn() = {
                extern "C" fn register() {
                    $crate::generated::tidy_at_exit($crate::generated::EntryPoints::LINKED);
                }
                register
            };
        };
    };
}
