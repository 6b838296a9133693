//! Runs one parallel loop on as many threads as it is worth.
//!
//! The stock pool takes a global lock for every row. Here it only gets one task for each thread,
//! and a loop that is over before help could arrive stays on its caller. Whoever finds the loop
//! longer than expected while threads are idle shares out what it has left.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::atomic::{AtomicI32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::history::Record;
use super::place::{Place, with_thread_limit};
use super::pool::{self, POOL_GATE};
use super::shares::{self, Share};
use super::{clock, handover, threads, waking, with_slice};
use crate::hooks::context::Scope;

/// A chunk of rows runs without a look at the clock or at other threads. It is long enough to
/// hide that look, and has few rows, since any of them may turn out costly.
const CHUNK_NANOS: u64 = 4_000;
const MOST_CHUNK_ROWS: u64 = 16;

/// Runs a count of rows from an index, until one fails. Several threads call it at once.
pub(super) type Body<'a> = dyn Fn(c_int, c_int) -> c_int + 'a;

struct Loop<'a> {
    call: &'a Scope<'a>,
    body: &'a Body<'a>,
    min: c_int,
    chunk_rows: u32,
    failure: AtomicI32,
    /// Time, over all threads.
    spent: AtomicU64,
}

/// `id` tells this loop from others in later calls.
pub(super) fn run(call: &Scope, id: usize, min: c_int, extent: c_int, body: &Body) -> c_int {
    if extent <= 1 {
        return if extent == 1 { body(min, 1) } else { 0 };
    }
    let place = Place::current();
    if pool::uses_rayon(&place) && !place.is_limited() {
        // There may be several pools, and each knows best how busy it is.
        return with_thread_limit(usize::MAX, || run(call, id, min, extent, body));
    }

    let rows = extent as u32;
    let record = Record::find(id, rows, call.size);
    let expected = record.expected.unwrap_or(u64::MAX).max(1);
    let this = Loop {
        call,
        body,
        min,
        chunk_rows: (CHUNK_NANOS * u64::from(rows) / expected).clamp(1, MOST_CHUNK_ROWS) as u32,
        failure: AtomicI32::new(0),
        spent: AtomicU64::new(0),
    };
    let patience = handover::patience();
    match handover::threads_for(expected) {
        0 | 1 => this.work_alone(0..rows, patience),
        // An enclosing loop has woken the pool, or decided not to.
        threads if place.seated => this.share_out(0..rows, threads, patience),
        threads => waking::choose(
            expected,
            |way| Record::find(id + way, rows, call.size),
            |patience| this.work_alone(0..rows, patience),
            || this.share_out(0..rows, threads, patience),
        ),
    }

    let failure = this.failure.into_inner();
    if failure == 0 {
        record.update(
            this.spent.into_inner(),
            (rows as usize) < 8 * pool::size(&place),
        );
    }
    failure
}

impl Loop<'_> {
    /// Runs `rows` on up to `threads` threads, as far as there are free seats.
    fn share_out(&self, rows: Range<u32>, threads: usize, patience: u64) {
        let place = Place::current();
        let own = usize::from(!place.seated);
        // It takes the pool's lock, which only a long loop hides.
        if !place.seated && threads > 64 {
            threads::refresh();
        }
        let seats = place.seats();
        let helpers = seats.take(pool::size(&place), own, threads.min(rows.len()) - 1);
        let mut seated = place;
        seated.seated = true;
        seated.run(Some(self.call), || match helpers {
            0 => self.work_alone(rows, patience),
            _ => with_slice(helpers + 1, |shares| {
                shares::divide(rows, shares);
                self.work_together(shares, patience);
            }),
        });
        if !place.seated {
            seats.release();
        }
    }

    fn work_alone(&self, rows: Range<u32>, patience: u64) {
        let mut shares = [Share::default()];
        shares::divide(rows, &mut shares);
        self.work(&shares, 0, clock::now(), Some(patience), || false);
    }

    /// Has a seat for each share. All but one are given up as their threads finish.
    fn work_together(&self, shares: &[Share], patience: u64) {
        let mut place = Place::current();
        place.pooled |= !pool::uses_rayon(&place);
        let tasks_left = AtomicUsize::new(shares.len());
        let working = AtomicUsize::new(0);
        let (first_start, last_end) = (AtomicU64::new(u64::MAX), AtomicU64::new(0));

        let asked = clock::now();
        pool::run(shares.len(), &working, &|_, waiting_for| {
            working.fetch_add(1, Relaxed);
            // Another call's thread helps only until its own loop is done.
            let wanted_back = || waiting_for.is_some_and(|count| count.load(Relaxed) == 0);
            let is_guest = waiting_for.is_some_and(|count| !std::ptr::eq(count, &working));
            if let Some(own) = shares::adopt(shares, waiting_for.is_some() && !is_guest) {
                let start = clock::now();
                first_start.fetch_min(start, Relaxed);
                let end = place.run(Some(self.call), || {
                    let must_leave = || wanted_back() || (place.pooled && POOL_GATE.is_closed());
                    self.work(
                        shares,
                        own,
                        start,
                        (!is_guest).then_some(patience),
                        must_leave,
                    )
                });
                last_end.fetch_max(end, Relaxed);
            }
            working.fetch_sub(1, Relaxed);
            if tasks_left.fetch_sub(1, Relaxed) > 1 {
                place.seats().release();
            }
            0
        });
        let now = clock::now();
        handover::note(
            first_start.into_inner().saturating_sub(asked)
                + now.saturating_sub(last_end.into_inner()),
        );
        // Rows remain if everybody had to leave.
        if shares.iter().any(|share| share.rows_left() > 0) {
            self.work(shares, 0, now, None, || false);
        }
    }

    /// Works through the share `own` and whatever it can steal, and returns the time. After
    /// `patience` it calls on idle threads.
    #[inline]
    fn work(
        &self,
        shares: &[Share],
        own: usize,
        mut start: u64,
        patience: Option<u64>,
        must_leave: impl Fn() -> bool,
    ) -> u64 {
        let share = &shares[own];
        let place = Place::current();
        let threads = pool::size(&place);
        let has_idle_threads = || place.seats().free(threads, usize::from(!place.seated)) > 0;
        while self.failure.load(Relaxed) == 0 {
            // Chunks shrink towards the end, so that threads finish together.
            let Some(chunk) = share.claim(|left| (left / 2).clamp(1, self.chunk_rows)) else {
                if shares::steal(shares, own) {
                    continue;
                }
                break;
            };
            let code = (self.body)(self.min + chunk.start as c_int, chunk.len() as c_int);
            if code != 0 {
                let _ = self.failure.compare_exchange(0, code, Relaxed, Relaxed);
            } else if must_leave() {
                break;
            } else if let Some(patience) = patience.filter(|_| share.rows_left() > 1) {
                let elapsed = if has_idle_threads() {
                    clock::since(start)
                } else {
                    0
                };
                if let Some(rest) = (elapsed > patience)
                    .then(|| share.claim(|left| left))
                    .flatten()
                {
                    self.spent.fetch_add(elapsed, Relaxed);
                    // Doubling bounds the depth, should the helpers keep leaving.
                    self.share_out(rest, usize::MAX, 2 * patience);
                    start = clock::now();
                }
            }
        }
        let end = clock::now();
        self.spent.fetch_add(end.saturating_sub(start), Relaxed);
        end
    }
}
