//! What the build knows of a pipeline.

use super::metadata::Metadata;
use super::variants::Variants;
use crate::device::Device;
use crate::error::Error;
use crate::hooks::{EntryPoints, Interruptible, Uses};

/// A linked pipeline.
#[doc(hidden)]
pub struct Pipeline {
    pub metadata: &'static Metadata,
    pub variants: &'static Variants,
    pub runtime: &'static EntryPoints,
    pub uses: Uses,
    pub interruptible: Interruptible,
    /// `None` if it knows nothing of devices.
    pub offload: Option<&'static Offload>,
    /// Whether every variant computes offsets in 64 bits.
    pub large_buffers: bool,
    /// Whether it is known to refuse every read from an empty input.
    pub checks_empty_inputs: bool,
    /// Whether it is known to write every element of its outputs, and to read none before.
    pub fills_outputs: bool,
    /// True too where that is not known.
    pub has_extern_stages: bool,
    pub has_bounds_query: bool,
}

/// How a pipeline uses devices.
#[doc(hidden)]
pub struct Offload {
    /// Empty if it has no stage on any, but was built to cope with buffers that are on one.
    pub devices: &'static [Device],
    /// Whether it may copy a buffer back from a device before it ends.
    pub downloads: bool,
}

impl Pipeline {
    pub(super) fn devices(&self) -> &'static [Device] {
        self.offload.map_or(&[], |offload| offload.devices)
    }

    /// `error`, with the pipeline and its `argument` named.
    #[cold]
    pub(super) fn about(&self, argument: &str, error: &Error) -> Error {
        let message = format!("{}: `{argument}`: {error}", self.metadata.name);
        Error::with_code(error.code(), message)
    }
}
