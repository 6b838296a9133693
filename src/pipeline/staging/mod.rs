//! The one path for a buffer that a pipeline or a device cannot take as it lies: a copy, in kept
//! memory, in a layout that it can take.

mod buffer;
mod buffers;
mod copy;
mod strides;

pub(super) use buffer::{Purpose, placeholder_address};
pub(super) use buffers::Staging;
