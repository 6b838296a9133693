//! Fault, in Halide 14 to 22: its pool can be stopped only by waiting for its threads, which a DLL
//! on Windows never may. It is unloaded under a lock that a thread needs in order to end, and at
//! exit its handlers run after the other threads have been killed, perhaps with locks held.
//!
//! So a DLL stays loaded, and nothing is tidied once threads have been killed.

use std::ffi::{c_char, c_void};
use std::ptr;

type Module = *mut c_void;
type Query = unsafe extern "system" fn() -> u8;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetModuleHandleA(name: *const c_char) -> Module;
    fn GetModuleHandleExA(flags: u32, name: *const c_char, module: &mut Module) -> i32;
    fn GetProcAddress(module: Module, name: *const c_char) -> Option<Query>;
}

/// Keeps the module that holds this code loaded until the process ends.
pub(super) fn stay_loaded() {
    const PIN: u32 = 1;
    const FROM_ADDRESS: u32 = 4;
    let here = stay_loaded as fn() as *const c_char;
    // SAFETY: with `FROM_ADDRESS` the name is only an address to look up, and is not read.
    unsafe { GetModuleHandleExA(PIN | FROM_ADDRESS, here, &mut ptr::null_mut()) };
}

pub(crate) fn threads_have_been_killed() -> bool {
    // SAFETY: ntdll is always loaded, and this function of it takes nothing and gives a byte.
    unsafe {
        let ntdll = GetModuleHandleA(c"ntdll.dll".as_ptr());
        let query = GetProcAddress(ntdll, c"RtlDllShutdownInProgress".as_ptr());
        query.is_none_or(|is_shutting_down| is_shutting_down() != 0)
    }
}
