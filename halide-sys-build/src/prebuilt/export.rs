//! Writes a prebuilt folder, for the targets in `HALIDE_EXPORT`.
//!
//! A build script may choose its options by Cargo's target, such as Metal for macOS. So it is run
//! again for each target, as Cargo would run it, up to its call of `compile`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use super::folder::{self, Contents, MANIFEST};
use super::package::Package;
use super::part::{PART_VARIABLE, part_folder};
use crate::cargo::Cargo;
use crate::error::{Error, Result, bail};
use crate::generator::share_jobs;

const VARIABLE: &str = "HALIDE_EXPORT";

pub(crate) fn export_if_asked(cargo: &Cargo, destination: &Path) -> Result<()> {
    let package = Package::new(cargo);
    // The variable reaches every dependency too, whose files are Cargo's.
    if package.is_a_copy() {
        return Ok(());
    }
    let list = cargo.variable(VARIABLE).unwrap_or_default();
    let list = list.to_string_lossy();
    let mut triples = BTreeSet::from_iter(list.split(',').map(str::trim));
    triples.remove("");
    if triples.is_empty() {
        return Ok(());
    }
    // A misspelt triple shows before any slow step.
    let variables = triples.iter().map(|triple| cfg_variables(triple));
    let variables = variables.collect::<Result<Vec<_>>>()?;

    // The runs take turns in one OUT_DIR, so that C++ generators are compiled once.
    let out_dir = cargo.folder("export")?;
    let part = part_folder(&out_dir);
    let (mut targets, mut contents) = (Vec::new(), Contents::new());
    for (triple, variables) in triples.iter().zip(variables) {
        if part.exists() {
            fs::remove_dir_all(&part).map_err(Error::io("remove", &part))?;
        }
        let mut script = this_script(triple, variables, &out_dir)?;
        run(cargo, script.current_dir(&package.folder), triple)?;
        // There is none if the script generates nothing for this target.
        for target in folder::targets(&part)? {
            for file in target.files() {
                contents.insert(file.name.clone(), folder::read(&part, file)?);
            }
            targets.push(target);
        }
    }
    folder::replace(destination, &targets, &contents)?;
    for name in contents.keys().map(String::as_str).chain([MANIFEST]) {
        cargo.watch(&destination.join(name));
    }
    Ok(())
}

/// The `CARGO_CFG_*` variables that describe a target. They leave out `RUSTFLAGS`, so the code does
/// not depend on the author's CPU. rustc needs no standard library for this.
fn cfg_variables(triple: &str) -> Result<BTreeMap<String, String>> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.arg("--print=cfg").arg(format!("--target={triple}"));
    let output = rustc.output();
    let output = output.map_err(Error::io("run", rustc.get_program().as_ref()))?;
    if !output.status.success() || triple.contains([' ', '/', '\\']) {
        bail!(
            "{VARIABLE}: rustc knows no target `{triple}`. List triples from `rustc --print \
             target-list`, as in {VARIABLE}=x86_64-unknown-linux-gnu,aarch64-apple-darwin"
        );
    }
    let mut variables = BTreeMap::<_, String>::new();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let (name, value) = line.split_once('=').unwrap_or((line, ""));
        let name = format!("CARGO_CFG_{}", name.to_uppercase());
        if describes_target(&name) {
            let values = variables.entry(name).or_default();
            if !values.is_empty() {
                values.push(',');
            }
            values.push_str(value.trim_matches('"'));
        }
    }
    Ok(variables)
}

fn describes_target(variable: &str) -> bool {
    variable.starts_with("CARGO_CFG_TARGET_")
        || ["CARGO_CFG_UNIX", "CARGO_CFG_WINDOWS"].contains(&variable)
}

fn this_script(triple: &str, cfg: BTreeMap<String, String>, out_dir: &Path) -> Result<Command> {
    let program = env::current_exe().map_err(Error::io("find", "the build script".as_ref()))?;
    let mut script = Command::new(program);
    script.args(env::args_os().skip(1));
    for (name, _) in env::vars_os() {
        if describes_target(&name.to_string_lossy()) {
            script.env_remove(name);
        }
    }
    script.envs(cfg).env("TARGET", triple);
    script
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .env_remove(VARIABLE);
    script.env("OUT_DIR", out_dir).env(PART_VARIABLE, out_dir);
    share_jobs(&mut script);
    Ok(script)
}

fn run(cargo: &Cargo, script: &mut Command, triple: &str) -> Result<()> {
    let output = script.output();
    let output = output.map_err(Error::io("run", script.get_program().as_ref()))?;
    let log = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        bail!(
            "nothing was exported, since the build script failed for {triple} ({}). An export runs \
             it for each target, up to `compile`.\n\n{}",
            output.status,
            log.trim_end()
        );
    }
    cargo.log(&log);
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let directive = line.strip_prefix("cargo:").unwrap_or_default();
        match directive.trim_start_matches(':').split_once('=') {
            Some(("rerun-if-changed", path)) => cargo.watch(path.as_ref()),
            Some((name @ ("rerun-if-env-changed" | "warning"), value)) => cargo.tell(name, value),
            _ => {}
        }
    }
    Ok(())
}
