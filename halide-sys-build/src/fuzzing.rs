//! The way in for the fuzzer: all that a build does with a user's archive, short of writing files.

use crate::cargo::Cargo;
use crate::error::Result;
use crate::link::{Libraries, Runtime};
use crate::signature::{self, Input};
use crate::target::Platform;

/// scripts/fuzz makes its seeds for these, in this order.
const TRIPLES: [&str; 6] = [
    "x86_64-unknown-linux-gnu",
    "armv7-linux-androideabi",
    "x86_64-pc-windows-msvc",
    "i686-pc-windows-msvc",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
];

/// Processes `archive` for the target that `selector` picks.
pub fn process(selector: u8, archive: &[u8]) -> Result<()> {
    let triple = TRIPLES[usize::from(selector) % TRIPLES.len()];
    let cargo = Cargo {
        out_dir: Default::default(),
        package: "fuzz".to_owned(),
        tag: Default::default(),
        host: triple.to_owned(),
        platform: Platform::new(triple, "")?,
    };
    let input = Input {
        path: "archive".into(),
        bytes: archive.to_vec(),
    };
    let members = input.members(&cargo.platform)?;
    let found = signature::pipelines(&members)?;
    let pipelines: Vec<_> = found.iter().map(|found| found.pipeline.clone()).collect();
    _ = crate::codegen::module(&pipelines);
    let runtime = Runtime::choose(&members, &found, &|_| false)?;
    Libraries::pack(&cargo, &members, &found, &runtime).map(drop)
}
