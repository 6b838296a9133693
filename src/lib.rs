//! Halide's runtime bindings, and safe, typed calls to ahead-of-time pipelines.

mod buffer;
pub mod control;
mod device;
mod element;
mod error;
mod hooks;
mod interop;
mod pipeline;
mod retained;
pub mod runtime;
mod status;

pub use buffer::{Buffer, Dim, Refused, Storage, StorageMut, Strided, View, ViewMut, marker};
pub use device::{Device, DeviceBuffer};
pub use element::{Element, ElementType};
pub use error::Error;
#[cfg(feature = "half")]
pub use half;
#[doc(hidden)]
pub use pipeline::generated;
pub use pipeline::{Input, Output, Query, metadata, raw};
pub use runtime::Status;
pub use status::UnknownStatus;

/// Generated code's name for this crate. Older compilers refuse `use $crate as name`.
#[doc(hidden)]
pub mod __root {
    pub use crate::*;
}
