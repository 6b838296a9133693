//! The outputs that `realize` allocates.

use super::descriptor::Descriptor;
use super::linked::Pipeline;
use crate::buffer::{Buffer, Contents, Dim};
use crate::element::Element;
use crate::error::Error;

/// A dense buffer that may hold anything, until its pipeline has filled it.
#[doc(hidden)]
pub struct NewOutput<T: Element, const N: usize>(Buffer<T, N>);

impl<T: Element, const N: usize> NewOutput<T, N> {
    pub fn new(pipeline: &Pipeline, name: &str, extents: [usize; N]) -> Result<Self, Error> {
        let contents = if pipeline.fills_outputs {
            Contents::Any
        } else {
            Contents::Zero
        };
        // SAFETY: nothing reads the elements, until `into_buffer`'s caller vouches for them.
        let buffer =
            Dim::dense(extents).and_then(|dims| unsafe { Buffer::allocate(dims, contents) });
        buffer
            .map(Self)
            .map_err(|error| pipeline.about(name, &error))
    }

    #[inline]
    pub fn describe(&mut self) -> Descriptor<'_, N> {
        Descriptor::output(&mut self.0)
    }

    /// # Safety
    /// A call of the pipeline that it was made for has succeeded, with this as an output.
    #[inline]
    pub unsafe fn into_buffer(self) -> Buffer<T, N> {
        self.0
    }
}
