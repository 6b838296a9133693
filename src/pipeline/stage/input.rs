//! An extern stage's input: on the host, and cropped to what `bounds` asked for.

use super::arguments::StageArgument;
use crate::buffer::describe::{is_query, to_raw};
use crate::buffer::{Dim, View};
use crate::device::memory;
use crate::element::Element;
use crate::error::Error;
use crate::pipeline::raw;
use crate::pipeline::reach::is_within_reach;
use crate::runtime::{Status, halide_buffer_t};

#[doc(hidden)]
pub struct InputState<const N: usize> {
    name: &'static str,
    /// The pipeline's descriptor. It is valid, has `N` dimensions, and outlives this.
    raw: *mut halide_buffer_t,
    passed: [Dim; N],
    needed: [Dim; N],
}

impl<T: Element, const N: usize> StageArgument for View<'_, T, N> {
    type Raw = *mut halide_buffer_t;
    type State = InputState<N>;
    type Bounds<'a> = &'a mut [Dim; N];
    type Value<'a> = View<'a, T, N>;

    unsafe fn begin(raw: Self::Raw, name: &'static str) -> Result<Self::State, Error> {
        // SAFETY: a pipeline passes valid descriptors.
        let passed = unsafe { raw::dims::<T, N>(raw) }?;
        Ok(InputState {
            name,
            raw,
            passed,
            needed: passed,
        })
    }

    fn bounds(input: &mut Self::State) -> &mut [Dim; N] {
        input.needed = input.passed;
        &mut input.needed
    }

    fn answer(input: &Self::State) -> Result<(), Error> {
        for (d, &dim) in input.needed.iter().enumerate() {
            if !is_within_reach(dim) {
                let message = format!(
                    "`bounds` gave dimension {d} of `{}` the min {} and the extent {}; stay 65536 \
                     away from the limits of i32, where Halide's bounds check overflows",
                    input.name, dim.min, dim.extent
                );
                return Err(Error::new(Status::BufferExtentsTooLarge, message));
            }
            // SAFETY: the descriptor is valid and has `N` dimensions. Only those of a buffer with
            // no memory are changed, so none comes to describe memory that is not there.
            unsafe {
                if is_query(&*input.raw) {
                    (*input.raw).dim.add(d).write(to_raw(dim));
                }
            }
        }
        Ok(())
    }

    fn value(input: &mut Self::State) -> Result<View<'_, T, N>, Error> {
        let InputState {
            name, raw, needed, ..
        } = *input;
        if needed.iter().any(|dim| dim.extent <= 0) {
            let empty = needed.map(|dim| Dim::new(dim.min, dim.extent.max(0), 0));
            return View::with_dims(&[], empty);
        }
        // SAFETY: the descriptor is valid, and the pipeline lends its elements until the stage
        // returns. `fetch` writes them only if the pipeline computed them on a device. No element
        // is read before the crop below.
        let stored: View<T, N> = unsafe {
            if (*raw).host.is_null() {
                return Err(not_on_the_host(name));
            }
            if (*raw).device != 0 {
                // Halide leaves it to a stage to download what a GPU has computed for it.
                memory::fetch(raw)?;
            }
            raw::view(raw)?
        };
        // Halide passes a whole allocation, of which it has computed only what is needed.
        let (covered, needed) = (stored.region(), needed.map(Dim::range));
        stored.cropped_to(needed.clone()).map_err(|_| {
            let message = format!(
                "`bounds` asks for {needed:?} of `{name}`, which covers {covered:?}. Pass a larger \
                 input, and let `bounds` ask no more for a part of a region than for the whole"
            );
            Error::new(Status::AccessOutOfBounds, message)
        })
    }
}

#[cold]
fn not_on_the_host(name: &str) -> Error {
    let message = format!(
        "it runs on the CPU, but `{name}` is on a device alone. Pass a view where that is a \
         `DeviceBuffer`. Where it is a GPU stage, Halide gives it host memory only if \
         `define_extern` names no device API and the extern stage's own loops are not split"
    );
    Error::new(Status::HostIsNull, message)
}
