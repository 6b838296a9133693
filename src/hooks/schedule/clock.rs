//! The scheduler's clock.
//!
//! Its unit is only roughly a nanosecond, since loops are weighed against handovers that it timed
//! too. It may step back when a thread changes cores.

/// The system's clock would take a third of a thumbnail's time.
#[cfg(target_arch = "x86_64")]
#[inline]
pub(super) fn now() -> u64 {
    // SAFETY: every x86-64 processor has this instruction.
    unsafe { std::arch::x86_64::_rdtsc() / 3 }
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn now() -> u64 {
    use std::{sync::LazyLock, time::Instant};
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

#[inline]
pub(super) fn since(start: u64) -> u64 {
    now().saturating_sub(start)
}
