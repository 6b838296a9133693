//! A back end's private table of operations, to count its work and to make it fail.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use halide_sys::Device;
use halide_sys::runtime::halide_buffer_t;

/// The signature of most entries.
pub type Operation = unsafe extern "C" fn(*mut c_void, *mut halide_buffer_t) -> c_int;

/// The index of an entry in `halide_device_interface_impl_t`.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Entry {
    Malloc = 2,
    Free = 3,
    Sync = 4,
    Download = 6,
    Upload = 7,
    Detach = 15,
}

/// Puts `operation` in the place of `entry`, and returns the old one. For a test that is alone.
///
/// # Safety
/// No other thread is using the device, and `operation` keeps the entry's contract, or fails.
pub unsafe fn replace(device: Device, entry: Entry, operation: Operation) -> Operation {
    device.open().unwrap();
    // SAFETY: the caller's promise. The table is a writable static.
    unsafe {
        let table = (*device.interface()).impl_.cast::<Operation>().cast_mut();
        table.add(entry as usize).replace(operation)
    }
}

/// How often the back end has been asked to do each thing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Counts {
    pub allocations: usize,
    pub frees: usize,
    pub uploads: usize,
    pub downloads: usize,
}

static COUNTED: [(AtomicUsize, OnceLock<Operation>); 4] =
    [const { (AtomicUsize::new(0), OnceLock::new()) }; 4];

unsafe extern "C" fn counted<const I: usize>(
    context: *mut c_void,
    buffer: *mut halide_buffer_t,
) -> c_int {
    // SAFETY: the runtime passes a valid descriptor.
    let has_memory = unsafe { (*buffer).device != 0 };
    // Pipelines also ask to allocate for buffers that need nothing.
    COUNTED[I]
        .0
        .fetch_add((I > 0 || !has_memory).into(), SeqCst);
    // SAFETY: the replaced operation gets the arguments that were meant for it.
    (COUNTED[I].1.get()).map_or(-1, |stock| unsafe { stock(context, buffer) })
}

/// Counts what `work` asks of `device`, in a test that is alone and has one thread.
pub fn count(device: Device, work: impl FnOnce()) -> Counts {
    let entries: [(Entry, Operation); 4] = [
        (Entry::Malloc, counted::<0>),
        (Entry::Free, counted::<1>),
        (Entry::Upload, counted::<2>),
        (Entry::Download, counted::<3>),
    ];
    for ((count, stock), (entry, counted)) in COUNTED.iter().zip(entries) {
        // SAFETY: the test has the device to itself, and ours passes each call on.
        stock.get_or_init(|| unsafe { replace(device, entry, counted) });
        count.store(0, SeqCst);
    }
    work();
    let [allocations, frees, uploads, downloads] = COUNTED.each_ref().map(|it| it.0.load(SeqCst));
    Counts {
        allocations,
        frees,
        uploads,
        downloads,
    }
}
