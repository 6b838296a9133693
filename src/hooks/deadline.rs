//! The end of a timeout. Nothing else in the limits reads a clock.

use std::time::{Duration, Instant};

/// In WebAssembly, `Instant` panics.
pub(super) const HAS_CLOCK: bool = !cfg!(target_family = "wasm");

/// More than the rough clock lags: two ticks of the slowest kernel.
const ROUGH_CLOCK_LAG: Duration = Duration::from_millis(20);

pub(super) struct Deadline {
    pub timeout: Duration,
    end: Instant,
    /// Until the rough clock shows this, the end has not come.
    rough_end: Duration,
}

impl Deadline {
    /// `None` if it is too far off to ever come.
    pub fn after(timeout: Duration) -> Option<Self> {
        let surely_left = timeout.saturating_sub(ROUGH_CLOCK_LAG);
        Some(Self {
            timeout,
            rough_end: rough_now().unwrap_or_default().checked_add(surely_left)?,
            end: Instant::now().checked_add(timeout)?,
        })
    }

    /// Asks the rough clock first, since `Instant` takes as long as a light row.
    #[inline]
    pub fn has_passed(&self) -> bool {
        let is_far_off = rough_now().is_some_and(|now| now < self.rough_end);
        !is_far_off && Instant::now() >= self.end
    }
}

/// The time of the kernel's last tick.
#[cfg(any(target_os = "linux", target_os = "android"))]
#[inline]
fn rough_now() -> Option<Duration> {
    let mut now = std::mem::MaybeUninit::uninit();
    // SAFETY: the pointer is valid for a `timespec`, which is written if the call succeeds.
    let now = unsafe {
        let code = libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, now.as_mut_ptr());
        (code == 0).then(|| now.assume_init())?
    };
    Some(Duration::new(now.tv_sec as u64, now.tv_nsec as u32))
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
fn rough_now() -> Option<Duration> {
    None
}
