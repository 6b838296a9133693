//! Halide's targets: which to build, and what each needs of the CPU.

mod choose;
mod features;
mod instructions;
mod platform;
#[cfg(test)]
mod tests;
pub(crate) mod wasm;

pub(crate) use choose::{check_usable, for_pipeline, for_runtime, in_order};
pub(crate) use features::{GPUS, has_feature, runtime_serves};
pub(crate) use instructions::Needs;
pub(crate) use platform::{Cfg, Platform};
