//! What differs between back ends. Only these constants name their functions, so a program needs
//! only those that it uses.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use super::{Device, vulkan};
use crate::hooks::EntryPoints;
use crate::runtime::*;

pub(super) const COUNT: usize = 6;

type Interface = fn() -> *const halide_device_interface_t;
pub(super) type GetSymbol = unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;
type GetHandle = unsafe extern "C" fn(*mut c_void, *mut halide_buffer_t) -> usize;

pub(super) struct BackEnd {
    /// Below [`COUNT`].
    pub slot: usize,
    pub name: &'static str,
    /// Completes "It needs".
    pub needs: &'static str,
    pub runtime: &'static EntryPoints,
    pub interface: Interface,
    /// OpenCL has a second table, for textures.
    pub images: Option<Interface>,
    /// The function that loads the driver's library, and a name that it must find there.
    pub library: Option<(GetSymbol, &'static CStr)>,
    pub native_handle: Option<GetHandle>,
    pub vulkan: Option<&'static vulkan::Functions>,
}

// The runtime exports these, though its headers leave them out.
unsafe extern "C" {
    fn halide_cuda_get_symbol(user_context: *mut c_void, name: *const c_char) -> *mut c_void;
    fn halide_opencl_get_symbol(user_context: *mut c_void, name: *const c_char) -> *mut c_void;
    fn halide_vulkan_get_symbol(user_context: *mut c_void, name: *const c_char) -> *mut c_void;
    fn halide_vulkan_release_unused_device_allocations(user_context: *mut c_void) -> i32;
}

macro_rules! interface {
    ($function:ident) => {
        // SAFETY: it only returns the address of a static.
        || unsafe { $function() }
    };
}

const PLAIN: BackEnd = BackEnd {
    slot: 0,
    name: "",
    needs: "a GPU that the system offers to this process",
    runtime: EntryPoints::LINKED,
    interface: ptr::null,
    images: None,
    library: None,
    native_handle: None,
    vulkan: None,
};

impl Device {
    /// The feature `opencl`.
    pub const OPENCL: Self = Self(&BackEnd {
        slot: 0,
        name: "OpenCL",
        needs: "the OpenCL loader (libOpenCL) and a driver; `clinfo` lists those that work",
        interface: interface!(halide_opencl_device_interface),
        images: Some(interface!(halide_opencl_image_device_interface)),
        library: Some((halide_opencl_get_symbol, c"clCreateContext")),
        native_handle: Some(halide_opencl_get_cl_mem),
        ..PLAIN
    });

    /// The feature `vulkan`.
    pub const VULKAN: Self = Self(&BackEnd {
        slot: 1,
        name: "Vulkan",
        needs: "the Vulkan loader (libvulkan) and a driver; `vulkaninfo` lists those that work",
        interface: interface!(halide_vulkan_device_interface),
        library: Some((halide_vulkan_get_symbol, c"vkCreateInstance")),
        native_handle: Some(vulkan::vk_buffer),
        vulkan: Some(&vulkan::Functions {
            get_symbol: halide_vulkan_get_symbol,
            set_symbol_hook: halide_set_custom_get_library_symbol,
            stock_symbol_hook: halide_default_get_library_symbol,
            release_unused: halide_vulkan_release_unused_device_allocations,
        }),
        ..PLAIN
    });

    /// The feature `cuda`.
    pub const CUDA: Self = Self(&BackEnd {
        slot: 2,
        name: "CUDA",
        needs: "an NVIDIA GPU and its driver, with libcuda.so or nvcuda.dll on the library path",
        interface: interface!(halide_cuda_device_interface),
        library: Some((halide_cuda_get_symbol, c"cuInit")),
        native_handle: Some(halide_cuda_get_device_ptr),
        ..PLAIN
    });

    /// The feature `metal`.
    pub const METAL: Self = Self(&BackEnd {
        slot: 3,
        name: "Metal",
        interface: interface!(halide_metal_device_interface),
        native_handle: Some(halide_metal_get_buffer),
        ..PLAIN
    });

    /// The feature `d3d12compute`.
    pub const D3D12: Self = Self(&BackEnd {
        slot: 4,
        name: "Direct3D 12",
        interface: interface!(halide_d3d12compute_device_interface),
        native_handle: Some(halide_d3d12compute_get_buffer),
        ..PLAIN
    });

    /// The feature `webgpu`.
    pub const WEBGPU: Self = Self(&BackEnd {
        slot: 5,
        name: "WebGPU",
        interface: interface!(halide_webgpu_device_interface),
        ..PLAIN
    });
}
