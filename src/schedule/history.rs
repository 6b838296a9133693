//! What loops have cost lately: a set-associative cache with no lock.
//!
//! Updates may race and keys may collide. That costs a poor guess, never a wrong result.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::clock::Nanos;

const SET_BITS: u32 = 9;
const ENTRIES_PER_SET: usize = 4;

/// An entry has a tag in its upper half, and the time in its lower. No tag is 0.
const TAG_SHIFT: u32 = 32;
const UNUSED: u64 = 0;

/// A time within one part in this many of the expected one is not written down. Not writing keeps
/// the entry in every core's cache.
const TOLERANCE_DIVISOR: Nanos = 4;

/// After a shorter run, the expected time keeps one part in this many of the difference.
const FAST_DECAY_DIVISOR: Nanos = 8;

/// For a loop with few rows, it loses only one part in this many of the difference.
const SLOW_DECAY_DIVISOR: Nanos = 16;

/// Tells one loop from another in later calls.
#[derive(Clone, Copy)]
pub(crate) struct LoopKey {
    pub body_address: usize,
    /// Grows with the images, which tells a thumbnail's rows from a poster's.
    pub problem_size: u64,
}

pub(crate) struct History {
    sets: [[AtomicU64; ENTRIES_PER_SET]; 1 << SET_BITS],
}

/// One loop's place in the [`History`].
pub(super) struct Record<'a> {
    entry: &'a AtomicU64,
    tag: u32,
    /// The time that all threads together are expected to spend, unless the loop is new.
    pub expected: Option<Nanos>,
}

impl History {
    pub const fn new() -> Self {
        Self {
            sets: [const { [const { AtomicU64::new(UNUSED) }; ENTRIES_PER_SET] }; 1 << SET_BITS],
        }
    }

    #[inline]
    pub(super) fn find(&self, key: LoopKey, rows: u32) -> Record<'_> {
        let hash = hash(key, rows);
        let set = &self.sets[(hash >> (u64::BITS - SET_BITS)) as usize];
        // The tag is the bits below those that chose the set.
        let remaining_bits = hash << SET_BITS;
        let tag = ((remaining_bits >> TAG_SHIFT) as u32).max(1);

        // In a full set, the tag picks the entry to evict.
        let mut replaceable = &set[tag as usize % ENTRIES_PER_SET];
        for entry in set {
            let packed = entry.load(Relaxed);
            if (packed >> TAG_SHIFT) as u32 == tag {
                let expected = Some(Nanos::from(packed as u32));
                return Record {
                    entry,
                    tag,
                    expected,
                };
            }
            if packed == UNUSED {
                replaceable = entry;
                break;
            }
        }
        Record {
            entry: replaceable,
            tag,
            expected: None,
        }
    }
}

/// Sizes with the same power of two hash alike. The upper bits are the well mixed ones.
#[inline]
fn hash(key: LoopKey, rows: u32) -> u64 {
    /// 2^64 divided by the golden ratio.
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    let magnitudes = rows.leading_zeros() << u8::BITS | key.problem_size.leading_zeros();
    let mixed = (key.body_address as u64).wrapping_mul(MULTIPLIER);
    (mixed ^ u64::from(magnitudes)).wrapping_mul(MULTIPLIER)
}

impl Record<'_> {
    /// Notes a run that took `spent`.
    ///
    /// A longer time is believed at once, since too few threads cost more than too many. A loop
    /// that `has_few_rows` cannot be split once it has started, so it takes many short runs to be
    /// trusted as short.
    #[inline]
    pub fn update(&self, spent: Nanos, has_few_rows: bool) {
        let time = match self.expected {
            Some(old) if old.abs_diff(spent) < old / TOLERANCE_DIVISOR => return,
            Some(old) if spent < old && has_few_rows => old - (old - spent) / SLOW_DECAY_DIVISOR,
            Some(old) if spent < old => spent + (old - spent) / FAST_DECAY_DIVISOR,
            _ => spent,
        };
        let time = u32::try_from(time).unwrap_or(u32::MAX);
        let packed = u64::from(self.tag) << TAG_SHIFT | u64::from(time);
        self.entry.store(packed, Relaxed);
    }
}
