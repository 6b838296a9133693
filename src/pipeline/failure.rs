//! Turns a code and Halide's messages into an error that says what to do.

use crate::hooks::Failure;
use crate::{Error, Status};

pub(super) const DOWNLOAD_IT: &str = "Download the `DeviceBuffer`, and pass a view or `Buffer`";

/// A pipeline's complaint about a stride.
pub(super) struct StrideConstraint<'a> {
    pub buffer: &'a str,
    pub dimension: usize,
    pub given: i32,
    pub required: i32,
}

impl<'a> StrideConstraint<'a> {
    /// Reads `Constraint violated: input.stride.0 (3) == 1 (1)`.
    pub fn of(failure: &'a Failure) -> Option<Self> {
        if failure.code != Status::ConstraintViolated as i32 {
            return None;
        }
        let complaint = failure
            .messages
            .first()?
            .strip_prefix("Constraint violated: ")?;
        let (left, right) = complaint.split_once(") == ")?;
        let (buffer, left) = left.rsplit_once(".stride.")?;
        let (dimension, given) = left.split_once(" (")?;
        let (_, required) = right.strip_suffix(')')?.rsplit_once('(')?;
        Some(Self {
            buffer,
            dimension: dimension.parse().ok()?,
            given: given.parse().ok()?,
            required: required.parse().ok()?,
        })
    }

    fn remedy(&self) -> String {
        let Self {
            buffer,
            dimension,
            required,
            ..
        } = self;
        let layout = match (dimension, required) {
            (0, 1) => "planar pixels, with x innermost (`Buffer::new`)".into(),
            (0, _) => format!("interleaved pixels of {required} channels (`Buffer::interleaved`)"),
            (2, 1) => "interleaved pixels (`Buffer::interleaved`)".into(),
            _ => format!("a stride of {required} in dimension {dimension} (`Buffer::with_dims`)"),
        };
        format!(
            "`{buffer}` must have {layout}: convert it with `copy_from`, or let the generator \
             take any stride with `dim({dimension}).set_stride(Expr())`"
        )
    }
}

#[cold]
pub(crate) fn explain(name: &str, failure: &Failure) -> Error {
    let status = Status::try_from(failure.code).ok();
    let cause = failure.cause();
    let remedy = match status {
        Some(Status::AccessOutOfBounds) if cause.starts_with("Input buffer") => Some(format!(
            "Pass an input that covers what `{name}::bounds` asks for, or a smaller output, or \
             give the generator a boundary condition"
        )),
        Some(Status::AccessOutOfBounds) if cause.starts_with("Output buffer") => Some(format!(
            "Pass an output as large as `{name}::bounds` rounds it to, or schedule with \
             `TailStrategy::GuardWithIf`"
        )),
        Some(Status::UnalignedHostPtr) => {
            Some("Copy it into a `Buffer`, which is aligned to 128 bytes".into())
        }
        Some(Status::OutOfMemory | Status::DeviceMallocFailed) => {
            Some("Work in smaller tiles".into())
        }
        _ => StrideConstraint::of(failure).map(|constraint| constraint.remedy()),
    };
    let remedy = remedy.map_or(String::new(), |remedy| format!(". {remedy}."));
    Error::with_code(failure.code, format!("{name}: {cause}{remedy}"))
}

/// Like [`explain`], for a call in which a buffer had no host memory.
#[cold]
pub(super) fn explain_with_device_buffers(name: &str, failure: &Failure) -> Error {
    match Status::try_from(failure.code) {
        Ok(Status::HostIsNull | Status::CopyToHostFailed) => {
            let cause = failure.cause();
            let message = format!("{name}: {cause}. A stage needs it on the CPU. {DOWNLOAD_IT}.");
            Error::with_code(failure.code, message)
        }
        _ => explain(name, failure),
    }
}
