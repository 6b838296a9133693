//! The C interface of Halide's runtime and its GPU back ends, under the C names.
//!
//! These are declarations only. The definitions come with the pipelines that the program links,
//! and a back end's functions only with a runtime that was generated for that back end.
//!
//! C enums are integer constants, since C may hand back any value. [`Status`] is the one Rust
//! enum, and no function takes or returns it. A C name that is a Rust keyword ends in an
//! underscore: `type_`, `fn_`, `impl_`.

#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]
// bindgen drops the comments of macros, and writes `Default` with a bare `unsafe` block.
#![allow(missing_docs, clippy::undocumented_unsafe_blocks)]

include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
