//! Divides a loop's rows among threads, with no lock.
//!
//! Each thread works through a contiguous share from the front. It takes the same one in each loop
//! if it can, so that it finds the previous stage's rows in its own cache. When that share runs out,
//! it steals the back half of another.
//!
//! The atomics only decide who gets a row. The pool's own locks order the pixels.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// The share that is kept for the loop's owner.
pub(super) const FIRST: usize = 0;

thread_local! {
    /// The share that this thread had when it last helped with a loop.
    static USUAL_SHARE: Cell<usize> = const { Cell::new(FIRST + 1) };
}

/// Rows that nobody has started. Each share has cache lines to itself.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Share {
    /// The start in the upper half, and the end in the lower.
    rows: AtomicU64,
    has_thread: AtomicBool,
}

/// Divides `rows` into `count` equal shares, and calls `work` with them.
#[inline]
pub(super) fn divide<R>(rows: Range<u32>, count: usize, work: impl FnOnce(&[Share]) -> R) -> R {
    const ON_STACK: usize = 4;
    let (mut few, mut many);
    let shares = if count <= ON_STACK {
        few = <[Share; ON_STACK]>::default();
        &mut few[..count]
    } else {
        many = Vec::new();
        many.resize_with(count, Share::default);
        &mut many[..]
    };
    let edge = |index: usize| rows.start + (rows.len() as u64 * index as u64 / count as u64) as u32;
    for (index, share) in shares.iter_mut().enumerate() {
        *share = Share::new(edge(index)..edge(index + 1));
    }
    work(shares)
}

/// Gives this thread a share other than the first, unless all have a thread.
pub(super) fn assign_to_helper(shares: &[Share]) -> Option<usize> {
    let usual = USUAL_SHARE.get().min(shares.len());
    let mut preferred = (usual..shares.len()).chain((FIRST + 1..usual).rev());
    let index = preferred.find(|&index| !shares[index].has_thread.swap(true, Relaxed))?;
    USUAL_SHARE.set(index);
    Some(index)
}

/// Chunks shrink towards the end, so that threads finish together and a costly tail is noticed.
#[inline]
pub(super) fn chunk_rows(rows_left: u32, most_rows: u32) -> u32 {
    (rows_left / 2).min(most_rows).max(1)
}

/// The next rows for the one thread that has the share `own`, or `None` if all shares are empty.
#[inline]
pub(super) fn next_chunk(shares: &[Share], own: usize, most_rows: u32) -> Option<Range<u32>> {
    loop {
        if let Some(chunk) = shares[own].take_front(|left| chunk_rows(left, most_rows)) {
            return Some(chunk);
        }
        let mut others = shares[own + 1..].iter().chain(&shares[..own]);
        let stolen = others.find_map(Share::take_back_half)?;
        shares[own].rows.store(pack(stolen), Relaxed);
    }
}

impl Share {
    fn new(rows: Range<u32>) -> Self {
        Self {
            rows: AtomicU64::new(pack(rows)),
            has_thread: AtomicBool::new(false),
        }
    }

    #[inline]
    pub fn rows_left(&self) -> usize {
        unpack(self.rows.load(Relaxed)).len()
    }

    pub fn take_all(&self) -> Option<Range<u32>> {
        self.take_front(|left| left)
    }

    /// Takes `count(rows left)` rows.
    #[inline]
    fn take_front(&self, count: impl Fn(u32) -> u32) -> Option<Range<u32>> {
        let cut = |rows: &Range<u32>| rows.start + count(rows.len() as u32);
        let before = self.shrink(|rows| cut(rows)..rows.end)?;
        Some(before.start..cut(&before))
    }

    fn take_back_half(&self) -> Option<Range<u32>> {
        let cut = |rows: &Range<u32>| rows.start + rows.len() as u32 / 2;
        let before = self.shrink(|rows| rows.start..cut(rows))?;
        Some(cut(&before)..before.end)
    }

    /// Replaces the rows by `rest` of them, and returns what they were. `None` if there were none.
    #[inline]
    fn shrink(&self, rest: impl Fn(&Range<u32>) -> Range<u32>) -> Option<Range<u32>> {
        let before = self.rows.try_update(Relaxed, Relaxed, |packed| {
            let rows = unpack(packed);
            (!rows.is_empty()).then(|| pack(rest(&rows)))
        });
        before.ok().map(unpack)
    }
}

#[inline]
fn pack(rows: Range<u32>) -> u64 {
    u64::from(rows.start) << u32::BITS | u64::from(rows.end)
}

#[inline]
fn unpack(packed: u64) -> Range<u32> {
    (packed >> u32::BITS) as u32..packed as u32
}
