//! halide-sys-build from the outside: as a build script, and inside users' crates.
//!
//! They form one program so that they share generator executables and one target folder.

mod archives;
mod bad_input;
mod cross;
mod environment;
mod exit;
mod generators;
mod installing;
mod next_release;
mod programs;
mod shipping;
mod support;
mod systems;
mod tools;
mod variants;
mod versions;
mod wasm;
