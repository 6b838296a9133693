//! Visiting every element of a layout.

use super::dim::{Dim, count};

/// Each element's coordinates and offset, once, along dimension 0 first.
#[inline]
pub fn walk<const N: usize>(dims: [Dim; N]) -> Walk<N> {
    Walk {
        dims,
        coordinates: dims.map(|dim| dim.min),
        offset: 0,
        remaining: count(&dims),
    }
}

#[derive(Clone, Debug)]
pub struct Walk<const N: usize> {
    dims: [Dim; N],
    coordinates: [i32; N],
    offset: isize,
    remaining: usize,
}

impl<const N: usize> Walk<N> {
    /// Visits the next `steps` elements, which lie in one row, and does not move.
    #[inline(always)]
    fn fold_row<B>(
        &self,
        steps: i32,
        stride: i32,
        mut state: B,
        visit: &mut impl FnMut(B, ([i32; N], isize)) -> B,
    ) -> B {
        let mut at = self.coordinates;
        for step in 0..steps {
            at[0] = self.coordinates[0] + step;
            state = visit(state, (at, self.offset + step as isize * stride as isize));
        }
        state
    }
}

impl<const N: usize> Iterator for Walk<N> {
    type Item = ([i32; N], isize);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.remaining = self.remaining.checked_sub(1)?;
        let item = (self.coordinates, self.offset);
        for (coordinate, dim) in self.coordinates.iter_mut().zip(&self.dims) {
            *coordinate += 1;
            if *coordinate < dim.min + dim.extent {
                self.offset += dim.stride as isize;
                break;
            }
            *coordinate = dim.min;
            self.offset -= (dim.extent - 1) as isize * dim.stride as isize;
        }
        Some(item)
    }

    /// Runs along each row in a plain loop.
    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut state: B, mut visit: F) -> B {
        while self.remaining > 0 {
            if let Some(&row) = self.dims.first() {
                // All but the row's last element, which `next` takes on its way to the next row.
                let steps = row.range().end - 1 - self.coordinates[0];
                // The compiler vectorises the row only if it sees the stride as a constant.
                state = match row.stride {
                    1 => self.fold_row(steps, 1, state, &mut visit),
                    stride => self.fold_row(steps, stride, state, &mut visit),
                };
                self.coordinates[0] += steps;
                self.offset += steps as isize * row.stride as isize;
                self.remaining -= steps as usize;
            }
            if let Some(last) = self.next() {
                state = visit(state, last);
            }
        }
        state
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl<const N: usize> ExactSizeIterator for Walk<N> {}
