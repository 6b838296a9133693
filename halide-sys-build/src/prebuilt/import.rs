//! Takes a build's pipelines from a prebuilt folder, if that is current.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::fingerprint;
use super::folder::{self, MANIFEST};
use super::manifest::{File, Pipeline, Target};
use super::package::Package;
use crate::cargo::{Cargo, write};
use crate::error::Result;
use crate::generator::{Generated, Generator, Products};
use crate::release::Release;
use crate::target::runtime_serves;

const FROM_SOURCE: &str = "HALIDE_FROM_SOURCE";

pub(crate) enum Import<'a> {
    /// What the generators would have made.
    Current(Products<'a>),
    /// Why the folder does not serve, and what to do about it.
    Unusable(String),
}

/// The folder may hold more pipelines than `generators`, as a Cargo feature may leave some out.
pub(crate) fn import<'a>(
    cargo: &Cargo,
    folder: &Path,
    generators: &'a [Generator],
    runtime_options: &str,
) -> Result<Import<'a>> {
    if cargo
        .variable(FROM_SOURCE)
        .is_some_and(|it| !it.is_empty() && it != "0")
    {
        let reason = format!("{FROM_SOURCE} is set. Unset it to use {}", folder.display());
        return Ok(Import::Unusable(reason));
    }
    let targets = folder::targets(folder)?;
    if !targets.is_empty() {
        cargo.watch(&folder.join(MANIFEST));
    }
    for file in targets.iter().flat_map(Target::files) {
        cargo.watch(&folder.join(&file.name));
    }
    let (target, stored) = match find(cargo, &targets, generators, runtime_options) {
        Ok(found) => found,
        Err(reason) => {
            let mut triples = BTreeSet::from_iter(targets.iter().map(|it| &*it.triple));
            triples.insert(&cargo.platform.triple);
            return Ok(Import::Unusable(format!(
                "the prebuilt folder {} {reason}. To update it, run `HALIDE_EXPORT={} cargo build` \
                 in a checkout of {}, with Halide installed",
                folder.display(),
                Vec::from_iter(triples).join(","),
                cargo.package
            )));
        }
    };

    let pipelines = generators.iter().zip(stored);
    let pipelines = pipelines.map(|(generator, stored)| restore(cargo, folder, generator, stored));
    let extension = cargo.platform.object_extension();
    let runtime = cargo.folder("prebuilt")?;
    let runtime = runtime.join(format!("runtime.{extension}"));
    write(&runtime, folder::read(folder, &target.runtime)?)?;
    Ok(Import::Current(Products {
        pipelines: pipelines.collect::<Result<_>>()?,
        runtime,
        release: Release::numbered(target.release),
    }))
}

/// Cargo's target and each generator's pipeline, or else the end of the sentence "the folder ...".
fn find<'a>(
    cargo: &Cargo,
    targets: &'a [Target],
    generators: &[Generator],
    runtime_options: &str,
) -> std::result::Result<(&'a Target, Vec<&'a Pipeline>), String> {
    let (package, triple) = (Package::new(cargo), &cargo.platform.triple);
    let Some(target) = targets.iter().find(|it| it.triple == *triple) else {
        return Err(format!("has nothing for {triple}"));
    };
    if !runtime_serves(&target.runtime_options, runtime_options) {
        return Err("is out of date: the runtime's features have changed".to_owned());
    }
    let mut pipelines = Vec::new();
    for generator in generators {
        let name = generator.name();
        let Some(stored) = target.pipelines.iter().find(|it| it.name == name) else {
            return Err(format!("has no pipeline `{name}`"));
        };
        if package.options(generator).ok() != Some(stored.options) {
            return Err(format!(
                "is out of date: the options of `{name}` have changed"
            ));
        }
        for (source, &hash) in &stored.sources {
            let path = package.resolve(source);
            let Ok(bytes) = fs::read(&path) else {
                return Err(format!("was made from {source}, which is missing"));
            };
            cargo.watch(&path);
            if fingerprint::of_source(&bytes) != hash {
                return Err(format!("is out of date: {source} has changed"));
            }
        }
        pipelines.push(stored);
    }
    Ok((target, pipelines))
}

/// Puts a stored pipeline into `OUT_DIR`, as if it had been generated for this crate.
fn restore<'a>(
    cargo: &Cargo,
    folder: &Path,
    generator: &'a Generator,
    stored: &Pipeline,
) -> Result<Generated<'a>> {
    let symbol = generator.symbol(cargo);
    if symbol.len() != stored.symbol.len() {
        return Err(folder::damaged(folder, MANIFEST, "has a wrong symbol"));
    }
    let read = |file: &File| {
        folder::read(folder, file).map(|bytes| replaced(bytes, &stored.symbol, &symbol))
    };
    let targets = stored.variants.iter().map(|(target, _)| target.clone());
    let mut pipeline = Generated::new(cargo, generator, symbol.clone(), targets, "prebuilt");
    pipeline.has_no_undef = stored.has_no_undef;
    pipeline.checks_allocations = stored.checks_allocations;
    for (variant, (_, file)) in pipeline.variants.iter().zip(&stored.variants) {
        variant.create_folder()?;
        write(&variant.object, read(file)?)?;
    }
    let header = read(&stored.header)?;
    write(&pipeline.header(), header.get(1..).unwrap_or_default())?;
    Ok(pipeline)
}

/// The two symbols have one length, so nothing in the file moves. This also reaches the name in
/// the metadata and the one that the profiler prints.
fn replaced(mut bytes: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    let old = old.as_bytes();
    for start in 0..bytes.len() {
        if bytes[start] == old[0] && bytes[start..].starts_with(old) {
            bytes[start..start + old.len()].copy_from_slice(new.as_bytes());
        }
    }
    bytes
}
