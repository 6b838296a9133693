//! The runtime's functions for each back end. Only these constants name them, so a program needs
//! only the back ends that it uses.

use std::ffi::{CStr, c_char, c_int, c_void};

use super::table::{Api, Interface};
use super::workarounds::vulkan_loader::{GetSymbol, SetSymbolHook};
use crate::hooks::{self, EntryPoints, Failure};
use crate::runtime::*;

type GetHandle = unsafe extern "C" fn(*mut c_void, *mut halide_buffer_t) -> usize;

pub(super) struct BackEnd {
    pub api: Api,
    pub name: &'static str,
    /// Completes the sentence "It needs ...".
    pub needs: &'static str,
    runtime: &'static EntryPoints,
    pub interface: InterfaceGetter,
    /// OpenCL has a second interface, for textures.
    pub texture_interface: Option<InterfaceGetter>,
    /// `None` if the driver is linked, or loaded some other way.
    pub library: Option<Library>,
    pub native_handle: Option<GetHandle>,
    pub vulkan: Option<VulkanFunctions>,
}

/// A driver's library.
pub(super) struct Library {
    /// Loads it, and looks a name up there.
    pub get_symbol: GetSymbol,
    /// A name that it must have.
    pub symbol: &'static CStr,
}

/// What Vulkan's workarounds need of the runtime.
pub(super) struct VulkanFunctions {
    pub get_symbol: GetSymbol,
    pub set_symbol_hook: SetSymbolHook,
    pub default_symbol_hook: GetSymbol,
    pub free_idle_blocks: unsafe extern "C" fn(*mut c_void) -> c_int,
}

// The runtime exports these, though its headers leave them out.
unsafe extern "C" {
    fn halide_cuda_get_symbol(user_context: *mut c_void, name: *const c_char) -> *mut c_void;
    fn halide_opencl_get_symbol(user_context: *mut c_void, name: *const c_char) -> *mut c_void;
    fn halide_vulkan_get_symbol(user_context: *mut c_void, name: *const c_char) -> *mut c_void;
    fn halide_vulkan_release_unused_device_allocations(user_context: *mut c_void) -> c_int;
}

/// One of the runtime's functions itself. A closure around it would be compiled into this crate,
/// and MinGW's linker wants every name that even dead code has.
#[derive(Clone, Copy)]
pub(super) struct InterfaceGetter(unsafe extern "C" fn() -> Interface);

impl InterfaceGetter {
    pub fn get(self) -> Interface {
        // SAFETY: each only returns the address of a static.
        unsafe { (self.0)() }
    }
}

extern "C" fn no_interface() -> Interface {
    std::ptr::null()
}

impl BackEnd {
    /// Runs the runtime's code with its errors captured.
    pub fn run(&self, c_code: impl FnOnce() -> c_int) -> Result<(), Failure> {
        // A cancelled call must still wait for its device, and free its memory.
        hooks::without_limits(|| hooks::run(self.runtime, hooks::Interruptible::Nowhere, 0, c_code))
    }
}

/// The fields that most back ends share. The first three are always replaced.
const USUAL: BackEnd = BackEnd {
    api: Api::OpenCl,
    name: "",
    interface: InterfaceGetter(no_interface),
    needs: "a GPU that the system offers to this process",
    runtime: EntryPoints::LINKED,
    texture_interface: None,
    library: None,
    native_handle: None,
    vulkan: None,
};

pub(super) const OPENCL: BackEnd = BackEnd {
    api: Api::OpenCl,
    name: "OpenCL",
    interface: InterfaceGetter(halide_opencl_device_interface),
    needs: "the OpenCL loader (libOpenCL) and a driver; `clinfo` lists those that work",
    texture_interface: Some(InterfaceGetter(halide_opencl_image_device_interface)),
    library: Some(Library {
        get_symbol: halide_opencl_get_symbol,
        symbol: c"clCreateContext",
    }),
    native_handle: Some(halide_opencl_get_cl_mem),
    ..USUAL
};

pub(super) const VULKAN: BackEnd = BackEnd {
    api: Api::Vulkan,
    name: "Vulkan",
    interface: InterfaceGetter(halide_vulkan_device_interface),
    needs: "the Vulkan loader (libvulkan) and a driver; `vulkaninfo` lists those that work",
    library: Some(Library {
        get_symbol: halide_vulkan_get_symbol,
        symbol: c"vkCreateInstance",
    }),
    native_handle: Some(vk_buffer),
    vulkan: Some(VulkanFunctions {
        get_symbol: halide_vulkan_get_symbol,
        set_symbol_hook: halide_set_custom_get_library_symbol,
        default_symbol_hook: halide_default_get_library_symbol,
        free_idle_blocks: halide_vulkan_release_unused_device_allocations,
    }),
    ..USUAL
};

pub(super) const CUDA: BackEnd = BackEnd {
    api: Api::Cuda,
    name: "CUDA",
    interface: InterfaceGetter(halide_cuda_device_interface),
    needs: "an NVIDIA GPU and its driver, with libcuda.so or nvcuda.dll on the library path",
    library: Some(Library {
        get_symbol: halide_cuda_get_symbol,
        symbol: c"cuInit",
    }),
    native_handle: Some(halide_cuda_get_device_ptr),
    ..USUAL
};

pub(super) const METAL: BackEnd = BackEnd {
    api: Api::Metal,
    name: "Metal",
    interface: InterfaceGetter(halide_metal_device_interface),
    native_handle: Some(halide_metal_get_buffer),
    ..USUAL
};

pub(super) const D3D12: BackEnd = BackEnd {
    api: Api::D3d12,
    name: "Direct3D 12",
    interface: InterfaceGetter(halide_d3d12compute_device_interface),
    native_handle: Some(halide_d3d12compute_get_buffer),
    ..USUAL
};

pub(super) const WEBGPU: BackEnd = BackEnd {
    api: Api::WebGpu,
    name: "WebGPU",
    interface: InterfaceGetter(halide_webgpu_device_interface),
    ..USUAL
};

/// The `VkBuffer`. The runtime's own getter gives its region, which starts with a pointer to one.
///
/// # Safety
/// `buffer` has Vulkan memory, and is no crop.
unsafe extern "C" fn vk_buffer(_: *mut c_void, buffer: *mut halide_buffer_t) -> usize {
    // SAFETY: the handle of such a buffer is the address of a live region.
    unsafe {
        let region = (*buffer).device as usize as *const *const u64;
        **region as usize
    }
}
