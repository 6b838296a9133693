//! Counts the bytes that are held under a memory limit.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(super) struct Quota {
    limit: usize,
    held: AtomicUsize,
    /// That of the enclosing limits, which pays for all that this one does.
    outer: Option<Arc<Quota>>,
}

/// Bytes that count against a quota until this is dropped.
pub(crate) struct Charge {
    quota: Arc<Quota>,
    bytes: usize,
}

/// A request that would have passed a limit.
#[derive(Clone, Copy)]
pub(super) struct Excess {
    /// With all that was held already.
    wanted: usize,
    limit: usize,
}

impl Quota {
    pub fn new(limit: usize, outer: Option<Arc<Quota>>) -> Arc<Self> {
        let held = AtomicUsize::new(0);
        Arc::new(Self { limit, held, outer })
    }

    pub fn charge(self: &Arc<Self>, bytes: usize) -> Result<Charge, Excess> {
        self.add(bytes)?;
        let quota = Arc::clone(self);
        Ok(Charge { quota, bytes })
    }

    /// Whether a charge would succeed now. It writes nothing, so threads do not contend.
    pub fn has_room(&self, bytes: usize) -> Result<(), Excess> {
        self.total(self.held.load(Relaxed), bytes)?;
        self.outer.as_ref().map_or(Ok(()), |it| it.has_room(bytes))
    }

    fn add(&self, bytes: usize) -> Result<(), Excess> {
        let with_bytes = |held| self.total(held, bytes).ok();
        if let Err(held) = self.held.try_update(Relaxed, Relaxed, with_bytes) {
            self.total(held, bytes)?;
        }
        let outcome = self.outer.as_ref().map_or(Ok(()), |it| it.add(bytes));
        if outcome.is_err() {
            self.held.fetch_sub(bytes, Relaxed);
        }
        outcome
    }

    fn total(&self, held: usize, bytes: usize) -> Result<usize, Excess> {
        let (wanted, limit) = (held.saturating_add(bytes), self.limit);
        if wanted > limit {
            return Err(Excess { wanted, limit });
        }
        Ok(wanted)
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        for quota in std::iter::successors(Some(&self.quota), |it| it.outer.as_ref()) {
            quota.held.fetch_sub(self.bytes, Relaxed);
        }
    }
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { wanted, limit } = self;
        write!(
            f,
            "the call wanted {wanted} bytes at once, and `Limits::memory` allows {limit}"
        )
    }
}
