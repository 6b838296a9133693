//! The parallel hooks: they carry each call to the threads that work for it, and share out loops
//! in ranges over Halide's own pool.

mod clock;
mod handover;
mod history;
mod loops;
mod place;
mod pool;
mod shares;
mod stages;
pub(crate) mod threads;
mod waking;

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use place::with_thread_limit;
pub(super) use pool::POOL_GATE;
pub(super) use stages::parallel_tasks;

use super::{TUNED, context, hooks};
use crate::runtime::halide_task_t;
use place::Place;

pub(super) unsafe extern "C" fn par_for(
    user_context: *mut c_void,
    task: halide_task_t,
    min: c_int,
    extent: c_int,
    closure: *mut u8,
) -> c_int {
    context::with_current(|call| {
        let (Some(call), Some(body)) = (call, task) else {
            // SAFETY: the replaced hook gets the arguments that were meant for it.
            return pool::as_c_caller(|| unsafe {
                (hooks().par_for)(user_context, task, min, extent, closure)
            });
        };
        // SAFETY: the pipeline asked for each index to be run once, on any thread, before this
        // hook returns. Both schedulers below do that.
        let row = |index| unsafe { body(user_context, index, closure) };
        if is_tuned() {
            let rows = |first, count| first_failure((first..first + count).map(row));
            loops::run(call, body as usize, min, extent, &rows)
        } else {
            let place = Place::current().pooled();
            let task: &pool::Task = &|index, _| place.run(Some(call), || row(index));
            pool::run_on_halide(user_context, min, extent, None, task)
        }
    })
}

/// A user's own hooks get every iteration, unless the caller asked for a thread limit.
fn is_tuned() -> bool {
    (hooks().stock_scheduler && TUNED.load(Relaxed)) || Place::current().is_limited()
}

fn first_failure(mut codes: impl Iterator<Item = c_int>) -> c_int {
    codes.find(|&code| code != 0).unwrap_or(0)
}

/// Lends `work` a slice of `count` values, from the stack if they are few.
#[inline]
fn with_slice<T: Default, R>(count: usize, work: impl FnOnce(&mut [T]) -> R) -> R {
    const FEW: usize = 4;
    let (mut few, mut many);
    work(if count <= FEW {
        few = <[T; FEW]>::default();
        &mut few[..count]
    } else {
        many = Vec::new();
        many.resize_with(count, T::default);
        &mut many
    })
}
