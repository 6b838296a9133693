//! What loops have cost lately, by the scheduler's clock.
//!
//! Updates may race and entries may collide. That costs a poor guess, never a wrong result.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const WAYS: usize = 4;
const SETS: usize = 512;

/// A tag in the upper half, the time in the lower.
static TABLE: [[AtomicU64; WAYS]; SETS] = [const { [const { AtomicU64::new(0) }; WAYS] }; SETS];

/// One loop's entry, for one size of problem.
pub(super) struct Record {
    entry: &'static AtomicU64,
    tag: u64,
    /// The time that all threads together are expected to spend, unless the loop is new.
    pub expected: Option<u64>,
}

impl Record {
    /// Sizes within a factor of two share an entry.
    #[inline]
    pub fn find(body: usize, rows: u32, call_size: u64) -> Self {
        let sizes = u64::from(rows.leading_zeros() << 8 | call_size.leading_zeros());
        let hash = (body as u64 ^ sizes << 48 ^ sizes).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let set = &TABLE[(hash >> 55) as usize % SETS];
        let tag = (hash >> 23 | 1) << 32;
        let known = set.iter().find_map(|entry| {
            let time = entry.load(Relaxed) ^ tag;
            (time <= u32::MAX.into()).then_some((entry, time))
        });
        let vacant = || {
            let unused = set.iter().find(|entry| entry.load(Relaxed) == 0);
            unused.unwrap_or(&set[(hash >> 30) as usize % WAYS])
        };
        Self {
            entry: known.map_or_else(vacant, |(entry, _)| entry),
            tag,
            expected: known.map(|(_, time)| time),
        }
    }

    /// A longer time counts at once. A loop of `few_rows` cannot be shared out once it has
    /// started, so it takes many short runs to be trusted as short.
    #[inline]
    pub fn update(&self, spent: u64, few_rows: bool) {
        let time = match self.expected {
            // Not writing keeps the entry in every core's cache.
            Some(old) if old.abs_diff(spent) < old / 4 => return,
            Some(old) if spent < old => spent + (old - spent) / 16 * if few_rows { 15 } else { 2 },
            _ => spent,
        };
        self.set(time);
    }

    /// Keeps a running mean.
    pub fn average(&self, time: u64) {
        self.set((self.expected).map_or(time, |old| running_mean(old, time, 2)));
    }

    /// Shortens the time a little, so that a way that lost is tried again in the end.
    pub fn fade(&self) {
        if let Some(old) = self.expected {
            self.set(old - old / 512);
        }
    }

    fn set(&self, time: u64) {
        (self.entry).store(self.tag | time.min(u32::MAX.into()), Relaxed);
    }
}

/// Moves `mean` an eighth of the way to `time`, which counts for at most `most` times the mean.
pub(super) fn running_mean(mean: u64, time: u64, most: u64) -> u64 {
    (mean * 7 + time.min(mean * most)).div_ceil(8)
}
