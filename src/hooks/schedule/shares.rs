//! Divides a loop's rows among threads, with no lock.
//!
//! Each thread works through a contiguous share from the front, the same one each time if it can,
//! so that it finds the previous stage's rows in its own cache. When that runs out it takes the
//! back half of another's.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

thread_local! {
    static USUAL_SHARE: Cell<usize> = const { Cell::new(0) };
}

/// Rows that nobody has started. Only the claims are atomic: the pool orders the pixels.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Share {
    rows: AtomicU64,
    adopted: AtomicBool,
}

pub(super) fn divide(rows: Range<u32>, shares: &mut [Share]) {
    let count = shares.len() as u64;
    let edge = |index: usize| rows.start + (rows.len() as u64 * index as u64 / count) as u32;
    for (index, share) in shares.iter_mut().enumerate() {
        *share.rows.get_mut() = pack(edge(index)..edge(index + 1));
    }
}

/// The index of a share that is this thread's alone to refill. There is one for each task.
///
/// The first is left for the loop's owner, who starts soonest, since the last row is often short.
pub(super) fn adopt(shares: &[Share], is_owner: bool) -> Option<usize> {
    let adopts = |&index: &usize| !shares[index].adopted.swap(true, Relaxed);
    if is_owner {
        return (0..shares.len()).find(adopts);
    }
    let usual = USUAL_SHARE.get().clamp(1, shares.len());
    let index = (usual..shares.len()).chain((0..usual).rev()).find(adopts)?;
    USUAL_SHARE.set(index);
    Some(index)
}

/// Refills the empty share `own` from another. False if all are empty.
pub(super) fn steal(shares: &[Share], own: usize) -> bool {
    let mut others = shares[own + 1..].iter().chain(&shares[..own]);
    let back_half = |rows: Range<u32>| {
        let middle = rows.start + rows.len() as u32 / 2;
        (middle..rows.end, rows.start..middle)
    };
    let stolen = others.find_map(|other| other.split(back_half));
    stolen
        .map(|rows| shares[own].rows.store(pack(rows), Relaxed))
        .is_some()
}

impl Share {
    /// Claims `count(rows left)` rows from the front.
    #[inline]
    pub fn claim(&self, count: impl Fn(u32) -> u32) -> Option<Range<u32>> {
        self.split(|rows| {
            let middle = rows.start + count(rows.len() as u32);
            (rows.start..middle, middle..rows.end)
        })
    }

    #[inline]
    pub fn rows_left(&self) -> usize {
        unpack(self.rows.load(Relaxed)).len()
    }

    /// `cut` returns the part taken and the part left.
    #[inline]
    fn split(&self, cut: impl Fn(Range<u32>) -> (Range<u32>, Range<u32>)) -> Option<Range<u32>> {
        let mut taken = None;
        let _ = self.rows.fetch_update(Relaxed, Relaxed, |rows| {
            let parts = Some(unpack(rows)).filter(|rows| !rows.is_empty()).map(&cut);
            let left;
            (taken, left) = parts.unzip();
            left.map(pack)
        });
        taken
    }
}

fn pack(rows: Range<u32>) -> u64 {
    u64::from(rows.start) << 32 | u64::from(rows.end)
}

fn unpack(rows: u64) -> Range<u32> {
    (rows >> 32) as u32..rows as u32
}
