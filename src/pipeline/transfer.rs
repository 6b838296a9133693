//! What a call does for a pipeline that may move its buffers to a device: the dirty flags, the
//! copy back and the device memory.

use std::ffi::c_int;

use super::call::Arguments;
use super::descriptor::AnyDescriptor;
use super::metadata::{Argument, Kind};
use super::prepare;
use super::stand_in::StandIn;
use crate::buffer::{Footprint, check_disjoint, compact, count, is_dense};
use crate::device::memory::{self, HOST_DIRTY};
use crate::device::{Device, FlatCopies, Session};
use crate::hooks::{self, Failure};
use crate::runtime::halide_buffer_t;
use crate::{Dim, ElementType, Error, Status};

/// A back end copies no more dimensions than this.
const MOST_DIMENSIONS: usize = 16;

/// A buffer that spans more than this many times its elements loses its gaps on the way.
const MOST_WASTE: usize = 4;

/// How a pipeline uses devices.
#[doc(hidden)]
pub struct Offload {
    /// Empty if it has no stage on any, but was built to cope with buffers that are on one.
    pub devices: &'static [Device],
    /// Whether it is known to write every element of its outputs, and to read none before.
    pub fills_outputs: bool,
    /// A texture can have no gaps.
    pub has_textures: bool,
}

/// Runs the pipeline, and leaves the descriptors as it found them, but for a query's answers.
pub(super) fn run(
    arguments: &mut Arguments,
    offload: &Offload,
) -> Result<Result<(), Failure>, Error> {
    let name = arguments.pipeline.metadata.name;
    let named = |error: Error| Error::with_code(error.code(), format!("{name}: {error}"));
    let session = Session::begin(offload.devices).map_err(named)?;

    // A pipeline may insist on the strides that made a tile wasteful, and says so before it starts.
    let mut may_shrink = true;
    loop {
        let mut lent = Lent::default();
        let outcome = lent.lend(arguments, offload, may_shrink).map(|()| {
            let outcome = lent.run(arguments);
            if outcome.is_err() {
                // A part of a copy may be queued, and the host memory is only borrowed.
                session.wait();
            }
            outcome
        });
        let has_shrunk = lent.has_shrunk;
        lent.take_back(matches!(outcome, Ok(Ok(()))));
        match outcome.map_err(named)? {
            Err(failure) if has_shrunk && failure.code == Status::ConstraintViolated as c_int => {
                may_shrink = false;
            }
            outcome => return Ok(outcome),
        }
    }
}

/// The host buffers of one attempt.
#[derive(Default)]
struct Lent {
    buffers: Vec<HostBuffer>,
    flat_copies: Vec<FlatCopies>,
    has_shrunk: bool,
}

struct HostBuffer {
    descriptor: *mut halide_buffer_t,
    is_output: bool,
    host: *mut u8,
    layout: Vec<Dim>,
    stand_in: Option<StandIn>,
}

impl Lent {
    fn lend(
        &mut self,
        arguments: &mut Arguments,
        offload: &Offload,
        may_shrink: bool,
    ) -> Result<(), Error> {
        let (pipeline, descriptors) = (arguments.pipeline, arguments.descriptors());
        for ((argument, mut buffer), descriptor) in arguments.buffers().zip(descriptors) {
            if buffer.buffer.host.is_null() {
                continue;
            }
            let is_empty = buffer.is_empty();
            for dim in (buffer.dims.iter_mut()).filter(|dim| is_empty || dim.extent == 1) {
                dim.stride = dim.stride.max(0);
            }
            let (host, layout) = (buffer.buffer.host, buffer.layout());
            let mut stand_in = None;
            if !offload.devices.is_empty() && needs_stand_in(argument, &layout) {
                let len = Footprint::of(&layout).len;
                let most_waste = if offload.has_textures { 1 } else { MOST_WASTE };
                let shrinks = may_shrink && len.div_ceil(most_waste) > count(&layout);
                self.has_shrunk |= shrinks;
                let fit = layout_for_device(&layout, shrinks)?;
                // Only a view that overlaps itself can grow.
                if !pipeline.large_buffers && !prepare::offsets_fit(fit.iter().copied()) {
                    let why = format!("`{}`: {}", argument.name, prepare::too_far(&layout));
                    return Err(Error::new(Status::BufferAllocationTooLarge, why));
                }
                stand_in = Some(StandIn::replace(&mut buffer, argument, fit)?);
                // SAFETY: the copy runs forwards and owns its gaps, until `take_back` drops this.
                self.flat_copies
                    .push(unsafe { FlatCopies::allow(descriptor) });
            }
            let is_output = argument.kind == Kind::Output;
            if !(is_output && offload.fills_outputs) {
                buffer.buffer.flags = HOST_DIRTY;
            }
            self.buffers.push(HostBuffer {
                descriptor,
                is_output,
                host,
                layout,
                stand_in,
            });
        }
        Ok(())
    }

    fn run(&self, arguments: &mut Arguments) -> Result<(), Failure> {
        let (pipeline, size) = (arguments.pipeline, arguments.size);
        hooks::run_using(pipeline.runtime, pipeline.uses, size, || {
            // SAFETY: the buffers are prepared, and now fit for a device too.
            let mut code = unsafe { arguments.enter() };
            for buffer in self.buffers.iter().filter(|buffer| buffer.is_output) {
                if code == 0 {
                    // SAFETY: the descriptor is valid, and the call may write an output.
                    code = unsafe { memory::copy_to_host(buffer.descriptor) };
                }
            }
            for buffer in &self.buffers {
                // SAFETY: it came with no device memory, so any that it has is the call's.
                let freed = unsafe { memory::free(buffer.descriptor) };
                code = if code == 0 { freed } else { code };
            }
            code
        })
    }

    fn take_back(self, has_succeeded: bool) {
        for lent in self.buffers {
            // SAFETY: it is one of the call's descriptors, and the pipeline has returned.
            let mut buffer = unsafe { AnyDescriptor::new(lent.descriptor) };
            buffer.set_layout(&lent.layout);
            let buffer = buffer.buffer;
            buffer.host = lent.host;
            // Memory that the driver would not free is given up.
            (buffer.device, buffer.device_interface, buffer.flags) = (0, std::ptr::null(), 0);
            if let Some(stand_in) = lent.stand_in.filter(|_| has_succeeded) {
                stand_in.write_back();
            }
        }
    }
}

/// A device takes no negative stride, needs a transfer for each gap, and may give any byte for a
/// `bool`.
fn needs_stand_in(argument: &Argument, layout: &[Dim]) -> bool {
    let gives_bools = argument.kind == Kind::Output && argument.element == ElementType::Bool;
    count(layout) > 0 && (!is_dense(layout) || gives_bools || layout.len() > MOST_DIMENSIONS)
}

/// The same strides running forwards, since the pipeline may constrain them, unless it `shrinks`.
/// Strides that are never stepped, or are 0, stay.
fn layout_for_device(given: &[Dim], shrinks: bool) -> Result<Vec<Dim>, Error> {
    let mut layout = given.to_vec();
    let is_idle = |dim: &Dim| dim.extent == 1 || dim.stride == 0;
    for dim in layout.iter_mut().filter(|dim| is_idle(dim)) {
        dim.extent = 1;
    }
    if shrinks || check_disjoint(&layout).is_err() {
        compact(&mut layout)?;
    }
    let fit = |(new, given): (&Dim, &Dim)| match is_idle(given) {
        true => *given,
        false => Dim::new(new.min, new.extent, new.stride.saturating_abs()),
    };
    Ok(layout.iter().zip(given).map(fit).collect())
}
