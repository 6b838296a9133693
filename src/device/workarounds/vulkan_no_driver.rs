//! Fault (Halide 19 to 22): with a Vulkan loader but no driver, the runtime aborts.
//!
//! It does so on missing an instance extension that every driver brings, so we look for that first.

use std::ffi::{CStr, c_char, c_void};
use std::{mem, ptr};

use super::vulkan_loader::GetSymbol;

const NEEDED: &CStr = c"VK_KHR_get_physical_device_properties2";

/// `VkExtensionProperties`.
#[repr(C)]
#[derive(Clone)]
struct Extension {
    name: [u8; 256],
    version: u32,
}

/// `vkEnumerateInstanceExtensionProperties`.
type ListExtensions = unsafe extern "system" fn(*const c_char, *mut u32, *mut Extension) -> i32;

/// # Safety
/// `get_symbol` is the runtime's `halide_vulkan_get_symbol`, and no other thread is in it.
pub(in crate::device) unsafe fn has_driver(get_symbol: GetSymbol) -> bool {
    let name = c"vkEnumerateInstanceExtensionProperties";
    // SAFETY: the name is a C string, and the symbol is null or a function of that signature.
    let list = unsafe {
        let symbol = get_symbol(ptr::null_mut(), name.as_ptr());
        mem::transmute::<*mut c_void, Option<ListExtensions>>(symbol)
    };
    let Some(list) = list else {
        return false;
    };
    let mut count = 0;
    // SAFETY: with no array, it only writes the count.
    unsafe { list(ptr::null(), &mut count, ptr::null_mut()) };
    let blank = Extension {
        name: [0; 256],
        version: 0,
    };
    let mut extensions = vec![blank; count as usize];
    // SAFETY: it writes at most `count` entries.
    unsafe { list(ptr::null(), &mut count, extensions.as_mut_ptr()) };
    let is_needed = |it: &Extension| CStr::from_bytes_until_nul(&it.name) == Ok(NEEDED);
    extensions.iter().any(is_needed)
}
