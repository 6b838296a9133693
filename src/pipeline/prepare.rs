//! Makes buffers fit for a pipeline, where Halide would crash on them or refuse them needlessly.
//!
//! Without `large_buffers` a pipeline computes `x * stride + y * stride - base` in 32 bits and
//! checks none of it, so a valid buffer far from the origin can send it anywhere.

use std::cell::UnsafeCell;

use super::call::Arguments;
use super::descriptor::AnyDescriptor;
use super::failure::{self, StrideConstraint};
use super::metadata::{Argument, Kind};
use super::stand_in::StandIn;
use super::transfer::Offload;
use crate::buffer::compact;
use crate::buffer::describe::from_raw;
use crate::hooks::Failure;
use crate::runtime::halide_dimension_t;
use crate::{Dim, Error, Status};

/// A buffer whose [`size_bound`] is below this needs nothing from this module.
pub(super) const PLAINLY_FITS: u64 = 1 << 30;

/// Leaves room for a stencil or a rounded-up loop: Halide's bounds check itself overflows at the
/// ends of `i32`.
const FARTHEST_COORDINATE: u64 = (1 << 31) - (1 << 16);

/// At least any coordinate or offset of the layout. Huge if the layout is empty.
#[inline]
pub(super) fn size_bound(dims: &[halide_dimension_t]) -> u64 {
    dims.iter().fold(0u64, |sum, dim| {
        let last = u64::from(dim.min.unsigned_abs()) + u64::from(dim.extent.wrapping_sub(1) as u32);
        sum.saturating_add((last + 1) * u64::from(dim.stride.unsigned_abs() | 1))
    })
}

/// Brings every buffer within the pipeline's reach, and returns the copies that this took.
pub(super) fn buffers(arguments: &mut Arguments) -> Result<Vec<StandIn>, Error> {
    let pipeline = arguments.pipeline;
    let mut copies = Vec::new();
    for (argument, mut buffer) in arguments.buffers() {
        let refuse = |code, why: &str| {
            let name = pipeline.metadata.name;
            Error::with_code(code, format!("{name}: `{}`: {why}", argument.name))
        };
        if let Some(d) = (buffer.dims.iter()).position(|&dim| !is_within_reach(from_raw(dim))) {
            let why = format!(
                "dimension {d} comes within 65536 of the limit of i32, where Halide's bounds \
                 check overflows. Move the buffers nearer to 0 with `translate`."
            );
            return Err(refuse(Status::BufferExtentsTooLarge as i32, &why));
        }
        if let Some((status, why)) = misplaced(&buffer, pipeline.offload) {
            return Err(refuse(status as i32, &why));
        }
        if buffer.is_query() {
            continue;
        }
        if buffer.is_empty() && argument.kind != Kind::Output && !pipeline.checks_empty_inputs {
            let why = "it is empty, and a pipeline from before Halide 19 may read outside it. \
                Pass at least one element, or use a newer Halide.";
            return Err(refuse(Status::AccessOutOfBounds as i32, why));
        }
        if buffer.is_empty() && !buffer.buffer.host.is_null() {
            buffer.buffer.host = nowhere();
        }
        if !pipeline.large_buffers && !offsets_fit(buffer.each_dim()) {
            clear_idle_strides(&mut buffer);
            if !offsets_fit(buffer.each_dim()) {
                let copy = compacted(&mut buffer, argument);
                copies.push(copy.map_err(|error| refuse(error.code(), error.message()))?);
            }
        }
    }
    Ok(copies)
}

/// Why a device buffer is of no use to the pipeline, if so.
fn misplaced(buffer: &AnyDescriptor, offload: Option<&Offload>) -> Option<(Status, String)> {
    let interface = buffer.buffer.device_interface;
    let devices = offload.map_or(&[][..], |offload| offload.devices);
    if interface.is_null() || devices.iter().any(|it| it.interface() == interface) {
        return None;
    }
    Some(match devices.first() {
        None => (
            Status::DeviceDirtyWithNoDeviceSupport,
            format!(
                "the pipeline runs on the CPU alone. {}.",
                failure::DOWNLOAD_IT
            ),
        ),
        Some(device) => (
            Status::IncompatibleDeviceInterface,
            format!(
                "it is on another back end than the pipeline's, {device}. {}.",
                failure::DOWNLOAD_IT
            ),
        ),
    })
}

/// A stride that is never stepped cannot matter, but pipelines check it all the same, and say
/// only in their message what they want. Gives them that, if it is all that was wrong.
pub(super) fn meet_idle_stride(arguments: &mut Arguments, failure: &Failure) -> bool {
    let Some(wanted) = StrideConstraint::of(failure) else {
        return false;
    };
    let named = (arguments.buffers()).find(|(argument, _)| argument.name == wanted.buffer);
    named.is_some_and(|(_, buffer)| {
        let is_empty = buffer.is_empty();
        (buffer.dims.get_mut(wanted.dimension))
            .filter(|dim| (is_empty || dim.extent == 1) && dim.stride == wanted.given)
            .map(|dim| dim.stride = wanted.required)
            .is_some()
    })
}

/// A tile keeps the strides of its whole image, which may be all that puts it out of reach.
fn compacted(buffer: &mut AnyDescriptor, argument: &'static Argument) -> Result<StandIn, Error> {
    let mut layout = buffer.layout();
    let is_compact = compact(&mut layout).is_ok();
    for dim in layout.iter_mut().filter(|dim| dim.extent == 1) {
        dim.stride = 0;
    }
    if !is_compact || !offsets_fit(layout.iter().copied()) || buffer.buffer.host.is_null() {
        let why = too_far(&layout);
        return Err(Error::new(Status::BufferAllocationTooLarge, why));
    }
    StandIn::replace(buffer, argument, layout)
}

pub(super) fn too_far(layout: &[Dim]) -> String {
    let region: Vec<_> = layout.iter().map(|dim| dim.range()).collect();
    format!(
        "the region {region:?} is too large or too far from 0 for 32-bit offsets. Build the \
         pipeline with the feature `large_buffers`, or use smaller tiles, or move the buffers \
         nearer to 0 with `translate`."
    )
}

/// In whatever order the pipeline adds up an offset, each dimension brings no more than its
/// farthest coordinate, or its own length, times its stride.
pub(super) fn offsets_fit(mut dims: impl Iterator<Item = Dim> + Clone) -> bool {
    const MOST: u64 = i32::MAX as u64;
    let stride = |dim: Dim| u64::from(dim.stride.unsigned_abs());
    let reach = |dim| farthest(dim).max((dim.extent - 1).max(0) as u64) * stride(dim);
    dims.clone().map(reach).fold(0, u64::saturating_add) <= MOST
        // Halide's own check.
        && dims.all(|dim| dim.extent as u64 * stride(dim) <= MOST)
}

pub(super) fn is_within_reach(dim: Dim) -> bool {
    farthest(dim) <= FARTHEST_COORDINATE
}

fn farthest(dim: Dim) -> u64 {
    let min = i64::from(dim.min);
    (min.unsigned_abs()).max((min + i64::from(dim.extent) - 1).unsigned_abs())
}

fn clear_idle_strides(buffer: &mut AnyDescriptor) {
    let is_empty = buffer.is_empty();
    for dim in buffer
        .dims
        .iter_mut()
        .filter(|dim| is_empty || dim.extent == 1)
    {
        dim.stride = 0;
    }
}

/// An address for empty buffers that meets any alignment that a pipeline is likely to declare.
fn nowhere() -> *mut u8 {
    #[repr(align(4096))]
    struct Page(UnsafeCell<[u8; 4096]>);
    // SAFETY: Rust never reads or writes it.
    unsafe impl Sync for Page {}
    static PAGE: Page = Page(UnsafeCell::new([0; 4096]));
    PAGE.0.get().cast()
}
