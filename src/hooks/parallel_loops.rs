//! The hook for parallel loops. It carries a call to the threads that work for it, and gives its
//! loops to the [`Scheduler`].

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::call::Call;
use super::context::Context;
use super::installed::installed;
use super::pool::{self, CallPool, IndexedTask, UserContext, code_of, outcome};
use super::settings::TUNED;
use super::sync::CachePadded;
use super::workarounds::fork;
use crate::runtime::halide_task_t;
use crate::schedule::{Body, History, LoopKey, Scheduler, SystemClock, ThreadBudget};

static HISTORY: History = History::new();

/// Shared by all calls on Halide's pool that have no thread limit.
static COMMON_BUDGET: CachePadded<ThreadBudget> = CachePadded(ThreadBudget::new(usize::MAX));

/// The body of a parallel loop, and what the pipeline wants passed to it.
#[derive(Clone, Copy)]
pub(super) struct LoopBody<F> {
    pub function: F,
    pub user_context: UserContext,
    pub closure: *mut u8,
    /// The enclosing `async` stage's token, or null.
    pub parent: *mut c_void,
}

// SAFETY: only the function looks behind the pointers, and it is made for several threads at once.
unsafe impl<F: Sync> Sync for LoopBody<F> {}

pub(super) unsafe extern "C" fn par_for(
    user_context: *mut c_void,
    body: halide_task_t,
    min: c_int,
    extent: c_int,
    closure: *mut u8,
) -> c_int {
    Context::with_current(|context| {
        let (Some(call), Some(function)) = (context.call, body) else {
            let replaced = installed().replaced.par_for;
            // SAFETY: the replaced hook gets the arguments that were meant for it.
            let run = || unsafe { replaced(user_context, body, min, extent, closure) };
            return pool::enter_halide_pool(context, run);
        };
        let user_context = UserContext(user_context);
        let body = &LoopBody {
            function,
            user_context,
            closure,
            parent: ptr::null_mut(),
        };
        let run_indices = |indices: Range<c_int>| {
            // A copy stays in registers.
            let body = *body;
            for index in indices {
                // SAFETY: the pipeline asked for each index to be run once, on any thread, before
                // this hook returns. The scheduler and Halide's pool each run it once, and wait.
                outcome(unsafe { (body.function)(body.user_context.0, index, body.closure) })?;
            }
            Ok(())
        };
        if is_scheduled_by_us(call) {
            let rows =
                |rows: Range<u32>| run_indices(min + rows.start as c_int..min + rows.end as c_int);
            schedule(
                context,
                call,
                user_context,
                function as usize,
                extent,
                &rows,
            )
        } else {
            let task = |index| {
                let context = context.new_task_in_halide_pool();
                code_of(context.enter(|| run_indices(index..index + 1)))
            };
            pool::run_on_halide(context, user_context, min, extent, &task)
        }
    })
}

/// A user's own hooks get every iteration, unless the caller has set limits.
#[inline]
pub(super) fn is_scheduled_by_us(call: &Call) -> bool {
    let is_tuned = TUNED.load(Relaxed) && !installed().has_user_scheduler;
    is_tuned || call.limits.is_some() || fork::has_lost_threads()
}

/// Runs the rows `0..extent` of the loop whose compiled body is at `body_address`.
pub(super) fn schedule(
    context: &Context,
    call: &Call,
    user_context: UserContext,
    body_address: usize,
    extent: c_int,
    body: &Body,
) -> c_int {
    let pool = CallPool::new(context, user_context);
    let budget = match call.limits.and_then(|it| it.thread_budget()) {
        Some(budget) => budget,
        #[cfg(feature = "rayon")]
        None if pool.kind() == pool::Kind::Rayon => &call.rayon_budget,
        None => &COMMON_BUDGET.0,
    };
    let scheduler = Scheduler {
        pool: &pool,
        clock: &SystemClock,
        history: &HISTORY,
        budget,
    };
    let key = LoopKey {
        body_address,
        problem_size: call.problem_size,
    };
    let rows = extent.max(0) as u32;
    let whole_loop: &IndexedTask = &|_| {
        let run = || match call.watch {
            None => scheduler.run(key, rows, body),
            Some(watch) => scheduler.run(key, rows, &|chunk| watch.run_rows(chunk, body)),
        };
        code_of(context.new_task().enter(run))
    };
    // As a task of the runtime's, so that a `do_task` hook has its say on however few threads.
    let closure = ptr::from_ref(&whole_loop).cast_mut().cast();
    // SAFETY: `closure` is what `trampoline` expects, and lives until the task has run.
    unsafe { (installed().runtime.do_task)(user_context.0, Some(pool::trampoline), 0, closure) }
}
