//! Large blocks that have been freed, kept for the next call.
//!
//! The system allocator hands such blocks back to the kernel, and the next call then faults every
//! page in again, which can take longer than computing the pixels. A block that nobody has used for
//! some seconds is freed after all.

mod background;
mod block;
mod caps;
mod kept;
mod loan;
mod store;

pub(crate) use block::ALIGNMENT;
#[cfg(unix)]
pub(crate) use kept::{ForkLock, lock_for_fork};
pub(crate) use kept::{give_back, idle_bytes, or_trim, set_limit, shut_down, take, trim};
pub(crate) use loan::{Loan, WORTH_KEEPING};
