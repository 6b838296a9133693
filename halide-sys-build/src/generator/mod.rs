//! Describes, builds and runs Halide generators.

mod coverage;
mod cpp;
mod environment;
mod generated;
mod headers;
mod options;
mod python;
mod runner;
mod stack;
mod step;
mod toolchain;

pub(crate) use generated::{Generated, Products};
pub use options::Generator;
pub(crate) use runner::{Runner, share_jobs};
pub(crate) use step::Step;
pub(crate) use toolchain::Toolchain;
