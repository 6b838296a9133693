//! Makes buffers fit for a pipeline, where Halide would crash on them or refuse them needlessly.
//!
//! Without `large_buffers` a pipeline computes `x * stride + y * stride - base` in 32 bits and
//! checks none of it, so a valid buffer far from the origin can send it anywhere.

use std::cell::UnsafeCell;

use super::call::Arguments;
use super::descriptor::AnyDescriptor;
use super::failure::StrideConstraint;
use super::metadata::{Argument, Kind};
use crate::buffer::{Allocation, compact, copy_elements};
use crate::hooks::Failure;
use crate::runtime::halide_dimension_t;
use crate::{Dim, Error, Status};

/// A buffer whose [`size_bound`] is below this needs nothing from this module.
pub(super) const PLAINLY_FITS: u64 = 1 << 30;

/// Leaves room for a stencil or a rounded-up loop: Halide's bounds check itself overflows at the
/// ends of `i32`.
const FARTHEST_COORDINATE: u64 = (1 << 31) - (1 << 16);

/// At least any coordinate or offset of the layout. Huge if the layout is empty.
#[inline]
pub(super) fn size_bound(dims: &[halide_dimension_t]) -> u64 {
    dims.iter().fold(0u64, |sum, dim| {
        let last = u64::from(dim.min.unsigned_abs()) + u64::from(dim.extent.wrapping_sub(1) as u32);
        sum.saturating_add((last + 1) * u64::from(dim.stride.unsigned_abs() | 1))
    })
}

/// A dense copy that the pipeline uses in a buffer's place.
pub(super) struct Compacted {
    memory: Allocation,
    layout: Vec<Dim>,
    original: *mut u8,
    original_layout: Vec<Dim>,
    argument: &'static Argument,
}

/// Brings every buffer within the pipeline's reach, and returns the copies that this took.
pub(super) fn buffers(arguments: &mut Arguments) -> Result<Vec<Compacted>, Error> {
    let pipeline = arguments.pipeline;
    let mut copies = Vec::new();
    for (argument, mut buffer) in arguments.buffers() {
        let refuse = |status, why: &str| {
            let name = pipeline.metadata.name;
            Error::new(status, format!("{name}: `{}`: {why}", argument.name))
        };
        if let Some(d) = (buffer.dims.iter()).position(|dim| farthest(dim) > FARTHEST_COORDINATE) {
            let why = format!(
                "dimension {d} comes within 65536 of the limit of i32, where Halide's bounds \
                 check overflows. Move the buffers nearer to 0 with `translate`."
            );
            return Err(refuse(Status::BufferExtentsTooLarge, &why));
        }
        if buffer.is_query() {
            continue;
        }
        if buffer.is_empty() && !buffer.buffer.host.is_null() {
            buffer.buffer.host = nowhere();
        }
        if !pipeline.large_buffers && !offsets_fit(buffer.dims) {
            clear_idle_strides(&mut buffer);
            if !offsets_fit(buffer.dims) {
                let copy = Compacted::replace(&mut buffer, argument);
                copies.push(copy.map_err(|(status, why)| refuse(status, &why))?);
            }
        }
    }
    Ok(copies)
}

/// A stride that is never stepped cannot matter, but pipelines check it all the same, and say
/// only in their message what they want. Gives them that, if it is all that was wrong.
pub(super) fn meet_idle_stride(arguments: &mut Arguments, failure: &Failure) -> bool {
    let Some(wanted) = StrideConstraint::of(failure) else {
        return false;
    };
    let named = (arguments.buffers()).find(|(argument, _)| argument.name == wanted.buffer);
    named.is_some_and(|(_, buffer)| {
        let is_empty = buffer.is_empty();
        (buffer.dims.get_mut(wanted.dimension))
            .filter(|dim| (is_empty || dim.extent == 1) && dim.stride == wanted.given)
            .map(|dim| dim.stride = wanted.required)
            .is_some()
    })
}

impl Compacted {
    /// A tile keeps the strides of its whole image, which may be all that puts it out of reach.
    fn replace(
        buffer: &mut AnyDescriptor,
        argument: &'static Argument,
    ) -> Result<Self, (Status, String)> {
        let original_layout = buffer.layout();
        let mut layout = original_layout.clone();
        let count = compact(&mut layout).ok();
        buffer.set_layout(&layout);
        clear_idle_strides(buffer);
        let Some(count) = count.filter(|_| offsets_fit(buffer.dims)) else {
            let region: Vec<_> = original_layout.iter().map(|dim| dim.range()).collect();
            let why = format!(
                "the region {region:?} is too large or too far from 0 for 32-bit offsets. Build \
                 the pipeline with the feature `large_buffers`, or use smaller tiles, or move the \
                 buffers nearer to 0 with `translate`."
            );
            return Err((Status::BufferAllocationTooLarge, why));
        };
        let size = argument.element.size();
        let memory = Allocation::zeroed(count.saturating_mul(size))
            .map_err(|error| (Status::OutOfMemory, error.message().into()))?;
        let original = std::mem::replace(&mut buffer.buffer.host, memory.as_ptr());
        // An output is copied too, since a pipeline may read it or leave some of it alone.
        // SAFETY: the descriptor described valid elements, and the new memory holds the layout.
        unsafe { copy_elements(original, &original_layout, memory.as_ptr(), &layout, size) };
        Ok(Self {
            memory,
            layout,
            original,
            original_layout,
            argument,
        })
    }

    pub fn write_back(self) {
        if self.argument.kind == Kind::Output {
            let (from, size) = (self.memory.as_ptr(), self.argument.element.size());
            // SAFETY: the reverse of the copy in `replace`, to elements that the call may write.
            unsafe {
                copy_elements(
                    from,
                    &self.layout,
                    self.original,
                    &self.original_layout,
                    size,
                )
            };
        }
    }
}

/// In whatever order the pipeline adds up an offset, each dimension brings no more than its
/// farthest coordinate, or its own length, times its stride.
fn offsets_fit(dims: &[halide_dimension_t]) -> bool {
    const MOST: u64 = i32::MAX as u64;
    let stride = |dim: &halide_dimension_t| u64::from(dim.stride.unsigned_abs());
    let reach = |dim| farthest(dim).max((dim.extent - 1).max(0) as u64) * stride(dim);
    dims.iter().map(reach).fold(0, u64::saturating_add) <= MOST
        // Halide's own check.
        && dims.iter().all(|dim| dim.extent as u64 * stride(dim) <= MOST)
}

fn farthest(dim: &halide_dimension_t) -> u64 {
    let min = i64::from(dim.min);
    (min.unsigned_abs()).max((min + i64::from(dim.extent) - 1).unsigned_abs())
}

fn clear_idle_strides(buffer: &mut AnyDescriptor) {
    let is_empty = buffer.is_empty();
    for dim in buffer
        .dims
        .iter_mut()
        .filter(|dim| is_empty || dim.extent == 1)
    {
        dim.stride = 0;
    }
}

/// An address for empty buffers that meets any alignment that a pipeline is likely to declare.
fn nowhere() -> *mut u8 {
    #[repr(align(4096))]
    struct Page(UnsafeCell<[u8; 4096]>);
    // SAFETY: Rust never reads or writes it.
    unsafe impl Sync for Page {}
    static PAGE: Page = Page(UnsafeCell::new([0; 4096]));
    PAGE.0.get().cast()
}
