//! The whole build, from generators and archives to Rust source and link directives.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use crate::artifacts::Artifacts;
use crate::cargo::{self, Cargo, absolute};
use crate::error::{Error, Result, bail};
use crate::generator::{Generated, Generator, Products, Toolchain};
use crate::link::{self, Object, Runtime};
use crate::plan::Sources;
use crate::prebuilt::{self, Import};
use crate::range::{Limit, ScalarRange};
use crate::sdk::Sdk;
use crate::signature::{self, Found, Input, Member, Pipeline};
use crate::{archives, codegen, target};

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
    prebuilt: Option<PathBuf>,
    /// Each with its pipeline's name.
    ranges: Vec<(String, ScalarRange)>,
}

impl Build {
    /// A build with no pipelines yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a pipeline to generate.
    pub fn generator(mut self, generator: Generator) -> Self {
        let ranges = generator.ranges.iter().cloned();
        self.ranges
            .extend(ranges.map(|range| (generator.name().to_owned(), range)));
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

    /// Like [`Generator::range`], for any pipeline of this build, such as one in an archive.
    pub fn range(
        mut self,
        pipeline: &str,
        scalar: &str,
        range: RangeInclusive<impl Limit>,
    ) -> Self {
        self.ranges
            .push((pipeline.to_owned(), ScalarRange::new(scalar, range)));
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

    /// Takes the pipelines and the runtime from this folder while it is current, so that users of
    /// the crate need no Halide, Python or C++ compiler.
    ///
    /// `HALIDE_EXPORT=triple,triple cargo build` writes the folder. For that, the build script is
    /// run once more for each of those targets, up to its call of [`compile`](Self::compile).
    ///
    /// If a source or an option has changed since, or Cargo's target is not in the folder, the
    /// build generates with an SDK, or stops if there is none.
    pub fn prebuilt(mut self, folder: impl AsRef<Path>) -> Self {
        self.prebuilt = Some(absolute(folder.as_ref()));
        self
    }

    /// Runs the generators that are out of date, writes the Rust functions, and tells Cargo what
    /// to link and which files to watch. A build script calls it once.
    pub fn compile(self) -> Result<()> {
        self.compile_once(false).map(drop)
    }

    /// Like [`compile`](Self::compile), and says where each generator's files are, in the order
    /// in which the generators were added.
    pub fn compile_with_artifacts(self) -> Result<Vec<Artifacts>> {
        self.compile_once(true)
    }

    fn compile_once(&self, has_c_callers: bool) -> Result<Vec<Artifacts>> {
        if HAS_COMPILED.load(Ordering::Relaxed) {
            bail!(
                "this build script has already compiled a Build. Add all of its pipelines to one"
            );
        }
        let cargo = Cargo::from_env()?;
        let artifacts = self.run(&cargo, has_c_callers)?;
        let is_part_of_export = prebuilt::is_part_of_export(&cargo);
        cargo.finish();
        if is_part_of_export {
            // The rest of the script may need a toolchain for the target.
            std::process::exit(0);
        }
        HAS_COMPILED.store(true, Ordering::Relaxed);
        Ok(artifacts)
    }

    fn run(&self, cargo: &Cargo, has_c_callers: bool) -> Result<Vec<Artifacts>> {
        // What needs no SDK is checked before any slow step.
        self.generators.iter().try_for_each(Generator::check)?;
        self.archives.iter().for_each(|path| cargo.watch(path));
        let archives = self.archives.iter().map(|path| Input::read(path));
        let archives = archives.collect::<Result<Vec<_>>>()?;
        let members = members_of(&archives, cargo)?;
        let found = signature::pipelines(&members)?;
        archives::check_names(&self.generators, &members, &found)?;
        if self.generators.is_empty() {
            archives::check_useful(&self.archives, &members, &found)?;
        }

        let is_part_of_export = prebuilt::is_part_of_export(cargo);
        if let (Some(folder), false) = (&self.prebuilt, is_part_of_export) {
            prebuilt::export_if_asked(cargo, folder)?;
        }
        let products = match self.need_for_sdk(&members, &found) {
            None => None,
            Some(_) if is_part_of_export => Some(self.export_part(cargo, &found)?),
            Some(need) => match self.import_or_generate(cargo, &found, need)? {
                Some(products) => Some(products),
                None => return self.document(cargo, &members, &found).map(|()| Vec::new()),
            },
        };
        let release = products.as_ref().map(|it| it.release);
        let (inputs, generated) = match products {
            Some(products) => (read_objects(cargo, &products)?, products.pipelines),
            None => Default::default(),
        };

        let members = members_of(archives.iter().chain(&inputs), cargo)?;
        let found = join_variants(signature::pipelines(&members)?, &members, &generated)?;
        archives::check_useful(&self.archives, &members, &found)?;
        warn_of_private_callees(cargo, &found, &generated);
        let is_generated = |file: &Path| inputs.iter().any(|ours| ours.path == file);
        let runtime = Runtime::choose(&members, &found, release, &is_generated)?;
        let sources = Sources {
            members: &members,
            found: &found,
            generated: &generated,
            runtime: Some(&runtime),
            has_c_callers,
        };
        let mut plan = sources.plan(cargo);
        for (name, range) in &self.ranges {
            range.apply(name, &mut plan.pipelines)?;
        }
        write_module(cargo, &plan.pipelines)?;
        if is_part_of_export {
            // It has passed every check that a user's build will make.
            return Ok(Vec::new());
        }

        let entries = link::compile_c_entries(cargo, &plan.c_entries)?;
        let pack = match cargo.platform.arch {
            #[cfg(feature = "wasm")]
            "wasm" => link::wasm::pack,
            _ => link::pack,
        };
        let (objects, libraries) = pack(cargo, &members, &plan.renames, entries, &found, &runtime)?;
        libraries.link(cargo)?;

        let publish = |pipeline: &Generated<'_>| {
            let is_variant =
                |it: &Member<'_>| pipeline.variants.iter().any(|v| v.object == it.file);
            let is_entry = |(name, _): &(&str, _)| *name == pipeline.generator.name();
            let is_own =
                (members.iter().map(is_variant)).chain(plan.c_entries.iter().map(is_entry));
            let own = objects.iter().zip(is_own).filter(|(_, is_own)| *is_own);
            artifacts(
                cargo,
                pipeline,
                &Vec::from_iter(own.map(|(object, _)| object)),
            )
        };
        generated.iter().map(publish).collect()
    }

    /// Writes the Rust alone, with a stand-in for each generator.
    fn document(&self, cargo: &Cargo, members: &[Member<'_>], found: &[Found<'_>]) -> Result<()> {
        let sources = Sources {
            members,
            found,
            generated: &[],
            runtime: None,
            has_c_callers: false,
        };
        let mut pipelines = sources.plan(cargo).pipelines;
        for (name, range) in &self.ranges {
            if found.iter().any(|it| it.name == *name) {
                range.apply(name, &mut pipelines)?;
            }
        }
        pipelines.extend(
            self.generators
                .iter()
                .map(|it| codegen::placeholder(it.name())),
        );
        write_module(cargo, &pipelines)
    }

    /// Why this build cannot do without Halide, if it cannot.
    fn need_for_sdk(&self, members: &[Member<'_>], found: &[Found<'_>]) -> Option<String> {
        if let Some(generator) = self.generators.first() {
            return Some(format!("generating `{}` needs Halide", generator.name()));
        }
        let wants_runtime = members.is_empty() || !self.runtime_features.is_empty();
        archives::missing_runtime(members, found)
            .or_else(|| wants_runtime.then(|| "generating a runtime needs Halide".to_owned()))
    }

    fn find_sdk(&self) -> Result<Sdk> {
        self.sdk.clone().map_or_else(Sdk::find, Ok)
    }

    /// What the prebuilt folder has, or else what an SDK makes. On docs.rs there may be neither.
    fn import_or_generate(
        &self,
        cargo: &Cargo,
        archived: &[Found<'_>],
        mut need: String,
    ) -> Result<Option<Products<'_>>> {
        if let Some(folder) = &self.prebuilt {
            let runtime = self.runtime_target(cargo, &[], archived)?;
            match prebuilt::import(cargo, folder, &self.generators, &runtime)? {
                Import::Current(products) => return Ok(Some(products)),
                Import::Unusable(reason) => {
                    cargo.tell("warning", &format!("generating, since {reason}"));
                    need = format!("{reason}.\n\nWithout that folder, {need}");
                }
            }
        }
        match self.find_sdk() {
            Ok(sdk) => self
                .generate(cargo, &sdk, archived, |it| it.symbol(cargo))
                .map(Some),
            Err(_) if cargo.variable("DOCS_RS").is_some_and(|it| !it.is_empty()) => Ok(None),
            Err(cause) => bail!("{need}, but {cause}"),
        }
    }

    /// Generates for one target of an export, and stores the result.
    fn export_part(&self, cargo: &Cargo, archived: &[Found<'_>]) -> Result<Products<'_>> {
        let started = SystemTime::now();
        let sdk = (self.find_sdk())
            .map_err(|cause| Error::new(format!("an export needs Halide, but {cause}")))?;
        let products = self.generate(cargo, &sdk, archived, prebuilt::stored_symbol)?;
        let runtime = self.runtime_target(cargo, &[], archived)?;
        prebuilt::write_part(cargo, &sdk, &products, &runtime, started)?;
        Ok(products)
    }

    /// Generates the pipelines, and a runtime for them and the `archived` ones.
    fn generate(
        &self,
        cargo: &Cargo,
        sdk: &Sdk,
        archived: &[Found<'_>],
        symbol: impl Fn(&Generator) -> String,
    ) -> Result<Products<'_>> {
        let toolchain = Toolchain::new(cargo, sdk);
        let pipelines = self
            .generators
            .iter()
            .map(|it| toolchain.plan(it, symbol(it)));
        let mut pipelines = pipelines.collect::<Result<Vec<_>>>()?;
        let target = self.runtime_target(cargo, &pipelines, archived)?;
        let runtime = toolchain.generate(&mut pipelines, &target)?;
        Ok(Products {
            pipelines,
            runtime,
            release: sdk.release(),
        })
    }

    fn runtime_target(
        &self,
        cargo: &Cargo,
        generated: &[Generated<'_>],
        archived: &[Found<'_>],
    ) -> Result<String> {
        let ours = generated.iter().flat_map(|it| &it.variants);
        let theirs = archived.iter().flat_map(|it| &it.variants);
        let targets = (ours.map(|it| &*it.target)).chain(theirs.map(|it| &*it.record.target));
        target::for_runtime(&cargo.platform, targets, &self.runtime_features)
    }
}

/// The object file of each variant, and then the runtime's.
fn read_objects(cargo: &Cargo, products: &Products<'_>) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for pipeline in &products.pipelines {
        let generator = pipeline.generator;
        for variant in &pipeline.variants {
            let mut input = Input::read(&variant.object)?;
            if generator.has_mangled_symbol() && !generator.asks_for_mangling() {
                unmangle_callees(cargo, &mut input)?;
            }
            inputs.push(input);
        }
    }
    inputs.push(Input::read(&products.runtime)?);
    Ok(inputs)
}

/// The feature that gives a pipeline a C++ name also gives one to each function that it calls.
/// This undoes that, for those that are in no namespace.
fn unmangle_callees(cargo: &Cargo, input: &mut Input) -> Result<()> {
    let c_name = |symbol: &str| match signature::function_path(symbol)[..] {
        [name] if name != symbol => Some(name.to_owned()),
        _ => None,
    };
    let renamed = match cargo.platform.arch {
        #[cfg(feature = "wasm")]
        "wasm" => {
            link::wasm::edited(&input.members(&cargo.platform)?[0], &c_name).map_err(Into::into)
        }
        _ => link::rename(&input.bytes, c_name),
    };
    input.bytes = renamed
        .map_err(|cause| Error::new(format!("cannot repack {}: {cause}", input.path.display())))?;
    Ok(())
}

fn write_module(cargo: &Cargo, pipelines: &[Pipeline]) -> Result<()> {
    let module = codegen::module(&cargo.platform, pipelines).map_err(Error::new)?;
    cargo::write(&cargo.out_dir.join(MODULE_FILE), module)
}

fn members_of<'a>(
    inputs: impl IntoIterator<Item = &'a Input>,
    cargo: &Cargo,
) -> Result<Vec<Member<'a>>> {
    let mut members = Vec::new();
    for input in inputs {
        members.extend(input.members(&cargo.platform)?);
    }
    Ok(members)
}

/// Makes one pipeline, under the user's name, of the variants of each that was generated.
fn join_variants<'a>(
    mut found: Vec<Found<'a>>,
    members: &[Member<'_>],
    generated: &[Generated<'_>],
) -> Result<Vec<Found<'a>>> {
    let mut joined = Vec::new();
    for pipeline in generated {
        let (name, mut variants) = (pipeline.generator.name(), Vec::new());
        for object in pipeline.variants.iter().map(|it| &it.object) {
            match found
                .iter()
                .position(|it| members[it.least().member].file == object)
            {
                Some(index) => variants.push(found.remove(index)),
                None => bail!("the signature of `{name}` is not in {}", object.display()),
            }
        }
        joined.push(signature::join(name, variants)?);
    }
    found.extend(joined);
    Ok(found)
}

/// Not an error, since the name may also be that of a Rust or C function.
fn warn_of_private_callees(cargo: &Cargo, found: &[Found<'_>], generated: &[Generated<'_>]) {
    let private = generated.iter().filter(|it| !it.generator.exported);
    for name in private.map(|it| it.generator.name()) {
        if found
            .iter()
            .any(|it| it.name != name && it.imports().contains(name))
        {
            let warning = format!(
                "another pipeline calls a function named `{name}`. If it means the pipeline of \
                 that name, as an extern stage, add `.exported()` to that pipeline's Generator"
            );
            cargo.tell("warning", &warning);
        }
    }
}

/// Puts a generated pipeline's files where users find them.
fn artifacts(cargo: &Cargo, pipeline: &Generated<'_>, objects: &[&Object]) -> Result<Artifacts> {
    let (stem, dir) = (pipeline.generator.file_stem(), &pipeline.dir);
    let library = format!("{stem}.{}", cargo.platform.archive_extension());
    pipeline.publish((library.clone(), link::archive(cargo, objects)?))?;
    Ok(Artifacts {
        name: pipeline.generator.name().to_owned(),
        symbol: pipeline.symbol.clone(),
        dir: dir.clone(),
        header: dir.join(format!("{stem}.h")),
        archive: dir.join(library),
        targets: pipeline
            .variants
            .iter()
            .map(|it| it.target.clone())
            .collect(),
    })
}
