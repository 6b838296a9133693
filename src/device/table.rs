//! A back end's private table of operations, and reading the descriptors that they get.

use std::ffi::{c_int, c_void};
use std::slice;

use crate::buffer::Dim;
use crate::buffer::describe::{from_raw, to_raw};
use crate::runtime::{
    halide_buffer_flag_device_dirty, halide_buffer_flag_host_dirty, halide_buffer_t,
    halide_device_interface_t, halide_dimension_t,
};

pub(crate) const HOST_DIRTY: u64 = halide_buffer_flag_host_dirty as u64;
pub(super) const DEVICE_DIRTY: u64 = halide_buffer_flag_device_dirty as u64;

/// Which back end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Api {
    OpenCl,
    Vulkan,
    Cuda,
    Metal,
    D3d12,
    WebGpu,
}

impl Api {
    pub const COUNT: usize = Self::WebGpu as usize + 1;
}

pub(super) type Interface = *const halide_device_interface_t;
pub(super) type Operation = unsafe extern "C" fn(*mut c_void, *mut halide_buffer_t) -> c_int;
type BufferCopy = unsafe extern "C" fn(
    *mut c_void,
    *mut halide_buffer_t,
    Interface,
    *mut halide_buffer_t,
) -> c_int;
type Crop =
    unsafe extern "C" fn(*mut c_void, *const halide_buffer_t, *mut halide_buffer_t) -> c_int;
type Unused = Option<unsafe extern "C" fn()>;

/// The start of `halide_device_interface_impl_t`. No header declares it, but it is the same from
/// Halide 10 to 22. Each operation takes a user context first.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Operations {
    use_module: Unused,
    release_module: Unused,
    pub malloc: Operation,
    pub free: Operation,
    pub sync: Operation,
    release: Unused,
    pub copy_to_host: Operation,
    pub copy_to_device: Operation,
    malloc_with_host: Unused,
    free_with_host: Unused,
    /// Takes the source, the destination's interface or null for the host, and the destination.
    pub buffer_copy: BufferCopy,
    pub crop: Crop,
    slice: Unused,
    pub release_crop: Operation,
}

/// # Safety
/// `buffer` and its dimensions are valid for `'a`.
unsafe fn raw_dims<'a>(buffer: *const halide_buffer_t) -> &'a [halide_dimension_t] {
    // SAFETY: the caller vouches for both pointers, but with no dimensions `dim` may be null.
    unsafe {
        match (*buffer).dimensions {
            ..=0 => &[],
            rank => slice::from_raw_parts((*buffer).dim, rank as usize),
        }
    }
}

/// # Safety
/// `buffer` and its dimensions are valid.
pub(super) unsafe fn layout(buffer: *const halide_buffer_t) -> Vec<Dim> {
    // SAFETY: the dimensions are valid during this call, and are copied.
    let dims = unsafe { raw_dims(buffer) };
    dims.iter().copied().map(from_raw).collect()
}

/// # Safety
/// `buffer` and its dimensions are valid.
pub(super) unsafe fn is_empty(buffer: *const halide_buffer_t) -> bool {
    // SAFETY: the dimensions are valid during this call.
    let dims = unsafe { raw_dims(buffer) };
    dims.iter().any(|dim| dim.extent <= 0)
}

/// Runs `operation` on `buffer` as if it were `len` elements in a row. Device memory that the
/// operation attaches or frees is attached to `buffer` or taken from it.
///
/// The shape is changed in a copy, since the pipeline's other threads may be reading the original.
///
/// # Safety
/// `buffer` is valid.
pub(super) unsafe fn as_flat(
    buffer: *mut halide_buffer_t,
    len: i32,
    operation: impl FnOnce(*mut halide_buffer_t) -> c_int,
) -> c_int {
    let mut dim = to_raw(Dim::new(0, len, 1));
    // SAFETY: `buffer` is valid, and is written only where the operation would have written it.
    unsafe {
        let mut flat = buffer.read();
        (flat.dimensions, flat.dim) = (1, &raw mut dim);
        let code = operation(&raw mut flat);
        if (*buffer).device != flat.device {
            (*buffer).device = flat.device;
            (*buffer).device_interface = flat.device_interface;
        }
        code
    }
}
