//! What this thread is doing right now, and for which call.
//!
//! A thread that waits in a pool runs other callers' tasks. So it has no call while it waits, and
//! each task brings a context of its own.

use std::any::Any;
use std::cell::Cell;
use std::ptr;
use std::sync::{Arc, Mutex};

use super::call::Call;
use super::installed::installed;
use super::limits::{LimitSettings, Limits};
use super::quota::Charge;
use super::sync::lock;
use super::workarounds::async_failure::Stage;
use crate::error::Error;

thread_local! {
    // No destructor, so hooks can read it while the thread or the process ends.
    static CURRENT: Cell<*const Context<'static>> = const { Cell::new(&OUTSIDE) };
}

static OUTSIDE: Context = Context::outside();

/// One task of a call, or a stretch outside any. It lives on its thread's stack.
pub(super) struct Context<'a> {
    pub call: Option<&'a Call<'a>>,
    /// The limits of a call that starts here.
    pub limits: Option<&'a Limits<'a>>,
    /// Whether an enclosing loop or stage is in Halide's pool.
    pub is_in_halide_pool: bool,
    /// The innermost `async` stage that this task is part of.
    pub stage: Option<&'a Stage<'a>>,
    pub waiting: Waiting<'a>,
    /// The task of the same call that started this one, and waits for it.
    parent: Option<&'a Context<'a>>,
    task_local: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
}

/// Whose loop or stages this thread is waiting for in a pool.
#[derive(Clone, Copy)]
pub(super) enum Waiting<'a> {
    No,
    ForCall(&'a Call<'a>),
    ForCCaller,
}

impl<'a> Context<'a> {
    #[inline(always)]
    const fn outside() -> Self {
        Self {
            call: None,
            limits: None,
            is_in_halide_pool: false,
            stage: None,
            waiting: Waiting::No,
            parent: None,
            task_local: Mutex::new(None),
        }
    }

    /// Hands `work` this thread's context.
    #[inline(always)]
    pub fn with_current<R>(work: impl FnOnce(&Context) -> R) -> R {
        // SAFETY: `CURRENT` points to `OUTSIDE`, or to a context whose `enter` is still running on
        // this thread, since `enter` restores it on every way out. `work` cannot keep the reference.
        work(unsafe { &*CURRENT.get() })
    }

    /// Runs `work` with this as the thread's context.
    #[inline(always)]
    pub fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore(*const Context<'static>);
        impl Drop for Restore {
            #[inline]
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _restore = Restore(CURRENT.replace(ptr::from_ref(self).cast()));
        work()
    }

    /// For a call that starts here.
    #[inline(always)]
    pub fn new_call(&self, call: &'a Call) -> Self {
        Self {
            call: Some(call),
            limits: call.limits,
            is_in_halide_pool: self.is_in_halide_pool,
            ..Self::outside()
        }
    }

    /// For a task that this one starts, on any thread.
    #[inline]
    pub fn new_task(&'a self) -> Self {
        Self {
            waiting: Waiting::No,
            parent: Some(self),
            task_local: Mutex::new(None),
            ..*self
        }
    }

    /// For a task that this one hands to Halide's pool.
    pub fn new_task_in_halide_pool(&'a self) -> Self {
        let mut task = self.new_task();
        task.is_in_halide_pool = true;
        task
    }

    /// Runs `enter_pool`, so that what this thread picks up there is not taken for part of its call.
    pub fn wait<R>(&self, enter_pool: impl FnOnce() -> R) -> R {
        let mut waiting = Context::outside();
        waiting.waiting = self.call.map_or(Waiting::ForCCaller, Waiting::ForCall);
        waiting.enter(enter_pool)
    }
}

/// Whether this thread is working for one of our calls.
#[inline]
pub(crate) fn is_in_call() -> bool {
    Context::with_current(|context| context.call.is_some())
}

/// Runs `work` under new limits, and any that enclose them.
pub(crate) fn with_limits<R>(settings: LimitSettings, work: impl FnOnce() -> R) -> R {
    Context::with_current(|outer| {
        let limits = Limits::new(settings, outer.limits);
        let mut inner = outer.new_task();
        inner.limits = Some(&limits);
        inner.enter(work)
    })
}

/// For this crate's own calls, which must be made however late it is.
pub(crate) fn without_limits<R>(work: impl FnOnce() -> R) -> R {
    Context::with_current(|outer| {
        let mut inner = outer.new_task();
        inner.limits = None;
        inner.enter(work)
    })
}

/// Whether a call that starts here may make no staging copy.
pub(crate) fn forbids_copies() -> bool {
    Context::with_current(|context| context.limits.is_some_and(|it| it.no_copies))
}

/// Counts a staging copy against the memory limit of a call that starts here, if it has one.
pub(crate) fn charge_copy(bytes: usize) -> Result<Option<Charge>, Error> {
    Context::with_current(|context| context.limits.map_or(Ok(None), |it| it.charge_copy(bytes)))
}

/// The value that this task last set, or else the nearest task above it, or else the default.
/// `None` outside our calls.
pub(crate) fn task_local<T: Any + Send + Sync + Default>() -> Option<Arc<T>> {
    Context::with_current(|context| {
        // A user's parallel runtime may run another call's tasks on this thread.
        if context.call.is_none() || installed().has_user_parallel_runtime {
            return None;
        }
        let mut upwards = std::iter::successors(Some(context), |task| task.parent);
        match upwards.find_map(|task| lock(&task.task_local).clone()) {
            Some(value) => value.downcast().ok(),
            None => Some(Arc::default()),
        }
    })
}

/// Sets the [`task_local`] of this task, and of those that it starts from now on.
pub(crate) fn set_task_local<T: Any + Send + Sync>(value: T) {
    Context::with_current(|context| {
        if context.call.is_some() {
            *lock(&context.task_local) = Some(Arc::new(value));
        }
    });
}
