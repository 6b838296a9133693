//! A folder of generated pipelines that ships with a crate, so that its users need no Halide.
//!
//! `export` writes it and `import` reads it. Its format is described in `manifest`.

mod export;
mod fingerprint;
mod folder;
mod import;
mod manifest;
mod package;
mod part;

pub(crate) use export::export_if_asked;
pub(crate) use import::{Import, import};
pub(crate) use part::{is_part_of_export, stored_symbol, write_part};
