//! An extern stage's output: a private buffer, which is copied to the pipeline's afterwards.
//!
//! Safe code cannot have the pipeline's own memory. That is uninitialised, parallel tiles overlap
//! in it, and an `async` stage recomputes rows while its consumer reads them. The private buffer
//! may also be larger, so Halide never has to learn that `bounds` enlarged an output.

use std::ops::Range;

use super::arguments::StageArgument;
use super::requests::{self, Claim};
use crate::buffer::describe::is_query;
use crate::buffer::{Buffer, Dim, ViewMut, compact};
use crate::device::memory;
use crate::element::Element;
use crate::error::Error;
use crate::pipeline::raw;
use crate::runtime::{Status, halide_buffer_t};

#[doc(hidden)]
pub struct OutputState<T: Element, const N: usize> {
    name: &'static str,
    /// The pipeline's descriptor. It is valid, has `N` dimensions, and outlives this.
    raw: *mut halide_buffer_t,
    is_query: bool,
    /// The descriptor's layout, which may reach outside the memory.
    passed: [Dim; N],
    /// The part of `passed` that the pipeline wants, and has memory for.
    wanted: [Dim; N],
    /// `wanted`, as `bounds` enlarged it.
    computed: [Dim; N],
    /// What `bounds` works on.
    scratch: [Dim; N],
    claim: Option<Claim>,
    buffer: Option<Buffer<T, N>>,
}

impl<T: Element, const N: usize> StageArgument for ViewMut<'_, T, N> {
    type Raw = *mut halide_buffer_t;
    type State = OutputState<T, N>;
    type Bounds<'a> = &'a mut [Dim; N];
    type Value<'a> = ViewMut<'a, T, N>;

    unsafe fn begin(raw: Self::Raw, name: &'static str) -> Result<Self::State, Error> {
        // SAFETY: a pipeline passes valid descriptors.
        let (passed, descriptor) = unsafe { (raw::dims::<T, N>(raw)?, *raw) };
        // A real call can lack all memory too, but only a query has no strides.
        let is_query = is_query(&descriptor) && passed.iter().all(|dim| dim.stride == 0);
        let mut wanted = passed;
        let mut claim = None;
        if !is_query {
            if descriptor.host.is_null() {
                return Err(not_on_the_host(name, descriptor.device != 0));
            }
            let buffer_id = requests::buffer_id(descriptor.host, &passed, size_of::<T>());
            claim = requests::claim(name, buffer_id, &passed.map(Dim::range))?;
        }
        if let Some(claim) = &claim {
            for (dim, requested) in wanted.iter_mut().zip(claim.region()) {
                *dim = intersect(*dim, requested);
            }
        }
        Ok(OutputState {
            name,
            raw,
            is_query,
            passed,
            wanted,
            computed: wanted,
            scratch: wanted,
            claim,
            buffer: None,
        })
    }

    fn is_query(output: &Self::State) -> bool {
        output.is_query
    }

    fn is_unwanted(output: &Self::State) -> bool {
        !output.is_query && output.wanted.iter().any(|dim| dim.extent <= 0)
    }

    fn bounds(output: &mut Self::State) -> &mut [Dim; N] {
        output.scratch = output.computed;
        &mut output.scratch
    }

    fn grow(output: &mut Self::State) -> Result<bool, Error> {
        for (d, (dim, offered)) in output.computed.iter_mut().zip(output.scratch).enumerate() {
            if offered.min > dim.min || offered.range().end < dim.range().end {
                let message = format!(
                    "`bounds` shrank dimension {d} of `{}`; an output may only grow",
                    output.name
                );
                return Err(Error::new(Status::AccessOutOfBounds, message));
            }
            (dim.min, dim.extent) = (offered.min, offered.extent);
        }
        if output.computed == output.wanted {
            return Ok(false);
        }
        // Inputs exist only for the enlarged whole that this is a part of. A part that now reaches
        // past its end is moved back inside, as Halide would do. It still covers what is wanted.
        let whole = match &output.claim {
            Some(claim) => Some(claim.enlarged().to_vec()),
            None => requests::enclosing(output.name, &output.wanted.map(Dim::range)),
        };
        for (dim, whole) in output.computed.iter_mut().zip(whole.unwrap_or_default()) {
            let overhang = dim.range().end.saturating_sub(whole.end).max(0);
            dim.min = dim.min.saturating_sub(overhang);
        }
        Ok(true)
    }

    fn answer(output: &Self::State) -> Result<(), Error> {
        let (region, enlarged) = (
            output.wanted.map(Dim::range),
            output.computed.map(Dim::range),
        );
        requests::record(output.name, output.raw.addr(), &region, &enlarged);
        Ok(())
    }

    fn value(output: &mut Self::State) -> Result<ViewMut<'_, T, N>, Error> {
        let mut dims = output.computed;
        compact(&mut dims)?;
        Ok(output.buffer.insert(Buffer::with_dims(dims)?).view_mut())
    }

    fn finish(output: &Self::State) -> Result<(), Error> {
        let Some(buffer) = &output.buffer else {
            return Ok(());
        };
        let result = buffer.view().cropped_to(output.wanted.map(Dim::range))?;
        let start = distance(&output.passed, output.wanted.map(|dim| dim.min));
        let _only_writer = output.claim.as_ref().map(Claim::lock);
        // SAFETY: the pipeline has memory for all of `wanted`, though not always for the element
        // that `host` points to, hence the wrapping. The lock keeps overlapping tiles out, and the
        // copy only writes. Where a consumer reads meanwhile, Halide is having the elements
        // computed a second time, to the same values.
        unsafe {
            let origin = raw::host::<T>(output.raw)?.wrapping_offset(start);
            ViewMut::from_raw_parts(origin, output.wanted)?.copy_from(&result)?;
        }
        // SAFETY: the descriptor is valid. If all of it is wanted, all of it is in memory.
        unsafe { memory::after_host_write(output.raw, output.wanted == output.passed) }
    }
}

/// The elements from the mins of `dims` to `coordinates`, which may lie far outside.
fn distance<const N: usize>(dims: &[Dim; N], coordinates: [i32; N]) -> isize {
    let mut elements = 0isize;
    for (dim, coordinate) in dims.iter().zip(coordinates) {
        let steps = (coordinate as isize).wrapping_sub(dim.min as isize);
        elements = elements.wrapping_add(steps.wrapping_mul(dim.stride as isize));
    }
    elements
}

fn intersect(dim: Dim, range: &Range<i32>) -> Dim {
    let start = dim.min.max(range.start);
    let end = dim.range().end.min(range.end);
    Dim::new(start, end.saturating_sub(start).max(0), dim.stride)
}

#[cold]
fn not_on_the_host(name: &str, is_on_a_device: bool) -> Error {
    let message = if is_on_a_device {
        format!(
            "it runs on the CPU, but `{name}` is on a device alone. Name no device API in \
             `define_extern`, and pass no `DeviceBuffer` as this output"
        )
    } else {
        format!(
            "it runs on the CPU, but Halide gives `{name}` no memory, because the stage's own \
             loops are split and only GPU stages read it. Do not split them"
        )
    };
    Error::new(Status::HostIsNull, message)
}
