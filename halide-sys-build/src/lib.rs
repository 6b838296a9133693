//! Turns Halide generators and archives into typed Rust functions, from `build.rs`.
