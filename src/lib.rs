//! Halide's runtime bindings, and safe, typed calls to ahead-of-time pipelines.
