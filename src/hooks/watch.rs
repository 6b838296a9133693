//! Holds one call to its [`Limits`]. A call that they cannot stop has no [`Watch`].

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use super::limits::{Limits, Stop};
use super::quota::Charge;
use super::sync::lock;
use crate::schedule::{Body, Outcome};

/// Rows that were quick last time come in larger chunks, and may be slow this time.
const ROWS_BETWEEN_CHECKS: u32 = 8;

/// A smaller block must fit when it is allocated, and is then not counted. Halide allocates such
/// blocks in inner loops, where a shared count would be the bottleneck.
const LEAST_COUNTED_BYTES: usize = 16 << 10;

/// Where code stops cleanly if a hook fails it.
#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Interruptible {
    /// It would go on with rows unwritten, as under `no_asserts`.
    Nowhere,
    /// In parallel loops and `async` stages. It might use a failed allocation.
    InLoops,
    /// At allocations too.
    Anywhere,
}

/// The part of a call's record that its limits need.
pub(super) struct Watch<'a> {
    limits: &'a Limits<'a>,
    interruptible: Interruptible,
    /// Once there is one, the call fails, whatever its code returns.
    stop: OnceLock<Stop>,
    /// Each counted block's address. Those that stay in the cache stop counting with the call.
    blocks: Mutex<Vec<(usize, Charge)>>,
    /// The [`filter_bit`] of each of `blocks`, which spares most other blocks the lock.
    filter: AtomicU64,
}

impl<'a> Watch<'a> {
    pub fn new(limits: &'a Limits<'a>, interruptible: Interruptible) -> Self {
        Self {
            limits,
            interruptible,
            stop: OnceLock::new(),
            blocks: Mutex::new(Vec::new()),
            filter: AtomicU64::new(0),
        }
    }

    /// What has stopped the call so far.
    #[inline]
    pub fn stop(&self) -> Option<Stop> {
        self.stop.get().copied()
    }

    /// Like [`stop`](Self::stop), after a look at the flags and the clock.
    #[inline]
    pub fn poll(&self) -> Option<Stop> {
        self.stop().or_else(|| {
            let stop = self.limits.cancellation()?;
            Some(*self.stop.get_or_init(|| stop))
        })
    }

    /// Whether some rows, or a step of an `async` stage, may start.
    #[inline]
    pub fn check(&self) -> Outcome {
        if self.interruptible == Interruptible::Nowhere {
            return Ok(());
        }
        self.poll().map_or(Ok(()), |stop| Err(stop.code()))
    }

    pub fn run_rows(&self, mut rows: Range<u32>, body: &Body) -> Outcome {
        while !rows.is_empty() {
            self.check()?;
            let end = rows.end.min(rows.start + ROWS_BETWEEN_CHECKS);
            body(rows.start..end)?;
            rows.start = end;
        }
        Ok(())
    }

    /// Runs `allocate` for a block of `bytes`, unless the call is to stop and can do so here.
    pub fn allocate<T>(&self, bytes: usize, allocate: impl FnOnce() -> *mut T) -> *mut T {
        let charge = self.charge(bytes);
        if self.interruptible == Interruptible::Anywhere && self.poll().is_some() {
            return std::ptr::null_mut();
        }
        let block = allocate();
        if let Some(charge) = charge.filter(|_| !block.is_null()) {
            let mut blocks = lock(&self.blocks);
            blocks.push((block.addr(), charge));
            self.filter.fetch_or(filter_bit(block.addr()), Relaxed);
        }
        block
    }

    /// Stops counting the block at `address`, which is about to be freed.
    pub fn release(&self, address: usize) {
        if self.filter.load(Relaxed) & filter_bit(address) == 0 {
            return;
        }
        let mut blocks = lock(&self.blocks);
        blocks.retain(|(other, _)| *other != address);
        let bits = blocks.iter().map(|(other, _)| filter_bit(*other));
        let filter = bits.fold(0, |all, bit| all | bit);
        self.filter.store(filter, Relaxed);
    }

    /// Stops the call if the bytes do not fit.
    fn charge(&self, bytes: usize) -> Option<Charge> {
        let quota = self.limits.quota.as_ref()?;
        let outcome = if bytes < LEAST_COUNTED_BYTES {
            quota.has_room(bytes).map(|()| None)
        } else {
            quota.charge(bytes).map(Some)
        };
        outcome.unwrap_or_else(|excess| {
            self.stop.get_or_init(|| Stop::Memory(excess));
            None
        })
    }
}

fn filter_bit(address: usize) -> u64 {
    /// A prime, so that aligned addresses use every bit.
    const BITS: usize = 61;
    1 << (address % BITS)
}
