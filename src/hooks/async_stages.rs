//! The hook for `async` stages. They wait for each other on semaphores, and stay on Halide's pool.
//!
//! A pipeline passes a set of tasks: the stages that run side by side, or within one of those a
//! single task, which is its next step or a parallel loop.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::{ptr, slice};

use super::call::Call;
use super::context::Context;
use super::installed::installed;
use super::parallel_loops::{LoopBody, is_scheduled_by_us, schedule};
use super::pool::{self, UserContext, outcome};
use super::workarounds::async_failure::{Group, Stage};
use super::workarounds::fork;
use crate::runtime::{Status, halide_parallel_task_t};

pub(super) unsafe extern "C" fn parallel_tasks(
    user_context: *mut c_void,
    count: c_int,
    tasks: *mut halide_parallel_task_t,
    parent: *mut c_void,
) -> c_int {
    Context::with_current(|context| {
        let Some(call) = context.call.filter(|_| count > 0) else {
            let stock = installed().runtime.stock.parallel_tasks;
            // SAFETY: the stock hook gets the arguments that were meant for it.
            let run = || unsafe { stock(user_context, count, tasks, parent) };
            return pool::enter_halide_pool(context, run);
        };
        // Within a stage this is the next step, and that stage then fails like any other.
        if let Err(code) = call.check() {
            return code;
        }
        let request = Request {
            context,
            call,
            user_context,
            // SAFETY: the pipeline passes `count` tasks, which live until this returns.
            tasks: unsafe { slice::from_raw_parts(tasks, count as usize) },
            parent,
            // A pipeline that C code calls from within a stage has no parent.
            enclosing: context.stage.filter(|_| !parent.is_null()),
        };
        request
            .run_as_loop()
            .unwrap_or_else(|| request.run_in_pool())
    })
}

/// One call of the hook. All that the pipeline passed is alive as long as this is.
struct Request<'a> {
    context: &'a Context<'a>,
    call: &'a Call<'a>,
    user_context: *mut c_void,
    tasks: &'a [halide_parallel_task_t],
    /// The pool's token for the stage that `enclosing` stands for.
    parent: *mut c_void,
    enclosing: Option<&'a Stage<'a>>,
}

/// What the pool passes to [`run_stage`].
#[derive(Clone, Copy)]
struct Closure<'a> {
    stage: &'a Stage<'a>,
    /// The task that started the stage, and waits for it.
    starter: &'a Context<'a>,
}

impl Request<'_> {
    /// Gives the scheduler a task that is only a parallel loop. `None` for any other.
    fn run_as_loop(&self) -> Option<c_int> {
        let [task] = self.tasks else { return None };
        let may_wait = task.min_threads > 0 || task.num_semaphores > 0;
        if may_wait || task.serial || !is_scheduled_by_us(self.call) {
            return None;
        }
        let (min, extent) = (task.min, task.extent);
        let body = &LoopBody {
            function: task.fn_?,
            user_context: UserContext(self.user_context),
            closure: task.closure,
            parent: self.parent,
        };
        let run_rows = |rows: Range<u32>| {
            let body = *body;
            let (first, count) = (min + rows.start as c_int, rows.len() as c_int);
            // SAFETY: the body gets its own closure, and the scheduler runs each row once.
            outcome(unsafe {
                (body.function)(body.user_context.0, first, count, body.closure, body.parent)
            })
        };

        let body_address = body.function as usize;
        Some(schedule(
            self.context,
            self.call,
            body.user_context,
            body_address,
            extent,
            &run_rows,
        ))
    }

    fn run_in_pool(&self) -> c_int {
        if fork::has_lost_threads() {
            self.call.add_error(fork::NO_ASYNC_STAGES);
            return Status::GenericError as c_int;
        }
        // The pool would lose the tasks that follow an empty one.
        let has_steps = |task: &halide_parallel_task_t| task.extent > 0;
        if !self.tasks.iter().all(has_steps) {
            let tasks: Vec<_> = self.tasks.iter().copied().filter(has_steps).collect();
            return Request {
                tasks: &tasks,
                ..*self
            }
            .run_in_pool();
        }

        let new_group = Group::default();
        let group = self.enclosing.map_or(&new_group, |stage| stage.group);
        // SAFETY: the pipeline keeps the semaphores alive until the hook returns.
        let stage = |task| unsafe { Stage::new(task, group) };
        with_mapped(self.tasks, stage, |stages| {
            group.run(self.enclosing, stages, || {
                let starter = self.context;
                let closure = |stage| Closure { stage, starter };
                with_mapped(stages, closure, |closures| self.call_stock_hook(closures))
            })
        })
    }

    fn call_stock_hook(&self, closures: &[Closure]) -> c_int {
        let wrap = |closure: &Closure| halide_parallel_task_t {
            fn_: Some(run_stage),
            closure: ptr::from_ref(closure).cast_mut().cast(),
            ..*closure.stage.task
        };
        with_mapped(closures, wrap, |tasks| {
            let stock = installed().runtime.stock.parallel_tasks;
            let (count, tasks) = (tasks.len() as c_int, tasks.as_ptr().cast_mut());
            // SAFETY: the hook only reads the tasks. Each keeps its semaphores and range, and has
            // the closure that `run_stage` expects, alive until the pool is done.
            let run = || unsafe { stock(self.user_context, count, tasks, self.parent) };
            pool::enter_halide_pool(self.context, run)
        })
    }
}

/// # Safety
/// `closure` points to a live [`Closure`], and the rest is from the pool.
unsafe extern "C" fn run_stage(
    user_context: *mut c_void,
    min: c_int,
    extent: c_int,
    closure: *mut u8,
    parent: *mut c_void,
) -> c_int {
    // SAFETY: `call_stock_hook` paired this function with a `Closure`, and waits for it.
    let Closure { stage, starter } = unsafe { *closure.cast::<Closure>() };
    if let Some(body) = stage.task.fn_ {
        let mut context = starter.new_task_in_halide_pool();
        context.stage = Some(stage);
        // SAFETY: the body gets its own closure, and the rest from the pool.
        let work = || unsafe { body(user_context, min, extent, stage.task.closure, parent) };
        stage.run_steps(extent, || match starter.call.map_or(Ok(()), Call::check) {
            Ok(()) => context.enter(work),
            Err(code) => code,
        });
    }
    // The group has any failure. The pool must not learn of it.
    0
}

/// Lends `work` the mapped `items`. The usual single item needs no allocation.
#[inline]
fn with_mapped<'a, T, U, R>(
    items: &'a [T],
    map: impl Fn(&'a T) -> U,
    work: impl FnOnce(&[U]) -> R,
) -> R {
    match items {
        [item] => work(&[map(item)]),
        _ => work(&items.iter().map(map).collect::<Vec<_>>()),
    }
}
