//! Runs C code as one of our calls.

use std::ffi::c_int;

use super::call::{Call, Failure};
use super::context::Context;
use super::entry_points::EntryPoints;
use super::install::install;
use super::workarounds::cache_pruning::{self, CacheInternals};
use super::workarounds::profiler_reset;

/// The shared parts of the runtime that a pipeline imports. It pays for guarding only those.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Uses {
    pub cache: bool,
    /// Given with `cache`, where the build has vouched for them.
    pub cache_internals: Option<&'static CacheInternals>,
    pub profiler: bool,
}

impl Uses {
    /// For code that we know nothing about.
    pub(crate) const ANYTHING: Self = Self {
        cache: true,
        cache_internals: None,
        profiler: true,
    };

    #[inline]
    pub(crate) const fn is_nothing(self) -> bool {
        !self.cache && !self.profiler
    }
}

/// `problem_size` is any number that grows with the buffers. Only its power of two counts.
#[inline(always)]
pub(crate) fn run(
    runtime: &'static EntryPoints,
    problem_size: u64,
    c_code: impl FnOnce() -> c_int,
) -> Result<(), Failure> {
    install(runtime);
    Context::with_current(
        #[inline(always)]
        |outer| {
            let call = Call::new(problem_size, outer.limits);
            let code = outer.new_call(&call).enter(c_code);
            if code == 0 {
                return Ok(());
            }
            let messages = call.into_messages();
            Err(Failure { code, messages })
        },
    )
}

/// Like [`run`], with guards on what the code `uses`.
pub(crate) fn run_using(
    runtime: &'static EntryPoints,
    uses: Uses,
    problem_size: u64,
    c_code: impl FnOnce() -> c_int,
) -> Result<(), Failure> {
    install(runtime);
    let _cache = uses
        .cache
        .then(|| cache_pruning::Guard::new(uses.cache_internals));
    let _profiler = uses.profiler.then(profiler_reset::Guard::new);
    run(runtime, problem_size, c_code)
}
