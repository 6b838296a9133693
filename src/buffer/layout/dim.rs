//! A dimension, and the arithmetic on a list of them that cannot fail.

use std::ops::Range;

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
    #[must_use]
    pub const fn new(min: i32, extent: i32, stride: i32) -> Self {
        Self {
            min,
            extent,
            stride,
        }
    }

    /// The coordinates, `min..min + extent`.
    #[inline]
    #[must_use]
    pub const fn range(self) -> Range<i32> {
        self.min..self.min.saturating_add(self.extent)
    }

    /// The distance from the first element to the last. The extent must be positive.
    #[inline]
    pub(super) fn reach(self) -> u64 {
        (self.extent - 1) as u64 * u64::from(self.stride.unsigned_abs())
    }
}

#[inline]
pub(crate) fn is_empty(dims: &[Dim]) -> bool {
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
pub(crate) fn offset<const N: usize>(dims: &[Dim; N], coordinates: [i32; N]) -> Option<isize> {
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
