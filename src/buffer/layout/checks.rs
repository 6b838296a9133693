//! Whether a layout is valid, and how much memory it spans.

use super::dim::{Dim, count, is_empty};
use crate::error::Error;
use crate::runtime::Status;

/// The memory from a layout's lowest element to its highest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Footprint {
    /// The index in it of the element at the mins.
    pub origin: usize,
    /// Its length in elements, gaps included.
    pub len: usize,
}

impl Footprint {
    /// Where the elements of a valid layout lie.
    #[inline]
    pub fn of(dims: &[Dim]) -> Self {
        if is_empty(dims) {
            return Self::default();
        }
        let reach = |dim: &Dim| dim.reach() as usize;
        Self {
            origin: dims.iter().filter(|dim| dim.stride < 0).map(reach).sum(),
            len: dims.iter().map(reach).sum::<usize>() + 1,
        }
    }
}

/// Validates a layout: coordinates fit `i32`, the element count `usize` and the bytes `isize`.
#[inline]
pub(crate) fn footprint(dims: &[Dim], element_size: usize) -> Result<Footprint, Error> {
    for (d, dim) in dims.iter().enumerate() {
        if dim.extent < 0 {
            return Err(negative_extent(d, dim.extent));
        }
        if dim.min.checked_add(dim.extent).is_none() {
            return Err(coordinates_overflow(d, dim.min.into(), dim.extent));
        }
    }
    if !is_empty(dims) {
        let count = dims
            .iter()
            .try_fold(1usize, |n, dim| n.checked_mul(dim.extent as usize));
        let len = dims
            .iter()
            .fold(1u64, |len, dim| len.saturating_add(dim.reach()));
        if count.is_none() || len > (isize::MAX as usize / element_size) as u64 {
            return Err(too_large(dims));
        }
    }
    Ok(Footprint::of(dims))
}

/// Validates a layout over a slice of `len` elements, and finds the element at the mins in it.
#[inline]
pub(crate) fn origin_index(dims: &[Dim], element_size: usize, len: usize) -> Result<usize, Error> {
    let footprint = footprint(dims, element_size)?;
    check_len(footprint.len as u64, len)?;
    Ok(footprint.origin)
}

#[inline]
pub(crate) fn check_len(needed: u64, len: usize) -> Result<(), Error> {
    if needed > len as u64 {
        Err(too_short(needed, len))
    } else {
        Ok(())
    }
}

/// Checks that no two coordinates of a valid layout share an element.
///
/// The exact question is NP-hard. This asks that each dimension step over everything that the finer
/// ones reach, which holds for a dense layout and whatever is cut, stepped or flipped from it.
#[inline]
pub(crate) fn check_disjoint(dims: &[Dim]) -> Result<(), Error> {
    if is_empty(dims) {
        return Ok(());
    }
    for (d, dim) in dims.iter().enumerate() {
        if dim.extent == 1 {
            continue;
        }
        let step = dim.stride.unsigned_abs();
        let mut finer_reach = 0;
        for (other_d, other) in dims.iter().enumerate() {
            let other_step = other.stride.unsigned_abs();
            // Of two equal strides, the earlier counts as the finer.
            if other_step < step || (other_step == step && other_d < d) {
                finer_reach += other.reach();
            }
        }
        if u64::from(step) <= finer_reach {
            return Err(overlaps(d, dim.stride, finer_reach + 1));
        }
    }
    Ok(())
}

/// Whether the elements fill their footprint, each once, with no dimension running backwards.
#[inline]
pub(crate) fn is_dense(dims: &[Dim]) -> bool {
    let forwards = dims.iter().all(|dim| dim.extent == 1 || dim.stride > 0);
    is_empty(dims)
        || (forwards && Footprint::of(dims).len == count(dims) && check_disjoint(dims).is_ok())
}

#[cold]
fn negative_extent(d: usize, extent: i32) -> Error {
    let message = format!("dimension {d} has the extent {extent}; an extent must be 0 or more");
    Error::new(Status::BufferExtentsNegative, message)
}

#[cold]
pub(super) fn coordinates_overflow(d: usize, min: i64, extent: i32) -> Error {
    let end = min + i64::from(extent);
    let message = format!(
        "dimension {d} would cover {min}..{end}, but Halide's coordinates are i32; \
         move it nearer to 0"
    );
    Error::new(Status::BufferExtentsTooLarge, message)
}

#[cold]
fn too_large(dims: &[Dim]) -> Error {
    let message = format!(
        "the layout {dims:?} is larger than the address space; check its extents and strides"
    );
    Error::new(Status::BufferAllocationTooLarge, message)
}

#[cold]
fn too_short(needed: u64, len: usize) -> Error {
    let message = format!(
        "the layout spans {needed} elements, but its data has only {len}; \
         check the extents, and that strides count elements and not bytes"
    );
    Error::new(Status::AccessOutOfBounds, message)
}

#[cold]
fn overlaps(d: usize, stride: i32, needed: u64) -> Error {
    let message = format!(
        "a mutable layout must not overlap itself, but dimension {d} has the stride {stride} \
         and must step over {needed} element(s); enlarge the stride, or use a read-only View"
    );
    Error::new(Status::ConstraintViolated, message)
}
