//! Halide's runtime bindings, and safe, typed calls to ahead-of-time pipelines.
//!
//! In `build.rs`, `halide-sys-build` turns generators or archives into functions. The macro
//! [`include_pipelines!`] brings them in, here as `mod pipelines`, and they take views and buffers:
//!
//! ```
//! # // A doctest has no build script, so this has the signature of a generated function.
//! # mod pipelines {
//! #     use halide_sys::{Error, Input, Output};
//! #     pub fn blur(_: &impl Input<u8, 2>, _: i32, _: &mut impl Output<u8, 2>) -> Result<(), Error> {
//! #         Ok(())
//! #     }
//! # }
//! use halide_sys::{Buffer, View};
//!
//! # /*
//! mod pipelines {
//!     halide_sys::include_pipelines!(unsafe);
//! }
//! # */
//!
//! let (width, height) = (640, 480);
//! let pixels = vec![128u8; width * height];
//! let input = View::new(&pixels, [width, height])?;
//! let mut output = Buffer::<u8, 2>::new([width, height])?;
//! pipelines::blur(&input, 3, &mut output)?;
//! let blurred: Vec<u8> = output.into_vec();
//! # Ok::<(), halide_sys::Error>(())
//! ```
//!
//! | For | See |
//! |---|---|
//! | Pixels in any layout | [`View`], [`ViewMut`] and [`Buffer`], whose methods are on [`Strided`] |
//! | Failures | [`Error`], [`Status`] |
//! | Sizing an input | [`Query`] |
//! | GPUs | [`Device`], [`DeviceBuffer`] |
//! | Stages written in Rust | [`extern_stage!`] |
//! | Threads, memory, the cache, the profiler, `print` | [`control`] |
//! | Hand-declared pipelines, and the C interface | [`raw`], [`runtime`] |
//!
//! Dimension 0 comes first, as in Halide: `[x, y, c]`.
//!
//! The features `image` and `ndarray` add conversions for those crates' types, `half` adds 16-bit
//! floats, and with `rayon` a call from a rayon pool runs its loops there.

#![cfg_attr(docsrs, feature(doc_cfg))]

mod buffer;
pub mod control;
mod device;
mod element;
mod error;
mod hooks;
mod interop;
mod memory;
mod pipeline;
pub mod runtime;
mod schedule;
mod status;
#[cfg(target_family = "wasm")]
mod wasm;

pub use buffer::{
    Buffer, Dim, Iter, IterMut, Refused, Storage, StorageMut, Strided, View, ViewMut, marker,
};
pub use device::{Device, DeviceBuffer};
pub use element::{Element, ElementType};
pub use error::Error;
#[cfg(feature = "half")]
#[cfg_attr(docsrs, doc(cfg(feature = "half")))]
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
