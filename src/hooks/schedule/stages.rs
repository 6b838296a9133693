//! The hook for `async` stages, which wait for each other on semaphores.
//!
//! When such a stage fails, the stock pool does not wake those that wait for it, and the call
//! hangs. So the pool never learns of a failure: every waiting stage is let through, all remaining
//! iterations are skipped, and the code is returned from here.

use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use super::place::Place;
use super::pool::{self, POOL_GATE};
use super::{is_tuned, loops, with_slice};
use crate::hooks::context::{self, Scope};
use crate::hooks::{gate, hooks, lock};
use crate::runtime::halide_parallel_task_t;

/// Stages that may wait for each other: one outermost set, and all sets nested in it.
#[derive(Default)]
pub(super) struct Stages {
    failure: AtomicI32,
    /// The sets in the pool that have semaphores to wait for.
    waiting: Mutex<Vec<*const [halide_parallel_task_t]>>,
}

/// What the pool passes to [`run_stage`].
struct Stage<'a> {
    task: &'a halide_parallel_task_t,
    call: &'a Scope<'a>,
    place: Place,
    stages: &'a Stages,
}

pub(in crate::hooks) unsafe extern "C" fn parallel_tasks(
    user_context: *mut c_void,
    count: c_int,
    tasks: *mut halide_parallel_task_t,
    parent: *mut c_void,
) -> c_int {
    context::with_current(|call| {
        let (Some(call), 1..) = (call, count) else {
            // SAFETY: the stock hook gets the arguments that were meant for it.
            return pool::as_c_caller(|| unsafe {
                (hooks().runtime.stock.parallel_tasks)(user_context, count, tasks, parent)
            });
        };
        // SAFETY: the pipeline passes `count` tasks, which live until this returns.
        let tasks = unsafe { slice::from_raw_parts(tasks, count as usize) };
        let place = Place::current();
        // SAFETY: the frame that owns them waits for the stage that this thread is in.
        let enclosing =
            (place.stages.filter(|_| !parent.is_null())).map(|it| unsafe { it.as_ref() });
        if let [
            task @ halide_parallel_task_t {
                fn_: Some(body),
                min_threads: 0,
                ..
            },
        ] = tasks
        {
            // SAFETY: the body gets its own closure, and below each index is run once, when it may.
            let rows = |min, count| unsafe { body(user_context, min, count, task.closure, parent) };
            if task.num_semaphores == 0 && !task.serial && is_tuned() {
                return loops::run(call, *body as usize, task.min, task.extent, &rows);
            }
            // SAFETY: the task's semaphores live as long as it does.
            if let Some(stages) = enclosing.filter(|_| is_tuned() && unsafe { starts_soon(task) }) {
                // SAFETY: as above.
                return unsafe { stages.unless_failed(task, 1, || rows(task.min, 1)) };
            }
        }

        let _pass = (!place.pooled).then(|| {
            POOL_GATE
                .try_enter()
                .unwrap_or_else(|| gate::wait_for_exit())
        });
        let outermost = Stages::default();
        let stages = enclosing.unwrap_or(&outermost);
        // SAFETY: the arguments are the pipeline's own.
        unsafe { stages.run(call, user_context, tasks, parent) }
    })
}

impl Stages {
    /// # Safety
    /// The arguments are those that a pipeline passed to the hook.
    unsafe fn run(
        &self,
        call: &Scope,
        user_context: *mut c_void,
        tasks: &[halide_parallel_task_t],
        parent: *mut c_void,
    ) -> c_int {
        let waits = tasks.iter().any(|task| task.num_semaphores > 0);
        if waits {
            // Either `fail` finds these tasks, or the check below finds its code.
            lock(&self.waiting).push(tasks);
        }
        let mut code = self.failure.load(SeqCst);
        if code == 0 {
            let mut place = Place::current().pooled();
            place.stages = Some(NonNull::from(self));
            // The pool loses the tasks that follow an empty one.
            let nonempty = || tasks.iter().filter(|task| task.extent > 0);
            code = with_slice(nonempty().count(), |stages: &mut [Option<Stage>]| {
                with_slice(stages.len(), |wrapped: &mut [halide_parallel_task_t]| {
                    for ((task, stage), wrapped) in nonempty().zip(stages).zip(&mut *wrapped) {
                        let stage = stage.insert(Stage {
                            task,
                            call,
                            place,
                            stages: self,
                        });
                        *wrapped = halide_parallel_task_t {
                            fn_: Some(run_stage),
                            closure: ptr::from_mut(stage).cast(),
                            ..*task
                        };
                    }
                    let (count, wrapped) = (wrapped.len() as c_int, wrapped.as_mut_ptr());
                    // SAFETY: each task keeps its semaphores and range, and its closure is the
                    // `Stage` that `run_stage` expects, alive until the pool is done.
                    pool::wait(None, || unsafe {
                        (hooks().runtime.stock.parallel_tasks)(user_context, count, wrapped, parent)
                    })
                })
            });
        }
        if waits {
            lock(&self.waiting).retain(|&waiting| !ptr::eq(waiting, tasks));
        }
        if code != 0 {
            code
        } else {
            self.failure.load(SeqCst)
        }
    }

    /// Runs `work`, which is `iterations` of `task` that have acquired their semaphores.
    ///
    /// # Safety
    /// The task's semaphores are alive.
    unsafe fn unless_failed(
        &self,
        task: &halide_parallel_task_t,
        iterations: c_int,
        work: impl FnOnce() -> c_int,
    ) -> c_int {
        let mut code = self.failure.load(SeqCst);
        if code != 0 {
            // SAFETY: the caller's promise. Giving them back lets the next iterations through.
            unsafe { let_through(task, iterations) };
        } else {
            code = work();
            if code != 0 {
                self.fail(code);
            }
        }
        code
    }

    fn fail(&self, code: c_int) {
        if self
            .failure
            .compare_exchange(0, code, SeqCst, SeqCst)
            .is_ok()
        {
            for &tasks in lock(&self.waiting).iter() {
                // SAFETY: a set and its semaphores live while it is listed, and the list is locked.
                unsafe { (*tasks).iter().for_each(|task| let_through(task, 1)) };
            }
        }
    }
}

unsafe extern "C" fn run_stage(
    user_context: *mut c_void,
    min: c_int,
    extent: c_int,
    stage: *mut u8,
    parent: *mut c_void,
) -> c_int {
    // SAFETY: `Stages::run` paired this function with a `Stage`, and waits for it. The body gets
    // its own closure, and the rest from the pool.
    unsafe {
        let Stage {
            task,
            call,
            place,
            stages,
        } = &*stage.cast::<Stage>();
        if let Some(body) = task.fn_ {
            let work = || body(user_context, min, extent, task.closure, parent);
            stages.unless_failed(task, extent, || place.run(Some(call), work));
        }
    }
    0
}

/// Acquires the semaphore of a single step that need not wait long, which spares it the pool's lock
/// and its producer the cost of waking it.
///
/// # Safety
/// The task's semaphores are alive.
unsafe fn starts_soon(task: &halide_parallel_task_t) -> bool {
    /// About twice as many as the pool makes before it sleeps.
    const YIELDS: usize = 80;
    let try_acquire = hooks().runtime.stock.semaphore_try_acquire;
    let attempt = |earlier| {
        if earlier > 0 {
            std::thread::yield_now();
        }
        // SAFETY: the caller's promise, and there is one.
        unsafe { try_acquire((*task.semaphores).semaphore, (*task.semaphores).count) }
    };
    (task.extent, task.num_semaphores) == (1, 1) && (0..=YIELDS).any(attempt)
}

/// # Safety
/// The task's semaphores are alive.
unsafe fn let_through(task: &halide_parallel_task_t, iterations: c_int) {
    for index in 0..task.num_semaphores as usize {
        // SAFETY: the caller's promise, and the index is within the task's count.
        unsafe {
            let needed = *task.semaphores.add(index);
            let count = needed.count.saturating_mul(iterations);
            (hooks().runtime.stock.semaphore_release)(needed.semaphore, count);
        }
    }
}
