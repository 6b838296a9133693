//! Compiles the functions through which C code and other pipelines call a pipeline with several
//! variants. They are Rust, since a build is sure to have that compiler for its target.

use std::env;
use std::fs;
use std::process::Command;

use super::libraries::Object;
use crate::cargo::{Cargo, short_hash, write};
use crate::error::{Error, Result};
use crate::generator::{Runner, Step};

const REMEDIES: &[(&str, &str)] = &[(
    "can't find crate for `core`",
    "A pipeline that C or another pipeline calls needs Rust's library for the target installed, \
     unless it has one variant: see Generator::target.",
)];

/// Where the user's flags say that Rust's library is. The rest of them are not for this code.
fn sysroot() -> Option<String> {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").ok()?;
    let flags = flags.replace("--sysroot\x1f", "--sysroot=");
    let mut flags = flags.split('\x1f');
    flags.find_map(|flag| flag.strip_prefix("--sysroot=").map(str::to_owned))
}

/// An object file for each pipeline's name and source.
pub(crate) fn compile_c_entries(cargo: &Cargo, sources: &[(&str, String)]) -> Result<Vec<Object>> {
    let mut runner = Runner::new(cargo);
    let mut paths = Vec::new();
    for (name, text) in sources {
        let crate_name = format!("entry_{}", short_hash((name, &cargo.tag)));
        let source = cargo.folder("entries")?.join(format!("{crate_name}.rs"));
        write(&source, text)?;
        let folder = source.with_extension("");
        let object = folder.join("entry.o");

        let mut command = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
        command.args([
            "--edition=2024",
            "--crate-type=lib",
            "--emit=obj",
            "--cap-lints=allow",
        ]);
        // Optimised, it calls nothing in Rust's libraries.
        command.args(["-Copt-level=3", "-Cpanic=abort", "-Ccodegen-units=1"]);
        command.args(["--target", &cargo.platform.triple]);
        command.args(sysroot().map(|folder| format!("--sysroot={folder}")));
        command.arg("-o").arg(&object).arg(&source);
        let mut step = Step::new(
            format!("compile the C function of `{name}`"),
            command,
            folder,
        );
        (step.inputs, step.outputs) = (vec![source], vec![object.clone()]);
        step.remedies = REMEDIES;
        runner.add(step);
        paths.push((name, object));
    }
    runner.run()?;
    let read = |(name, path): &(&&str, std::path::PathBuf)| {
        let bytes = fs::read(path).map_err(Error::io("read", path))?;
        Ok(Object::new(cargo, &format!("{name}.entry"), bytes))
    };
    paths.iter().map(read).collect()
}
