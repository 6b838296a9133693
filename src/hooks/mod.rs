//! What this crate installs in Halide's runtime, and the record of a call.
//!
//! Each hook asks [`context`] whether it runs for one of our calls. If not, it hands over to the
//! hook that it replaced, so C callers in the same process keep their behaviour.
//! `docs/internals.md` has the path of a call and the lock order.

mod allocator;
mod async_stages;
mod buffer_work;
mod call;
mod context;
mod deadline;
mod entry_points;
mod install;
mod installed;
mod limits;
pub(crate) mod messages;
mod panics;
mod parallel_loops;
mod pool;
mod quota;
mod run;
pub(crate) mod settings;
mod sync;
pub(crate) mod thread_count;
mod watch;
pub(crate) mod workarounds;

pub(crate) use call::Failure;
pub(crate) use context::{
    charge_copy, forbids_copies, is_in_call, set_task_local, task_local, with_limits,
    without_limits,
};
pub use entry_points::EntryPoints;
pub(crate) use installed::is_installed;
pub(crate) use limits::LimitSettings;
pub(crate) use panics::stop_panic;
pub(crate) use quota::Charge;
pub use run::Uses;
pub(crate) use run::{run, run_using};
pub(crate) use sync::lock;
pub use watch::Interruptible;
pub use workarounds::cache_pruning::CacheInternals;
pub use workarounds::exit::tidy_at_exit;
