//! The linked runtime, and the hooks that ours replaced in it.

use std::sync::OnceLock;

use super::entry_points::{EntryPoints, Free, Malloc, ParFor, Text};

/// Set once, before our first call.
pub(super) static INSTALLED: OnceLock<Installed> = OnceLock::new();

pub(super) struct Installed {
    pub runtime: &'static EntryPoints,
    pub replaced: Replaced,
    /// Whether the program had set an error handler.
    pub has_user_error_handler: bool,
    /// Whether it had set `malloc` or `free`.
    pub has_user_allocator: bool,
    /// Whether it had set any hook that runs loops or tasks.
    pub has_user_scheduler: bool,
    /// Whether it keeps its own hooks for `async` stages, so that ours never sees them.
    pub has_user_parallel_runtime: bool,
}

pub(super) struct Replaced {
    pub error: Text,
    pub print: Text,
    pub malloc: Malloc,
    pub free: Free,
    pub par_for: ParFor,
}

/// Before the first call there may be no runtime in the program at all.
pub(crate) fn is_installed() -> bool {
    INSTALLED.get().is_some()
}

/// For use inside hooks. A C caller can reach one just before the last is in place, so this waits.
#[inline]
pub(super) fn installed() -> &'static Installed {
    loop {
        match INSTALLED.get() {
            Some(installed) => return installed,
            None => std::thread::yield_now(),
        }
    }
}
