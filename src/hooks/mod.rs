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
mod entry_points;
mod install;
mod installed;
pub(crate) mod messages;
mod panics;
mod parallel_loops;
mod pool;
mod run;
pub(crate) mod settings;
mod sync;
pub(crate) mod thread_count;
pub(crate) mod workarounds;

pub(crate) use call::Failure;
pub(crate) use context::{is_in_call, set_task_local, task_local, with_thread_limit};
pub use entry_points::EntryPoints;
pub(crate) use installed::is_installed;
pub(crate) use panics::stop_panic;
pub use run::Uses;
pub(crate) use run::{run, run_using};
pub(crate) use sync::lock;
pub use workarounds::cache_pruning::CacheInternals;
pub use workarounds::exit::tidy_at_exit;
