//! The inputs of a bounds query.

use std::ops::Range;
use std::ptr;

use super::descriptor::Descriptor;
use crate::buffer::{Dim, Storage, Strided, View};
use crate::element::{Element, ElementType};
use crate::error::Error;
use crate::runtime::Status;

/// An input of a bounds query: supplied, or asked about.
///
/// A pipeline's `bounds` function takes one for each input and a region for each output. It
/// answers with a layout for every buffer, fit for [`Buffer::with_dims`](crate::Buffer::with_dims):
/// the region needed of each input that was asked about, and each output as the schedule rounds it.
///
/// ```ignore
/// // SAFETY: no pixel of the input decides which others are read.
/// let bounds = pipelines::blur::bounds(unsafe { Query::needed() }, 3, [0..640, 0..480])?;
/// let input = Buffer::<u8, 2>::with_dims(bounds.input)?;
/// ```
#[derive(Clone, Debug)]
pub struct Query<'a, T: Element, const N: usize>(Question<'a, T, N>);

#[derive(Clone, Debug)]
enum Question<'a, T: Element, const N: usize> {
    Supplied(View<'a, T, N>),
    Within([Range<i32>; N]),
}

impl<'a, T: Element, const N: usize> Query<'a, T, N> {
    /// Gives the pipeline this input. The answer for it is its own layout, and it is an error if
    /// that is too small.
    pub fn supplied(input: &'a Strided<impl Storage, T, N>) -> Self {
        Self(Question::Supplied(input.view()))
    }

    /// Asks what is needed of this input.
    ///
    /// If the pipeline looks at the input's size, as a boundary condition does, use
    /// [`within`](Self::within): here it sees an empty one.
    ///
    /// # Safety
    /// The contents of this input decide no bounds, as those of `offset` do in
    /// `in(x + offset(0))`. The pipeline would read them through a null pointer.
    pub unsafe fn needed() -> Self {
        Self(Question::Within(std::array::from_fn(|_| 0..0)))
    }

    /// Asks what is needed of an input that covers `region`, such as the whole of a tiled image.
    ///
    /// # Safety
    /// As for [`needed`](Self::needed).
    pub unsafe fn within(region: [Range<i32>; N]) -> Self {
        Self(Question::Within(region))
    }

    #[doc(hidden)]
    pub fn describe(&self, name: &str) -> Result<Descriptor<'_, N>, Error> {
        match &self.0 {
            Question::Supplied(view) => Ok(Descriptor::input(view)),
            Question::Within(region) => Descriptor::query(name, region),
        }
    }
}

impl<const N: usize> Descriptor<'_, N> {
    /// A shape with no memory, for the argument `name`.
    #[doc(hidden)]
    pub fn query(name: &str, region: &[Range<i32>; N]) -> Result<Self, Error> {
        let mut dims = [Dim::new(0, 0, 0); N];
        for (dim, range) in dims.iter_mut().zip(region) {
            let Some(extent @ 0..) = range.end.checked_sub(range.start) else {
                let message = format!(
                    "`{name}`: {range:?} is no region; it must run forwards, for less than 2^31"
                );
                return Err(Error::new(Status::BufferExtentsNegative, message));
            };
            *dim = Dim::new(range.start, extent, 0);
        }
        Ok(Self::new(ptr::null_mut(), ElementType::U8, &dims))
    }
}
