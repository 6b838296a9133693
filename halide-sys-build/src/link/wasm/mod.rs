//! Linking for WebAssembly, where there is no C library.

mod edit;
mod pack;

pub(crate) use edit::edited;
pub(crate) use pack::pack;
