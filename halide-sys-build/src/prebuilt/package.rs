//! Names a package's files in a way that does not depend on where it is, or on which system.

use std::env;
use std::path::{Component, Path, PathBuf};

use super::fingerprint;
use crate::cargo::{Cargo, absolute};
use crate::error::{Result, bail};
use crate::generator::Generator;

/// Starts the portable path of a file that the build script wrote.
const OUT_DIR: &str = "$OUT_DIR";

/// Starts that of any other file of the package.
const PACKAGE: &str = ".";

pub(super) struct Package {
    pub folder: PathBuf,
    out_dir: PathBuf,
}

impl Package {
    pub fn new(cargo: &Cargo) -> Self {
        let folder = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(".".into());
        Self {
            folder: absolute(folder.as_ref()),
            out_dir: cargo.out_dir.clone(),
        }
    }

    /// Whether Cargo packaged, downloaded or vendored it, so that it is not its author's copy.
    pub fn is_a_copy(&self) -> bool {
        let has = |name| self.folder.join(name).exists();
        let mut ancestors = self.folder.ancestors();
        has("Cargo.toml.orig")
            || has(".cargo-checksum.json")
            || ancestors.any(|folder| folder.join(".cargo-ok").exists())
    }

    /// `OUT_DIR` comes first, since it is often in the package.
    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = vec![
            (self.out_dir.clone(), OUT_DIR),
            (self.folder.clone(), PACKAGE),
        ];
        // Relative paths were resolved against the working directory, which has no links in it.
        roots.extend(self.folder.canonicalize().map(|it| (it, PACKAGE)));
        roots
    }

    /// `./halide/blur.cpp` or `$OUT_DIR/table.h`.
    pub fn portable(&self, path: &Path) -> Result<String> {
        let plain = without_dots(path);
        for (root, name) in self.roots() {
            let Ok(rest) = plain.strip_prefix(without_dots(&root)) else {
                continue;
            };
            let mut portable = name.to_owned();
            for part in rest {
                match part.to_str().filter(|it| !it.contains(['\n', '\r'])) {
                    Some(part) => portable += &format!("/{part}"),
                    None => bail!("{path:?} is not one line of Unicode. Rename it"),
                }
            }
            return Ok(portable);
        }
        bail!(
            "{} is outside the package, so users of a prebuilt folder could not tell whether it has \
             changed. Move it into {}, or put a symbolic link there. For the headers of an \
             installed library, pass `-isystem` with Generator::flag",
            plain.display(),
            self.folder.display()
        )
    }

    /// The reverse of `portable`.
    pub fn resolve(&self, portable: &str) -> PathBuf {
        let mut parts = portable.split('/');
        let mut path = match parts.next() {
            Some(OUT_DIR) => self.out_dir.clone(),
            _ => self.folder.clone(),
        };
        path.extend(parts);
        path
    }

    /// The hash of all that `build.rs` says about the generator's code.
    pub fn options(&self, generator: &Generator) -> Result<u64> {
        let mut options = Vec::new();
        for (name, path) in generator.path_options() {
            options.push((name, self.portable(path)?));
        }
        let roots = self.roots();
        for (name, mut text) in generator.text_options() {
            for (root, portable) in &roots {
                let root = root.to_string_lossy();
                if text.contains(&*root) {
                    text = text.replace(&*root, portable).replace('\\', "/");
                }
            }
            options.push((name, text));
        }
        Ok(fingerprint::of_options(&options))
    }
}

/// Leaves links alone, as `cargo package` puts their contents in their place.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}
