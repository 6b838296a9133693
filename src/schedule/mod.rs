//! Shares the rows of a parallel loop among the threads of a [`Pool`].
//!
//! Halide's pool takes a global lock for each row, and wakes threads for any loop. Here a pool gets
//! one task for each thread, and only as many as the loop's last time is worth. Each task works
//! through a share of the rows, and then steals from the others. A thread that finds the loop longer
//! than expected splits what it has left among idle threads.
//!
//! | File | Job |
//! |---|---|
//! | `loops` | Runs one loop |
//! | `policy` | How many threads, and how many rows at a time |
//! | `history` | What each loop cost last time |
//! | `waking` | Whether the pool has gone to sleep |
//! | `budget` | Counts the threads at work |
//! | `shares` | Who takes which rows |

mod budget;
mod clock;
mod history;
mod loops;
mod policy;
mod pool;
mod shares;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
mod waking;

pub(crate) use budget::ThreadBudget;
pub(crate) use clock::SystemClock;
pub(crate) use history::{History, LoopKey};
pub(crate) use loops::{Body, Scheduler};
pub(crate) use pool::{Outcome, Pool, Role, Task};
