//! Repacks a build's object files into libraries, and tells Cargo to link them.

mod c_entry;
mod destructors;
mod identity;
mod libraries;
mod marker;
mod merge;
mod mingw;
mod musl;
mod runtime;
mod symbols;
mod system;
#[cfg(feature = "wasm")]
pub(crate) mod wasm;

pub(crate) use c_entry::compile_c_entries;
pub(crate) use libraries::{Object, archive, pack};
pub(crate) use runtime::{Runtime, missing_back_end};
pub(crate) use symbols::rename;
