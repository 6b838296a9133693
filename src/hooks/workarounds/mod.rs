//! One file for each fault of Halide's runtime that needs more than a line.

pub(super) mod async_failure;
pub(crate) mod cache_pruning;
pub(super) mod exit;
pub(super) mod fork;
#[cfg(windows)]
pub(crate) mod loader_lock;
#[cfg(target_env = "musl")]
pub(super) mod musl_stack;
pub(crate) mod profiler_reset;
