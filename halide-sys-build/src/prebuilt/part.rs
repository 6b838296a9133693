//! One target's part of an export: a prebuilt folder of its own, in `OUT_DIR`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use super::fingerprint;
use super::folder::{self, Contents};
use super::manifest::{File, Pipeline, Target};
use super::package::Package;
use crate::cargo::Cargo;
use crate::error::{Error, Result, bail};
use crate::generator::{Generated, Generator, Products};
use crate::sdk::Sdk;
use crate::target::has_feature;

/// Holds the `OUT_DIR` of the run that it is meant for, as that may start other build scripts.
pub(super) const PART_VARIABLE: &str = "HALIDE_SYS_EXPORT_PART";

/// Whether an export, and not Cargo, has started this build script.
pub(crate) fn is_part_of_export(cargo: &Cargo) -> bool {
    env::var_os(PART_VARIABLE).is_some_and(|out_dir| out_dir == cargo.out_dir)
}

pub(super) fn part_folder(out_dir: &Path) -> PathBuf {
    out_dir.join("halide").join("part")
}

/// The symbol under which a pipeline is stored, which each user replaces with one of their own.
///
/// A symbol table lets a name share the end of a longer one. No name starts with a digit, so none
/// is changed along with a suffix of digits.
pub(crate) fn stored_symbol(generator: &Generator) -> String {
    let hash = fingerprint::of_bytes(generator.name().as_bytes());
    generator.symbol_with_suffix(&format!("{:08}", hash % 100_000_000))
}

/// Stores what `sdk` has generated since the time `started`.
pub(crate) fn write_part(
    cargo: &Cargo,
    sdk: &Sdk,
    products: &Products<'_>,
    runtime_options: &str,
    started: SystemTime,
) -> Result<()> {
    let (package, system) = (Package::new(cargo), cargo.platform.halide_triple());
    let mut contents = Contents::new();
    let mut store = |label: String, bytes: Vec<u8>| {
        let file = File::new(&label, &bytes);
        contents.insert(file.name.clone(), bytes);
        file
    };
    let mut pipelines = Vec::new();
    for pipeline in &products.pipelines {
        let (name, stem) = (pipeline.generator.name(), pipeline.generator.file_stem());
        let mut variants = Vec::new();
        for variant in &pipeline.variants {
            if has_feature(&variant.target, "host") {
                bail!(
                    "pipeline `{name}`: the target `host` means this machine's CPU, which users may \
                     not have. Leave it out, or list features such as `avx2`"
                );
            }
            let file = store(format!("{stem}.{system}"), read(&variant.object)?);
            variants.push((variant.target.clone(), file));
        }
        pipelines.push(Pipeline {
            name: name.to_owned(),
            symbol: pipeline.symbol.clone(),
            options: package.options(pipeline.generator)?,
            has_no_undef: pipeline.has_no_undef,
            checks_allocations: pipeline.checks_allocations,
            header: store(format!("{stem}.h"), header(pipeline)?),
            sources: sources(cargo, sdk, pipeline, started)?,
            variants,
        });
    }
    pipelines.sort_by(|a, b| a.name.cmp(&b.name));
    let target = Target {
        triple: cargo.platform.triple.clone(),
        release: products.release.major,
        runtime_options: runtime_options.to_owned(),
        runtime: store(format!("runtime.{system}"), read(&products.runtime)?),
        pipelines,
    };
    folder::replace(&part_folder(&cargo.out_dir), &[target], &contents)
}

/// The C header as it is stored. Halide names its include guard after its whole path.
fn header(pipeline: &Generated<'_>) -> Result<Vec<u8>> {
    let text = String::from_utf8_lossy(&read(&pipeline.header())?).replace("\r\n", "\n");
    let guard = format!("HALIDE_{}_h", pipeline.symbol.replace("::", "__"));
    let text = match text.lines().find_map(|line| line.strip_prefix("#ifndef ")) {
        Some(old) => text.replace(old, &guard),
        None => text,
    };
    Ok(format!("\0{text}").into_bytes())
}

/// The author's files that the generator read, each with its hash.
fn sources(
    cargo: &Cargo,
    sdk: &Sdk,
    pipeline: &Generated<'_>,
    started: SystemTime,
) -> Result<BTreeMap<String, u64>> {
    let package = Package::new(cargo);
    // What this crate itself writes, such as a stub, follows from the rest.
    let mut not_sources = vec![cargo.path(""), sdk.include_dir().to_owned()];
    not_sources.extend(sdk.tools_dir());
    let mut sources = BTreeMap::new();
    for path in pipeline.files_read()? {
        if not_sources.iter().any(|folder| path.starts_with(folder)) {
            continue;
        }
        let hash = fingerprint::of_source(&read(&path)?);
        let modified = fs::metadata(&path).and_then(|it| it.modified());
        if modified.is_ok_and(|time| (started..=SystemTime::now()).contains(&time)) {
            bail!("{} changed during the export. Run it again", path.display());
        }
        sources.insert(package.portable(&path)?, hash);
    }
    Ok(sources)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(Error::io("read", path))
}
