//! `halide_buffer_t`s, made for one call.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::{ptr, slice};

use super::reach::size_bound;
use crate::buffer::describe::{from_raw, host_buffer, is_query, to_raw, type_tag};
use crate::buffer::{Dim, Storage, StorageMut, Strided};
use crate::device::DeviceBuffer;
use crate::element::{Element, ElementType};
use crate::runtime::{halide_buffer_t, halide_dimension_t};

/// What a pipeline can read: a [`View`](crate::View), [`ViewMut`](crate::ViewMut),
/// [`Buffer`](crate::Buffer) or [`DeviceBuffer`] of the right element type and rank. This trait is
/// sealed.
#[diagnostic::on_unimplemented(
    message = "the pipeline reads a view or buffer of `{T}` with {N} dimensions here, not `{Self}`"
)]
pub trait Input<T, const N: usize>: sealed::Describe<T, N> {}

/// What a pipeline can write: a [`ViewMut`](crate::ViewMut), [`Buffer`](crate::Buffer) or
/// [`DeviceBuffer`] of the right element type and rank. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "the pipeline writes a `ViewMut` or `Buffer` of `{T}` with {N} dimensions here, not `{Self}`"
)]
pub trait Output<T, const N: usize>: sealed::DescribeMut<T, N> {}

pub(crate) mod sealed {
    use super::Descriptor;

    // `T` is a parameter here too, or another crate could implement `Input<Own, N>` for our types.
    pub trait Describe<T, const N: usize> {
        fn describe(&self) -> Descriptor<'_, N>;
    }

    pub trait DescribeMut<T, const N: usize> {
        fn describe_mut(&mut self) -> Descriptor<'_, N>;
    }
}

impl<S: Storage, T: Element, const N: usize> Input<T, N> for Strided<S, T, N> {}
impl<S: Storage, T: Element, const N: usize> sealed::Describe<T, N> for Strided<S, T, N> {
    #[inline]
    fn describe(&self) -> Descriptor<'_, N> {
        Descriptor::new(self.as_ptr().cast_mut().cast(), T::TYPE, self.dims())
    }
}

impl<S: StorageMut, T: Element, const N: usize> Output<T, N> for Strided<S, T, N> {}
impl<S: StorageMut, T: Element, const N: usize> sealed::DescribeMut<T, N> for Strided<S, T, N> {
    #[inline]
    fn describe_mut(&mut self) -> Descriptor<'_, N> {
        Descriptor::new(self.as_mut_ptr().cast(), T::TYPE, self.dims())
    }
}

impl<T: Element, const N: usize> Input<T, N> for DeviceBuffer<T, N> {}
impl<T: Element, const N: usize> sealed::Describe<T, N> for DeviceBuffer<T, N> {
    fn describe(&self) -> Descriptor<'_, N> {
        let mut descriptor = Descriptor::new(ptr::null_mut(), T::TYPE, self.dims());
        self.memory().attach_to(&mut descriptor.buffer);
        descriptor
    }
}

impl<T: Element, const N: usize> Output<T, N> for DeviceBuffer<T, N> {}
impl<T: Element, const N: usize> sealed::DescribeMut<T, N> for DeviceBuffer<T, N> {
    fn describe_mut(&mut self) -> Descriptor<'_, N> {
        sealed::Describe::describe(self)
    }
}

/// A `halide_buffer_t` and its dimensions, for a borrowed view or buffer.
///
/// The runtime writes to the descriptors of inputs too, so each call needs its own.
#[derive(Debug)]
pub struct Descriptor<'a, const N: usize> {
    buffer: halide_buffer_t,
    dims: [halide_dimension_t; N],
    borrowed: PhantomData<&'a ()>,
}

impl<'a, const N: usize> Descriptor<'a, N> {
    /// Describes elements that are only to be read.
    #[inline]
    pub fn input<T>(input: &'a impl Input<T, N>) -> Self {
        input.describe()
    }

    /// Describes elements that may be written.
    #[inline]
    pub fn output<T>(output: &'a mut impl Output<T, N>) -> Self {
        output.describe_mut()
    }

    /// The `halide_buffer_t`, valid until `self` moves or is dropped.
    ///
    /// Its type is spelled as the Halide of the program's `Build` expects, or with no `Build` as
    /// Halide 21 does. Its flags are clear, except that a [`DeviceBuffer`] has no host memory and is `device_dirty`.
    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut halide_buffer_t {
        self.buffer.dim = self.dims.as_mut_ptr();
        &raw mut self.buffer
    }

    #[inline]
    pub(crate) fn new(host: *mut u8, element: ElementType, dims: &[Dim; N]) -> Self {
        Self {
            buffer: host_buffer(host, element, N),
            dims: dims.map(to_raw),
            borrowed: PhantomData,
        }
    }

    /// As an entry of the argument vector. `element` and `spare` are from the pipeline's metadata:
    /// `spare` is the third field of its `halide_type_t`, the lanes up to Halide 21.
    #[doc(hidden)]
    #[inline]
    pub fn pass(&mut self, element: ElementType, spare: u16) -> Passed {
        self.buffer.type_ = type_tag(element, spare);
        Passed {
            size: size_bound(&self.dims),
            is_on_device: self.buffer.device != 0,
            address: self.as_mut_ptr().cast(),
        }
    }

    #[doc(hidden)]
    pub fn dims(&self) -> [Dim; N] {
        self.dims.map(from_raw)
    }
}

/// One entry of a pipeline's argument vector.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Passed {
    pub(super) address: *mut c_void,
    /// A buffer's [`size_bound`].
    pub(super) size: u64,
    pub(super) is_on_device: bool,
}

impl Passed {
    #[inline]
    pub fn scalar<T>(value: &T) -> Self {
        Self {
            address: ptr::from_ref(value).cast_mut().cast(),
            size: 0,
            is_on_device: false,
        }
    }
}

/// A [`Descriptor`] of any rank, while its pipeline is not running.
pub(crate) struct AnyDescriptor<'a> {
    pub buffer: &'a mut halide_buffer_t,
    pub dims: &'a mut [halide_dimension_t],
}

impl AnyDescriptor<'_> {
    /// # Safety
    /// `buffer` is from [`Descriptor::as_mut_ptr`], and nothing else uses it meanwhile.
    pub unsafe fn new(buffer: *mut halide_buffer_t) -> Self {
        // SAFETY: the descriptor is live, and nothing else uses it. Its dimensions lie outside the
        // `halide_buffer_t`, so the two references do not overlap.
        unsafe {
            Self {
                dims: slice::from_raw_parts_mut((*buffer).dim, (*buffer).dimensions as usize),
                buffer: &mut *buffer,
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.dims.iter().any(|dim| dim.extent == 0)
    }

    pub fn is_query(&self) -> bool {
        is_query(self.buffer)
    }

    pub fn layout(&self) -> Vec<Dim> {
        self.dims.iter().copied().map(from_raw).collect()
    }

    pub fn set_layout(&mut self, layout: &[Dim]) {
        for (dim, &new) in self.dims.iter_mut().zip(layout) {
            *dim = to_raw(new);
        }
    }
}
