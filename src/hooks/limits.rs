//! What a caller has set for some calls, and for the calls nested in those.

use std::ffi::c_int;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::deadline::{Deadline, HAS_CLOCK};
use super::quota::{Charge, Excess, Quota};
use crate::error::Error;
use crate::runtime::Status;
use crate::schedule::ThreadBudget;

/// The limits as the caller gave them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LimitSettings<'a> {
    pub threads: Option<usize>,
    pub memory: Option<usize>,
    pub timeout: Option<Duration>,
    pub flag: Option<&'a AtomicBool>,
    pub no_copies: bool,
}

/// The limits in force, the enclosing ones included. They live on the caller's stack.
pub(super) struct Limits<'a> {
    threads: Option<ThreadBudget>,
    pub quota: Option<Arc<Quota>>,
    deadline: Option<Deadline>,
    /// Whether there is a timeout that nothing can measure.
    lacks_clock: bool,
    flag: Option<&'a AtomicBool>,
    pub no_copies: bool,
    /// Whether these or any enclosing limits can end a running call.
    pub can_stop: bool,
    outer: Option<&'a Limits<'a>>,
}

/// Why limits ended a call.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    Flag,
    Timeout(Duration),
    NoClock,
    Memory(Excess),
}

impl<'a> Limits<'a> {
    /// Starts the timeout.
    pub fn new(settings: LimitSettings<'a>, outer: Option<&'a Limits<'a>>) -> Self {
        let outer_budget = outer.and_then(Limits::thread_budget);
        let most_threads = outer_budget.map_or(usize::MAX, ThreadBudget::limit);
        let outer_quota = outer.and_then(|it| it.quota.clone());
        let can_stop =
            settings.memory.is_some() || settings.timeout.is_some() || settings.flag.is_some();
        Self {
            threads: (settings.threads).map(|it| ThreadBudget::new(it.clamp(1, most_threads))),
            quota: match settings.memory {
                Some(bytes) => Some(Quota::new(bytes, outer_quota)),
                None => outer_quota,
            },
            deadline: (settings.timeout.filter(|_| HAS_CLOCK)).and_then(Deadline::after),
            lacks_clock: settings.timeout.is_some() && !HAS_CLOCK,
            flag: settings.flag,
            no_copies: settings.no_copies || outer.is_some_and(|it| it.no_copies),
            can_stop: can_stop || outer.is_some_and(|it| it.can_stop),
            outer,
        }
    }

    /// The innermost, which is no larger than any other.
    pub fn thread_budget(&self) -> Option<&ThreadBudget> {
        self.outwards().find_map(|it| it.threads.as_ref())
    }

    /// Whether a flag is set or a timeout is over.
    #[inline]
    pub fn cancellation(&self) -> Option<Stop> {
        for limits in self.outwards() {
            if limits.flag.is_some_and(|flag| flag.load(Relaxed)) {
                return Some(Stop::Flag);
            }
            if !HAS_CLOCK && limits.lacks_clock {
                return Some(Stop::NoClock);
            }
            if let Some(deadline) = limits.deadline.as_ref().filter(|it| it.has_passed()) {
                return Some(Stop::Timeout(deadline.timeout));
            }
        }
        None
    }

    /// Counts a staging copy against the memory limit, if there is one.
    pub fn charge_copy(&self, bytes: usize) -> Result<Option<Charge>, Error> {
        let charge = self.quota.as_ref().map(|quota| quota.charge(bytes));
        charge.transpose().map_err(|excess| {
            let message = format!(
                "with a copy of it, {excess}. Pass a layout that needs no copy, or work in smaller \
                 tiles."
            );
            Error::new(Status::OutOfMemory, message)
        })
    }

    #[inline]
    fn outwards(&self) -> impl Iterator<Item = &Limits<'a>> {
        std::iter::successors(Some(self), |it| it.outer)
    }
}

impl Stop {
    pub fn code(self) -> c_int {
        match self {
            Self::Flag | Self::Timeout(_) | Self::NoClock => Status::GenericError as c_int,
            Self::Memory(_) => Status::OutOfMemory as c_int,
        }
    }

    pub fn is_cancellation(self) -> bool {
        matches!(self, Self::Flag | Self::Timeout(_))
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => f.write_str("cancelled by the flag of `Limits::cancelled_by`"),
            Self::Timeout(timeout) => write!(f, "cancelled by a `Limits::timeout` of {timeout:?}"),
            Self::NoClock => f.write_str(
                "`Limits::timeout` needs a clock, and WebAssembly has none. Leave it out, and \
                 run the module in a worker that the page can end",
            ),
            Self::Memory(excess) => excess.fmt(f),
        }
    }
}
