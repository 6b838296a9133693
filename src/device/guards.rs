//! Stands between the runtime and a back end's allocations and copies. Pipelines make those for
//! their intermediates too, where no check on arguments reaches.
//!
//! A back end aborts on an empty buffer, and makes one transfer of each run between two gaps.

use std::ffi::{c_int, c_void};
use std::slice;
use std::sync::OnceLock;

use super::back_ends::{BackEnd, COUNT};
use super::vulkan;
use crate::buffer::Footprint;
use crate::buffer::describe::{from_raw, to_raw};
use crate::runtime::{halide_buffer_t, halide_device_interface_t, halide_dimension_t};
use crate::{Dim, Status};

type Buffer = *mut halide_buffer_t;
type Operation = unsafe extern "C" fn(*mut c_void, Buffer) -> c_int;
type Interface = *const halide_device_interface_t;

/// `halide_device_interface_impl_t`. No header declares it, but it is the same from 14 to 21.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Operations {
    use_and_release_module: [usize; 2],
    malloc: Operation,
    pub free: Operation,
    sync_and_release: [usize; 2],
    copy_to_host: Operation,
    copy_to_device: Operation,
    malloc_and_free_with_host: [usize; 2],
    buffer_copy: unsafe extern "C" fn(*mut c_void, Buffer, Interface, Buffer) -> c_int,
    pub crop: unsafe extern "C" fn(*mut c_void, *const halide_buffer_t, Buffer) -> c_int,
    slice: usize,
    pub release_crop: Operation,
}

/// The slot of OpenCL's textures, after those of the back ends.
const IMAGES: usize = COUNT;

/// What the guards replaced.
static STOCK: [OnceLock<Operations>; COUNT + 1] = [const { OnceLock::new() }; COUNT + 1];

/// Guards a back end that none of our calls is using, unless that has happened.
pub(super) fn install(back_end: &BackEnd) {
    let guards: [unsafe fn(*mut Operations); COUNT] = [
        guard::<0>, guard::<1>, guard::<2>, guard::<3>, guard::<4>, guard::<5>,
    ];
    let operations = |interface: Interface| {
        // SAFETY: the interface is one of the runtime's statics.
        unsafe { (*interface).impl_.cast::<Operations>().cast_mut() }
    };
    let own = operations((back_end.interface)());
    // SAFETY: each table is a writable static of the runtime's, and its slot is its own.
    unsafe {
        guards[back_end.slot](own);
        if let Some(images) = back_end.images {
            guard::<IMAGES>(operations(images()));
        }
        if back_end.vulkan.is_some() {
            vulkan::crops::guard(own);
        }
    }
}

/// Says that the gaps in `buffer`'s host memory may be copied too, and that no stride is negative.
///
/// The mark is the descriptor's own address, so that a crop does not inherit it.
pub(crate) fn allow_flat_copies(buffer: &mut halide_buffer_t) {
    buffer.padding = std::ptr::from_mut(buffer).cast();
}

/// # Safety
/// `table` is valid for writes, and the only one ever given for `SLOT`.
unsafe fn guard<const SLOT: usize>(table: *mut Operations) {
    // SAFETY: the caller's promise.
    unsafe {
        if STOCK[SLOT].set(*table).is_ok() {
            (*table).malloc = malloc::<SLOT>;
            (*table).copy_to_host = copy::<SLOT, true>;
            (*table).copy_to_device = copy::<SLOT, false>;
            (*table).buffer_copy = buffer_copy::<SLOT>;
        }
    }
}

// Each guard is called by the runtime with valid descriptors, after its slot was filled.

unsafe extern "C" fn malloc<const SLOT: usize>(context: *mut c_void, buffer: Buffer) -> c_int {
    let Some(stock) = STOCK[SLOT].get() else {
        return Status::InternalError as c_int;
    };
    // SAFETY: see above. The stand-in differs only in having one element.
    unsafe {
        if !is_empty(buffer) {
            return (stock.malloc)(context, buffer);
        }
        let mut ones = vec![to_raw(Dim::new(0, 1, 1)); dims(buffer).len()];
        reshaped(buffer, &mut ones, |buffer| (stock.malloc)(context, buffer))
    }
}

unsafe extern "C" fn copy<const SLOT: usize, const TO_HOST: bool>(
    context: *mut c_void,
    buffer: Buffer,
) -> c_int {
    let copy = match STOCK[SLOT].get() {
        Some(stock) if TO_HOST => stock.copy_to_host,
        Some(stock) => stock.copy_to_device,
        None => return Status::InternalError as c_int,
    };
    // SAFETY: see above. Host and device have one layout, so a flat copy of its footprint moves
    // the elements, and gaps that the mark allows.
    unsafe {
        if is_empty(buffer) {
            return 0;
        }
        if (*buffer).host.is_null() {
            return Status::HostIsNull as c_int;
        }
        if SLOT != IMAGES && (*buffer).padding == buffer.cast() {
            let layout: Vec<_> = dims(buffer).iter().copied().map(from_raw).collect();
            if let Ok(len) = i32::try_from(Footprint::of(&layout).len) {
                let flat = &mut [to_raw(Dim::new(0, len, 1))];
                return reshaped(buffer, flat, |buffer| copy(context, buffer));
            }
        }
        copy(context, buffer)
    }
}

unsafe extern "C" fn buffer_copy<const SLOT: usize>(
    context: *mut c_void,
    from: Buffer,
    interface: Interface,
    to: Buffer,
) -> c_int {
    // SAFETY: see above.
    unsafe {
        match STOCK[SLOT].get() {
            _ if is_empty(from) || is_empty(to) => 0,
            Some(stock) => (stock.buffer_copy)(context, from, interface, to),
            None => Status::InternalError as c_int,
        }
    }
}

/// Runs `operation` on a copy of `buffer` with other `dims`, and keeps the memory that it gets.
/// The original's shape may be being read by the pipeline's other threads.
///
/// # Safety
/// `buffer` is valid.
unsafe fn reshaped(
    buffer: Buffer,
    dims: &mut [halide_dimension_t],
    operation: impl FnOnce(Buffer) -> c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        let mut other = buffer.read();
        (other.dimensions, other.dim) = (dims.len() as i32, dims.as_mut_ptr());
        let code = operation(&raw mut other);
        if (*buffer).device != other.device {
            (*buffer).device = other.device;
            (*buffer).device_interface = other.device_interface;
        }
        code
    }
}

/// # Safety
/// `buffer` and its dimensions are valid for `'a`.
pub(super) unsafe fn dims<'a>(buffer: Buffer) -> &'a [halide_dimension_t] {
    // SAFETY: the caller's promise. With no dimensions the pointer may be null.
    unsafe {
        match (*buffer).dimensions {
            ..=0 => &[],
            rank => slice::from_raw_parts((*buffer).dim, rank as usize),
        }
    }
}

/// # Safety
/// `buffer` is valid.
unsafe fn is_empty(buffer: Buffer) -> bool {
    // SAFETY: the caller's promise.
    unsafe { dims(buffer) }.iter().any(|dim| dim.extent <= 0)
}
