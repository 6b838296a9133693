//! Puts the workarounds between the runtime and each back end, by patching the back end's table.
//! Pipelines use that table for their intermediates too, where no check on arguments reaches.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use super::back_ends::BackEnd;
use super::table::{Api, DEVICE_DIRTY, HOST_DIRTY, Interface, Operations, as_flat, is_empty};
use super::workarounds::{
    embedded_buffers, empty_buffers, gaps, metal_waits, vulkan_crops, webgpu_copies,
};
use crate::runtime::{Status, halide_buffer_t};

/// A patched table.
///
/// Each method takes the place of the operation of that name, and needs the same of its caller: a
/// user context, and valid descriptors that suit the operation.
struct Guard {
    api: Api,
    has_textures: bool,
    /// The table as it was.
    stock: Operations,
}

/// The slot of OpenCL's second table, for textures. A back end's own is its [`Api`].
const TEXTURES: usize = Api::COUNT;

static GUARDS: [OnceLock<Guard>; Api::COUNT + 1] = [const { OnceLock::new() }; Api::COUNT + 1];

/// Guards a back end that none of our calls is using, unless that has happened.
pub(super) fn install(back_end: &BackEnd) {
    let (api, interface) = (back_end.api, back_end.interface.get());
    // SAFETY: the interfaces are the runtime's, and each gets a slot of its own.
    unsafe {
        match api {
            Api::OpenCl => patch::<{ Api::OpenCl as usize }>(api, interface),
            Api::Vulkan => patch::<{ Api::Vulkan as usize }>(api, interface),
            Api::Cuda => patch::<{ Api::Cuda as usize }>(api, interface),
            Api::Metal => patch::<{ Api::Metal as usize }>(api, interface),
            Api::D3d12 => patch::<{ Api::D3d12 as usize }>(api, interface),
            Api::WebGpu => patch::<{ Api::WebGpu as usize }>(api, interface),
        }
        if let Some(texture_interface) = back_end.texture_interface {
            patch::<TEXTURES>(api, texture_interface.get());
        }
    }
}

/// An operation is not told whose table it is in, so each `SLOT` gets functions of its own.
///
/// # Safety
/// `interface` is one of the runtime's, no call is using it, and no other is given this `SLOT`.
unsafe fn patch<const SLOT: usize>(api: Api, interface: Interface) {
    // SAFETY: the table is a writable static that starts with `Operations`, and nobody reads it.
    let table = unsafe { &mut *(*interface).impl_.cast::<Operations>().cast_mut() };
    let guard = Guard {
        api,
        has_textures: SLOT == TEXTURES,
        stock: *table,
    };
    if GUARDS[SLOT].set(guard).is_err() {
        return;
    }
    macro_rules! forward {
        ($operation:ident($($argument:ident: $type:ty),*)) => {
            unsafe extern "C" fn $operation<const SLOT: usize>(
                context: *mut c_void,
                $($argument: $type),*
            ) -> c_int {
                match GUARDS[SLOT].get() {
                    // SAFETY: the runtime passes what the replaced operation needs.
                    Some(guard) => unsafe { guard.$operation(context, $($argument),*) },
                    None => Status::InternalError as c_int,
                }
            }
            table.$operation = $operation::<SLOT>;
        };
    }
    forward!(malloc(buffer: *mut halide_buffer_t));
    forward!(free(buffer: *mut halide_buffer_t));
    forward!(sync(buffer: *mut halide_buffer_t));
    forward!(copy_to_host(buffer: *mut halide_buffer_t));
    forward!(copy_to_device(buffer: *mut halide_buffer_t));
    forward!(buffer_copy(from: *mut halide_buffer_t, to_api: Interface, to: *mut halide_buffer_t));
    forward!(crop(whole: *const halide_buffer_t, part: *mut halide_buffer_t));
    forward!(release_crop(buffer: *mut halide_buffer_t));
}

/// Returns from the enclosing function unless the code is 0.
macro_rules! check {
    ($code:expr) => {
        match $code {
            0 => {}
            code => return code,
        }
    };
}

impl Guard {
    unsafe fn malloc(&self, context: *mut c_void, buffer: *mut halide_buffer_t) -> c_int {
        // SAFETY: the arguments are valid for the stock `malloc`.
        unsafe {
            // Pipelines also ask for buffers that have their memory, or have wrapped another's.
            let is_new = (*buffer).device == 0;
            check!(empty_buffers::allocate_or_free(
                self.stock.malloc,
                context,
                buffer
            ));
            if is_new {
                embedded_buffers::note_allocated(self.api, (*buffer).device);
            }
        }
        0
    }

    unsafe fn free(&self, context: *mut c_void, buffer: *mut halide_buffer_t) -> c_int {
        // SAFETY: the arguments are valid for the stock `free`.
        unsafe {
            embedded_buffers::note_freed(self.api, (*buffer).device);
            if self.api == Api::Vulkan
                && let Some(code) = vulkan_crops::free(&self.stock, context, buffer)
            {
                return code;
            }
            empty_buffers::allocate_or_free(self.stock.free, context, buffer)
        }
    }

    unsafe fn sync(&self, context: *mut c_void, buffer: *mut halide_buffer_t) -> c_int {
        // SAFETY: the arguments are valid for the stock `sync`.
        unsafe {
            check!(metal_waits::wait_first(self.api, &self.stock, context));
            (self.stock.sync)(context, buffer)
        }
    }

    unsafe fn copy_to_host(&self, context: *mut c_void, buffer: *mut halide_buffer_t) -> c_int {
        // SAFETY: the arguments are valid for the stock `copy_to_host`, and `transfer` passes on a
        // descriptor of the same memory that is not empty and has a host pointer.
        unsafe {
            self.transfer(context, buffer, |buffer| {
                if webgpu_copies::is_needed(self.api, buffer, buffer) {
                    return webgpu_copies::download(&self.stock, context, buffer, buffer);
                }
                (self.stock.copy_to_host)(context, buffer)
            })
        }
    }

    unsafe fn copy_to_device(&self, context: *mut c_void, buffer: *mut halide_buffer_t) -> c_int {
        // SAFETY: the arguments are valid for the stock `copy_to_device`, and `transfer` passes on
        // a descriptor of the same memory that is not empty and has a host pointer.
        unsafe {
            self.transfer(context, buffer, |buffer| {
                if webgpu_copies::is_needed(self.api, buffer, buffer) {
                    return webgpu_copies::upload(&self.stock, context, buffer, buffer);
                }
                (self.stock.copy_to_device)(context, buffer)
            })
        }
    }

    /// What the two directions of a copy have in common.
    unsafe fn transfer(
        &self,
        context: *mut c_void,
        buffer: *mut halide_buffer_t,
        copy: impl FnOnce(*mut halide_buffer_t) -> c_int,
    ) -> c_int {
        // SAFETY: `buffer` is valid. Host and device have one layout, so a flat copy of the
        // footprint moves every element, and only gaps that `gaps` allows.
        unsafe {
            if is_empty(buffer) {
                return 0;
            }
            if (*buffer).host.is_null() {
                return Status::HostIsNull as c_int;
            }
            check!(metal_waits::wait_first(self.api, &self.stock, context));
            match gaps::flat_len(buffer) {
                Some(len) if !self.has_textures => as_flat(buffer, len, copy),
                _ => copy(buffer),
            }
        }
    }

    unsafe fn buffer_copy(
        &self,
        context: *mut c_void,
        from: *mut halide_buffer_t,
        to_api: Interface,
        to: *mut halide_buffer_t,
    ) -> c_int {
        // SAFETY: the arguments are valid for the stock `buffer_copy`. The runtime asks a back end
        // to copy to the host only from its own device memory, and checks `to` for a host pointer.
        unsafe {
            if is_empty(from) || is_empty(to) {
                return 0;
            }
            check!(metal_waits::wait_first(self.api, &self.stock, context));
            if to_api.is_null() {
                if webgpu_copies::is_needed(self.api, to, from) {
                    return webgpu_copies::download(&self.stock, context, to, from);
                }
            } else if is_read_on_host(from, to_api) && webgpu_copies::is_needed(self.api, from, to)
            {
                return webgpu_copies::upload(&self.stock, context, from, to);
            }
            (self.stock.buffer_copy)(context, from, to_api, to)
        }
    }

    unsafe fn crop(
        &self,
        context: *mut c_void,
        whole: *const halide_buffer_t,
        part: *mut halide_buffer_t,
    ) -> c_int {
        // SAFETY: the arguments are valid for the stock `crop`.
        unsafe {
            if self.api == Api::Vulkan {
                check!(vulkan_crops::add_extra_crop(
                    &self.stock,
                    context,
                    whole,
                    part
                ));
            }
            (self.stock.crop)(context, whole, part)
        }
    }

    unsafe fn release_crop(&self, context: *mut c_void, buffer: *mut halide_buffer_t) -> c_int {
        // SAFETY: the arguments are valid for the stock `release_crop`.
        unsafe {
            if self.api == Api::Vulkan {
                // The crop may have been cropped in turn. Its own release is the one that counts.
                _ = vulkan_crops::release_extra_crop(&self.stock, context, buffer);
            }
            (self.stock.release_crop)(context, buffer)
        }
    }
}

/// Whether a copy to the back end `to_api` takes the elements of `from` from its host memory.
///
/// # Safety
/// `from` is valid.
unsafe fn is_read_on_host(from: *const halide_buffer_t, to_api: Interface) -> bool {
    // SAFETY: `from` is valid.
    let from = unsafe { from.read() };
    if from.host.is_null() || from.flags & DEVICE_DIRTY != 0 {
        return false;
    }
    from.device_interface != to_api || from.flags & HOST_DIRTY != 0
}
