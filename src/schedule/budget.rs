//! Counts the threads that work on long loops, or are on their way to one.
//!
//! Once every core has such a thread, waking more only makes callers wait for threads that are not
//! running. The same count enforces a caller's thread limit.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

thread_local! {
    /// The budget that already counts this thread, for the loops nested in its rows. The address is
    /// only compared.
    static COUNTED_IN: Cell<*const ThreadBudget> = const { Cell::new(ptr::null()) };
}

pub(crate) struct ThreadBudget {
    busy: AtomicUsize,
    limit: usize,
}

impl ThreadBudget {
    /// At most `limit` threads, and at most those of the pool.
    pub const fn new(limit: usize) -> Self {
        Self {
            busy: AtomicUsize::new(0),
            limit,
        }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Whether this thread is within a row of a loop that has a [`Reservation`] here.
    #[inline]
    pub(super) fn counts_this_thread(&self) -> bool {
        ptr::eq(COUNTED_IN.get(), self)
    }

    /// How many of `pool_threads` could help this thread.
    #[inline]
    pub(super) fn idle_threads(&self, pool_threads: usize) -> usize {
        let uncounted_self = usize::from(!self.counts_this_thread());
        self.idle_beside(self.busy.load(Relaxed) + uncounted_self, pool_threads)
    }

    fn idle_beside(&self, busy: usize, pool_threads: usize) -> usize {
        pool_threads.min(self.limit).saturating_sub(busy)
    }

    /// Reserves up to `wanted` threads for a loop. This one is among them even if the budget is
    /// spent, since it runs anyway.
    pub(super) fn reserve(&self, wanted: usize, pool_threads: usize) -> Reservation<'_> {
        let is_nested = self.counts_this_thread();
        let uncounted_self = usize::from(!is_nested);
        let mut helpers = 0;
        let _ = self.busy.try_update(Relaxed, Relaxed, |busy| {
            helpers = (wanted - 1).min(self.idle_beside(busy + uncounted_self, pool_threads));
            let added = uncounted_self + helpers;
            // Not writing keeps the count in every core's cache.
            (added > 0).then_some(busy + added)
        });
        Reservation {
            budget: self,
            threads: AtomicUsize::new(1 + helpers),
            is_nested,
        }
    }
}

/// The threads that one loop holds. Dropping it gives back those that it still has.
pub(super) struct Reservation<'a> {
    budget: &'a ThreadBudget,
    threads: AtomicUsize,
    /// Whether one of them belongs to an enclosing loop, which keeps it.
    is_nested: bool,
}

impl Reservation<'_> {
    pub fn threads(&self) -> usize {
        self.threads.load(Relaxed)
    }

    /// Runs `work` as one of the reserved threads.
    pub fn run(&self, work: impl FnOnce()) {
        struct Restore(*const ThreadBudget);
        impl Drop for Restore {
            fn drop(&mut self) {
                COUNTED_IN.set(self.0);
            }
        }
        let _restore = Restore(COUNTED_IN.replace(self.budget));
        work();
    }

    /// Gives back a thread that has finished. The last is kept, for the loop's owner to go on with.
    pub fn release_one(&self) {
        let one_fewer = |threads: usize| (threads > 1).then(|| threads - 1);
        if self.threads.try_update(Relaxed, Relaxed, one_fewer).is_ok() {
            self.budget.busy.fetch_sub(1, Relaxed);
        }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let own = self.threads() - usize::from(self.is_nested);
        if own > 0 {
            self.budget.busy.fetch_sub(own, Relaxed);
        }
    }
}
