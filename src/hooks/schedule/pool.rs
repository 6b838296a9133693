//! Hands tasks to a thread pool: Halide's, or with the `rayon` feature the caller's.

use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicUsize;

use super::place::Place;
use super::{first_failure, threads};
use crate::hooks::gate::Gate;
use crate::hooks::hooks;

pub(in crate::hooks) static POOL_GATE: Gate = Gate::new(|| (), || ());

/// Gets its index, and the count that its thread is waiting for, if it is a caller's thread.
/// Several threads run it at once; pipelines' pointers keep it from being `Sync`.
pub(super) type Task<'a> = dyn Fn(c_int, Option<&AtomicUsize>) -> c_int + 'a;

/// The threads of the pool that [`run`] uses from `place`.
#[inline]
pub(super) fn size(place: &Place) -> usize {
    match uses_rayon(place) {
        #[cfg(feature = "rayon")]
        true => rayon_core::current_num_threads(),
        _ => threads::cached(),
    }
}

/// Threads that run `async` stages block, and may be all that rayon has.
#[inline]
pub(super) fn uses_rayon(place: &Place) -> bool {
    cfg!(feature = "rayon") && !place.pooled && hooks().stock_scheduler
}

/// Runs `task` `count` times, the first on this thread, and waits. `working` tells other loops'
/// tasks when this thread is wanted back.
pub(super) fn run(count: usize, working: &AtomicUsize, task: &Task) {
    match uses_rayon(&Place::current()) {
        #[cfg(feature = "rayon")]
        true => run_on_rayon(count, working, task),
        _ => drop(run_on_halide(
            ptr::null_mut(),
            0,
            count as c_int,
            Some(working),
            task,
        )),
    }
}

pub(super) fn run_on_halide(
    user_context: *mut c_void,
    min: c_int,
    extent: c_int,
    working: Option<&AtomicUsize>,
    task: &Task,
) -> c_int {
    unsafe extern "C" fn trampoline(_: *mut c_void, index: c_int, task: *mut u8) -> c_int {
        // SAFETY: this is the `task` passed below, whose frame waits for all indices.
        start(unsafe { *task.cast::<&Task>() }, index)
    }

    let pass = (!Place::current().pooled).then(|| POOL_GATE.try_enter());
    if let Some(None) = pass {
        return first_failure((0..extent).map(|offset| task(min + offset, None)));
    }
    let closure = ptr::from_ref(&task).cast_mut().cast();
    // SAFETY: `trampoline` and `closure` belong together, and tasks are written to run at once.
    wait(working, || unsafe {
        (hooks().par_for)(user_context, Some(trampoline), min, extent, closure)
    })
}

#[cfg(feature = "rayon")]
fn run_on_rayon(count: usize, working: &AtomicUsize, task: &Task) {
    struct Shared<'a>(&'a Task<'a>);
    // SAFETY: tasks are written to run on several threads at once.
    unsafe impl Sync for Shared<'_> {}

    let shared = &Shared(task);
    wait(Some(working), || {
        rayon_core::in_place_scope(|scope| {
            for index in 1..count {
                scope.spawn(move |_| _ = start(shared.0, index as c_int));
            }
            start(task, 0);
        });
    });
}

/// A C caller's thread takes one chunk of our loops at a time, as it would one iteration.
pub(super) fn as_c_caller<R>(enter_pool: impl FnOnce() -> R) -> R {
    static NOBODY: AtomicUsize = AtomicUsize::new(0);
    wait(Some(&NOBODY), enter_pool)
}

/// Whatever this thread picks up in the pool must not look like part of its own call.
pub(super) fn wait<R>(working: Option<&AtomicUsize>, enter_pool: impl FnOnce() -> R) -> R {
    let mut waiting = Place::OUTSIDE;
    waiting.waiting_for = working.map(NonNull::from);
    waiting.run(None, enter_pool)
}

fn start(task: &Task, index: c_int) -> c_int {
    // SAFETY: `wait`, further up this thread's stack, borrows the count.
    let waiting_for = (Place::current().waiting_for).map(|count| unsafe { count.as_ref() });
    task(index, waiting_for)
}
