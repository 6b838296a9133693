//! Runs one parallel loop on as many threads as it is worth.

use std::ops::Range;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::Relaxed};

use super::budget::{Reservation, ThreadBudget};
use super::clock::{Clock, Nanos};
use super::history::{History, LoopKey};
use super::policy::Plan;
use super::pool::{Outcome, Pool, Role};
use super::shares::{self, FIRST, Share};
use super::waking;

/// With fewer rows than this for each thread, a loop is nearly over before it can be split.
const FEW_ROWS_PER_THREAD: usize = 8;

/// Runs some rows, until one fails.
pub(crate) type Body<'a> = dyn Fn(Range<u32>) -> Outcome + Sync + 'a;

/// All that a loop runs on.
pub(crate) struct Scheduler<'a, P, C> {
    pub pool: &'a P,
    pub clock: &'a C,
    pub history: &'a History,
    pub budget: &'a ThreadBudget,
}

/// What the threads of one loop share.
struct Loop<'a, P, C> {
    scheduler: &'a Scheduler<'a, P, C>,
    body: &'a Body<'a>,
    chunk_rows: u32,
    /// The first code other than 0.
    failure: AtomicI32,
    /// The nanoseconds that all threads together have spent in the body.
    spent: AtomicU64,
}

impl<P: Pool, C: Clock> Scheduler<'_, P, C> {
    /// Runs each of `0..rows` once. After a failure, rows that have not started are left out.
    pub fn run(&self, key: LoopKey, rows: u32, body: &Body) -> Outcome {
        if rows <= 1 {
            return if rows == 0 { Ok(()) } else { body(0..1) };
        }
        let record = self.history.find(key, rows);
        let plan = Plan::new(rows, record.expected);
        let running = Loop {
            scheduler: self,
            body,
            chunk_rows: plan.chunk_rows,
            failure: AtomicI32::new(0),
            spent: AtomicU64::new(0),
        };

        if plan.threads == 1 {
            running.work_alone(0..rows, plan.split_delay);
        } else if self.budget.counts_this_thread() {
            // An enclosing loop has woken the pool.
            running.share_out(0..rows, plan.threads, plan.split_delay);
        } else {
            if plan.is_long {
                self.pool.recount_threads();
            }
            if waking::is_worthwhile(self.clock.now(), record.expected.unwrap_or(Nanos::MAX)) {
                running.share_out(0..rows, plan.threads, plan.split_delay);
            } else {
                running.work_alone(0..rows, waking::WORTH_WAKING);
            }
            waking::note_loop_end(self.clock.now());
        }

        match running.failure.into_inner() {
            0 => {
                let has_few_rows = (rows as usize) < FEW_ROWS_PER_THREAD * self.pool.threads();
                record.update(running.spent.into_inner(), has_few_rows);
                Ok(())
            }
            code => Err(code),
        }
    }
}

impl<P: Pool, C: Clock> Loop<'_, P, C> {
    /// Works through `rows`, with no atomic write, until it is time to split what is left.
    #[inline]
    fn work_alone(&self, mut rows: Range<u32>, split_delay: Nanos) {
        let clock = self.scheduler.clock;
        let start = clock.now();
        while !rows.is_empty() && !self.has_failed() {
            let end = rows.start + shares::chunk_rows(rows.len() as u32, self.chunk_rows);
            self.record_failure((self.body)(rows.start..end));
            rows.start = end;
            if self.should_split(rows.len(), start, split_delay) {
                break;
            }
        }
        self.spent.fetch_add(clock.since(start), Relaxed);
        if !rows.is_empty() && !self.has_failed() {
            self.split(rows, split_delay);
        }
    }

    /// Runs `rows` on up to `threads` threads, as far as the budget has them.
    fn share_out(&self, rows: Range<u32>, threads: usize, split_delay: Nanos) {
        let Scheduler { pool, budget, .. } = self.scheduler;
        let reservation = budget.reserve(threads.min(rows.len()), pool.threads());
        match reservation.threads() {
            1 => reservation.run(|| self.work_alone(rows, split_delay)),
            count => shares::divide(rows, count, |shares| {
                self.work_together(shares, &reservation, split_delay);
            }),
        }
    }

    /// `reservation` has a thread for each share.
    fn work_together(&self, shares: &[Share], reservation: &Reservation, split_delay: Nanos) {
        let task = |role| {
            let own = match role {
                Role::Owner => Some(FIRST),
                Role::Helper | Role::Guest => shares::assign_to_helper(shares),
            };
            match (own, role) {
                (Some(own), Role::Guest) => reservation.run(|| self.run_one_chunk(shares, own)),
                (Some(own), _) => reservation.run(|| self.work(shares, own, split_delay)),
                (None, _) => {}
            }
            reservation.release_one();
        };
        self.record_failure(self.scheduler.pool.run(shares.len(), &task));

        // A guest leaves the rest of its share behind, perhaps after everybody else has gone.
        if shares.iter().any(|share| share.rows_left() > 0) {
            reservation.run(|| self.work(shares, FIRST, split_delay.saturating_mul(2)));
        }
    }

    /// Works through the share `own` and whatever it can steal.
    fn work(&self, shares: &[Share], own: usize, split_delay: Nanos) {
        let clock = self.scheduler.clock;
        let mut start = clock.now();
        while let Some(chunk) = self.next_chunk(shares, own) {
            self.record_failure((self.body)(chunk));
            if self.should_split(shares[own].rows_left(), start, split_delay) {
                self.spent.fetch_add(clock.since(start), Relaxed);
                if let Some(rest) = shares[own].take_all() {
                    self.split(rest, split_delay);
                }
                start = clock.now();
            }
        }
        self.spent.fetch_add(clock.since(start), Relaxed);
    }

    /// Whether a thread that began at `start` has worked for too long while others are idle.
    #[inline]
    fn should_split(&self, rows_left: usize, start: Nanos, split_delay: Nanos) -> bool {
        let Scheduler {
            pool,
            clock,
            budget,
            ..
        } = self.scheduler;
        // Reading the clock costs most, so it comes last.
        rows_left > 1
            && !self.has_failed()
            && budget.idle_threads(pool.threads()) > 0
            && clock.since(start) > split_delay
    }

    /// Shares `rows` with all idle threads.
    #[inline(never)]
    fn split(&self, rows: Range<u32>, split_delay: Nanos) {
        // Doubling the delay bounds the recursion, should the helpers keep leaving.
        self.share_out(rows, usize::MAX, split_delay.saturating_mul(2));
    }

    fn run_one_chunk(&self, shares: &[Share], own: usize) {
        let clock = self.scheduler.clock;
        let start = clock.now();
        if let Some(chunk) = self.next_chunk(shares, own) {
            self.record_failure((self.body)(chunk));
        }
        self.spent.fetch_add(clock.since(start), Relaxed);
    }

    #[inline]
    fn next_chunk(&self, shares: &[Share], own: usize) -> Option<Range<u32>> {
        if self.has_failed() {
            return None;
        }
        shares::next_chunk(shares, own, self.chunk_rows)
    }

    #[inline]
    fn has_failed(&self) -> bool {
        self.failure.load(Relaxed) != 0
    }

    #[inline]
    fn record_failure(&self, outcome: Outcome) {
        if let Err(code) = outcome {
            let _ = self.failure.compare_exchange(0, code, Relaxed, Relaxed);
        }
    }
}
