//! A CUDA driver whose memory is the host's, and which refuses a copy that leaves its block.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::Mutex;

use halide_sys::runtime::{halide_set_custom_get_library_symbol, halide_set_custom_load_library};

const SUCCESS: c_int = 0;
const INVALID_VALUE: c_int = 1;

/// The blocks that are allocated, by their `CUdeviceptr`.
static BLOCKS: Mutex<BTreeMap<usize, Vec<u8>>> = Mutex::new(BTreeMap::new());

/// Makes the runtime find this driver in place of any library.
///
/// # Safety
/// No other thread is using the runtime.
pub unsafe fn install() {
    // SAFETY: nothing races with the two stores, and the hooks return functions of CUDA's API.
    unsafe {
        halide_set_custom_load_library(Some(load_library));
        halide_set_custom_get_library_symbol(Some(symbol));
    }
}

/// The size of each block that the runtime has not given back.
pub fn block_sizes() -> Vec<usize> {
    BLOCKS.lock().unwrap().values().map(Vec::len).collect()
}

extern "C" fn load_library(_: *const c_char) -> *mut c_void {
    ptr::dangling_mut()
}

unsafe extern "C" fn symbol(_: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the runtime passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    match name.trim_end_matches("_v2") {
        "cuDeviceGetCount" | "cuDeviceGet" => give_int as *mut c_void,
        "cuCtxCreate" | "cuModuleLoadData" | "cuModuleLoadDataEx" | "cuModuleGetFunction" => {
            give_handle as *mut c_void
        }
        "cuMemAlloc" => allocate as *mut c_void,
        "cuMemFree" => free as *mut c_void,
        "cuMemcpyHtoD" => upload as *mut c_void,
        "cuMemcpyDtoH" => download as *mut c_void,
        // In C's calling convention, a function may ignore its arguments.
        _ => succeed as *mut c_void,
    }
}

extern "C" fn succeed() -> c_int {
    SUCCESS
}

extern "C" fn give_int(answer: &mut std::mem::MaybeUninit<c_int>) -> c_int {
    answer.write(1);
    SUCCESS
}

extern "C" fn give_handle(answer: &mut std::mem::MaybeUninit<usize>) -> c_int {
    answer.write(1);
    SUCCESS
}

extern "C" fn allocate(answer: &mut std::mem::MaybeUninit<usize>, size: usize) -> c_int {
    let block = vec![0; size];
    let address = *answer.write(block.as_ptr().addr());
    BLOCKS.lock().unwrap().insert(address, block);
    SUCCESS
}

extern "C" fn free(address: usize) -> c_int {
    match BLOCKS.lock().unwrap().remove(&address) {
        Some(_) => SUCCESS,
        None => INVALID_VALUE,
    }
}

/// Lends `copy` the `len` bytes at `address`, if they lie within one block.
fn with_bytes(address: usize, len: usize, copy: impl FnOnce(*mut u8)) -> c_int {
    let mut blocks = BLOCKS.lock().unwrap();
    let Some((start, block)) = blocks.range_mut(..=address).next_back() else {
        return INVALID_VALUE;
    };
    let offset = address - start;
    let Some(bytes) = block.get_mut(offset..offset + len) else {
        return INVALID_VALUE;
    };
    copy(bytes.as_mut_ptr());
    SUCCESS
}

unsafe extern "C" fn upload(to: usize, from: *const u8, len: usize) -> c_int {
    // SAFETY: CUDA's API requires `len` bytes at `from`, and the other side is checked.
    with_bytes(to, len, |to| unsafe { ptr::copy(from, to, len) })
}

unsafe extern "C" fn download(to: *mut u8, from: usize, len: usize) -> c_int {
    // SAFETY: CUDA's API requires room for `len` bytes at `to`, and the other side is checked.
    with_bytes(from, len, |from| unsafe { ptr::copy(from, to, len) })
}
