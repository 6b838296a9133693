//! Device memory as a flat array, and the runtime's operations on descriptors.

use std::ffi::c_int;
use std::sync::Mutex;
use std::{ptr, slice};

use super::back_ends::BackEnd;
pub(crate) use super::table::HOST_DIRTY;
use super::table::{DEVICE_DIRTY, Interface, layout};
use crate::buffer::Dim;
use crate::buffer::describe::{host_buffer, to_raw};
use crate::element::ElementType;
use crate::error::Error;
use crate::hooks::{Failure, lock};
use crate::runtime::{Status, halide_buffer_t};

/// Calls an entry of a `halide_device_interface_t`, which takes a user context first.
macro_rules! operate {
    ($interface:expr, $operation:ident $(, $argument:expr)*) => {
        match (*$interface).$operation {
            Some(operation) => operation(ptr::null_mut() $(, $argument)*),
            None => Status::Unimplemented as c_int,
        }
    };
}

/// An allocation that someone else keeps alive and frees.
///
/// Each unsafe method needs the allocation to be alive, and to be called within [`BackEnd::run`].
#[derive(Clone, Copy)]
pub(crate) struct Memory {
    handle: u64,
    interface: Interface,
    element: ElementType,
    len: i32,
}

// SAFETY: the interface is a static, and the runtime takes a handle on any thread.
unsafe impl Send for Memory {}
// SAFETY: nothing here changes, and the runtime locks its context for each operation.
unsafe impl Sync for Memory {}

impl Memory {
    /// Room for `len` uninitialised elements.
    pub(super) fn allocate(
        back_end: &BackEnd,
        element: ElementType,
        len: i32,
    ) -> Result<Self, Failure> {
        // SAFETY: the descriptor is valid, and has no device memory yet.
        Self::attach_with(back_end, element, len, |buffer, interface| unsafe {
            operate!(interface, device_malloc, buffer, interface)
        })
    }

    /// # Safety
    /// `native` is the back end's handle to at least `len` elements.
    pub(super) unsafe fn wrap(
        back_end: &BackEnd,
        element: ElementType,
        len: i32,
        native: u64,
    ) -> Result<Self, Failure> {
        // SAFETY: the handle covers the descriptor, which has no device memory yet.
        Self::attach_with(back_end, element, len, |buffer, interface| unsafe {
            operate!(interface, wrap_native, buffer, native, interface)
        })
    }

    fn attach_with(
        back_end: &BackEnd,
        element: ElementType,
        len: i32,
        attach: impl FnOnce(*mut halide_buffer_t, Interface) -> c_int,
    ) -> Result<Self, Failure> {
        let mut dim = to_raw(Dim::new(0, len, 1));
        let mut buffer = host_buffer(ptr::null_mut(), element, 1);
        buffer.dim = &raw mut dim;
        back_end.run(|| attach(&raw mut buffer, back_end.interface.get()))?;
        Ok(Self {
            handle: buffer.device,
            interface: buffer.device_interface,
            element,
            len,
        })
    }

    /// Makes this the only copy of `buffer`'s elements.
    #[inline]
    pub fn attach_to(self, buffer: &mut halide_buffer_t) {
        buffer.device = self.handle;
        buffer.device_interface = self.interface;
        buffer.flags = DEVICE_DIRTY;
    }

    /// Lends `work` a descriptor of all the elements in a row.
    pub(super) fn describe<R>(
        self,
        host: *mut u8,
        flags: u64,
        work: impl FnOnce(*mut halide_buffer_t) -> R,
    ) -> R {
        let mut dim = to_raw(Dim::new(0, self.len, 1));
        let mut buffer = host_buffer(host, self.element, 1);
        self.attach_to(&mut buffer);
        (buffer.dim, buffer.flags) = (&raw mut dim, flags);
        work(&raw mut buffer)
    }

    /// # Safety
    /// `host` has as many readable elements, and no call is using the memory.
    pub(super) unsafe fn upload(self, host: *const u8) -> c_int {
        // SAFETY: both sides hold `len` elements, and an upload does not write to the host.
        self.describe(host.cast_mut(), HOST_DIRTY, |buffer| unsafe {
            operate!(self.interface, copy_to_device, buffer, self.interface)
        })
    }

    /// # Safety
    /// `host` has room for as many elements. They may end up as any bytes.
    pub(super) unsafe fn download(self, host: *mut u8) -> c_int {
        // SAFETY: both sides hold `len` elements, and the host's may be written.
        self.describe(host, DEVICE_DIRTY, |buffer| unsafe { copy_to_host(buffer) })
    }

    /// Waits for the whole device, which the runtime does only by way of some buffer.
    pub(super) unsafe fn sync(self) -> c_int {
        // SAFETY: the descriptor is of live memory.
        self.describe(ptr::null_mut(), 0, |buffer| unsafe {
            operate!(self.interface, device_sync, buffer)
        })
    }

    /// # Safety
    /// It is from [`allocate`](Self::allocate), and is not used again.
    pub(super) unsafe fn free(self) -> c_int {
        // SAFETY: the memory is live, and nobody uses it again.
        self.describe(ptr::null_mut(), 0, |buffer| unsafe { free(buffer) })
    }

    /// # Safety
    /// It is from [`wrap`](Self::wrap), and is not used again.
    pub(super) unsafe fn detach(self) -> c_int {
        // SAFETY: the memory was wrapped, and nobody uses this wrapper again.
        self.describe(ptr::null_mut(), 0, |buffer| unsafe {
            operate!(self.interface, detach_native, buffer)
        })
    }

    /// # Safety
    /// As for [`free`](Self::free), and it is the last memory on its device.
    pub(super) unsafe fn release_with_device(self) -> c_int {
        // SAFETY: the memory is live, and no other handle outlasts the context.
        unsafe {
            let code = self.free();
            if let Some(release) = (*self.interface).device_release {
                release(ptr::null_mut(), self.interface);
            }
            code
        }
    }
}

/// Brings the host's elements up to date, if a device has newer ones.
///
/// # Safety
/// `buffer` is valid, and its host memory may then be written.
pub(crate) unsafe fn copy_to_host(buffer: *mut halide_buffer_t) -> c_int {
    // SAFETY: `buffer` is valid and may be written. With device memory it has an interface.
    unsafe {
        match (*buffer).device {
            0 => 0,
            _ => operate!((*buffer).device_interface, copy_to_host, buffer),
        }
    }
}

/// Like [`copy_to_host`], for elements that safe code is about to read, maybe on several threads.
///
/// # Safety
/// As for [`copy_to_host`].
pub(crate) unsafe fn fetch(buffer: *mut halide_buffer_t) -> Result<(), Error> {
    /// Keeps a second thread from seeing clean flags before the `bool`s are mended.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = lock(&ONE_AT_A_TIME);
    // SAFETY: `buffer` is valid, and its elements are ours to write if the device has newer ones.
    unsafe {
        let downloads_bools =
            (*buffer).flags & DEVICE_DIRTY != 0 && (*buffer).type_.bits == ElementType::Bool.bits();
        let code = copy_to_host(buffer);
        if code != 0 {
            return Err(Error::with_code(code, "cannot download an input"));
        }
        if downloads_bools {
            mend_each_bool((*buffer).host, &layout(buffer));
        }
    }
    Ok(())
}

/// Tells the runtime that an extern stage has written `buffer` on the host.
///
/// If `define_extern` named a device API, Halide goes on to declare the device's copy the newer
/// one. So a buffer that `is_whole` is uploaded at once, which makes both copies right.
///
/// # Safety
/// `buffer` is valid. If it `is_whole`, all its elements are in memory on both sides.
pub(crate) unsafe fn after_host_write(
    buffer: *mut halide_buffer_t,
    is_whole: bool,
) -> Result<(), Error> {
    // SAFETY: `buffer` is valid, and is uploaded only if all of it is in memory.
    let code = unsafe {
        if (*buffer).device == 0 {
            return Ok(());
        }
        (*buffer).flags |= HOST_DIRTY;
        if !is_whole {
            return Ok(());
        }
        let interface = (*buffer).device_interface;
        operate!(interface, copy_to_device, buffer, interface)
    };
    match code {
        0 => Ok(()),
        _ => Err(Error::with_code(code, "cannot upload an output")),
    }
}

/// Like [`mend_bools`], and touches no gap.
///
/// # Safety
/// The layout's elements at `host` are ours to write.
unsafe fn mend_each_bool(host: *mut u8, dims: &[Dim]) {
    // SAFETY: each call is for one element or one slice of the layout, which is ours to write.
    unsafe {
        let Some((outer, inner)) = dims.split_last() else {
            return mend_bools(host, 1);
        };
        for step in 0..outer.extent as isize {
            mend_each_bool(host.offset(step * outer.stride as isize), inner);
        }
    }
}

/// Frees the device memory, if there is any, with whatever only it holds.
///
/// # Safety
/// `buffer` is valid, and owns that memory.
pub(crate) unsafe fn free(buffer: *mut halide_buffer_t) -> c_int {
    // SAFETY: `buffer` is valid, and owns its device memory.
    unsafe {
        // With both flags set the runtime would free nothing.
        (*buffer).flags = 0;
        match (*buffer).device {
            0 => 0,
            _ => operate!((*buffer).device_interface, device_free, buffer),
        }
    }
}

/// Makes valid `bool`s of whatever bytes a device gave, by their low bit as Halide reads them.
///
/// # Safety
/// `len` initialised bytes at `bytes` are ours to write.
pub(crate) unsafe fn mend_bools(bytes: *mut u8, len: usize) {
    // SAFETY: the bytes are initialised, and ours to write.
    for byte in unsafe { slice::from_raw_parts_mut(bytes, len) } {
        *byte &= 1;
    }
}
