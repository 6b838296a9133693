//! Gets pipelines and a runtime out of an SDK.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::cpp::{Compiler, Executable};
use super::generated::{Generated, STUB, Variant};
use super::options::{Generator, Language, MANGLING, Program};
use super::runner::Runner;
use super::stack::{self, STATEMENT};
use super::step::Step;
use super::{environment, python};
use crate::cargo::Cargo;
use crate::error::{Error, Result, bail};
use crate::sdk::Sdk;
use crate::target;

const REMEDIES: &[(&str, &str)] = &[(
    "cannot be set more than once",
    "The generator's registered name is an alias that sets this already. Use the generator's own \
     name, or leave out Generator::autoscheduler or Generator::param.",
)];

/// An SDK and the host's tools, at work for one crate.
pub(crate) struct Toolchain<'a> {
    cargo: &'a Cargo,
    sdk: &'a Sdk,
    runner: Runner<'a>,
    /// Found once a generator needs it.
    compiler: Option<Compiler<'a>>,
    /// The stubs of the generators so far, which later ones may include.
    stubs: Vec<PathBuf>,
}

impl<'a> Toolchain<'a> {
    pub fn new(cargo: &'a Cargo, sdk: &'a Sdk) -> Self {
        Self {
            cargo,
            sdk,
            runner: Runner::new(cargo),
            compiler: None,
            stubs: Vec::new(),
        }
    }

    /// Says what `generator` will make, and runs nothing.
    pub fn plan<'g>(&self, generator: &'g Generator, symbol: String) -> Result<Generated<'g>> {
        let (cargo, name, release) = (self.cargo, generator.name(), self.sdk.release());
        let mut features = generator.features.clone();
        if generator.has_mangled_symbol() {
            features.push(MANGLING.to_owned());
        }
        let targets = target::for_pipeline(&cargo.platform, release, &generator.targets, &features)
            .map_err(|cause| Error::new(format!("pipeline `{name}`: {cause}")))?;
        Ok(Generated::new(
            cargo, generator, symbol, targets, "variants",
        ))
    }

    /// Generates what is out of date of `pipelines`, and of a runtime, whose object file it gives.
    pub fn generate(mut self, pipelines: &mut [Generated<'_>], runtime: &str) -> Result<PathBuf> {
        // A stub must be made before the generators that include it. Those also list the source of
        // the stub's generator, so sorting by the number of sources gives that order.
        let mut with_stubs = Vec::from_iter(pipelines.iter().filter(|it| it.stub().is_some()));
        with_stubs.sort_by_key(|it| it.generator.program.sources.len());
        for pipeline in with_stubs {
            self.add_stub(pipeline)?;
        }
        // Compilers come before generators: they take longest, and find the most mistakes.
        let executables = pipelines.iter().map(|it| match it.generator.language {
            Language::Cpp => self.add_executable(&it.generator.program).map(Some),
            Language::Python => Ok(None),
        });
        let executables = executables.collect::<Result<Vec<_>>>()?;
        for (pipeline, executable) in pipelines.iter().zip(&executables) {
            for variant in &pipeline.variants {
                self.add_variant(pipeline, variant, executable.as_ref())?;
            }
        }
        let runtime = self.add_runtime(runtime)?;
        self.runner.run()?;

        for (pipeline, executable) in pipelines.iter_mut().zip(&executables) {
            pipeline.has_no_undef = pipeline.is_free_of_undef(executable.as_ref());
            pipeline.checks_allocations =
                (pipeline.variants.iter()).all(|it| stack::checks_allocations(&it.object));
            pipeline.listings = match executable {
                Some(executable) => executable.listings.clone(),
                None => python::listings(&pipeline.variants),
            };
        }
        Ok(runtime)
    }

    fn add_executable(&mut self, program: &Program) -> Result<Executable> {
        let compiler = match &mut self.compiler {
            Some(compiler) => compiler,
            none => none.insert(Compiler::find(self.cargo, self.sdk)?),
        };
        let mut executable = compiler.executable(program, &self.stubs)?;
        for step in executable.steps.drain(..) {
            self.runner.add(step);
        }
        Ok(executable)
    }

    fn add_stub(&mut self, pipeline: &Generated<'_>) -> Result<()> {
        let (generator, stem) = (pipeline.generator, pipeline.generator.file_stem());
        let executable = self.add_executable(&generator.program)?;
        let purpose = format!("generate the stub of `{}`", generator.name());
        let folder = self.cargo.path(format!("stubs/{stem}"));
        let mut step = executable_step(purpose, &executable.path, folder);
        step.command.args(["-g", &generator.registered_name]);
        step.command.args(["-n", &stem, "-e", STUB, "-o"]);
        step.command
            .arg(self.cargo.folder(&format!("pipelines/{stem}"))?);
        step.outputs.extend(pipeline.stub());
        self.stubs.extend(pipeline.stub());
        self.add_halide_step(step);
        Ok(())
    }

    fn add_variant(
        &mut self,
        pipeline: &Generated<'_>,
        variant: &Variant,
        executable: Option<&Executable>,
    ) -> Result<()> {
        let generator = pipeline.generator;
        let purpose = format!("generate `{}`", generator.name());
        let folder = variant.folder.clone();
        let mut step = match executable {
            Some(executable) => executable_step(purpose, &executable.path, folder),
            None => python::step(self.cargo, self.sdk, &generator.program, &purpose, folder)?,
        };
        let (plugins, scheduling) = self.scheduling(generator)?;
        // The library and the stub are written elsewhere.
        let extras = generator
            .emits()
            .filter(|it| ![STUB, STATEMENT, "static_library"].contains(it));
        let always = ["object", "c_header", STATEMENT];
        let emits = Vec::from_iter(always.into_iter().chain(extras)).join(",");

        let command = &mut step.command;
        command.args(["-g", &generator.registered_name, "-f", &pipeline.symbol]);
        command.args(["-n", &generator.file_stem(), "-e", &emits]);
        command.arg("-o").arg(&variant.folder);
        if generator.gradient {
            command.args(["-d", "1"]);
        }
        if !plugins.is_empty() {
            let list: Vec<_> = plugins.iter().map(|plugin| plugin.as_os_str()).collect();
            command.arg("-p").arg(list.join(",".as_ref()));
        }
        command.args(scheduling);
        command.arg(format!("target={}", variant.target));
        for (name, value) in &generator.params {
            command.arg(format!("{name}={value}"));
        }
        step.inputs.extend(plugins);
        step.inputs.extend_from_slice(&generator.dependencies);
        step.outputs.push(variant.object.clone());
        step.remedies = REMEDIES;
        self.add_halide_step(step);
        Ok(())
    }

    fn add_runtime(&mut self, target: &str) -> Result<PathBuf> {
        let executable = match self.sdk.gengen() {
            Some(gengen) => gengen,
            None => self.add_executable(&Program::default())?.path,
        };
        let folder = self.cargo.path("runtime");
        let object = folder.join(format!(
            "runtime.{}",
            self.cargo.platform.object_extension()
        ));
        let purpose = "generate Halide's runtime".to_owned();
        let mut step = executable_step(purpose, &executable, folder.clone());
        step.command.args(["-r", "runtime", "-e", "object", "-o"]);
        step.command.arg(folder).arg(format!("target={target}"));
        step.outputs.push(object.clone());
        self.add_halide_step(step);
        Ok(object)
    }

    fn add_halide_step(&mut self, mut step: Step) {
        environment::for_halide(self.cargo, self.sdk, &mut step);
        self.runner.add(step);
    }

    /// The plugins to load, and the arguments that select the autoscheduler.
    fn scheduling(&self, generator: &Generator) -> Result<(Vec<PathBuf>, Vec<String>)> {
        let mut plugins = generator.plugins.clone();
        let Some(name) = &generator.autoscheduler else {
            return Ok((plugins, Vec::new()));
        };
        plugins.extend(self.sdk.autoscheduler(name));
        if plugins.is_empty() {
            bail!(
                "pipeline `{}`: the Halide in {} has no autoscheduler `{name}`. Choose one that it \
                 has, such as Mullapudi2016 or Adams2019, or load yours with Generator::plugin",
                generator.name(),
                self.sdk.root().display()
            );
        }
        let arguments = if self.sdk.release().autoscheduler_is_a_param {
            vec![format!("autoscheduler={name}")]
        } else {
            ["-s", name, "auto_schedule=true"].map(str::to_owned).into()
        };
        Ok((plugins, arguments))
    }
}

fn executable_step(purpose: String, executable: &Path, folder: PathBuf) -> Step {
    let mut step = Step::new(purpose, Command::new(executable), folder);
    step.inputs.push(executable.to_owned());
    step
}
