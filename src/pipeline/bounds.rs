//! Bounds queries: what a pipeline needs of its inputs for given outputs.

use std::ops::Range;
use std::ptr;

use super::call::{Arguments, Passed, Pipeline};
use super::descriptor::Descriptor;
use super::metadata::Kind;
use crate::{Dim, Element, ElementType, Error, Status, Storage, Strided, View};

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
    /// Gives the pipeline this input. The answer for it is its own layout.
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

impl Pipeline {
    /// Leaves the answers in the descriptors.
    ///
    /// # Safety
    /// As for [`call`](Self::call), but outputs come from `Descriptor::query` and inputs from
    /// `Query::describe`. The pipeline was not built with `no_bounds_query`.
    pub unsafe fn query<const N: usize>(&self, arguments: [Passed; N]) -> Result<(), Error> {
        let mut vector = arguments.map(|passed| passed.address);
        let variant = (self.variants)().chosen(self.metadata.name)?;
        // SAFETY: the caller's promise.
        query(unsafe { Arguments::new(self, variant, &mut vector, 0) })
    }
}

fn query(mut arguments: Arguments) -> Result<(), Error> {
    /// A rounded output may be rounded again. Real schedules settle at once.
    const MOST_ROUNDS: usize = 4;

    let layouts = |arguments: &mut Arguments| -> Vec<_> {
        let layouts = arguments.buffers().map(|(_, buffer)| buffer.layout());
        layouts.collect()
    };
    let same_region = |a: &[Dim], b: &[Dim]| a.iter().zip(b).all(|(a, b)| a.range() == b.range());
    let given = layouts(&mut arguments);
    let hosts: Vec<_> = arguments.buffers().map(|(_, it)| it.buffer.host).collect();
    for round in 1..=MOST_ROUNDS {
        let asked = layouts(&mut arguments);
        arguments.run(0)?;
        let settled = round == MOST_ROUNDS
            || (arguments.buffers().zip(&asked)).all(|((argument, buffer), asked)| {
                argument.kind == Kind::Input || same_region(&buffer.layout(), asked)
            });
        // Supplied inputs may have been swapped for copies, which are gone.
        for (((argument, mut buffer), given), &host) in arguments.buffers().zip(&given).zip(&hosts)
        {
            if !host.is_null() || (argument.kind == Kind::Input && !settled) {
                buffer.buffer.host = host;
                buffer.set_layout(given);
            }
        }
        if settled {
            break;
        }
    }

    let pipeline = arguments.pipeline.metadata.name;
    for (argument, mut buffer) in arguments.buffers().filter(|(_, it)| it.is_query()) {
        let layout = allocatable(buffer.layout()).ok_or_else(|| {
            let message = format!(
                "{pipeline}: `{}` would need strides beyond i32; ask about a smaller output",
                argument.name
            );
            Error::new(Status::BufferAllocationTooLarge, message)
        })?;
        buffer.set_layout(&layout);
    }
    Ok(())
}

/// Halide proposes planar strides, and then overwrites those that the generator constrains. For
/// interleaved pixels that makes rows overlap, so the free strides are moved out of the way.
fn allocatable(mut proposed: Vec<Dim>) -> Option<Vec<Dim>> {
    for dim in &mut proposed {
        dim.extent = dim.extent.max(0);
    }
    let mut planar = 1i32;
    let mut order: Vec<_> = (proposed.iter().enumerate())
        .map(|(d, dim)| {
            let holds_channels = dim.stride == 1 && proposed[0].stride > 1;
            let is_free = d > 0 && dim.stride == planar && !holds_channels;
            planar = planar.wrapping_mul(dim.extent);
            (is_free, dim.stride as u32, usize::MAX - d)
        })
        .collect();
    let nested = |order: &[(bool, u32, usize)]| {
        let (mut layout, mut span) = (proposed.clone(), 1i64);
        for &(_, _, from_end) in order {
            let dim = &mut layout[usize::MAX - from_end];
            if dim.extent > 1 {
                dim.stride = i32::try_from(span.max(dim.stride.into())).ok()?;
                span = i64::from(dim.stride) * i64::from(dim.extent);
            }
        }
        Some(layout)
    };
    order.sort_by_key(|&(_, stride, _)| stride);
    nested(&order)
        .filter(|layout| *layout == proposed)
        .or_else(|| {
            order.sort();
            nested(&order)
        })
}
