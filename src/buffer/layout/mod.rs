//! All index arithmetic: where a layout's elements lie, and whether it is valid.
//!
//! Offsets count elements from the one at the mins. A layout is *valid* once [`footprint`] has
//! accepted it; the functions that do not return a `Result` expect that.
#![forbid(unsafe_code)]

mod construct;
mod plan;
pub(super) mod reshape;
mod walk;

use std::ops::Range;

use crate::{Error, Status};

pub(crate) use construct::compact;
#[cfg(feature = "ndarray")]
pub(crate) use construct::from_outermost;
pub(super) use construct::make_dense;
pub(super) use plan::{Axis, Plan};
pub(super) use walk::walk;

/// One dimension of a layout. Dimension 0 is x.
///
/// The element at coordinates `c` lies `(c[d] - min) * stride`, summed over the dimensions, from
/// the element at the mins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dim {
    /// The first coordinate.
    pub min: i32,
    /// The number of coordinates.
    pub extent: i32,
    /// The distance between neighbours, in elements. It may be negative, and 0 in a [`View`].
    ///
    /// [`View`]: crate::View
    pub stride: i32,
}

impl Dim {
    /// A dimension with these fields.
    #[inline]
    pub const fn new(min: i32, extent: i32, stride: i32) -> Self {
        Self {
            min,
            extent,
            stride,
        }
    }

    /// The coordinates, `min..min + extent`.
    #[inline]
    pub const fn range(self) -> Range<i32> {
        self.min..self.min.saturating_add(self.extent)
    }

    /// The distance from the first element to the last. The extent must be positive.
    #[inline]
    fn reach(self) -> u64 {
        (self.extent - 1) as u64 * u64::from(self.stride.unsigned_abs())
    }
}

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
pub(super) fn fit(dims: &[Dim], element_size: usize, len: usize) -> Result<usize, Error> {
    let footprint = footprint(dims, element_size)?;
    check_len(footprint.len as u64, len)?;
    Ok(footprint.origin)
}

#[inline]
pub(super) fn check_len(needed: u64, len: usize) -> Result<(), Error> {
    if needed > len as u64 {
        Err(too_short(needed, len))
    } else {
        Ok(())
    }
}

/// Checks that no two coordinates of a valid layout share an element.
///
/// The exact question is NP-hard. This asks that each dimension step over everything that the
/// finer ones reach, which holds for a dense layout and whatever is cut, stepped or flipped from it.
#[inline]
pub(crate) fn check_disjoint(dims: &[Dim]) -> Result<(), Error> {
    if is_empty(dims) {
        return Ok(());
    }
    let order = |d: usize| (dims[d].stride.unsigned_abs(), d);
    for d in (0..dims.len()).filter(|&d| dims[d].extent > 1) {
        let finer = (0..dims.len()).filter(|&other| order(other) < order(d));
        let reach: u64 = finer.map(|other| dims[other].reach()).sum();
        if u64::from(dims[d].stride.unsigned_abs()) <= reach {
            return Err(overlaps(d, dims[d].stride, reach + 1));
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

#[inline]
pub(super) fn is_empty(dims: &[Dim]) -> bool {
    dims.iter().any(|dim| dim.extent == 0)
}

#[inline]
pub(crate) fn count(dims: &[Dim]) -> usize {
    // Only a product that a later zero cancels can wrap.
    dims.iter()
        .fold(1, |count, dim| count.wrapping_mul(dim.extent as usize))
}

/// The offset of the element at `coordinates`, if there is one.
#[inline]
pub(super) fn offset<const N: usize>(dims: &[Dim; N], coordinates: [i32; N]) -> Option<isize> {
    let mut offset = 0isize;
    for (dim, coordinate) in dims.iter().zip(coordinates) {
        // A coordinate below the min wraps to beyond the extent, since min + extent fits i32.
        let steps = coordinate.wrapping_sub(dim.min) as u32;
        if steps >= dim.extent as u32 {
            return None;
        }
        // Only an empty layout can wrap, and it returns above.
        offset = offset.wrapping_add((steps as isize).wrapping_mul(dim.stride as isize));
    }
    Some(offset)
}

#[cold]
fn negative_extent(d: usize, extent: i32) -> Error {
    let message = format!("dimension {d} has the extent {extent}; an extent must be 0 or more");
    Error::new(Status::BufferExtentsNegative, message)
}

#[cold]
fn coordinates_overflow(d: usize, min: i64, extent: i32) -> Error {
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
