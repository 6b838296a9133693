//! GPUs: which are usable, and buffers that stay on them.

mod back_ends;
mod buffer;
pub(crate) mod guards;
pub(crate) mod memory;
mod state;
mod vulkan;

use std::fmt;

use crate::Error;
use crate::runtime::halide_device_interface_t;
use back_ends::BackEnd;

pub use buffer::DeviceBuffer;
pub(crate) use state::{Lease, enter};

/// One of Halide's GPU back ends, on the device that the runtime picks for it.
///
/// A pipeline built with a GPU feature takes plain views and buffers like any other, and needs
/// nothing from here. Its module has a `DEVICE`, by which a program can choose its fallback:
///
/// ```ignore
/// if pipelines::gpu_blur::DEVICE.is_usable() {
///     pipelines::gpu_blur(&input, &mut output)?;
/// } else {
///     pipelines::blur(&input, &mut output)?;
/// }
/// ```
///
/// Using a constant here is a link error unless the runtime has that back end, through some
/// pipeline or through `Build::runtime_feature`.
///
/// Every method may be called from any thread, while pipelines run.
#[derive(Clone, Copy)]
pub struct Device(&'static BackEnd);

impl Device {
    /// The back end's name, such as `OpenCL`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Whether [`open`](Self::open) succeeds.
    pub fn is_usable(self) -> bool {
        self.open().is_ok()
    }

    /// Loads the driver and makes a context, as the first use would.
    ///
    /// # Errors
    /// If there is no library, no driver or no device. The answer stands until the process ends,
    /// because the runtime cannot safely try twice.
    pub fn open(self) -> Result<(), Error> {
        Lease::new(self, &enter()?).map(drop)
    }

    /// Waits for all the work queued on the device.
    ///
    /// A call whose outputs are [`DeviceBuffer`]s may return before its kernels have run. Later
    /// calls and downloads wait for them anyway, so this is for timing and for native code.
    pub fn sync(self) -> Result<(), Error> {
        let pass = enter()?;
        Lease::new(self, &pass)?.sync(&pass)
    }

    /// Gives the context, the compiled kernels and all memory back to the driver. The next use
    /// starts afresh.
    ///
    /// C code in the same process must have freed its own buffers on this device.
    ///
    /// # Errors
    /// While a [`DeviceBuffer`] lives on the device or a call runs on it. Nothing is released.
    pub fn release(self) -> Result<(), Error> {
        state::release(self, &enter()?)
    }

    /// The back end's table, for the functions in [`runtime`](crate::runtime).
    pub fn interface(self) -> *const halide_device_interface_t {
        (self.0.interface)()
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.0.slot == other.0.slot
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
