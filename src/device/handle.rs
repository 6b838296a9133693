//! The public handle to a back end.

use std::fmt;

use super::back_ends::{self, BackEnd};
use super::exit::enter;
use super::state::{self, Lease};
use crate::error::Error;
use crate::runtime::halide_device_interface_t;

/// One of Halide's GPU back ends, on the device that the runtime picks for it.
///
/// A pipeline built with a GPU feature takes plain views and buffers like any other, and needs
/// nothing from here. Its module has a `DEVICE`, by which a program can choose its fallback:
///
/// ```no_run,standalone_crate
/// # mod pipelines {
/// #     use halide_sys::*;
/// #     pub mod gpu_blur { pub const DEVICE: super::Device = super::Device::OPENCL; }
/// #     pub fn blur(_: &impl Input<u8, 2>, _: &mut impl Output<u8, 2>) -> Result<(), Error> { Ok(()) }
/// #     pub fn gpu_blur(_: &impl Input<u8, 2>, _: &mut impl Output<u8, 2>) -> Result<(), Error> { Ok(()) }
/// # }
/// # let input = halide_sys::Buffer::<u8, 2>::new([640, 480])?;
/// # let mut output = input.clone();
/// if pipelines::gpu_blur::DEVICE.is_usable() {
///     pipelines::gpu_blur(&input, &mut output)?;
/// } else {
///     pipelines::blur(&input, &mut output)?;
/// }
/// # Ok::<(), halide_sys::Error>(())
/// ```
///
/// Using a constant here is a link error unless the runtime has that back end, through some
/// pipeline or through `Build::runtime_feature`.
///
/// Every method may be called from any thread, while pipelines run.
#[derive(Clone, Copy)]
pub struct Device(pub(super) &'static BackEnd);

impl Device {
    /// The back end of the Halide feature `opencl`.
    pub const OPENCL: Self = Self(&back_ends::OPENCL);
    /// The back end of the Halide feature `vulkan`.
    pub const VULKAN: Self = Self(&back_ends::VULKAN);
    /// The back end of the Halide feature `cuda`.
    pub const CUDA: Self = Self(&back_ends::CUDA);
    /// The back end of the Halide feature `metal`.
    pub const METAL: Self = Self(&back_ends::METAL);
    /// The back end of the Halide feature `d3d12compute`.
    pub const D3D12: Self = Self(&back_ends::D3D12);
    /// The back end of the Halide feature `webgpu`.
    pub const WEBGPU: Self = Self(&back_ends::WEBGPU);

    /// The back end's name, such as `OpenCL`.
    #[must_use]
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Whether [`open`](Self::open) succeeds.
    #[must_use]
    pub fn is_usable(self) -> bool {
        self.open().is_ok()
    }

    /// Loads the driver and makes a context, as the first use would.
    ///
    /// # Errors
    /// If there is no library, no driver or no device. The answer stands until the process ends,
    /// because the runtime cannot safely try twice.
    pub fn open(self) -> Result<(), Error> {
        let _entered = enter()?;
        Lease::new(self.0).map(drop)
    }

    /// Waits for all the work queued on the device.
    ///
    /// A call whose outputs are [`DeviceBuffer`](crate::DeviceBuffer)s may return before its
    /// kernels have run. Later calls and downloads wait for them anyway, so this is for timing and
    /// for native code.
    pub fn sync(self) -> Result<(), Error> {
        let _entered = enter()?;
        Lease::new(self.0)?.sync()
    }

    /// Gives the context, the compiled kernels and all memory back to the driver. The next use
    /// starts afresh.
    ///
    /// C code in the same process must have freed any buffer that it put on this device before
    /// this crate first used it.
    ///
    /// # Errors
    /// While a `DeviceBuffer` lives on the device or a call runs on it, and while C code has a
    /// buffer there. Also once a pipeline has uploaded a `Buffer` that its generator embeds, since
    /// that stays for good. Nothing is released.
    pub fn release(self) -> Result<(), Error> {
        let _entered = enter()?;
        state::release(self.0)
    }

    /// The back end's table, for the functions in [`runtime`](crate::runtime).
    #[must_use]
    pub fn interface(self) -> *const halide_device_interface_t {
        self.0.interface.get()
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.0.api == other.0.api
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
