//! Reads pipelines' signatures out of their object files, without running them.

mod budget;
mod calls;
mod container;
mod found;
mod malformed;
mod member;
mod metadata;
mod model;
mod names;
#[cfg(test)]
mod tests;
#[cfg(feature = "wasm")]
mod wasm;

pub(crate) use container::Input;
pub(crate) use found::{Code, Found, join, pipelines};
pub(crate) use member::{Member, has_underscores, read_integer};
pub(crate) use model::*;
pub(crate) use names::function_path;
