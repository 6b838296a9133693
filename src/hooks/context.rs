//! Which call a thread is working for.
//!
//! A thread that waits in Halide's pool runs other callers' tasks. So a thread has no call while
//! it is in the pool, and each task brings its own.

use std::any::Any;
use std::cell::Cell;
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::AtomicIsize;
use std::sync::{Arc, Mutex};

use super::{hooks, lock};

thread_local! {
    // No destructor, so hooks can read it while the thread or the process ends.
    static CURRENT: Cell<*const Scope<'static>> = const { Cell::new(ptr::null()) };
}

/// The state of one call, on its caller's stack.
#[derive(Default)]
pub(crate) struct Call {
    /// What the runtime said, on whichever thread.
    pub messages: Mutex<Vec<String>>,
    /// Grows with the buffers, which tells a thumbnail's loops from a poster's.
    pub size: u64,
    /// For a memoizing call: at least the bytes that it has left in the cache.
    pub unfreed: Option<AtomicIsize>,
    /// Whether `print` goes to `messages` too.
    pub captures_print: bool,
}

/// One task of a call: the caller's own, or a thread's part of a parallel loop or `async` stage.
///
/// Whoever starts tasks must pass them its scope, and not only its call, so that they inherit its
/// [`task_local`].
pub(crate) struct Scope<'a> {
    call: &'a Call,
    /// The task that started this one, and waits for it.
    parent: Option<&'a Scope<'a>>,
    local: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
}

impl Deref for Scope<'_> {
    type Target = Call;

    #[inline]
    fn deref(&self) -> &Call {
        self.call
    }
}

impl Call {
    /// Runs `work` on this thread as part of this call.
    #[inline(always)]
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        let scope = Scope {
            call: self,
            parent: None,
            local: Mutex::new(None),
        };
        run_in(Some(&scope), work)
    }

    #[inline]
    pub fn into_messages(self) -> Vec<String> {
        (self.messages.into_inner()).unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

/// Runs `work` as a task that `parent` started, or as part of no call.
#[inline(always)]
pub(super) fn run_for<R>(parent: Option<&Scope>, work: impl FnOnce() -> R) -> R {
    let scope = parent.map(|parent| Scope {
        call: parent.call,
        parent: Some(parent),
        local: Mutex::new(None),
    });
    run_in(scope.as_ref(), work)
}

#[inline(always)]
fn run_in<R>(scope: Option<&Scope>, work: impl FnOnce() -> R) -> R {
    struct Restore(*const Scope<'static>);
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            CURRENT.set(self.0);
        }
    }
    let _restore = Restore(CURRENT.replace(scope.map_or(ptr::null(), ptr::from_ref).cast()));
    work()
}

/// Hands `work` the call that this thread is working for.
#[inline]
pub(super) fn with_current<R>(work: impl FnOnce(Option<&Scope>) -> R) -> R {
    // SAFETY: only `run_in` stores a pointer, to a scope that outlives it, and it restores the
    // one before on every way out. `work` runs below that frame and cannot keep the reference.
    work(unsafe { CURRENT.get().as_ref() })
}

pub(super) fn in_call() -> bool {
    !CURRENT.get().is_null()
}

/// The value that this task last set, or else the nearest task above it, or else the default.
/// `None` outside our calls.
pub(crate) fn task_local<T: Any + Send + Sync + Default>() -> Option<Arc<T>> {
    with_current(|scope| {
        // A user's parallel runtime may run another call's tasks on this thread.
        let scope = scope.filter(|_| !hooks().own_parallel_runtime)?;
        let mut upwards = std::iter::successors(Some(scope), |scope| scope.parent);
        match upwards.find_map(|scope| lock(&scope.local).clone()) {
            Some(value) => value.downcast().ok(),
            None => Some(Arc::default()),
        }
    })
}

/// Sets the [`task_local`] of this task, and of those that it starts from now on.
pub(crate) fn set_task_local<T: Any + Send + Sync>(value: T) {
    with_current(|scope| {
        if let Some(scope) = scope {
            *lock(&scope.local) = Some(Arc::new(value));
        }
    });
}

/// Differs between live threads.
#[inline]
pub(super) fn thread_tag() -> usize {
    CURRENT.with(|current| ptr::from_ref(current).addr())
}
