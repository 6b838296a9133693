//! The one set of runtime hooks, installed before the first call.
//!
//! Each hook asks [`context`] whether it runs for one of our calls. If not, it hands over to the
//! hook that it replaced, so C callers in the same process keep their behaviour.

mod allocator;
pub(crate) mod cache;
mod context;
mod entry_points;
pub(crate) mod gate;
pub(crate) mod messages;
pub(crate) mod profiler;
mod run;
pub(crate) mod schedule;

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::fn_addr_eq;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};

pub(crate) use context::{set_task_local, task_local};
pub use entry_points::EntryPoints;
use entry_points::{Free, Malloc, ParFor, Text};
pub use run::Uses;
pub(crate) use run::{Failure, run, run_using};

/// Whether loops are rescheduled and memory is reused.
pub(crate) static TUNED: AtomicBool = AtomicBool::new(true);

/// Set by the owner of a custom parallel runtime, which cannot be read back.
pub(crate) static KEEP_PARALLEL_RUNTIME: AtomicBool = AtomicBool::new(false);

static INSTALL: Once = Once::new();
static HOOKS: OnceLock<Hooks> = OnceLock::new();

/// The linked runtime, and the hooks that ours replaced.
pub(crate) struct Hooks {
    pub runtime: &'static EntryPoints,
    error: Text,
    print: Text,
    malloc: Malloc,
    free: Free,
    par_for: ParFor,
    stock_error: bool,
    stock_allocator: bool,
    stock_scheduler: bool,
    own_parallel_runtime: bool,
}

/// A value on cache lines of its own, so that writes to its neighbours cost its readers nothing.
#[repr(align(128))]
struct Apart<T>(T);

/// Installs the hooks, unless that has happened.
#[inline]
fn install(runtime: &'static EntryPoints) {
    INSTALL.call_once(|| {
        HOOKS.get_or_init(|| replace_hooks(runtime));
        schedule::threads::adopt();
        gate::close_all_at_exit();
    });
}

/// `None` before the first call, when there may be no runtime in the program at all.
pub(crate) fn installed() -> Option<&'static Hooks> {
    HOOKS.get()
}

/// For use inside hooks, which a C caller can reach while they are still being installed.
#[inline]
fn hooks() -> &'static Hooks {
    loop {
        match HOOKS.get() {
            Some(hooks) => return hooks,
            None => std::thread::yield_now(),
        }
    }
}

fn replace_hooks(runtime: &'static EntryPoints) -> Hooks {
    let stock = &runtime.stock;
    let own_parallel_runtime = KEEP_PARALLEL_RUNTIME.load(Relaxed);
    // SAFETY: the setters are plain stores, and none of our calls runs before this returns. The
    // hooks live as long as the runtime and keep each setter's contract. `free` goes in before
    // `malloc`, as it takes the old allocator's blocks too.
    unsafe {
        let error = (runtime.set_error)(Some(messages::error)).unwrap_or(stock.error);
        let print = (runtime.set_print)(Some(messages::print)).unwrap_or(stock.print);
        let free = (runtime.set_free)(Some(allocator::free)).unwrap_or(stock.free);
        let malloc = (runtime.set_malloc)(Some(allocator::malloc)).unwrap_or(stock.malloc);
        let par_for = (runtime.set_par_for)(Some(schedule::par_for)).unwrap_or(stock.par_for);

        // These two stay the user's, but only their setters tell what they are.
        let task = (runtime.set_task)(Some(stock.task)).unwrap_or(stock.task);
        (runtime.set_task)(Some(task));
        let loop_task = (runtime.set_loop_task)(Some(stock.loop_task)).unwrap_or(stock.loop_task);
        (runtime.set_loop_task)(Some(loop_task));

        if !own_parallel_runtime {
            (runtime.set_parallel_runtime)(
                Some(schedule::par_for),
                Some(task),
                Some(loop_task),
                Some(schedule::parallel_tasks),
                Some(stock.semaphore_init),
                Some(stock.semaphore_try_acquire),
                Some(stock.semaphore_release),
            );
        }
        Hooks {
            runtime,
            error,
            print,
            malloc,
            free,
            par_for,
            stock_error: fn_addr_eq(error, stock.error),
            stock_allocator: fn_addr_eq(malloc, stock.malloc) && fn_addr_eq(free, stock.free),
            stock_scheduler: fn_addr_eq(par_for, stock.par_for)
                && fn_addr_eq(task, stock.task)
                && fn_addr_eq(loop_task, stock.loop_task)
                && !own_parallel_runtime,
            own_parallel_runtime,
        }
    }
}

/// Runs a user's code below a C frame. A panic becomes its message.
pub(crate) fn stop_panic<R>(user_code: impl FnOnce() -> R) -> Result<R, String> {
    fn text(payload: Box<dyn Any + Send>) -> String {
        match payload.downcast::<String>() {
            Ok(text) => *text,
            Err(payload) if payload.is::<&str>() => {
                payload.downcast_ref::<&str>().unwrap_or(&"").to_string()
            }
            Err(payload) => {
                // Dropping it could panic again.
                std::mem::forget(payload);
                "no message".into()
            }
        }
    }
    panic::catch_unwind(AssertUnwindSafe(user_code)).map_err(text)
}

/// No lock here guards state that a panic could leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
