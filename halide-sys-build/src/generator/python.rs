//! Starts Python generators.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Program, Toolchain};
use crate::cargo::write;
use crate::error::{Error, Result, bail};
use crate::sdk::python;

const MODULE_LIST: &str = ".modules";

impl Toolchain<'_> {
    /// The command that runs `program`'s script and lists its modules in `folder`.
    pub(super) fn script(&self, program: &Program, folder: &Path) -> Result<Command> {
        let Some(packages) = self.sdk.python_path() else {
            bail!(
                "{} is a Python generator, but the Halide in {} has no Python package. Run `pip \
                 install halide`, and unset HALIDE_ROOT or set it to that package's folder",
                program.sources[0].display(),
                self.sdk.root().display()
            );
        };
        let launcher = self.launcher.get_or_init(|| {
            let path = self.cargo.folder("generators")?.join("launch.py");
            write(&path, include_str!("launch.py")).map(|()| path)
        });
        let mut command = python();
        command
            .arg(launcher.clone()?)
            .arg(folder.join(MODULE_LIST))
            .arg(packages);
        command
            .args(&program.includes)
            .arg("--")
            .args(&program.sources);
        Ok(command)
    }
}

pub(super) fn imported_modules(folder: &Path, _stdout: &str) -> Result<Vec<PathBuf>> {
    let path = folder.join(MODULE_LIST);
    let list = fs::read_to_string(&path).map_err(Error::io("read", &path))?;
    Ok(list.lines().map(PathBuf::from).collect())
}
