//! The scheduler's clock.

/// A time or a duration, in nanoseconds.
pub(crate) type Nanos = u64;

/// Times only steer guesses, so a clock may be rough, and may step back.
pub(crate) trait Clock: Sync {
    fn now(&self) -> Nanos;

    #[inline]
    fn since(&self, start: Nanos) -> Nanos {
        self.now().saturating_sub(start)
    }
}

pub(crate) struct SystemClock;

impl Clock for SystemClock {
    /// Reads the time stamp counter: `Instant` would take a third of a thumbnail's time.
    #[cfg(target_arch = "x86_64")]
    #[inline]
    fn now(&self) -> Nanos {
        /// The counter runs at 2 to 4 GHz.
        const TICKS_PER_NANOSECOND: u64 = 3;
        // SAFETY: every x86-64 processor has this instruction.
        unsafe { std::arch::x86_64::_rdtsc() / TICKS_PER_NANOSECOND }
    }

    /// WebAssembly has no clock, and no second thread for a time to choose.
    #[cfg(target_family = "wasm")]
    fn now(&self) -> Nanos {
        0
    }

    #[cfg(not(any(target_arch = "x86_64", target_family = "wasm")))]
    fn now(&self) -> Nanos {
        use std::{sync::LazyLock, time::Instant};
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as Nanos
    }
}
