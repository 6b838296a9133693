//! Bounds queries: what a pipeline needs of its inputs for given outputs.

use std::ptr;

use super::arguments::Arguments;
use super::descriptor::Passed;
use super::failure::{self, Circumstances};
use super::linked::Pipeline;
use super::metadata::Kind;
use super::refusal::Refusal;
use super::run::{Stopped, run};
use super::staging::{Purpose, Staging, placeholder_address};
use crate::buffer::Dim;
use crate::error::Error;
use crate::hooks::Failure;
use crate::runtime::{Status, halide_buffer_flag_device_dirty};

/// A rounded output may be rounded again. Real schedules settle at once.
const MOST_ROUNDS: usize = 4;

impl Pipeline {
    /// Leaves the answers in the descriptors.
    ///
    /// # Safety
    /// As for [`call`](Self::call), but outputs come from `Descriptor::query` and inputs from
    /// `Query::describe`. The pipeline has a bounds query.
    pub unsafe fn query<const N: usize>(&self, arguments: [Passed; N]) -> Result<(), Error> {
        let variant = self.variants.chosen(self.metadata.name)?;
        let mut vector = arguments.map(|passed| passed.address);
        // SAFETY: the caller trusts the pipeline and has matched the vector to its metadata. The
        // variant is the one for this CPU.
        answer(&mut unsafe { Arguments::new(self, variant, &mut vector, 0) })
    }
}

fn answer(arguments: &mut Arguments) -> Result<(), Error> {
    let pipeline = arguments.pipeline;
    let asked = layouts(arguments);
    settle(arguments).map_err(|stopped| match stopped {
        Stopped::Early(error) => error,
        Stopped::ByPipeline(failure) => explain(pipeline, &failure),
    })?;
    for ((argument, mut buffer), asked) in arguments.buffers().zip(&asked) {
        if !buffer.is_query() {
            continue;
        }
        let answer = buffer.layout();
        let refuse = |status, why: String| pipeline.about(argument.name, &Error::new(status, why));
        if argument.kind == Kind::Output && !covers(&answer, asked) {
            let why = format!(
                "the pipeline's constraints would cut {:?} down to {:?}. Ask for a region that meets them.",
                failure::region(asked),
                failure::region(&answer)
            );
            return Err(refuse(Status::ConstraintsMakeRequiredRegionSmaller, why));
        }
        let why = "it would need strides beyond i32; ask about a smaller output";
        let layout = allocatable(answer)
            .ok_or_else(|| refuse(Status::BufferAllocationTooLarge, why.into()))?;
        buffer.set_layout(&layout);
    }
    match refusal_of_supplied_inputs(arguments) {
        Some(failure) => Err(explain(pipeline, &failure)),
        None => Ok(()),
    }
}

fn explain(pipeline: &Pipeline, failure: &Failure) -> Error {
    let circumstances = Circumstances {
        has_bounds_query: true,
        ..Circumstances::default()
    };
    failure::explain(pipeline.metadata.name, failure, &circumstances)
}

/// For a call whose regions were refused: each buffer's layout, with the outputs enlarged to what
/// the schedule computes. `None` if it computes no more than was given, or does not say.
pub(super) fn rounded_outputs(arguments: &mut Arguments) -> Option<Vec<Vec<Dim>>> {
    if !arguments.pipeline.has_bounds_query {
        return None;
    }
    let given = layouts(arguments);
    // An output with no memory makes the call a query. The descriptors are put back afterwards.
    let outputs = Vec::from_iter(arguments.outputs().map(|(_, it)| *it.buffer));
    for (_, output) in arguments.outputs() {
        let buffer = output.buffer;
        (buffer.host, buffer.flags) = (ptr::null_mut(), 0);
        (buffer.device, buffer.device_interface) = (0, ptr::null());
    }
    let answers = settle(arguments).ok().map(|()| layouts(arguments));
    for ((_, output), original) in arguments.outputs().zip(outputs) {
        *output.buffer = original;
    }
    for ((_, mut buffer), given) in arguments.buffers().zip(&given) {
        buffer.set_layout(given);
    }

    let mut rounded = given.clone();
    for (layout, answer) in rounded.iter_mut().zip(answers?) {
        if !covers(&answer, layout) {
            return None;
        }
        for (dim, answer) in layout.iter_mut().zip(answer) {
            (dim.min, dim.extent) = (answer.min, answer.extent);
        }
    }
    (rounded != given).then_some(rounded)
}

/// Asks until the outputs no longer grow.
fn settle(arguments: &mut Arguments) -> Result<(), Stopped> {
    let given = layouts(arguments);
    for round in 1..=MOST_ROUNDS {
        let asked = layouts(arguments);
        let staging = Staging::new(arguments, Purpose::Query);
        run(arguments, staging, None)?;
        let mut has_settled = true;
        for ((argument, answer), asked) in arguments.buffers().zip(&asked) {
            let has_changed = failure::region(&answer.layout()) != failure::region(asked);
            if argument.kind != Kind::Input && has_changed {
                has_settled = false;
            }
        }
        if has_settled || round == MOST_ROUNDS {
            break;
        }
        // A boundary condition must see the input's size again, and not the last answer.
        for ((argument, mut buffer), given) in arguments.buffers().zip(&given) {
            if argument.kind == Kind::Input {
                buffer.set_layout(given);
            }
        }
    }
    Ok(())
}

/// A query does not look at the size of an input that has memory. So this has the pipeline check
/// the answers as it would in a call, with outputs that a later check is sure to refuse.
fn refusal_of_supplied_inputs(arguments: &mut Arguments) -> Option<Failure> {
    let pipeline = arguments.pipeline;
    let refuses_huge_stride = !arguments.variant.has_large_buffers()
        && arguments
            .outputs()
            .any(|(_, it)| !it.dims.is_empty() && !it.is_empty());
    // A CPU pipeline refuses an output that is dirty on a device, unless an extern stage fills it.
    let refuses_dirty_output = pipeline.offload.is_none() && !pipeline.has_extern_stages;
    let is_sure_to_stop =
        arguments.variant.has_checks && (refuses_huge_stride || refuses_dirty_output);
    let has_work = arguments.outputs().any(|(_, it)| !it.is_empty());
    if !is_sure_to_stop || !has_work || arguments.buffers().all(|(_, it)| it.is_query()) {
        return None;
    }

    let answers = layouts(arguments);
    // Supplied inputs may be read for bounds, so they must be within reach.
    let mut staging = Staging::new(arguments, Purpose::Query);
    let mut failure = staging.apply(arguments).ok().map(|()| {
        for (argument, buffer) in arguments.buffers().filter(|(_, it)| it.is_query()) {
            buffer.buffer.host = placeholder_address();
            if argument.kind != Kind::Output {
                continue;
            }
            // Halide 22 checks the strides that a generator demands before the regions. So break
            // none if the flag will do, and else the one that is least often demanded.
            if refuses_dirty_output {
                buffer.buffer.flags = halide_buffer_flag_device_dirty as u64;
            } else if let Some(outermost) = buffer.dims.last_mut() {
                outermost.stride = i32::MIN;
            }
        }
        // SAFETY: the stride or the flag stops the pipeline at its checks. Before those it reads
        // only inputs that decide bounds, and those are supplied.
        unsafe { arguments.quiet_refusal() }
    });
    // Nothing reads a descriptor's memory after this.
    for ((_, mut buffer), answer) in arguments.buffers().zip(&answers) {
        buffer.set_layout(answer);
    }
    if let Some(failure) = &mut failure {
        arguments.restore_names(failure);
    }
    // Halide checks regions before what was broken on purpose here. A refused stride does not
    // count, since a real call would stage that buffer.
    failure.filter(|it| match Status::try_from(it.code) {
        Ok(Status::AccessOutOfBounds) => true,
        Ok(Status::ConstraintViolated) => Refusal::of(it).is_none(),
        _ => false,
    })
}

fn layouts(arguments: &mut Arguments) -> Vec<Vec<Dim>> {
    arguments.buffers().map(|(_, it)| it.layout()).collect()
}

fn covers(outer: &[Dim], inner: &[Dim]) -> bool {
    let end = |dim: &Dim| i64::from(dim.min) + i64::from(dim.extent);
    let is_empty = inner.iter().any(|dim| dim.extent == 0);
    is_empty || (outer.iter().zip(inner)).all(|(a, b)| a.min <= b.min && end(a) >= end(b))
}

/// Halide proposes planar strides, and then overwrites those that the generator constrains. For
/// interleaved pixels that makes rows overlap, so the free strides are moved out of the way.
/// `None` if one would then not fit `i32`.
fn allocatable(mut proposed: Vec<Dim>) -> Option<Vec<Dim>> {
    for dim in &mut proposed {
        dim.extent = dim.extent.max(0);
    }
    // A stride that is still the planar one is taken to be unconstrained.
    let mut is_free = Vec::new();
    let mut planar_stride = 1i32;
    for (d, dim) in proposed.iter().enumerate() {
        let holds_channels = dim.stride == 1 && proposed[0].stride > 1;
        is_free.push(d > 0 && dim.stride == planar_stride && !holds_channels);
        planar_stride = planar_stride.wrapping_mul(dim.extent);
    }

    // Innermost first. A stride that has overflowed is negative, and counts as large.
    let mut order = Vec::from_iter(0..proposed.len());
    order.sort_by_key(|&d| proposed[d].stride as u32);
    if nested(&proposed, &order).as_ref() == Some(&proposed) {
        return Some(proposed);
    }
    // Constrained dimensions go inside free ones, and each group is in the order of its strides.
    // Of two with one stride the later is the channels, and goes inside. The sorts are stable.
    order.reverse();
    order.sort_by_key(|&d| proposed[d].stride as u32);
    order.sort_by_key(|&d| is_free[d]);
    nested(&proposed, &order)
}

/// `layout`, with each stride in `order` raised until it steps over the ones before.
fn nested(layout: &[Dim], order: &[usize]) -> Option<Vec<Dim>> {
    let (mut layout, mut span) = (layout.to_vec(), 1i64);
    for &d in order {
        let dim = &mut layout[d];
        if dim.extent > 1 {
            dim.stride = i32::try_from(span.max(dim.stride.into())).ok()?;
            span = i64::from(dim.stride) * i64::from(dim.extent);
        }
    }
    Some(layout)
}
