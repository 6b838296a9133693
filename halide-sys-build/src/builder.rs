//! The whole build, from generators and archives to Rust source and link directives.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::cargo::{self, Cargo, absolute};
use crate::error::{Error, Result, bail};
use crate::generator::Toolchain;
use crate::link::{self, Libraries, Runtime};
use crate::signature::model::{Argument, Kind, Pipeline, Type, TypeCode};
use crate::signature::{self, Found, Input, Member};
use crate::{Artifacts, Generator, Sdk, codegen, prebuilt, target};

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
        self.generators.iter().try_for_each(Generator::check)?;
        self.archives.iter().for_each(|path| cargo.watch(path));
        let archives = read_all(&self.archives)?;
        let mut members = members_of(&archives, cargo)?;
        let found = signature::pipelines(&members)?;
        prebuilt::check_useful(&self.archives, &members, &found)?;
        prebuilt::check_names(&self.generators, &members, &found)?;

        let (artifacts, files) = match self.need_for_sdk(&members, &found) {
            None => Default::default(),
            Some(need) => match self.sdk.clone().map_or_else(Sdk::find, Ok) {
                Ok(sdk) => self.generate(cargo, &sdk, &found)?,
                Err(_) if cargo::watched_variable("DOCS_RS").is_some() => {
                    let mut pipelines = signatures(found);
                    pipelines.extend(self.generators.iter().map(stand_in));
                    return write_module(cargo, &pipelines, "").map(|()| Vec::new());
                }
                Err(cause) => bail!("{need}, but {cause}"),
            },
        };
        let generated = read_all(&files)?;
        members.extend(members_of(&generated, cargo)?);
        let mut found = signature::pipelines(&members)?;
        for artifacts in &artifacts {
            restore_name(&mut found, &members, artifacts)?;
        }

        let is_generated = |file: &Path| files.iter().any(|ours| ours == file);
        let runtime = Runtime::choose(&members, &found, &is_generated)?;
        let libraries = Libraries::pack(cargo, &members, &found, &runtime)?;
        for Found {
            pipeline, member, ..
        } in &mut found
        {
            pipeline.checks_empty_inputs = runtime.release.checks_empty_inputs(&members[*member]);
        }
        let pipelines = signatures(found);
        let guard = link::guard(&cargo.platform, runtime.release, &pipelines);
        write_module(cargo, &pipelines, &guard)?;
        libraries.link(cargo)?;
        Ok(artifacts)
    }

    /// Why this build cannot do without Halide, if it cannot.
    fn need_for_sdk(&self, members: &[Member<'_>], found: &[Found]) -> Option<String> {
        if let Some(generator) = self.generators.first() {
            return Some(format!("generating `{}` needs Halide", generator.name()));
        }
        let wants_runtime = members.is_empty() || !self.runtime_features.is_empty();
        prebuilt::missing_runtime(members, found)
            .or_else(|| wants_runtime.then(|| "generating a runtime needs Halide".to_owned()))
    }

    /// Generates the pipelines, and a runtime for them and the `prebuilt` ones. Gives the
    /// pipelines' artifacts, and the paths of all the archives.
    fn generate(
        &self,
        cargo: &Cargo,
        sdk: &Sdk,
        prebuilt: &[Found],
    ) -> Result<(Vec<Artifacts>, Vec<PathBuf>)> {
        let toolchain = Toolchain::new(cargo, sdk);
        let artifacts = toolchain.pipelines(&self.generators)?;
        let targets = artifacts.iter().flat_map(Artifacts::targets);
        let targets = targets.chain(prebuilt.iter().flat_map(|found| &found.pipeline.targets));
        let target = target::for_runtime(&cargo.platform, targets, &self.runtime_features)?;
        let mut files = Vec::from_iter(artifacts.iter().map(|each| each.archive.clone()));
        files.push(toolchain.runtime(&target)?);
        Ok((artifacts, files))
    }
}

fn write_module(cargo: &Cargo, pipelines: &[Pipeline], appendix: &str) -> Result<()> {
    let module = codegen::module(pipelines).map_err(Error::new)?;
    cargo::write(&cargo.out_dir.join(MODULE_FILE), module + appendix)
}

fn signatures(found: Vec<Found>) -> Vec<Pipeline> {
    found.into_iter().map(|found| found.pipeline).collect()
}

/// Enough of a pipeline for rustdoc, which resolves names but does not check calls.
fn stand_in(generator: &Generator) -> Pipeline {
    let unknown = Argument {
        name: "arguments_unknown_without_halide".to_owned(),
        kind: Kind::Scalar,
        rank: 0,
        ty: Type {
            code: TypeCode::UInt,
            bits: 1,
            spare: 1,
        },
        default: None,
        min: None,
        max: None,
        estimate: None,
        region_estimate: Vec::new(),
    };
    Pipeline {
        name: generator.name().to_owned(),
        argv_symbol: "not_generated".to_owned(),
        targets: Vec::new(),
        arguments: vec![unknown],
        imports: Default::default(),
        defines_everything: false,
        checks_empty_inputs: false,
    }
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

/// Gives a generated pipeline the user's name in place of its unique symbol, and what only its
/// generator could tell.
fn restore_name(found: &mut [Found], members: &[Member<'_>], artifacts: &Artifacts) -> Result<()> {
    let Artifacts {
        name,
        symbol,
        archive,
        ..
    } = artifacts;
    let Some(own) = found
        .iter_mut()
        .find(|found| members[found.member].file == archive)
    else {
        bail!("the signature of `{name}` is not in {}", archive.display());
    };
    own.pipeline.name.clone_from(name);
    own.pipeline.defines_everything = artifacts.defines_everything;
    let mut others = found
        .iter()
        .filter(|found| members[found.member].file != archive);
    // Not an error, since the name may also be that of a Rust or C function.
    if symbol != name && others.any(|found| found.pipeline.imports.contains(name)) {
        let warning = format!(
            "another pipeline calls a function named `{name}`. If it means the pipeline of that \
             name, as an extern stage, add `.exported()` to that pipeline's Generator"
        );
        cargo::directive("warning", &warning);
    }
    Ok(())
}
