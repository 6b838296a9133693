//! Gets pipelines and a runtime out of an SDK.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

use super::jobs::in_parallel;
use super::step::{Runner, Step};
use super::{Generator, Language, Program, python};
use crate::cargo::Cargo;
use crate::error::{Error, Result, bail};
use crate::{Artifacts, Sdk, target};

/// An SDK and the host's tools, at work for one crate.
pub(crate) struct Toolchain<'a> {
    pub(super) cargo: &'a Cargo,
    pub(super) sdk: &'a Sdk,
    pub(super) runner: Runner<'a>,
    /// The C++ compiler and the source of `main`, once a generator needs them.
    pub(super) cpp: OnceLock<Result<(cc::Tool, PathBuf)>>,
    pub(super) launcher: OnceLock<Result<PathBuf>>,
}

impl<'a> Toolchain<'a> {
    pub fn new(cargo: &'a Cargo, sdk: &'a Sdk) -> Self {
        Self {
            cargo,
            sdk,
            runner: Runner::new(cargo),
            cpp: OnceLock::new(),
            launcher: OnceLock::new(),
        }
    }

    /// Runs each generator whose artifacts are out of date.
    pub fn pipelines(&self, generators: &[Generator]) -> Result<Vec<Artifacts>> {
        // Mistakes in any target are reported before the first slow compilation starts.
        let plans = generators
            .iter()
            .map(|generator| Ok((generator, self.plan(generator)?)));
        let plans = plans.collect::<Result<Vec<_>>>()?;
        let results = in_parallel(&plans, |(generator, artifacts)| {
            let emits = ["static_library", "c_header"].into_iter();
            let emits = emits.chain(generator.emits.iter().map(String::as_str));
            let outputs = vec![artifacts.archive.clone(), artifacts.header.clone()];
            let emits = Vec::from_iter(emits).join(",");
            self.generate(generator, artifacts, &artifacts.dir, &emits, outputs)?;
            Ok(Artifacts {
                defines_everything: self.defines_everything(generator, artifacts),
                ..artifacts.clone()
            })
        });
        results.into_iter().collect()
    }

    /// Emits a runtime alone, and returns its archive.
    pub fn runtime(&self, target: &str) -> Result<PathBuf> {
        let executable = match self.sdk.gengen() {
            Some(gengen) => gengen,
            None => self.executable(&Program::default())?,
        };
        let folder = self.cargo.path("runtime");
        let archive = folder
            .join("runtime")
            .with_extension(self.cargo.platform.archive_extension());
        let mut command = Command::new(&executable);
        command
            .args(["-r", "runtime", "-e", "static_library", "-o"])
            .arg(&folder);
        command.arg(format!("target={target}"));
        self.run_halide(Step {
            purpose: "generate Halide's runtime".to_owned(),
            command,
            folder,
            outputs: vec![archive.clone()],
            inputs: vec![executable],
            discover: None,
        })?;
        Ok(archive)
    }

    fn plan(&self, generator: &Generator) -> Result<Artifacts> {
        let Cargo {
            platform,
            host,
            tag,
            ..
        } = self.cargo;
        let name = generator.name();
        let mut features = generator.features.clone();
        let symbol = if generator.exported {
            features.extend(
                name.contains("::")
                    .then(|| "c_plus_plus_name_mangling".to_owned()),
            );
            name.to_owned()
        } else {
            // The hash keeps `a::b` apart from `a_b`, and one crate's `blur` from another's.
            format!(
                "{}_{}",
                name.replace("::", "_"),
                crate::cargo::short_hash((name, tag))
            )
        };
        let targets = target::for_pipeline(
            platform,
            host,
            self.sdk.version().0,
            &generator.targets,
            &features,
        )
        .map_err(|cause| Error::new(format!("pipeline `{name}`: {cause}")))?;
        let stem = file_stem(generator);
        let dir = self.cargo.path(format!("pipelines/{stem}"));
        Ok(Artifacts {
            name: name.to_owned(),
            symbol,
            header: dir.join(format!("{stem}.h")),
            archive: dir.join(format!("{stem}.{}", platform.archive_extension())),
            dir,
            targets,
            defines_everything: false,
        })
    }

    /// Whether a GPU pipeline is known to have no `undef`, so that its outputs need no upload.
    /// Lowering erases every trace of one, but the serialised pipeline has it by name.
    fn defines_everything(&self, generator: &Generator, artifacts: &Artifacts) -> bool {
        let uses_gpu = artifacts.targets.iter().any(|it| target::has_gpu(it));
        if !uses_gpu || generator.gradient || self.sdk.version().0 < 19 {
            return false;
        }
        // One variant at a time: Halide would compile a list of them all over again.
        artifacts.targets.iter().enumerate().all(|(index, target)| {
            let stem = file_stem(generator);
            let folder = self.cargo.path(format!("serialised/{stem}/{index}"));
            let file = folder.join(format!("{stem}.hlpipe"));
            let variant = Artifacts {
                targets: vec![target.clone()],
                ..artifacts.clone()
            };
            // Not every Halide, nor every pipeline, can be serialised.
            let written = self.generate(generator, &variant, &folder, "hlpipe", vec![file.clone()]);
            let is_clean = |bytes: Vec<u8>| !bytes.windows(5).any(|word| word == b"undef");
            written.is_ok() && fs::read(file).is_ok_and(is_clean)
        })
    }

    fn generate(
        &self,
        generator: &Generator,
        artifacts: &Artifacts,
        folder: &Path,
        emits: &str,
        outputs: Vec<PathBuf>,
    ) -> Result<()> {
        let (plugins, scheduling) = self.scheduling(generator)?;
        let is_python = generator.language == Language::Python;
        let (mut command, program) = if is_python {
            (
                self.script(&generator.program, folder)?,
                generator.program.sources[0].clone(),
            )
        } else {
            let executable = self.executable(&generator.program)?;
            (Command::new(&executable), executable)
        };
        command.args(["-g", &generator.registered_name, "-f", &artifacts.symbol]);
        command
            .args(["-n", &file_stem(generator), "-e", emits, "-o"])
            .arg(folder);
        if generator.gradient {
            command.args(["-d", "1"]);
        }
        if !plugins.is_empty() {
            let list: Vec<_> = plugins.iter().map(|plugin| plugin.as_os_str()).collect();
            command.arg("-p").arg(list.join(",".as_ref()));
        }
        command
            .args(scheduling)
            .arg(format!("target={}", artifacts.targets.join(",")));
        command.args(
            generator
                .params
                .iter()
                .map(|(name, value)| format!("{name}={value}")),
        );

        let hint = if is_python {
            " with its script's call to halide.main()"
        } else {
            ""
        };
        self.run_halide(Step {
            purpose: format!("generate `{}`{hint}", artifacts.name),
            command,
            folder: folder.to_owned(),
            outputs,
            inputs: [vec![program], plugins, generator.dependencies.clone()].concat(),
            discover: is_python.then_some(python::imported_modules),
        })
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
        let arguments = if self.sdk.version().0 >= 15 {
            vec![format!("autoscheduler={name}")]
        } else {
            vec![
                "-s".to_owned(),
                name.clone(),
                "auto_schedule=true".to_owned(),
            ]
        };
        Ok((plugins, arguments))
    }

    /// Runs a step whose command loads the SDK's library.
    fn run_halide(&self, mut step: Step) -> Result<()> {
        step.inputs.push(self.sdk.library().to_owned());
        if cfg!(windows) {
            // There is no rpath to find Halide.dll by.
            let inherited = env::var_os("PATH").unwrap_or_default();
            let folders = ["bin", "bin/Release"].map(|folder| self.sdk.root().join(folder));
            let path = env::join_paths(folders.into_iter().chain(env::split_paths(&inherited)));
            step.command.env("PATH", path.unwrap_or(inherited));
        }
        self.runner.run(step)
    }
}

fn file_stem(generator: &Generator) -> String {
    generator.name().replace("::", "-")
}
