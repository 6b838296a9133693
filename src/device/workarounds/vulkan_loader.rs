//! Gets between Halide and the Vulkan driver, for `vulkan_alignment` and `vulkan_blocks`. It is
//! needed for as long as either is.
//!
//! The runtime finds the driver's functions in three steps: a symbol of the library, then
//! `vkGetInstanceProcAddr`, then `vkGetDeviceProcAddr`. Each step is wrapped to hand out wrappers
//! for the later ones, and for the two functions of interest.

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use super::vulkan_alignment::{self, Requirements};
use super::vulkan_blocks;
use crate::runtime::halide_get_library_symbol_t;

pub(in crate::device) type GetSymbol =
    unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;
pub(in crate::device) type SetSymbolHook =
    unsafe extern "C" fn(halide_get_library_symbol_t) -> halide_get_library_symbol_t;

/// A `VkInstance` or a `VkDevice`.
type Handle = *mut c_void;
type GetProcAddr = unsafe extern "system" fn(Handle, *const c_char) -> *mut c_void;
type GetRequirements = unsafe extern "system" fn(Handle, u64, *mut Requirements);
type AllocateMemory =
    unsafe extern "system" fn(Handle, *const AllocateInfo, *const c_void, *mut u64) -> i32;

/// `VkMemoryAllocateInfo`.
#[repr(C)]
struct AllocateInfo {
    structure_type: u32,
    next: *const c_void,
    size: u64,
    memory_type: u32,
}

/// The function that each wrapper passes its arguments on to. It is stored before the wrapper is
/// handed out, and has the wrapper's signature.
struct Wrapped {
    library_symbol: AtomicPtr<c_void>,
    instance_proc_addr: AtomicPtr<c_void>,
    device_proc_addr: AtomicPtr<c_void>,
    requirements: AtomicPtr<c_void>,
    allocate_memory: AtomicPtr<c_void>,
}

static WRAPPED: Wrapped = Wrapped {
    library_symbol: AtomicPtr::new(ptr::null_mut()),
    instance_proc_addr: AtomicPtr::new(ptr::null_mut()),
    device_proc_addr: AtomicPtr::new(ptr::null_mut()),
    requirements: AtomicPtr::new(ptr::null_mut()),
    allocate_memory: AtomicPtr::new(ptr::null_mut()),
};

/// Wraps the runtime's hook for library symbols, unless that has happened.
///
/// # Safety
/// The arguments are that hook's setter and its default, and no other thread is in here.
pub(in crate::device) unsafe fn install(set_hook: SetSymbolHook, default_hook: GetSymbol) {
    let wrapped = &WRAPPED.library_symbol;
    if !wrapped.load(SeqCst).is_null() {
        return;
    }
    // C code on another thread may reach our hook before the setter has returned the old one.
    wrapped.store(default_hook as *mut c_void, SeqCst);
    // SAFETY: our hook keeps the contract, since it passes every name on.
    if let Some(earlier) = unsafe { set_hook(Some(library_symbol)) } {
        wrapped.store(earlier as *mut c_void, SeqCst);
    }
}

/// Our wrapper for the function `name` if we have one, or else `found` itself.
///
/// # Safety
/// `name` is a C string, and `found` is null or that function.
unsafe fn wrap(name: *const c_char, found: *mut c_void) -> *mut c_void {
    if found.is_null() {
        return found;
    }
    // SAFETY: `name` is a C string.
    let (wrapped, wrapper) = match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"vkGetInstanceProcAddr" => (&WRAPPED.instance_proc_addr, instance_proc_addr as *mut _),
        b"vkGetDeviceProcAddr" => (&WRAPPED.device_proc_addr, device_proc_addr as *mut _),
        b"vkGetBufferMemoryRequirements" => (&WRAPPED.requirements, requirements as *mut _),
        b"vkAllocateMemory" => (&WRAPPED.allocate_memory, allocate_memory as *mut _),
        _ => return found,
    };
    wrapped.store(found, SeqCst);
    wrapper
}

unsafe extern "C" fn library_symbol(library: *mut c_void, name: *const c_char) -> *mut c_void {
    let wrapped = WRAPPED.library_symbol.load(SeqCst);
    // SAFETY: the wrapped function has this signature, and gets the arguments meant for it.
    unsafe {
        wrap(
            name,
            transmute::<*mut c_void, GetSymbol>(wrapped)(library, name),
        )
    }
}

unsafe extern "system" fn instance_proc_addr(instance: Handle, name: *const c_char) -> *mut c_void {
    let wrapped = WRAPPED.instance_proc_addr.load(SeqCst);
    // SAFETY: the wrapped function has this signature, and gets the arguments meant for it.
    unsafe {
        wrap(
            name,
            transmute::<*mut c_void, GetProcAddr>(wrapped)(instance, name),
        )
    }
}

unsafe extern "system" fn device_proc_addr(device: Handle, name: *const c_char) -> *mut c_void {
    let wrapped = WRAPPED.device_proc_addr.load(SeqCst);
    // SAFETY: the wrapped function has this signature, and gets the arguments meant for it.
    unsafe {
        wrap(
            name,
            transmute::<*mut c_void, GetProcAddr>(wrapped)(device, name),
        )
    }
}

unsafe extern "system" fn requirements(device: Handle, buffer: u64, answer: *mut Requirements) {
    let wrapped = WRAPPED.requirements.load(SeqCst);
    // SAFETY: the wrapped function has this signature, and initialises the caller's `answer`.
    let answer = unsafe {
        transmute::<*mut c_void, GetRequirements>(wrapped)(device, buffer, answer);
        &mut *answer
    };
    vulkan_alignment::round_up(answer);
}

unsafe extern "system" fn allocate_memory(
    device: Handle,
    info: *const AllocateInfo,
    callbacks: *const c_void,
    memory: *mut u64,
) -> i32 {
    const VK_SUCCESS: i32 = 0;
    let wrapped = WRAPPED.allocate_memory.load(SeqCst);
    // SAFETY: the wrapped function has this signature, and Vulkan requires `info` to be valid.
    let (result, size) = unsafe {
        let allocate = transmute::<*mut c_void, AllocateMemory>(wrapped);
        (allocate(device, info, callbacks, memory), (*info).size)
    };
    if result == VK_SUCCESS {
        vulkan_blocks::note_new_block(size);
    }
    result
}
