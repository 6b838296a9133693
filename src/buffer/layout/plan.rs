//! The loops that copy one layout to another.

use super::dim::{Dim, is_empty};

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

    /// The bytes that this loop spans, in the layout where it spans fewer. A broadcast counts as
    /// one byte a step. Halving the loop with the largest span keeps a block compact in both
    /// layouts.
    pub fn span(self) -> usize {
        let smaller_stride = self.src.unsigned_abs().min(self.dst.unsigned_abs());
        (self.extent - 1) * smaller_stride.max(1)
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
            insert_sorted(room, len, axis);
            len += 1;
        }
        let len = merge_loops(&mut room[..len]);
        let mut axes = &mut room[..len];

        let mut unit = element_size;
        if let Some(&innermost) = axes.first() {
            let is_one_run = innermost.src == unit as isize && innermost.dst == unit as isize;
            if is_one_run {
                unit *= innermost.extent;
                axes = &mut axes[1..];
            }
        }
        Some(Self {
            axes,
            unit,
            src_start,
            dst_start,
        })
    }
}

/// Adds `axis` to the first `len` axes, which are in the order of their strides in the destination.
/// On so few, this beats a call to `sort`.
#[inline]
fn insert_sorted(axes: &mut [Axis], len: usize, axis: Axis) {
    let mut index = len;
    while index > 0 && axes[index - 1].dst > axis.dst {
        axes[index] = axes[index - 1];
        index -= 1;
    }
    axes[index] = axis;
}

/// Makes one loop of any two where the outer carries on from the inner. Returns how many are left,
/// at the front.
#[inline]
fn merge_loops(axes: &mut [Axis]) -> usize {
    if axes.is_empty() {
        return 0;
    }
    let mut last = 0;
    for next in 1..axes.len() {
        if axes[last].runs_into(axes[next]) {
            axes[last].extent *= axes[next].extent;
        } else {
            last += 1;
            axes[last] = axes[next];
        }
    }
    last + 1
}
