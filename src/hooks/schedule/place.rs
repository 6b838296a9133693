//! Where a thread stands in the scheduler, and the count of threads that are at work.

use std::cell::Cell;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::stages::Stages;
use crate::hooks::context::{self, Scope};

thread_local! {
    static CURRENT: Cell<Place> = const { Cell::new(Place::OUTSIDE) };
}

/// Shared by all calls that have no limit of their own.
static ALL_SEATS: Seats = Seats::new(usize::MAX);

/// Each pointer is to a frame that waits for all work done in this place.
#[derive(Clone, Copy)]
pub(super) struct Place {
    seats: *const Seats,
    /// Whether this thread holds one of `seats`.
    pub seated: bool,
    /// Whether an enclosing loop or stage is in Halide's pool.
    pub pooled: bool,
    /// The `async` stages that this thread runs one of.
    pub stages: Option<NonNull<Stages>>,
    /// While in a pool: how many threads are still at the loop that this one waits for.
    pub waiting_for: Option<NonNull<AtomicUsize>>,
}

impl Place {
    pub const OUTSIDE: Self = Self {
        seats: &ALL_SEATS,
        seated: false,
        pooled: false,
        stages: None,
        waiting_for: None,
    };

    #[inline]
    pub fn current() -> Self {
        CURRENT.get()
    }

    /// Runs `work` here, as part of `call`.
    #[inline]
    pub fn run<R>(self, call: Option<&Scope>, work: impl FnOnce() -> R) -> R {
        struct Restore(Place);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _restore = Restore(CURRENT.replace(self));
        context::run_for(call, work)
    }

    /// This place, as a task in Halide's pool sees it.
    pub fn pooled(self) -> Self {
        Self {
            pooled: true,
            seated: false,
            ..self
        }
    }

    pub fn seats(&self) -> &Seats {
        // SAFETY: they are static, or in the frame of a `with_thread_limit` that has not returned.
        unsafe { &*self.seats }
    }

    pub fn is_limited(&self) -> bool {
        !ptr::eq(self.seats, &ALL_SEATS)
    }
}

/// Runs `work` with seats of its own, `limit` at most.
pub(crate) fn with_thread_limit<R>(limit: usize, work: impl FnOnce() -> R) -> R {
    let outer = Place::current();
    let seats = Seats::new(limit.clamp(1, outer.seats().limit));
    let inner = Place {
        seats: &seats,
        seated: false,
        ..outer
    };
    context::with_current(|call| inner.run(call, work))
}

/// Counts the threads that are in long loops, or on their way to one. When every core has one,
/// waking more only makes callers wait for threads that are not running.
#[repr(align(128))]
pub(super) struct Seats {
    taken: AtomicUsize,
    limit: usize,
}

impl Seats {
    const fn new(limit: usize) -> Self {
        Self {
            taken: AtomicUsize::new(0),
            limit,
        }
    }

    /// How many of `threads` have no seat. `own` is 1 if the asking thread has yet to sit down.
    #[inline]
    pub fn free(&self, threads: usize, own: usize) -> usize {
        self.free_if(self.taken.load(Relaxed), threads, own)
    }

    /// Takes `own` seats for this thread, free or not, and up to `wanted` for helpers. Returns
    /// the number of helpers.
    pub fn take(&self, threads: usize, own: usize, wanted: usize) -> usize {
        let mut helpers = 0;
        let _ = self.taken.fetch_update(Relaxed, Relaxed, |taken| {
            helpers = wanted.min(self.free_if(taken, threads, own));
            (own + helpers > 0).then_some(taken + own + helpers)
        });
        helpers
    }

    pub fn release(&self) {
        self.taken.fetch_sub(1, Relaxed);
    }

    fn free_if(&self, taken: usize, threads: usize, own: usize) -> usize {
        threads.min(self.limit).saturating_sub(taken + own)
    }
}
