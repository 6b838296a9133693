//! The memory that a pipeline uses in a buffer's place.

use super::strides::is_idle;
use crate::buffer::{Contents, Dim, Footprint, allocate, copy_elements, count};
use crate::device::memory::mend_bools;
use crate::element::ElementType;
use crate::error::Error;
use crate::hooks::{self, Charge};
use crate::memory::Loan;

/// Elements in host memory.
#[derive(Clone)]
pub(super) struct Elements {
    /// The address of the one at the mins.
    pub origin: *mut u8,
    pub layout: Vec<Dim>,
}

pub(super) struct StagingCopy {
    pub elements: Elements,
    element: ElementType,
    _memory: Loan,
    _charge: Option<Charge>,
}

impl StagingCopy {
    /// Memory for `layout`, whose origin is a multiple of `alignment`.
    pub fn allocate(
        layout: Vec<Dim>,
        element: ElementType,
        alignment: usize,
        mut contents: Contents,
    ) -> Result<Self, Error> {
        let footprint = crate::buffer::footprint(&layout, element.size())?;
        // Gaps go to a device together with the elements, and must not hold an earlier image.
        if footprint.len > count(&layout) {
            contents = Contents::Zero;
        }
        let bytes = (footprint.len * element.size()).saturating_add(alignment - 1);
        let charge = hooks::charge_copy(bytes)?;
        let (memory, start) = allocate::<u8>(bytes, contents)?;
        let origin = start
            .as_ptr()
            .wrapping_add(footprint.origin * element.size());
        let padding = origin.addr().next_multiple_of(alignment) - origin.addr();
        Ok(Self {
            elements: Elements {
                origin: origin.wrapping_add(padding),
                layout,
            },
            element,
            _memory: memory,
            _charge: charge,
        })
    }

    /// Whether its elements already lie as `layout` has them, with that `alignment`.
    pub fn serves(&self, layout: &[Dim], alignment: usize) -> bool {
        let Elements {
            origin,
            layout: own,
        } = &self.elements;
        let is_same = |d: usize| {
            own[d].range() == layout[d].range()
                && (is_idle(own, d) || own[d].stride == layout[d].stride)
        };
        (0..own.len()).all(is_same) && origin.addr() % alignment == 0
    }

    /// # Safety
    /// `original` is valid for reads, and covers no coordinate that this copy does not.
    pub unsafe fn read_from(&self, original: &Elements) {
        let (mut original, mut own) = (original.clone(), self.part_for(original));
        for (from, to) in original.layout.iter_mut().zip(&mut own.layout) {
            let is_broadcast = to.stride == 0;
            if is_broadcast {
                (from.extent, to.extent) = (1, 1);
            }
        }
        // SAFETY: the extents are equal, and the destination is part of our own memory, in which no
        // two of these elements overlap.
        unsafe { self.copy(&original, &own) };
    }

    /// # Safety
    /// `original` is valid for writes, and covers no coordinate that this copy does not. All of the
    /// copy's elements have been written.
    pub unsafe fn write_to(&self, original: &Elements, was_on_device: bool) {
        if self.element == ElementType::Bool && was_on_device {
            // SAFETY: on a device no stride is negative, so the origin starts the footprint. Its
            // elements have been written, and its gaps zeroed.
            unsafe {
                mend_bools(
                    self.elements.origin,
                    Footprint::of(&self.elements.layout).len,
                )
            };
        }
        // SAFETY: the extents are equal, and the source is part of our own memory.
        unsafe { self.copy(&self.part_for(original), original) };
    }

    /// Our elements with the coordinates of `original`.
    fn part_for(&self, original: &Elements) -> Elements {
        let mut part = self.elements.clone();
        for (own, theirs) in part.layout.iter_mut().zip(&original.layout) {
            let skipped = (theirs.min - own.min) as isize * own.stride as isize;
            part.origin = part
                .origin
                .wrapping_offset(skipped * self.element.size() as isize);
            (own.min, own.extent) = (theirs.min, theirs.extent);
        }
        part
    }

    /// # Safety
    /// As for [`copy_elements`].
    unsafe fn copy(&self, from: &Elements, to: &Elements) {
        let size = self.element.size();
        // SAFETY: the caller gives valid layouts of equal extents, a readable source, and a writable
        // destination that overlaps neither itself nor the source.
        unsafe { copy_elements(from.origin, &from.layout, to.origin, &to.layout, size) };
    }
}
