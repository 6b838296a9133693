//! What Cargo tells a build script, and what the script tells Cargo.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::error::{Error, Result};
use crate::target::{Cfg, Platform};

/// The crate that is being built.
pub(crate) struct Cargo {
    pub out_dir: PathBuf,
    pub package: String,
    /// Sets this crate's symbols and file names apart from those of any other in the program.
    pub tag: String,
    /// The triple of the machine that runs the build.
    pub host: String,
    pub platform: Platform,
    pub pending: RefCell<Pending>,
}

/// What is printed once the build has succeeded. Cargo shows all the output of a script that
/// fails, and this would bury the error.
#[derive(Default)]
pub(crate) struct Pending {
    directives: Vec<String>,
    log: String,
}

impl Cargo {
    pub fn from_env() -> Result<Self> {
        let out_dir = PathBuf::from(required("OUT_DIR")?);
        let package = required("CARGO_PKG_NAME")?;
        // Cargo names the folder above OUT_DIR after the unit, which tells apart even two
        // packages of one name and version, and does not depend on where the checkout is.
        let unit = out_dir.parent().and_then(Path::file_name);
        let tag = short_hash((&package, required("CARGO_PKG_VERSION")?, unit));
        let names = ["ARCH", "OS", "ENV", "ABI", "ENDIAN", "FEATURE"];
        let values = names.map(|name| env::var(format!("CARGO_CFG_TARGET_{name}")));
        let [arch, os, env, abi, endian, features] = values.map(|it| it.unwrap_or_default());
        let cfg = Cfg {
            arch: &arch,
            os: &os,
            env: &env,
            abi: &abi,
            endian: &endian,
            features: &features,
        };
        Ok(Self {
            platform: Platform::new(&required("TARGET")?, cfg)?,
            pending: RefCell::default(),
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
            self.tell("rerun-if-changed", &path.to_string_lossy());
        }
    }

    /// Reads a variable and has Cargo watch it.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        self.tell("rerun-if-env-changed", name);
        env::var_os(name)
    }

    /// Gives Cargo a directive.
    pub fn tell(&self, name: &str, value: &str) {
        // A line break would end the directive and start another.
        let directive = format!("cargo:{name}={}", value.replace(['\n', '\r'], " "));
        self.pending.borrow_mut().directives.push(directive);
    }

    /// Adds to what `cargo build -vv` shows.
    pub fn log(&self, text: &str) {
        self.pending.borrow_mut().log.push_str(text);
    }

    pub fn finish(self) {
        let Pending { directives, log } = self.pending.into_inner();
        let mut told = HashSet::new();
        for directive in directives.iter().filter(|it| told.insert(*it)) {
            println!("{directive}");
        }
        eprint!("{log}");
    }
}

fn required(name: &str) -> Result<String> {
    env::var(name).map_err(|cause| {
        Error::new(format!(
            "{name}: {cause}. halide-sys-build works only in a build script that Cargo runs"
        ))
    })
}

/// Reads a variable outside a build, and has Cargo watch it. An empty one counts as unset.
pub(crate) fn watched_variable(name: &str) -> Option<OsString> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var_os(name).filter(|value| !value.is_empty())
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

/// The entries of a folder, in order; none if it cannot be read.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Makes `files` the contents of `folder`, apart from those that are `kept`.
pub(crate) fn replace_files(
    folder: &Path,
    files: &[(String, Vec<u8>)],
    kept: &[PathBuf],
) -> Result<()> {
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    for old in entries(folder) {
        if !kept.contains(&old) && !files.iter().any(|(name, _)| old.ends_with(name)) {
            fs::remove_file(&old).map_err(Error::io("remove", &old))?;
        }
    }
    (files.iter()).try_for_each(|(name, bytes)| write(&folder.join(name), bytes))
}

/// Resolves a user's path against the package's folder. The result cannot pass for a flag.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
