//! The whole build, from generators and archives to Rust source and link directives.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::cargo::{self, Cargo, absolute};
use crate::error::{Result, bail};
use crate::generator::Toolchain;
use crate::link::{self, Libraries, Runtime};
use crate::signature::model::Pipeline;
use crate::signature::{self, Found, Input, Member};
use crate::{Artifacts, Generator, Sdk, target};

/// The file in `OUT_DIR` that `halide_sys::include_pipelines!` includes.
const MODULE_FILE: &str = "halide_pipelines.rs";

static HAS_COMPILED: AtomicBool = AtomicBool::new(false);

/// All of a crate's pipelines, and the runtime that they share.
///
/// With no generator and no archive it links a runtime alone, for low-level calls.
#[derive(Clone, Debug, Default)]
#[must_use = "a build does nothing until `compile` is called"]
pub struct Build {
    generators: Vec<Generator>,
    archives: Vec<PathBuf>,
    runtime_features: Vec<String>,
    sdk: Option<Sdk>,
}

impl Build {
    /// A build with no pipelines yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a pipeline to generate.
    pub fn generator(mut self, generator: Generator) -> Self {
        self.generators.push(generator);
        self
    }

    /// Adds every pipeline in a static library or object file that Halide made earlier. It may
    /// also hold a runtime, or nothing else. No SDK is needed if some file has the runtime.
    pub fn archive(mut self, path: impl AsRef<Path>) -> Self {
        let path = absolute(path.as_ref());
        if !self.archives.contains(&path) {
            self.archives.push(path);
        }
        self
    }

    /// Gives the runtime a feature, such as `opencl`, that no pipeline of this build asks for.
    pub fn runtime_feature(mut self, feature: &str) -> Self {
        self.runtime_features.push(feature.to_owned());
        self
    }

    /// Uses this SDK in place of the one that [`Sdk::find`] gives.
    pub fn sdk(mut self, sdk: Sdk) -> Self {
        self.sdk = Some(sdk);
        self
    }

    /// Runs the generators that are out of date, writes the Rust functions, and tells Cargo what
    /// to link and which files to watch. A build script calls it once.
    pub fn compile(self) -> Result<()> {
        self.compile_with_artifacts().map(drop)
    }

    /// Like [`compile`](Self::compile), and says where each generator's files are, in the order
    /// in which the generators were added.
    pub fn compile_with_artifacts(self) -> Result<Vec<Artifacts>> {
        if HAS_COMPILED.load(Ordering::Relaxed) {
            bail!(
                "this build script has already compiled a Build. Add all of its pipelines to one"
            );
        }
        let artifacts = self.run(&Cargo::from_env()?)?;
        HAS_COMPILED.store(true, Ordering::Relaxed);
        Ok(artifacts)
    }

    fn run(&self, cargo: &Cargo) -> Result<Vec<Artifacts>> {
        // The user's files come first, so that a bad one is reported before any slow step.
        self.generators.iter().try_for_each(Generator::check)?;
        self.archives.iter().for_each(|path| cargo.watch(path));
        let prebuilt = read_all(&self.archives)?;
        let mut members = members_of(&prebuilt, cargo)?;
        let found = signature::pipelines(&members)?;
        self.check_prebuilt(&members, &found)?;

        let (mut artifacts, mut files) = (Vec::new(), Vec::new());
        if let Some(need) = self.need_for_sdk(&members, &found) {
            let sdk = match self.sdk.clone().map_or_else(Sdk::find, Ok) {
                Ok(sdk) => sdk,
                Err(_) if cargo::watched_variable("DOCS_RS").is_some() => {
                    return self.document(cargo, found).map(|()| Vec::new());
                }
                Err(cause) => bail!("{need}, but {cause}"),
            };
            let toolchain = Toolchain::new(cargo, &sdk);
            artifacts = toolchain.pipelines(&self.generators)?;
            let targets = artifacts.iter().flat_map(Artifacts::targets);
            let targets = targets.chain(found.iter().flat_map(|found| &found.pipeline.targets));
            let target = target::for_runtime(&cargo.platform, targets, &self.runtime_features)?;
            files = artifacts
                .iter()
                .map(|artifacts| artifacts.archive.clone())
                .collect();
            files.push(toolchain.runtime(&target)?);
        }
        let generated = read_all(&files)?;
        members.extend(members_of(&generated, cargo)?);
        let mut found = signature::pipelines(&members)?;
        restore_names(&mut found, &members, &artifacts)?;

        let runtime = Runtime::choose(&members, &found, &|file| {
            files.iter().any(|ours| ours == file)
        })?;
        let libraries = Libraries::pack(cargo, &members, &found, &runtime)?;
        let pipelines: Vec<_> = found.into_iter().map(|found| found.pipeline).collect();
        write_module(cargo, &pipelines, &runtime.symbols)?;
        libraries.link(cargo)?;
        Ok(artifacts)
    }

    /// Checks that each archive has something to offer, and that no name is taken twice.
    fn check_prebuilt(&self, members: &[Member<'_>], found: &[Found]) -> Result<()> {
        let needed = found
            .iter()
            .flat_map(|found| &found.needs)
            .map(|&index| &members[index]);
        let useful = needed.chain(
            members
                .iter()
                .filter(|member| member.has_runtime || member.has_pipeline()),
        );
        let useful: std::collections::HashSet<_> = useful.map(|member| member.file).collect();
        if let Some(path) = self
            .archives
            .iter()
            .find(|path| !useful.contains(path.as_path()))
        {
            bail!(
                "{} holds no Halide pipeline and no runtime. Code from Halide's C back end has no \
                 signature that can be read: generate it with `-e static_library`",
                path.display()
            );
        }
        let mut origins = BTreeMap::new();
        let prebuilt = found.iter().map(|found| {
            (
                found.pipeline.name.as_str(),
                members[found.member].file.display().to_string(),
            )
        });
        let generated = self
            .generators
            .iter()
            .map(|generator| (generator.name(), "a generator".to_owned()));
        for (name, origin) in prebuilt.chain(generated) {
            if let Some(first) = origins.insert(name, origin.clone()) {
                bail!(
                    "two pipelines are named `{name}`: one from {first} and one from {origin}. \
                     Rename one, with Generator::function_name or Halide's `-f`"
                );
            }
        }
        Ok(())
    }

    /// Why this build cannot do without Halide, if it cannot.
    fn need_for_sdk(&self, members: &[Member<'_>], found: &[Found]) -> Option<String> {
        if let Some(generator) = self.generators.first() {
            return Some(format!("generating `{}` needs Halide", generator.name()));
        }
        let has_runtime = members.iter().any(|member| member.has_runtime);
        let lack = match (found.first(), link::first_missing(members, found)) {
            (Some(found), _) if !has_runtime => format!(
                "{} was generated with `no_runtime`, and no file in this Build has a runtime",
                members[found.member].file.display()
            ),
            (_, Some((found, missing))) if missing.ends_with("_device_interface") => format!(
                "{} calls {missing}, and no runtime in this Build has that GPU back end",
                members[found.member].file.display()
            ),
            _ if has_runtime && self.runtime_features.is_empty() => return None,
            _ => return Some("generating a runtime needs Halide".to_owned()),
        };
        Some(format!(
            "{lack}. Add a runtime from the same Halide (a generator's `-r NAME`, or CMake's \
             NAME.runtime library) with Build::archive. An SDK could generate one"
        ))
    }

    /// Writes a module that is good enough for rustdoc, on a machine that has no Halide.
    fn document(&self, cargo: &Cargo, found: Vec<Found>) -> Result<()> {
        let pipelines: Vec<_> = found.into_iter().map(|found| found.pipeline).collect();
        write_module(cargo, &pipelines, &BTreeSet::new())
    }
}

fn write_module(
    cargo: &Cargo,
    pipelines: &[Pipeline],
    runtime_symbols: &BTreeSet<String>,
) -> Result<()> {
    // Once `codegen` exists: crate::codegen::module(pipelines, runtime_symbols).map_err(crate::Error::new)?
    let module = format!(
        "// {} pipelines, {} runtime symbols\n",
        pipelines.len(),
        runtime_symbols.len()
    );
    cargo::write(&cargo.out_dir.join(MODULE_FILE), module)
}

fn read_all(paths: &[PathBuf]) -> Result<Vec<Input>> {
    paths.iter().map(|path| Input::read(path)).collect()
}

fn members_of<'a>(inputs: &'a [Input], cargo: &Cargo) -> Result<Vec<Member<'a>>> {
    let mut members = Vec::new();
    for input in inputs {
        members.extend(input.members(&cargo.platform)?);
    }
    Ok(members)
}

/// Gives generated pipelines the user's names, in place of their unique symbols.
fn restore_names(
    found: &mut [Found],
    members: &[Member<'_>],
    artifacts: &[Artifacts],
) -> Result<()> {
    for artifacts in artifacts {
        let Some(own) = found
            .iter_mut()
            .find(|found| members[found.member].file == artifacts.archive)
        else {
            bail!(
                "the signature of `{}` was not found in {}",
                artifacts.name,
                artifacts.archive.display()
            );
        };
        own.pipeline.name.clone_from(&artifacts.name);
        let caller = found
            .iter()
            .find(|found| found.pipeline.imports.contains(&artifacts.name));
        if let Some(caller) = caller.filter(|_| artifacts.symbol != artifacts.name) {
            bail!(
                "{} calls the pipeline `{}` as an extern stage, so that pipeline must keep its \
                 name as its symbol. Add `.exported()` to its Generator",
                members[caller.member].file.display(),
                artifacts.name
            );
        }
    }
    Ok(())
}
