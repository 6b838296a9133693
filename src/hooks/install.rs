//! Puts our hooks into the runtime, before the first call.

use std::ptr::fn_addr_eq;
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;

use super::entry_points::EntryPoints;
use super::installed::{INSTALLED, Installed, Replaced};
use super::settings::KEEP_PARALLEL_RUNTIME;
use super::{
    allocator, async_stages, buffer_work, messages, parallel_loops, thread_count, workarounds,
};
use crate::buffer::tuning;

/// Installs the hooks, unless that has happened.
#[inline]
pub(super) fn install(runtime: &'static EntryPoints) {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        #[cfg(target_env = "musl")]
        workarounds::musl_stack::enlarge_default();
        #[cfg(unix)]
        workarounds::fork::register();
        workarounds::exit::tidy_at_exit(runtime);
        INSTALLED.get_or_init(|| replace_hooks(runtime));
        thread_count::adopt();
        _ = tuning::TUNING.set(buffer_work::FOR_BUFFERS);
    });
}

fn replace_hooks(runtime: &'static EntryPoints) -> Installed {
    let stock = &runtime.stock;
    let has_user_parallel_runtime = KEEP_PARALLEL_RUNTIME.load(Relaxed);

    // SAFETY: the setters are plain stores, and none of our calls runs before this returns. The
    // hooks live as long as the runtime and keep each setter's contract. `free` goes in before
    // `malloc`, as it takes the old allocator's blocks too.
    let replaced = unsafe {
        Replaced {
            error: (runtime.set_error)(Some(messages::error)).unwrap_or(stock.error),
            print: (runtime.set_print)(Some(messages::print)).unwrap_or(stock.print),
            free: (runtime.set_free)(Some(allocator::free)).unwrap_or(stock.free),
            malloc: (runtime.set_malloc)(Some(allocator::malloc)).unwrap_or(stock.malloc),
            par_for: (runtime.set_par_for)(Some(parallel_loops::par_for)).unwrap_or(stock.par_for),
        }
    };

    // These two stay the user's, but only their setters tell what they are.
    // SAFETY: no call of ours runs yet, and each hook is put straight back.
    let (task, loop_task) = unsafe {
        let task = (runtime.set_task)(Some(stock.task)).unwrap_or(stock.task);
        (runtime.set_task)(Some(task));
        let loop_task = (runtime.set_loop_task)(Some(stock.loop_task)).unwrap_or(stock.loop_task);
        (runtime.set_loop_task)(Some(loop_task));
        (task, loop_task)
    };

    if !has_user_parallel_runtime {
        // SAFETY: no call of ours runs yet. Our hook for `async` stages passes them to the stock
        // one, which goes with the stock semaphores.
        unsafe {
            (runtime.set_parallel_runtime)(
                Some(parallel_loops::par_for),
                Some(task),
                Some(loop_task),
                Some(async_stages::parallel_tasks),
                Some(stock.semaphore_init),
                Some(stock.semaphore_try_acquire),
                Some(stock.semaphore_release),
            );
        }
    }

    Installed {
        runtime,
        has_user_error_handler: !fn_addr_eq(replaced.error, stock.error),
        has_user_allocator: !fn_addr_eq(replaced.malloc, stock.malloc)
            || !fn_addr_eq(replaced.free, stock.free),
        has_user_scheduler: has_user_parallel_runtime
            || !fn_addr_eq(replaced.par_for, stock.par_for)
            || !fn_addr_eq(task, stock.task)
            || !fn_addr_eq(loop_task, stock.loop_task),
        has_user_parallel_runtime,
        replaced,
    }
}
