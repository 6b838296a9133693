//! Turns Halide generators and archives into typed Rust functions, from `build.rs`.
//!
//! ```no_run
//! use halide_sys_build::{Build, Generator};
//!
//! fn main() -> Result<(), halide_sys_build::Error> {
//!     Build::new()
//!         .generator(Generator::cpp("blur", "halide/blur.cpp"))
//!         .generator(Generator::python("tone", "halide/tone.py").param("levels", "8"))
//!         .archive("prebuilt/libdenoise.a")
//!         .compile()
//! }
//! ```
//!
//! The crate that is being built depends on `halide-sys` and includes the functions with
//! `halide_sys::include_pipelines!(unsafe)`. [`Generator`]s need a Halide [`Sdk`]; archives that
//! bring their runtime do not, nor do the users of a crate that has a [`Build::prebuilt`] folder.
#![allow(clippy::needless_doctest_main)] // A build script is a `main`.

mod archives;
mod artifacts;
mod builder;
mod cargo;
mod codegen;
mod error;
#[cfg(fuzzing)]
pub mod fuzzing;
mod generator;
mod link;
mod narrowing;
mod plan;
mod prebuilt;
mod range;
mod release;
mod sdk;
mod signature;
mod target;

pub use artifacts::Artifacts;
pub use builder::Build;
pub use error::Error;
pub use generator::Generator;
pub use range::Limit;
pub use sdk::Sdk;
