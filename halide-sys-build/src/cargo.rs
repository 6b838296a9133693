//! What Cargo tells a build script, and what the script tells Cargo.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::error::{Error, Result};
use crate::target::Platform;

/// The crate that is being built.
pub(crate) struct Cargo {
    pub out_dir: PathBuf,
    pub package: String,
    /// Sets this crate's symbols and file names apart from those of any other in the program.
    pub tag: String,
    /// The triple of the machine that runs the build.
    pub host: String,
    pub platform: Platform,
}

impl Cargo {
    pub fn from_env() -> Result<Self> {
        let out_dir = PathBuf::from(required("OUT_DIR")?);
        let package = required("CARGO_PKG_NAME")?;
        // Cargo names the folder above OUT_DIR after the unit, which tells apart even two
        // packages of one name and version, and does not depend on where the checkout is.
        let unit = out_dir.parent().and_then(Path::file_name);
        let tag = short_hash((&package, required("CARGO_PKG_VERSION")?, unit));
        let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
        Ok(Self {
            platform: Platform::new(&required("TARGET")?, &features)?,
            host: required("HOST")?,
            out_dir,
            package,
            tag,
        })
    }

    /// A place of ours inside `OUT_DIR`.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.out_dir.join("halide").join(name)
    }

    /// The same, as a folder that exists.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.path(name);
        fs::create_dir_all(&path).map_err(Error::io("create", &path))?;
        Ok(path)
    }

    /// Has Cargo run the build script again when `path` changes.
    pub fn watch(&self, path: &Path) {
        // What the script itself writes is always newer than its run.
        if !path.starts_with(&self.out_dir) {
            directive("rerun-if-changed", &path.to_string_lossy());
        }
    }
}

fn required(name: &str) -> Result<String> {
    env::var(name).map_err(|cause| {
        Error::new(format!(
            "{name}: {cause}. halide-sys-build works only in a build script that Cargo runs"
        ))
    })
}

/// Reads a variable and has Cargo watch it. An empty one counts as unset.
pub(crate) fn watched_variable(name: &str) -> Option<OsString> {
    directive("rerun-if-env-changed", name);
    env::var_os(name).filter(|value| !value.is_empty())
}

pub(crate) fn directive(name: &str, value: &str) {
    // A line break would end the directive and start another.
    println!("cargo:{name}={}", value.replace(['\n', '\r'], " "));
}

/// Eight hexadecimal digits that stand for `value`.
pub(crate) fn short_hash(value: impl Hash) -> String {
    format!("{:08x}", hash(value) as u32)
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Writes a file, leaving its time alone if it already has these contents.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents.as_ref()) {
        return Ok(());
    }
    fs::write(path, contents).map_err(Error::io("write", path))
}

/// Resolves a user's path against the package's folder. The result cannot pass for a flag.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
