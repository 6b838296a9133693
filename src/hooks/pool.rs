//! Hands a call's tasks to a thread pool: Halide's, or with the `rayon` feature the caller's.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::{PoisonError, RwLock};

use super::context::{Context, Waiting};
use super::entry_points::EntryPoints;
use super::installed::installed;
use super::sync::CachePadded;
use super::thread_count;
use super::workarounds::fork;
use crate::schedule::{Outcome, Pool, Role, Task};

/// Read by all who are in Halide's pool. Nobody ever waits to write, so reads may nest.
static IN_USE: CachePadded<RwLock<()>> = CachePadded(RwLock::new(()));

/// The pool for the loops of one task.
pub(super) struct CallPool<'a> {
    context: &'a Context<'a>,
    user_context: UserContext,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Halide,
    #[cfg(feature = "rayon")]
    Rayon,
    CallerOnly,
}

/// What a pipeline passes on to each hook and task.
#[derive(Clone, Copy)]
pub(super) struct UserContext(pub *mut c_void);

// SAFETY: we never look behind it, and Halide's own pool passes it to other threads too.
unsafe impl Sync for UserContext {}

impl<'a> CallPool<'a> {
    #[inline]
    pub fn new(context: &'a Context, user_context: UserContext) -> Self {
        Self {
            context,
            user_context,
            kind: choose(context),
        }
    }

    #[cfg(feature = "rayon")]
    pub fn kind(&self) -> Kind {
        self.kind
    }
}

#[inline]
#[cfg_attr(not(feature = "rayon"), allow(unused_variables))]
fn choose(context: &Context) -> Kind {
    if fork::has_lost_threads() {
        return Kind::CallerOnly;
    }
    #[cfg(feature = "rayon")]
    {
        // The threads of `async` stages block, and may be all that rayon has.
        let can_leave_halide = !context.is_in_halide_pool && !installed().has_user_scheduler;
        if can_leave_halide && super::settings::wants_rayon() {
            return Kind::Rayon;
        }
    }
    Kind::Halide
}

impl Pool for CallPool<'_> {
    #[inline]
    fn threads(&self) -> usize {
        match self.kind {
            Kind::Halide => thread_count::cached(),
            #[cfg(feature = "rayon")]
            Kind::Rayon => rayon_core::current_num_threads(),
            Kind::CallerOnly => 1,
        }
    }

    fn recount_threads(&self) {
        if self.kind == Kind::Halide {
            thread_count::refresh();
        }
    }

    fn run(&self, count: usize, task: &Task) -> Outcome {
        let context = self.context;
        #[cfg(feature = "rayon")]
        if self.kind == Kind::Rayon {
            let start = |index| {
                let role = role(context, index);
                context.new_task().enter(|| task(role));
            };
            fork::note_threads_started();
            context.wait(|| {
                rayon_core::in_place_scope(|scope| {
                    for index in 1..count as c_int {
                        scope.spawn(move |_| start(index));
                    }
                    start(0);
                });
            });
            return Ok(());
        }
        let start = |index| {
            let role = role(context, index);
            context.new_task_in_halide_pool().enter(|| task(role));
            0
        };
        outcome(run_on_halide(
            context,
            self.user_context,
            0,
            count as c_int,
            &start,
        ))
    }
}

/// How this thread, which is about to run a task that `starter` handed to a pool, relates to it.
fn role(starter: &Context, index: c_int) -> Role {
    if index == 0 {
        return Role::Owner;
    }
    Context::with_current(|here| match (here.waiting, starter.call) {
        (Waiting::No, _) => Role::Helper,
        (Waiting::ForCall(awaited), Some(call)) if ptr::addr_eq(awaited, call) => Role::Helper,
        _ => Role::Guest,
    })
}

#[inline]
pub(super) fn outcome(code: c_int) -> Outcome {
    if code == 0 { Ok(()) } else { Err(code) }
}

#[inline]
pub(super) fn code_of(outcome: Outcome) -> c_int {
    outcome.err().unwrap_or(0)
}

/// Gets an index, and returns a code.
pub(super) type IndexedTask<'a> = dyn Fn(c_int) -> c_int + Sync + 'a;

/// A `halide_task_t` that runs an [`IndexedTask`].
///
/// # Safety
/// `closure` points to a live `&IndexedTask`.
pub(super) unsafe extern "C" fn trampoline(
    _: *mut c_void,
    index: c_int,
    closure: *mut u8,
) -> c_int {
    // SAFETY: the caller promises this type, and that it is alive.
    let task = unsafe { *closure.cast::<&IndexedTask>() };
    task(index)
}

/// Runs `task` for `extent` indices from `min`, through the hook for loops that ours replaced.
pub(super) fn run_on_halide(
    context: &Context,
    user_context: UserContext,
    min: c_int,
    extent: c_int,
    task: &IndexedTask,
) -> c_int {
    let par_for = installed().replaced.par_for;
    let closure = ptr::from_ref(&task).cast_mut().cast();
    // SAFETY: `closure` is what `trampoline` expects, and the hook waits for all that it starts.
    let run = || unsafe { par_for(user_context.0, Some(trampoline), min, extent, closure) };
    enter_halide_pool(context, run)
}

/// Runs `wait_in_pool`, which hands work to Halide's pool and waits for it.
pub(super) fn enter_halide_pool<R>(context: &Context, wait_in_pool: impl FnOnce() -> R) -> R {
    let mut _in_use = None;
    if !context.is_in_halide_pool {
        _in_use = Some(IN_USE.0.read().unwrap_or_else(PoisonError::into_inner));
        fork::note_threads_started();
    }
    context.wait(wait_in_pool)
}

/// Ends the threads of Halide's pool, unless it is in use. It starts new ones when it needs them.
pub(super) fn stop_halide_pool_if_idle(runtime: &EntryPoints) {
    if let Ok(_only_user) = IN_USE.0.try_write() {
        // SAFETY: nobody is in the pool, and the lock holds newcomers back.
        unsafe { (runtime.shutdown_thread_pool)() };
    }
}
