//! Halide's runtime bindings, and safe, typed calls to ahead-of-time pipelines.

mod error;
pub mod runtime;
mod status;

pub use error::Error;
pub use runtime::Status;
pub use status::UnknownStatus;
