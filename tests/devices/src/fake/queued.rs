//! Back ends for dense bytes, whose kernels run only when something waits for them.
//!
//! They copy, wait and look for errors in the order that Halide's Metal and Direct3D 12 back ends
//! do, going by their source.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, AtomicPtr, Ordering::SeqCst};

use halide_sys::runtime::{
    halide_buffer_t, halide_cuda_device_interface, halide_device_interface_t,
};

use crate::table::{Entry, Operation};

type Buffer = *mut halide_buffer_t;
type Interface = AtomicPtr<halide_device_interface_t>;
type Kernel = Box<dyn FnOnce() -> c_int + Send>;

static QUEUE: Mutex<Vec<Kernel>> = Mutex::new(Vec::new());
/// The code of a kernel that failed, until an operation reports it.
static FAILURE: AtomicI32 = AtomicI32::new(0);
static METAL: Interface = AtomicPtr::new(ptr::null_mut());
static D3D12: Interface = AtomicPtr::new(ptr::null_mut());

/// Queues a kernel, which returns a code. A buffer's native handle is the address of its bytes.
pub fn launch(kernel: impl FnOnce() -> c_int + Send + 'static) {
    QUEUE.lock().unwrap().push(Box::new(kernel));
}

/// The number of kernels that have not run.
pub fn pending() -> usize {
    QUEUE.lock().unwrap().len()
}

fn wait() {
    for kernel in QUEUE.lock().unwrap().drain(..) {
        FAILURE.fetch_min(kernel(), SeqCst);
    }
}

/// Does `work`, unless there is a failure to report.
fn unless_failed(work: impl FnOnce()) -> c_int {
    let failure = FAILURE.swap(0, SeqCst);
    if failure == 0 {
        work();
    }
    failure
}

/// The host's bytes, the device's, and their count.
///
/// # Safety
/// `buffer` is valid, and has one dimension.
unsafe fn parts(buffer: Buffer) -> (*mut u8, *mut u8, usize) {
    // SAFETY: the descriptor and its dimension are valid.
    let (buffer, dim) = unsafe { (*buffer, *(*buffer).dim) };
    let len = dim.extent as usize * usize::from(buffer.type_.bits / 8);
    (buffer.host, buffer.device as usize as *mut u8, len)
}

unsafe extern "C" fn malloc<const IS_METAL: bool>(_: *mut c_void, buffer: Buffer) -> c_int {
    let interface = if IS_METAL { &METAL } else { &D3D12 };
    // SAFETY: the runtime passes a valid descriptor, and a `DeviceBuffer`'s is flat.
    unsafe {
        let (.., len) = parts(buffer);
        (*buffer).device = vec![0u8; len].leak().as_mut_ptr() as u64;
        (*buffer).device_interface = interface.load(SeqCst);
    }
    0
}

unsafe extern "C" fn free(_: *mut c_void, buffer: Buffer) -> c_int {
    // SAFETY: the runtime passes a valid descriptor.
    unsafe { ((*buffer).device, (*buffer).device_interface) = (0, ptr::null()) };
    0
}

unsafe extern "C" fn upload(_: *mut c_void, buffer: Buffer) -> c_int {
    unless_failed(|| {
        // SAFETY: the runtime passes a valid descriptor, with memory on both sides.
        unsafe {
            let (host, device, len) = parts(buffer);
            ptr::copy(host, device, len);
        }
        wait();
    })
}

unsafe extern "C" fn download(_: *mut c_void, buffer: Buffer) -> c_int {
    unless_failed(|| {
        wait();
        // SAFETY: the runtime passes a valid descriptor, with memory on both sides.
        unsafe {
            let (host, device, len) = parts(buffer);
            ptr::copy(device, host, len);
        }
    })
}

extern "C" fn metal_sync(_: *mut c_void, _: Buffer) -> c_int {
    unless_failed(wait)
}

/// As before Halide 17, it takes no null buffer.
extern "C" fn d3d12_sync(_: *mut c_void, buffer: Buffer) -> c_int {
    -c_int::from(buffer.is_null())
}

/// In C's calling convention, this does for the entries that take no arguments too.
extern "C" fn do_nothing(_: *mut c_void, _: Buffer) -> c_int {
    0
}

fn interface(slot: &Interface, malloc: Operation, sync: Operation) -> *const c_void {
    if slot.load(SeqCst).is_null() {
        let table = Box::leak(Box::new([do_nothing as Operation; 16]));
        table[Entry::Malloc as usize] = malloc;
        table[Entry::Free as usize] = free;
        table[Entry::Sync as usize] = sync;
        table[Entry::Download as usize] = download;
        table[Entry::Upload as usize] = upload;
        // SAFETY: it gives the address of a static, whose functions serve every back end.
        let mut interface = unsafe { *halide_cuda_device_interface() };
        interface.impl_ = table.as_mut_ptr().cast();
        slot.store(Box::leak(Box::new(interface)), SeqCst);
    }
    slot.load(SeqCst).cast()
}

#[unsafe(no_mangle)]
extern "C" fn halide_metal_device_interface() -> *const c_void {
    interface(&METAL, malloc::<true>, metal_sync)
}

#[unsafe(no_mangle)]
extern "C" fn halide_d3d12compute_device_interface() -> *const c_void {
    interface(&D3D12, malloc::<false>, d3d12_sync)
}

#[unsafe(no_mangle)]
extern "C" fn halide_metal_get_buffer(_: *mut c_void, buffer: &halide_buffer_t) -> usize {
    buffer.device as usize
}

#[unsafe(no_mangle)]
extern "C" fn halide_d3d12compute_get_buffer(_: *mut c_void, buffer: &halide_buffer_t) -> usize {
    buffer.device as usize
}
