//! Writes Rust.
//!
//! Text from an archive enters the code only as an escaped literal or a checked identifier.

mod c_entry;
mod callees;
mod docs;
mod function;
mod items;
mod metadata;
mod module;
mod names;
mod offload;
// Included as text in what is written.
#[cfg(test)]
mod probe;
mod scalars;
#[cfg(test)]
mod tests;
mod variants;

pub(crate) use c_entry::c_entry;
pub(crate) use module::{module, placeholder};
