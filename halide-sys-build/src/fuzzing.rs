//! The way in for the fuzzer: all that a build does with a user's archive, short of writing files.

use crate::cargo::Cargo;
use crate::error::Result;
use crate::link::{self, Runtime};
use crate::plan::Sources;
use crate::signature::{self, Input};
use crate::target::Platform;

/// Each with Rust's architecture and system. scripts/fuzz makes its seeds for these, in this order.
const TRIPLES: [[&str; 3]; 6] = [
    ["x86_64-unknown-linux-gnu", "x86_64", "linux"],
    ["armv7-linux-androideabi", "arm", "android"],
    ["x86_64-pc-windows-msvc", "x86_64", "windows"],
    ["i686-pc-windows-msvc", "x86", "windows"],
    ["x86_64-apple-darwin", "x86_64", "macos"],
    ["aarch64-apple-darwin", "aarch64", "macos"],
];

/// Processes `archive` for the target that `selector` picks.
pub fn process(selector: u8, archive: &[u8]) -> Result<()> {
    let [triple, arch, os] = TRIPLES[usize::from(selector) % TRIPLES.len()];
    let cargo = Cargo {
        out_dir: Default::default(),
        package: "fuzz".to_owned(),
        tag: Default::default(),
        host: triple.to_owned(),
        platform: Platform::little_endian(triple, arch, os, "", ""),
        pending: Default::default(),
    };
    let input = Input {
        path: "archive".into(),
        bytes: archive.to_vec(),
    };
    let members = input.members(&cargo.platform)?;
    let found = signature::pipelines(&members)?;
    let runtime = Runtime::choose(&members, &found, None, &|_| false)?;
    let sources = Sources {
        members: &members,
        found: &found,
        generated: &[],
        runtime: Some(&runtime),
        has_c_callers: false,
    };
    let plan = sources.plan(&cargo);
    _ = crate::codegen::module(&cargo.platform, &plan.pipelines);
    link::pack(
        &cargo,
        &members,
        &plan.renames,
        Vec::new(),
        &found,
        &runtime,
    )
    .map(drop)
}
