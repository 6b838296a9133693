//! Fakes for what no machine here has. They keep memory and move bytes, and run no kernel.
//!
//! [`cuda`] and `webgpu` are drivers, under Halide's real back ends. [`queued`] takes the place of
//! the Metal and Direct3D 12 back ends themselves, which do not build on Linux.

pub mod cuda;
pub mod queued;
#[cfg(from_halide_19)]
pub mod webgpu;
