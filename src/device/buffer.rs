//! Elements that live on a device alone.

use std::marker::PhantomData;
use std::ops::Range;
use std::{fmt, ptr};

use super::exit::{enter, try_enter};
use super::handle::Device;
use super::memory::{Memory, mend_bools};
use super::state::Lease;
use super::table::Api;
use crate::buffer::{
    Buffer, Dim, Footprint, Storage, StorageMut, Strided, check_disjoint, compact, footprint,
    is_dense,
};
use crate::element::{Element, ElementType};
use crate::error::Error;
use crate::runtime::Status;

/// Elements in a GPU's memory, with no copy on the host.
///
/// Generated functions take it wherever they take a view or a [`Buffer`], and then copy and
/// allocate nothing for it. So a chain of pipelines needs one upload and one download.
///
/// ```no_run,standalone_crate
/// # mod pipelines {
/// #     use halide_sys::*;
/// #     pub mod blur { pub const DEVICE: super::Device = super::Device::OPENCL; }
/// #     pub fn blur(_: &impl Input<u8, 2>, _: &mut impl Output<u8, 2>) -> Result<(), Error> { Ok(()) }
/// #     pub fn sharpen(_: &impl Input<u8, 2>, _: &mut impl Output<u8, 2>) -> Result<(), Error> { Ok(()) }
/// # }
/// # let (width, height) = (640, 480);
/// # let input = halide_sys::Buffer::<u8, 2>::new([width, height])?;
/// # let mut output = input.clone();
/// use halide_sys::DeviceBuffer;
///
/// let gpu = pipelines::blur::DEVICE;
/// let mut frame = DeviceBuffer::<u8, 2>::new(gpu, [width, height])?;
/// let mut blurred = DeviceBuffer::<u8, 2>::new(gpu, [width, height])?;
///
/// frame.upload(&input)?;
/// pipelines::blur(&frame, &mut blurred)?;
/// pipelines::sharpen(&blurred, &mut frame)?;
/// frame.download(&mut output)?;
/// # Ok::<(), halide_sys::Error>(())
/// ```
///
/// A pipeline that would use it on the CPU, or on another back end, returns an error. After a
/// failed call an output holds a mix of old and new elements.
pub struct DeviceBuffer<T: Element, const N: usize> {
    /// The footprint of `dims`, all of it initialised.
    memory: Memory,
    /// Valid and disjoint, with no negative stride.
    dims: [Dim; N],
    /// Whether the memory was allocated here, and not wrapped by `from_native`.
    is_owned: bool,
    lease: Lease,
    elements: PhantomData<T>,
}

impl<T: Element, const N: usize> DeviceBuffer<T, N> {
    /// Allocates zeroed, dense elements, with dimension 0 innermost and mins of 0.
    pub fn new(device: Device, extents: [usize; N]) -> Result<Self, Error> {
        Self::with_dims(device, Dim::dense(extents)?)
    }

    /// Allocates zeroed elements in any layout that runs forwards and does not overlap itself,
    /// such as [`Dim::interleaved`] or the answer of a bounds query.
    pub fn with_dims(device: Device, dims: [Dim; N]) -> Result<Self, Error> {
        let mut buffer = Self::uninitialised(device, dims)?;
        let zeros = Buffer::with_dims(dims)?;
        // SAFETY: a `Buffer` of this layout holds the whole footprint.
        unsafe { buffer.upload_footprint(zeros.as_ptr()) }?;
        Ok(buffer)
    }

    /// Uploads `source` to a new buffer, laid out as by [`to_buffer`](Strided::to_buffer).
    pub fn from_host(device: Device, source: &Strided<impl Storage, T, N>) -> Result<Self, Error> {
        let mut dims = *source.dims();
        compact(&mut dims)?;
        let mut buffer = Self::uninitialised(device, dims)?;
        buffer.upload(source)?;
        Ok(buffer)
    }

    /// Uses memory that other code owns, by a handle as [`native_handle`](Self::native_handle)
    /// gives it. Dropping the buffer leaves that memory alone.
    ///
    /// # Errors
    /// As for [`with_dims`](Self::with_dims), and on Vulkan, where Halide cannot wrap a `VkBuffer`.
    ///
    /// # Safety
    /// The handle belongs to the runtime's context. Its memory covers the layout, is initialised,
    /// outlives the buffer and its queued work, and is not used elsewhere during either's use.
    pub unsafe fn from_native(device: Device, handle: u64, dims: [Dim; N]) -> Result<Self, Error> {
        if device.0.api == Api::Vulkan {
            let message = "Halide cannot wrap a VkBuffer; make a `DeviceBuffer`, and copy into \
                its `native_handle`";
            return Err(Error::new(Status::DeviceWrapNativeFailed, message));
        }
        let len = Self::checked_len(&dims)?;
        let _entered = enter()?;
        let lease = Lease::new(device.0)?;
        // SAFETY: the caller vouches that the handle's memory covers the layout.
        let memory = unsafe { Memory::wrap(device.0, T::TYPE, len, handle) }
            .map_err(|failure| failure.about(&format!("cannot wrap the {device} handle")))?;
        Ok(Self {
            memory,
            dims,
            is_owned: false,
            lease,
            elements: PhantomData,
        })
    }

    /// Replaces the elements with those of `source`, in one transfer whatever its layout.
    ///
    /// The extents must be equal. The mins need not be: the first element goes to the first.
    pub fn upload(&mut self, source: &Strided<impl Storage, T, N>) -> Result<(), Error> {
        if self.has_same_bytes_as(source.dims()) {
            // SAFETY: `source` has this layout and no gaps, so its elements are the footprint.
            return unsafe { self.upload_footprint(source.as_ptr()) };
        }
        let mut staged = Buffer::with_dims(self.dims)?;
        staged.copy_from(source)?;
        // SAFETY: a `Buffer` of this layout holds the whole footprint.
        unsafe { self.upload_footprint(staged.as_ptr()) }
    }

    /// Waits for the elements and copies them to `target`, as [`upload`](Self::upload) copies.
    pub fn download(&self, target: &mut Strided<impl StorageMut, T, N>) -> Result<(), Error> {
        if self.has_same_bytes_as(target.dims()) {
            // SAFETY: `target` has this layout and no gaps, so its elements are the footprint.
            return unsafe { self.download_footprint(target.as_mut_ptr()) };
        }
        target.copy_from(&self.to_buffer()?)
    }

    /// Downloads the elements to a new buffer of the same layout.
    pub fn to_buffer(&self) -> Result<Buffer<T, N>, Error> {
        let mut buffer = Buffer::with_dims(self.dims)?;
        // SAFETY: a `Buffer` of this layout holds the whole footprint.
        unsafe { self.download_footprint(buffer.as_mut_ptr()) }?;
        Ok(buffer)
    }

    /// Where the elements are.
    #[must_use]
    pub fn device(&self) -> Device {
        Device(self.lease.back_end())
    }

    /// The layout.
    #[must_use]
    pub fn dims(&self) -> &[Dim; N] {
        &self.dims
    }

    /// The number of coordinates in each dimension.
    #[must_use]
    pub fn extents(&self) -> [usize; N] {
        self.dims.map(|dim| dim.extent as usize)
    }

    /// The coordinates in each dimension.
    #[must_use]
    pub fn region(&self) -> [Range<i32>; N] {
        self.dims.map(Dim::range)
    }

    /// The `cl_mem`, `VkBuffer`, `CUdeviceptr`, `MTLBuffer` or `ID3D12Resource`, which starts with
    /// the element at the mins. WebGPU's runtime gives none.
    ///
    /// # Safety
    /// The handle is used only while the buffer lives, after [`Device::sync`], and is not freed.
    /// Writing through it counts as a use of `&mut self`, until that write has finished.
    #[must_use]
    pub unsafe fn native_handle(&self) -> Option<u64> {
        let get = self.device().0.native_handle?;
        // SAFETY: the descriptor has live memory of this back end, and is no crop.
        let read = |buffer| unsafe { get(ptr::null_mut(), buffer) };
        Some(self.memory.describe(ptr::null_mut(), 0, read) as u64)
    }

    pub(crate) fn memory(&self) -> Memory {
        self.memory
    }

    fn uninitialised(device: Device, dims: [Dim; N]) -> Result<Self, Error> {
        let len = Self::checked_len(&dims)?;
        let _entered = enter()?;
        let lease = Lease::new(device.0)?;
        let memory = Memory::allocate(device.0, T::TYPE, len).map_err(|failure| {
            let bytes = len as u64 * size_of::<T>() as u64;
            failure.about(&format!("cannot allocate {bytes} bytes on {device}"))
        })?;
        Ok(Self {
            memory,
            dims,
            is_owned: true,
            lease,
            elements: PhantomData,
        })
    }

    /// Validates a layout, and gives the length of its footprint.
    fn checked_len(dims: &[Dim; N]) -> Result<i32, Error> {
        let len = footprint(dims, size_of::<T>())?.len;
        check_disjoint(dims)?;
        if let Some(d) = dims.iter().position(|dim| dim.stride < 0) {
            let message = format!(
                "dimension {d} has a negative stride, which no device supports; make it positive, \
                 and flip the view that you upload"
            );
            return Err(Error::new(Status::ConstraintViolated, message));
        }
        i32::try_from(len).map_err(|_| {
            let message = format!(
                "a device buffer spans less than 2^31 elements, and this one {len}; work in tiles"
            );
            Error::new(Status::BufferAllocationTooLarge, message)
        })
    }

    /// Whether host memory with the layout `dims` is, byte for byte, what the device holds.
    fn has_same_bytes_as(&self, dims: &[Dim; N]) -> bool {
        let same = |(a, b): (&Dim, &Dim)| a.extent == b.extent && a.stride == b.stride;
        is_dense(dims) && self.dims.iter().zip(dims).all(same)
    }

    /// # Safety
    /// `host` is the start of readable memory with this buffer's whole footprint.
    unsafe fn upload_footprint(&mut self, host: *const T) -> Result<(), Error> {
        // SAFETY: `host` has as many elements as the memory, and `&mut self` is in no call.
        self.transfer("upload to", || unsafe { self.memory.upload(host.cast()) })
    }

    /// # Safety
    /// `host` is the start of initialised, writable memory with this buffer's whole footprint.
    unsafe fn download_footprint(&self, host: *mut T) -> Result<(), Error> {
        let host = host.cast();
        // SAFETY: `host` has room, and only for `bool` is any byte invalid, which is mended below.
        let result = self.transfer("download from", || unsafe { self.memory.download(host) });
        if T::TYPE == ElementType::Bool {
            // SAFETY: the footprint is initialised and writable, and a `bool` is one byte.
            unsafe { mend_bools(host, Footprint::of(&self.dims).len) };
        }
        result
    }

    fn transfer(&self, verb: &str, copy: impl FnOnce() -> i32) -> Result<(), Error> {
        let _entered = enter()?;
        self.lease.back_end().run(copy).map_err(|failure| {
            // A part of the copy may be queued, and the host memory is only borrowed.
            _ = self.lease.sync();
            failure.about(&format!("cannot {verb} {}", self.device()))
        })
    }
}

impl<T: Element, const N: usize> Drop for DeviceBuffer<T, N> {
    fn drop(&mut self) {
        // While the process exits, the driver may be gone.
        let Some(_entered) = try_enter() else {
            return;
        };
        // SAFETY: the lease keeps the memory alive, and nothing uses it after this.
        _ = self.lease.back_end().run(|| unsafe {
            if self.is_owned {
                self.memory.free()
            } else {
                self.memory.detach()
            }
        });
        self.lease.free_idle_memory();
    }
}

/// Prints the type and the layout, not the elements.
impl<T: Element, const N: usize> fmt::Debug for DeviceBuffer<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(&format!("DeviceBuffer<{}, {N}>", T::TYPE))
            .field("device", &self.device())
            .field("region", &self.region())
            .field("strides", &self.dims.map(|dim| dim.stride))
            .finish()
    }
}
