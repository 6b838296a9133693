//! Which buffers a pipeline's arithmetic can reach.
//!
//! Without `large_buffers` a pipeline computes `x * stride + y * stride - base` in 32 bits and
//! checks none of it, so a valid buffer far from the origin can send it anywhere.

use crate::buffer::Dim;
use crate::error::Error;
use crate::runtime::{Status, halide_dimension_t};

/// A buffer whose [`size_bound`] is below this is within reach, and is not empty.
pub(super) const FAST_PATH_LIMIT: u64 = 1 << 30;

/// Leaves room for a stencil or a rounded-up loop: Halide's bounds check itself overflows at the
/// ends of `i32`.
const FARTHEST_COORDINATE: u64 = (1 << 31) - (1 << 16);

/// A cheap upper bound on the layout's coordinates and offsets. It is huge for an empty layout,
/// which keeps that off the fast path too.
#[inline]
pub(super) fn size_bound(dims: &[halide_dimension_t]) -> u64 {
    let mut sum = 0u64;
    for dim in dims {
        // An extent of 0 wraps round, and counts as 2^32.
        let extent = u64::from((dim.extent as u32).wrapping_sub(1)) + 1;
        let end = u64::from(dim.min.unsigned_abs()) + extent;
        // A stride of 0 must not hide a far coordinate.
        let step = u64::from(dim.stride.unsigned_abs() | 1);
        sum = sum.saturating_add(end * step);
    }
    sum
}

/// Whether every offset fits `i32`, and each partial sum on the way to it.
///
/// In whatever order the pipeline adds up an offset, each dimension brings no more than its
/// farthest coordinate, or its own length, times its stride.
pub(super) fn offsets_fit(layout: &[Dim]) -> bool {
    const MOST: u64 = i32::MAX as u64;
    let mut sum = 0u64;
    for &dim in layout {
        let step = u64::from(dim.stride.unsigned_abs());
        let halide_accepts_extent = dim.extent as u64 * step <= MOST;
        if !halide_accepts_extent {
            return false;
        }
        let length = (dim.extent - 1).max(0) as u64;
        sum = sum.saturating_add(farthest(dim).max(length) * step);
    }
    sum <= MOST
}

pub(super) fn is_within_reach(dim: Dim) -> bool {
    farthest(dim) <= FARTHEST_COORDINATE
}

fn farthest(dim: Dim) -> u64 {
    let first = i64::from(dim.min);
    let last = first + i64::from(dim.extent) - 1;
    first.unsigned_abs().max(last.unsigned_abs())
}

pub(super) fn check_coordinates(layout: &[Dim]) -> Result<(), Error> {
    let Some(d) = layout.iter().position(|&dim| !is_within_reach(dim)) else {
        return Ok(());
    };
    let message = format!(
        "dimension {d} comes within 65536 of the limit of i32, where Halide's bounds check \
         overflows. Move the buffers nearer to 0 with `translate`."
    );
    Err(Error::new(Status::BufferExtentsTooLarge, message))
}

#[cold]
pub(super) fn too_far(layout: &[Dim]) -> Error {
    let region: Vec<_> = layout.iter().map(|dim| dim.range()).collect();
    let message = format!(
        "the region {region:?} is too large or too far from 0 for 32-bit offsets. Build the \
         pipeline with the feature `large_buffers`, or use smaller tiles, or move the buffers \
         nearer to 0 with `translate`."
    );
    Error::new(Status::BufferAllocationTooLarge, message)
}
