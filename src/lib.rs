//! Halide's runtime bindings, and safe, typed calls to ahead-of-time pipelines.

mod buffer;
mod element;
mod error;
mod interop;
pub mod runtime;
mod status;

pub use buffer::{Buffer, Dim, Refused, Storage, StorageMut, Strided, View, ViewMut, marker};
pub use element::{Element, ElementType};
pub use error::Error;
#[cfg(feature = "half")]
pub use half;
pub use runtime::Status;
pub use status::UnknownStatus;
