//! Starts Python generators.

use std::fs;
use std::path::{Path, PathBuf};

use super::environment;
use super::generated::Variant;
use super::options::Program;
use super::step::{Discover, Step};
use crate::cargo::{Cargo, write};
use crate::error::{Error, Result, bail};
use crate::sdk::{Sdk, how_to_get_one, python};

/// The start of a step that runs `program`'s script in `folder`. Halide's arguments are to follow.
pub(super) fn step(
    cargo: &Cargo,
    sdk: &Sdk,
    program: &Program,
    purpose: &str,
    folder: PathBuf,
) -> Result<Step> {
    let script = &program.sources[0];
    let packages = sdk.python_paths();
    if packages.is_empty() {
        bail!(
            "{} is a Python generator, but the Halide in {} has no Python package. {}",
            script.display(),
            sdk.root().display(),
            how_to_get_one()
        );
    }
    let launcher = cargo.folder("generators")?.join("launch.py");
    write(&launcher, include_str!("launch.py"))?;

    let mut command = python();
    command.arg(&launcher).arg(&folder).args(packages);
    command.arg("--").args(&program.includes);
    command.arg("--").arg(script);
    // Each variant has a process of its own, and all must go through a `set` in one order.
    command.env("PYTHONHASHSEED", "0");
    let purpose = format!("{purpose} with its script's call to halide.main()");
    let mut step = Step::new(purpose, command, folder);
    step.inputs = vec![launcher, script.clone()];
    step.discover = Some(|folder| listed_in(&folder.join(".modules")));
    environment::track(cargo, &mut step, environment::PYTHON);
    Ok(step)
}

/// Where the runs for `variants` list the modules that are the user's own.
pub(super) fn listings(variants: &[Variant]) -> Vec<(Discover, PathBuf)> {
    let own_modules: Discover = |folder| listed_in(&folder.join(".own-modules"));
    Vec::from_iter(variants.iter().map(|it| (own_modules, it.folder.clone())))
}

fn listed_in(path: &Path) -> Result<Vec<PathBuf>> {
    let list = fs::read_to_string(path).map_err(Error::io("read", path))?;
    Ok(list.lines().map(PathBuf::from).collect())
}
