//! Turns a code and Halide's messages into an error that says what to do.

use std::ops::Range;

use super::refusal::Refusal;
use crate::buffer::Dim;
use crate::error::Error;
use crate::hooks::Failure;
use crate::runtime::Status;

pub(super) const DOWNLOAD_IT: &str = "Download the `DeviceBuffer`, and pass a view or `Buffer`";

/// What decides which advice is true.
#[derive(Default)]
pub(super) struct Circumstances<'a> {
    pub has_bounds_query: bool,
    pub has_device_buffers: bool,
    /// Whether a layout would have been copied, had that helped.
    pub is_staged: bool,
    /// An output that is smaller than what the schedule computes, and what that is.
    pub rounded: Option<(&'a str, &'a [Dim])>,
}

#[cold]
pub(super) fn explain(name: &str, failure: &Failure, circumstances: &Circumstances) -> Error {
    let remedy = remedy(name, failure, circumstances).map(|remedy| format!(". {remedy}."));
    let message = format!("{name}: {}{}", failure.cause(), remedy.unwrap_or_default());
    failure.to_error(message)
}

fn remedy(name: &str, failure: &Failure, circumstances: &Circumstances) -> Option<String> {
    const GUARD: &str = "schedule with `TailStrategy::GuardWithIf`";
    const BOUNDARY: &str = "give the generator a boundary condition";

    let cause = failure.cause();
    let is_input = cause.starts_with("Input buffer");
    let is_output = cause.starts_with("Output buffer");
    let rounding = circumstances.rounded.map(|(output, layout)| {
        format!(
            "The schedule computes {:?} for an `{output}` of this size",
            region(layout)
        )
    });
    Some(match (Status::try_from(failure.code).ok()?, rounding) {
        (Status::AccessOutOfBounds, Some(rounding)) if is_input => format!(
            "{rounding}. Pass a larger output and inputs for it, or {GUARD}, or {BOUNDARY} and call \
             `{name}::realize`"
        ),
        (Status::AccessOutOfBounds | Status::ConstraintViolated, Some(rounding)) => {
            format!("{rounding}. Pass one as large, or call `{name}::realize`, or {GUARD}")
        }
        (Status::AccessOutOfBounds, _) if is_input && circumstances.has_bounds_query => format!(
            "Pass an input that covers what `{name}::bounds` asks for, or a smaller output, or {BOUNDARY}"
        ),
        (Status::AccessOutOfBounds, _) if is_input => format!(
            "Pass an input that covers that, or {BOUNDARY}. If the output is narrower than a vector \
             or a tile, {GUARD}"
        ),
        (Status::AccessOutOfBounds, _) if is_output => {
            format!("Pass an output that covers that, or {GUARD}")
        }
        (Status::OutOfMemory | Status::DeviceMallocFailed, _) => "Work in smaller tiles".to_owned(),
        (Status::HostIsNull | Status::CopyToHostFailed, _) if circumstances.has_device_buffers => {
            format!("A stage needs it on the CPU. {DOWNLOAD_IT}")
        }
        _ => return layout_remedy(&Refusal::of(failure)?, circumstances),
    })
}

fn layout_remedy(refusal: &Refusal, circumstances: &Circumstances) -> Option<String> {
    let Refusal::Stride { of, required, .. } = refusal else {
        return Some("Copy it into a `Buffer`, which is aligned to 128 bytes".to_owned());
    };
    let (buffer, d) = (of.buffer, of.dimension);
    let change = if circumstances.has_device_buffers {
        "a `DeviceBuffer` is never copied, so upload one that has it"
    } else if circumstances.is_staged {
        "no layout of its extents meets that and its other constraints, so check its extents, such as the number of channels"
    } else {
        "convert it with `copy_from`"
    };
    Some(format!(
        "`{buffer}` must have a stride of {required} in dimension {d}: {change}, or let the \
         generator take any stride with `dim({d}).set_stride(Expr())`"
    ))
}

/// The coordinates that a layout covers.
pub(super) fn region(layout: &[Dim]) -> Vec<Range<i32>> {
    layout.iter().map(|dim| dim.range()).collect()
}
