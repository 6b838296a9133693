//! How a loop is run, given the time that it is expected to take on one thread.

use super::clock::Nanos;

/// A thread is worth asking for this much work. A round trip through a pool whose threads are awake
/// takes about a microsecond.
const WORK_PER_THREAD: Nanos = 2_500;

/// What each task adds to a loop's time, since tasks pass the pool's lock one after another.
const COST_PER_TASK: Nanos = 250;

/// A thread works at least this long before it asks for more help.
const LEAST_SPLIT_DELAY: Nanos = 12_000;

/// A chunk of rows runs without a look at the clock or at other threads. It is long enough to hide
/// that look, and has few rows, since any of them may turn out costly.
const CHUNK_TIME: Nanos = 4_000;
const MOST_CHUNK_ROWS: u64 = 16;

/// A loop this long hides any lock.
const LONG: Nanos = 200_000;

pub(super) struct Plan {
    /// How many threads the loop is worth, however many there are. At least 1.
    pub threads: usize,
    pub chunk_rows: u32,
    /// How long a thread works before it concludes that the loop needs more threads.
    pub split_delay: Nanos,
    pub is_long: bool,
}

impl Plan {
    #[inline]
    pub fn new(rows: u32, expected: Option<Nanos>) -> Self {
        // Taking a short loop for long costs microseconds, and the reverse may cost seconds.
        let Some(work) = expected else {
            return Self {
                threads: usize::MAX,
                chunk_rows: 1,
                split_delay: LEAST_SPLIT_DELAY,
                is_long: true,
            };
        };
        let threads = threads_for(work);
        let rows_in_chunk_time = CHUNK_TIME * u64::from(rows) / work.max(1);
        Self {
            threads: threads as usize,
            chunk_rows: rows_in_chunk_time.clamp(1, MOST_CHUNK_ROWS) as u32,
            split_delay: LEAST_SPLIT_DELAY.max(2 * work / threads),
            is_long: work > LONG,
        }
    }
}

#[inline]
fn threads_for(work: Nanos) -> u64 {
    if work < 2 * WORK_PER_THREAD {
        return 1;
    }
    // `n` threads take `work / n + n * COST_PER_TASK`, which is least at this root.
    let quickest = (work / COST_PER_TASK).isqrt();
    quickest.min(work / WORK_PER_THREAD)
}
