//! Where a generator's files are.

use std::path::{Path, PathBuf};

/// The files that Halide wrote for one [`Generator`](crate::Generator), for a build script that
/// also compiles C or C++ callers.
///
/// They are in `OUT_DIR/halide/pipelines/NAME/`, where `NAME` is the function's name with `-` for
/// each `::`. An extra output is `NAME.stmt.html`, or `NAME-TARGET.stmt.html` for each of several
/// targets.
#[derive(Clone, Debug)]
pub struct Artifacts {
    pub(crate) name: String,
    pub(crate) symbol: String,
    pub(crate) dir: PathBuf,
    pub(crate) header: PathBuf,
    pub(crate) archive: PathBuf,
    pub(crate) targets: Vec<String>,
}

impl Artifacts {
    /// The function's name, as Rust knows it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The function's name in the [header](Self::header): the Rust name with a suffix that is
    /// unique to this crate, unless the generator is [exported](crate::Generator::exported).
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// The folder of all its files.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The C header.
    pub fn header(&self) -> &Path {
        &self.header
    }

    /// The static library: every variant, the function that picks one, and no runtime. Its code is
    /// already linked into this crate.
    pub fn archive(&self) -> &Path {
        &self.archive
    }

    /// The Halide target of each variant, best first.
    pub fn targets(&self) -> &[String] {
        &self.targets
    }
}
