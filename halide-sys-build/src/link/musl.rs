//! Fault, in Halide 19 and 21: the runtime for Linux calls `fopen64`, which musl dropped in 1.2.4.

use super::symbols::{Result, rename};
use crate::target::Platform;

pub(super) fn is_linking(platform: &Platform) -> bool {
    platform.environment == "musl"
}

/// A copy of the object file that links with musl, whose `fopen` always has 64-bit offsets.
pub(super) fn linkable(bytes: &[u8]) -> Result<Vec<u8>> {
    rename(bytes, |name| {
        (name == "fopen64").then(|| "fopen".to_owned())
    })
}
