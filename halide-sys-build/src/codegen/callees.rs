//! Has GNU ld find the functions that pipelines call, wherever their libraries stand.
//!
//! It takes from a library only what is wanted by then, and a library that a build script names
//! before its `Build` comes before the pipelines. The crate's own code comes before both. A symbol
//! that is declared and never used makes it look, and is no error if it is not found.

use std::collections::BTreeSet;

use crate::signature::Pipeline;
use crate::target::Platform;

/// The module `__callees`, or nothing where it is of no use.
pub(super) fn module(platform: &Platform, pipelines: &[Pipeline]) -> String {
    let imports = pipelines.iter().flat_map(|pipeline| &pipeline.imports);
    let is_plain = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    // A leading underscore marks the toolchain's own symbols, but `_Z` starts any C++ name.
    let is_reserved = |name: &str| name.starts_with('_') && !name.starts_with("_Z");
    let callees: BTreeSet<_> = imports
        .filter(|it| is_plain(it) && !is_reserved(it) && !it.starts_with("halide_"))
        .collect();
    // Rust has no stable assembly for PowerPC.
    let may_use_gnu_ld = (platform.os == "linux" && platform.arch != "powerpc")
        || (platform.os == "windows" && platform.environment == "gnu" && platform.bits == "64");
    if callees.is_empty() || !may_use_gnu_ld {
        return String::new();
    }
    let lines: String = callees
        .iter()
        .map(|it| format!("\".globl \\\"{it}\\\"\", "))
        .collect();
    format!(
        "
#[allow(unexpected_cfgs)]
mod __callees {{
    // Some releases of it cannot parse this.
    #[cfg(not(rust_analyzer))]
    ::core::arch::global_asm!({lines});
    /// Brings this module's object file into every program.
    #[used]
    static LINKED: u8 = 0;
}}
"
    )
}
