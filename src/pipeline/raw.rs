//! The door to and from `halide_buffer_t`, for hand-declared pipelines and C callers.
//!
//! ```ignore
//! use halide_sys::raw::{self, Descriptor};
//! use halide_sys::runtime::halide_buffer_t;
//!
//! unsafe extern "C" {
//!     fn blur(input: *mut halide_buffer_t, output: *mut halide_buffer_t) -> i32;
//! }
//!
//! let (mut from, mut to) = (Descriptor::input(&input), Descriptor::output(&mut output));
//! // SAFETY: the declaration, the types and the ranks are the generator's.
//! raw::call("blur", || unsafe { blur(from.as_mut_ptr(), to.as_mut_ptr()) })?;
//! ```
//!
//! What a generated function checks is then the caller's duty: the rank of each buffer, offsets
//! that fit 32 bits, and for a GPU the dirty flags, the copy back and the device memory. Call
//! [`Device::open`](crate::Device::open) first, which keeps the back end from aborting and makes
//! Vulkan right.

use std::ffi::c_int;

pub use super::descriptor::Descriptor;
use super::failure;
use crate::buffer::describe::from_raw;
use crate::buffer::{Dim, View, ViewMut};
use crate::element::Element;
use crate::error::Error;
use crate::hooks::{self, EntryPoints, Interruptible, Uses};
use crate::runtime::Status;
use crate::runtime::{halide_buffer_flag_device_dirty, halide_buffer_t};

/// Runs `c_code`, which calls pipelines or the runtime, as a generated function would: errors are
/// captured and do not abort, loops are scheduled, and the cache and the profiler are guarded.
///
/// The program must link a runtime.
///
/// Under [`Limits`](crate::control::Limits), `c_code` is not run once they have cancelled it, and
/// its parallel loops may be cut short. A pipeline built with `no_asserts` would not notice that,
/// so do not call one here under a timeout, a flag or a memory limit.
///
/// # Errors
/// If `c_code` returns anything but 0: that code, `name`, and the runtime's messages.
pub fn call(name: &str, c_code: impl FnOnce() -> c_int) -> Result<(), Error> {
    let _devices = crate::device::enter()?;
    hooks::run_using(
        EntryPoints::LINKED,
        Uses::ANYTHING,
        Interruptible::InLoops,
        0,
        c_code,
    )
    .map_err(|failure| failure::explain(name, &failure, &Default::default()))
}

/// Views the host memory of a `halide_buffer_t`.
///
/// # Errors
/// If it is null, has another type or rank, has no host memory, or is newer on a device.
///
/// # Safety
/// `buffer` is null or valid, and so are its dimensions. Its elements are initialised, and are
/// neither written nor freed during `'a`.
pub unsafe fn view<'a, T: Element, const N: usize>(
    buffer: *const halide_buffer_t,
) -> Result<View<'a, T, N>, Error> {
    // SAFETY: `buffer` is null or valid, and its elements are initialised and unchanged for `'a`.
    unsafe { View::from_raw_parts(host(buffer)?, dims::<T, N>(buffer)?) }
}

/// Like [`view`], for writing. If the buffer has device memory too, set its `host_dirty` flag.
///
/// # Errors
/// As for [`view`], and if the layout overlaps itself.
///
/// # Safety
/// As for [`view`], and nothing else uses the elements during `'a`.
pub unsafe fn view_mut<'a, T: Element, const N: usize>(
    buffer: *const halide_buffer_t,
) -> Result<ViewMut<'a, T, N>, Error> {
    // SAFETY: `buffer` is null or valid, and its elements are initialised and ours alone for `'a`.
    unsafe { ViewMut::from_raw_parts(host(buffer)?, dims::<T, N>(buffer)?) }
}

/// # Safety
/// `buffer` is null or valid.
pub(super) unsafe fn host<T>(buffer: *const halide_buffer_t) -> Result<*mut T, Error> {
    // SAFETY: `buffer` is null or valid during this call.
    let buffer = unsafe { non_null(buffer) }?;
    if buffer.flags & halide_buffer_flag_device_dirty as u64 != 0 {
        let message = "the buffer is newer on its device; call `halide_copy_to_host` first";
        return Err(Error::new(Status::DeviceDirtyWithNoDeviceSupport, message));
    }
    Ok(buffer.host.cast())
}

/// The layout, once the type and the rank are seen to be `T` and `N`.
///
/// # Safety
/// `buffer` is null or valid, and so are its dimensions.
pub(super) unsafe fn dims<T: Element, const N: usize>(
    buffer: *const halide_buffer_t,
) -> Result<[Dim; N], Error> {
    // SAFETY: `buffer` is null or valid during this call.
    let buffer = unsafe { non_null(buffer) }?;
    let (code, bits, rank) = (buffer.type_.code, buffer.type_.bits, buffer.dimensions);
    if (code, bits) != (T::TYPE.code(), T::TYPE.bits()) {
        let message = format!(
            "the buffer has the type code {code} with {bits} bits, which is not {}",
            T::TYPE
        );
        return Err(Error::new(Status::BadType, message));
    }
    if usize::try_from(rank) != Ok(N) {
        let message = format!("the buffer has {rank} dimensions, not {N}");
        return Err(Error::new(Status::BadDimensions, message));
    }
    Ok(std::array::from_fn(|d| {
        // SAFETY: it has `N` dimensions.
        from_raw(unsafe { *buffer.dim.add(d) })
    }))
}

/// # Safety
/// `buffer` is null or valid for `'a`.
unsafe fn non_null<'a>(buffer: *const halide_buffer_t) -> Result<&'a halide_buffer_t, Error> {
    // SAFETY: `buffer` is null or valid for `'a`.
    unsafe { buffer.as_ref() }
        .ok_or_else(|| Error::new(Status::BufferIsNull, "the halide_buffer_t pointer is null"))
}
