//! The loops that copy one layout to another.

use super::{Dim, is_empty};

/// One loop of a copy. Its strides are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub extent: usize,
    pub src: isize,
    pub dst: isize,
}

impl Axis {
    /// A loop that runs once.
    pub const ONCE: Self = Self {
        extent: 1,
        src: 0,
        dst: 0,
    };

    /// The bytes that this loop crosses in the layout where it crosses fewer; a broadcast counts as
    /// one byte a step. Halving the loop with the most keeps a block compact in both layouts.
    pub fn spread(self) -> usize {
        (self.extent - 1) * self.src.unsigned_abs().min(self.dst.unsigned_abs()).max(1)
    }

    /// Whether `outer` carries on where this loop ends, in both layouts.
    fn runs_into(self, outer: Self) -> bool {
        let end = |stride: isize| stride.checked_mul(self.extent as isize);
        end(self.src) == Some(outer.src) && end(self.dst) == Some(outer.dst)
    }
}

/// The fewest loops that do a copy, innermost first, running forwards through the destination.
pub struct Plan<'a> {
    pub axes: &'a mut [Axis],
    /// The bytes to copy at each step: an element, or a run that is adjacent in both layouts.
    pub unit: usize,
    /// The bytes from the source's element at the mins to where the loops start.
    pub src_start: isize,
    /// The same for the destination.
    pub dst_start: isize,
}

impl<'a> Plan<'a> {
    /// Plans a copy between valid layouts of equal extents, or returns `None` if they are empty.
    /// `room` has a place for each dimension.
    #[inline]
    pub fn new(
        src: &[Dim],
        dst: &[Dim],
        element_size: usize,
        room: &'a mut [Axis],
    ) -> Option<Self> {
        if is_empty(dst) {
            return None;
        }
        let bytes = |dim: &Dim| dim.stride as isize * element_size as isize;
        let (mut src_start, mut dst_start, mut len) = (0, 0, 0);
        for (src, dst) in src.iter().zip(dst).filter(|(_, dst)| dst.extent > 1) {
            let mut axis = Axis {
                extent: dst.extent as usize,
                src: bytes(src),
                dst: bytes(dst),
            };
            if axis.dst < 0 {
                src_start += axis.src * (dst.extent - 1) as isize;
                dst_start += axis.dst * (dst.extent - 1) as isize;
                (axis.src, axis.dst) = (-axis.src, -axis.dst);
            }
            // Sorts by the destination's stride; on a few axes this beats a call to `sort`.
            let mut place = len;
            while place > 0 && room[place - 1].dst > axis.dst {
                room[place] = room[place - 1];
                place -= 1;
            }
            room[place] = axis;
            len += 1;
        }

        let mut kept = len.min(1);
        for next in 1..len {
            if room[kept - 1].runs_into(room[next]) {
                room[kept - 1].extent *= room[next].extent;
            } else {
                room[kept] = room[next];
                kept += 1;
            }
        }
        let adjacent = |axis: Axis| [axis.src, axis.dst] == [element_size as isize; 2];
        let (unit, first) = match room[..kept] {
            [run, ..] if adjacent(run) => (element_size * run.extent, 1),
            _ => (element_size, 0),
        };
        Some(Self {
            axes: &mut room[first..kept],
            unit,
            src_start,
            dst_start,
        })
    }
}
