//! Runs C code as one of our calls.

use std::ffi::c_int;

use super::call::{Call, Failure};
use super::context::Context;
use super::entry_points::EntryPoints;
use super::install::install;
use super::installed::installed;
use super::limits::Limits;
use super::watch::{Interruptible, Watch};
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

/// Runs `c_code` with the hooks installed and a [`Call`] for them to find, under this thread's limits.
///
/// `problem_size` is any number that grows with the buffers. The scheduler remembers a loop's time
/// for each power of two of it.
#[inline(always)]
pub(crate) fn run(
    runtime: &'static EntryPoints,
    interruptible: Interruptible,
    problem_size: u64,
    c_code: impl FnOnce() -> c_int,
) -> Result<(), Failure> {
    install(runtime);
    Context::with_current(
        #[inline(always)]
        |outer| match outer.limits {
            None => run_call(outer, Call::new(problem_size, None), c_code),
            Some(limits) => run_limited(outer, limits, interruptible, problem_size, c_code),
        },
    )
}

#[inline(always)]
fn run_call(outer: &Context, call: Call, c_code: impl FnOnce() -> c_int) -> Result<(), Failure> {
    match outer.new_call(&call).enter(c_code) {
        0 => Ok(()),
        code => Err(Failure::new(code, call.into_messages())),
    }
}

#[cold]
#[inline(never)]
fn run_limited(
    outer: &Context,
    limits: &Limits,
    mut interruptible: Interruptible,
    problem_size: u64,
    c_code: impl FnOnce() -> c_int,
) -> Result<(), Failure> {
    // A user's parallel runtime may run another call's tasks in this one's context.
    if installed().has_user_parallel_runtime {
        interruptible = Interruptible::Nowhere;
    }
    let watch = Watch::new(limits, interruptible);
    let mut call = Call::new(problem_size, Some(limits));
    call.watch = limits.can_stop.then_some(&watch);
    let outcome = match watch.poll() {
        None => run_call(outer, call, c_code),
        Some(stop) => Err(Failure::stopped(stop)),
    };
    let Some(stop) = watch.stop() else {
        return outcome;
    };
    // An extern stage passes on only a code, so the enclosing call looks for itself.
    if let Some(enclosing) = outer.call.and_then(|it| it.watch) {
        enclosing.poll();
    }
    Err(Failure::stopped(stop))
}

/// Like [`run`], with guards on what the code `uses`.
pub(crate) fn run_using(
    runtime: &'static EntryPoints,
    uses: Uses,
    interruptible: Interruptible,
    problem_size: u64,
    c_code: impl FnOnce() -> c_int,
) -> Result<(), Failure> {
    install(runtime);
    let _cache = uses
        .cache
        .then(|| cache_pruning::Guard::new(uses.cache_internals));
    let _profiler = uses.profiler.then(profiler_reset::Guard::new);
    run(runtime, interruptible, problem_size, c_code)
}
