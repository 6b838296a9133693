//! A copy that a pipeline uses in a buffer's place.

use super::descriptor::AnyDescriptor;
use super::metadata::{Argument, Kind};
use crate::buffer::{Allocation, Footprint, copy_elements};
use crate::device::memory::mend_bools;
use crate::{Dim, ElementType, Error};

pub(super) struct StandIn {
    memory: Allocation,
    layout: Vec<Dim>,
    original: *mut u8,
    original_layout: Vec<Dim>,
    argument: &'static Argument,
}

impl StandIn {
    /// Points `buffer` at a copy of its host elements. `layout` has the same extents, runs forwards
    /// and does not overlap itself, except that it may keep a stride of 0.
    pub fn replace(
        buffer: &mut AnyDescriptor,
        argument: &'static Argument,
        layout: Vec<Dim>,
    ) -> Result<Self, Error> {
        let size = argument.element.size();
        let memory = Allocation::zeroed(Footprint::of(&layout).len.saturating_mul(size))?;
        let mut original_layout = buffer.layout();
        buffer.set_layout(&layout);
        let original = std::mem::replace(&mut buffer.buffer.host, memory.as_ptr());
        let mut layout = layout;
        for (from, to) in original_layout.iter_mut().zip(&mut layout) {
            if to.stride == 0 && to.extent > 1 {
                (from.extent, to.extent) = (1, 1);
            }
        }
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
        if self.argument.kind != Kind::Output {
            return;
        }
        let (from, element) = (self.memory.as_ptr(), self.argument.element);
        // SAFETY: the memory is ours and holds the layout. The copy is the reverse of the one in
        // `replace`, to elements that the call may write.
        unsafe {
            if element == ElementType::Bool {
                mend_bools(from, Footprint::of(&self.layout).len);
            }
            let (to, size) = (self.original, element.size());
            copy_elements(from, &self.layout, to, &self.original_layout, size);
        }
    }
}
