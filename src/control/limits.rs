//! Bounds on the calls inside a closure.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::hooks::{self, LimitSettings};

/// Bounds the threads, the memory and the time of the calls inside [`run`](Self::run).
///
/// ```
/// # use halide_sys::{Buffer, Error};
/// # mod pipelines {
/// #     use halide_sys::{Buffer, Error};
/// #     pub fn blur(_: &Buffer<u8, 2>, _: &mut Buffer<u8, 2>) -> Result<(), Error> { Ok(()) }
/// # }
/// # let (input, mut output) = (Buffer::new([64, 64])?, Buffer::new([64, 64])?);
/// use std::time::Duration;
/// use halide_sys::control::Limits;
///
/// let limits = Limits::new().timeout(Duration::from_millis(50)).memory(256 << 20);
/// match limits.run(|| pipelines::blur(&input, &mut output)) {
///     Err(error) if error.is_cancelled() => println!("dropped a frame"),
///     outcome => outcome?,
/// }
/// # Ok::<(), Error>(())
/// ```
///
/// A call stops between rows of a parallel loop, at an allocation, or between steps of an `async`
/// stage. It has then freed what it held, and may have written a part of its outputs. **Nothing
/// interrupts** a serial loop, an extern stage, a queued GPU kernel, a staging copy, or a pipeline
/// built with `no_asserts`.
#[derive(Clone, Copy, Debug, Default)]
#[must_use = "limits apply only inside `run`"]
pub struct Limits<'a>(LimitSettings<'a>);

impl<'a> Limits<'a> {
    /// No limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs parallel loops on at most `count` threads at a time. With 1 (or 0) they run on the
    /// caller's. `async` stages still get the threads without which they cannot finish.
    pub fn threads(mut self, count: usize) -> Self {
        self.0.threads = Some(count);
        self
    }

    /// Caps what a call holds at once in intermediates and staging copies, with the calls nested in
    /// it. Past that it fails with [`OutOfMemory`](crate::Status::OutOfMemory).
    ///
    /// Buffers, the stack and device memory do not count. A block under 16 KiB only has to fit
    /// beside the larger ones.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.0.memory = Some(bytes);
        self
    }

    /// [Cancels](crate::Error::is_cancelled) the calls that run or start later than this after
    /// [`run`](Self::run) began.
    #[cfg_attr(
        target_family = "wasm",
        deprecated = "WebAssembly has no clock, so calls with a timeout fail"
    )]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.0.timeout = Some(timeout);
        self
    }

    /// [Cancels](crate::Error::is_cancelled) the calls that run or start while `flag` is true.
    pub fn cancelled_by(mut self, flag: &'a AtomicBool) -> Self {
        self.0.flag = Some(flag);
        self
    }

    /// Refuses a buffer that would have to be copied for the pipeline or its device. The error is a
    /// [`ConstraintViolated`](crate::Status::ConstraintViolated), and names a layout to use instead.
    pub fn no_copies(mut self) -> Self {
        self.0.no_copies = true;
        self
    }

    /// Runs `calls`, and returns what it does. The limits hold for each call that this thread makes
    /// meanwhile, and for those that their extern stages make. Any enclosing limits hold too.
    pub fn run<R>(self, calls: impl FnOnce() -> R) -> R {
        hooks::with_limits(self.0, calls)
    }
}
