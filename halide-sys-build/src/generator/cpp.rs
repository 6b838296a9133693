//! Compiles C++ generators for the machine that runs the build.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::options::Program;
use super::step::{Discover, Step};
use super::{environment, headers};
use crate::cargo::{Cargo, absolute, hash, write};
use crate::error::{Error, Result};
use crate::sdk::Sdk;

/// The host's C++ compiler, set up for one SDK.
pub(super) struct Compiler<'a> {
    cargo: &'a Cargo,
    sdk: &'a Sdk,
    tool: cc::Tool,
    /// The source of `main`.
    main: PathBuf,
}

/// The steps that build one generator executable.
pub(super) struct Executable {
    pub path: PathBuf,
    /// Those of the user's sources.
    pub objects: Vec<PathBuf>,
    /// The folders in which the compiler lists the headers of those.
    pub listings: Vec<(Discover, PathBuf)>,
    pub steps: Vec<Step>,
}

impl<'a> Compiler<'a> {
    pub fn find(cargo: &'a Cargo, sdk: &'a Sdk) -> Result<Self> {
        // Has Cargo watch the compiler's variables. `cc` could, but would print them above any error.
        for name in ["CXX", "CXXFLAGS"] {
            cargo.variable(name);
            cargo.variable(&format!("HOST_{name}"));
            cargo.variable(&format!("{name}_{}", cargo.host));
            cargo.variable(&format!("{name}_{}", cargo.host.replace(['-', '.'], "_")));
        }
        let tool = cc::Build::new()
            .cargo_metadata(false)
            .cpp(true)
            .std("c++17")
            .host(&cargo.host)
            .target(&cargo.host)
            .opt_level(0) // The work is done in libHalide.
            .debug(false)
            .warnings(false)
            .static_crt(false)
            .inherit_rustflags(false)
            // Given here, it comes before any other Halide in CXXFLAGS.
            .include(sdk.include_dir())
            .try_get_compiler()
            .map_err(|cause| {
                Error::new(format!(
                    "no C++ compiler for generators: {cause}. Install one, or set HOST_CXX"
                ))
            })?;
        let main = cargo.folder("generators")?.join("main.cpp");
        write(&main, include_str!("main.cpp"))?;
        Ok(Self {
            cargo,
            sdk,
            tool,
            main,
        })
    }

    /// The executable that holds `program`'s generators. Its sources may include `stubs`.
    pub fn executable(&self, program: &Program, stubs: &[PathBuf]) -> Result<Executable> {
        let (mut steps, mut objects, mut listings) = (Vec::new(), Vec::new(), Vec::new());
        for source in &program.sources {
            let precompile = self.precompile_for(source, program)?;
            let mut compile = self.compile(source, program, precompile.as_ref());
            compile.waits_for.extend_from_slice(stubs);
            objects.extend(compile.outputs.clone());
            listings.extend(compile.discover.map(|it| (it, compile.folder.clone())));
            steps.extend(precompile);
            steps.push(compile);
        }
        let for_main = Program {
            defines: vec![format!("SDK_MAJOR_VERSION={}", self.sdk.version().0)],
            ..Program::default()
        };
        let main = self.compile(&self.main, &for_main, None);
        let link = self.link(program, [&objects[..], &main.outputs].concat());
        let path = link.outputs[0].clone();
        steps.extend([main, link]);
        Ok(Executable {
            path,
            objects,
            listings,
            steps,
        })
    }

    /// A step with all of `program`'s options for the compiler.
    fn step(&self, purpose: String, program: &Program, folder: PathBuf) -> Step {
        let mut command = self.tool.to_command();
        let includes = program.includes.iter().cloned().chain(self.sdk.tools_dir());
        command.args(includes.map(|folder| joined("-I", &folder)));
        command.args(program.defines.iter().map(|define| format!("-D{define}")));
        if self.tool.is_like_msvc() {
            command.arg("-EHsc");
        }
        command.args(&program.flags);
        let mut step = Step::new(purpose, command, folder);
        environment::track(self.cargo, &mut step, environment::COMPILER);
        step
    }

    fn object_folder(&self, source: &Path, program: &Program) -> PathBuf {
        let key = hash((source, &program.includes, &program.defines, &program.flags));
        self.cargo.path(format!("objects/{key:x}"))
    }

    fn compile(&self, source: &Path, program: &Program, precompile: Option<&Step>) -> Step {
        let folder = self.object_folder(source, program);
        let purpose = format!("compile {}", source.display());
        let mut step = self.step(purpose, program, folder.clone());
        let object = folder.join(if self.tool.is_like_msvc() {
            "source.obj"
        } else {
            "source.o"
        });
        if self.tool.is_like_msvc() {
            step.command.arg(joined("-Fo", &object));
        } else {
            step.command.arg("-o").arg(&object);
        }
        if let Some(precompile) = precompile {
            step.waits_for.clone_from(&precompile.outputs);
            step.incidental_arguments =
                vec!["-include".into(), precompiled_header(precompile).into()];
        }
        headers::discover(&self.tool, &mut step);
        step.command.arg("-c").arg(source);
        step.outputs = vec![object];
        // A compiler does not list what it got from a precompiled or a system header.
        step.inputs = vec![source.to_owned(), self.sdk.include_dir().join("Halide.h")];
        step
    }

    /// The step that precompiles `Halide.h`, if that is safe and worth it for `source`.
    ///
    /// It takes as long as two compilations and saves three quarters of each later one. So it waits
    /// until a source is compiled again, and those who only build a crate never pay for it.
    fn precompile_for(&self, source: &Path, program: &Program) -> Result<Option<Step>> {
        let plain = self.compile(source, program, None);
        let is_edited = plain.folder.exists() && plain.inputs_if_fresh().is_none();
        if !is_edited || self.tool.is_like_msvc() || !headers::starts_with_halide(source) {
            return Ok(None);
        }
        let key = hash((&program.includes, &program.defines, &program.flags));
        let folder = self.cargo.path(format!("precompiled/{key:x}"));
        let mut step = self.step("precompile Halide.h".to_owned(), program, folder);
        // Compilers take `HEADER.gch` for `-include HEADER`, and fall back on the header itself.
        let header = precompiled_header(&step);
        self.cargo.folder("precompiled")?;
        write(&header, "#include <Halide.h>\n")?;
        let output = header.with_extension("h.gch");
        step.command.args(["-x", "c++-header", "-c"]).arg(header);
        step.command.arg("-o").arg(&output);
        step.outputs = vec![output];
        step.inputs = vec![self.sdk.include_dir().join("Halide.h")];
        // It is of no use after a change of the system's headers or of the compiler.
        headers::discover_all(&mut step);
        step.inputs.extend(environment::on_path(self.tool.path()));
        step.is_optional = true;
        Ok(Some(step))
    }

    fn link(&self, program: &Program, objects: Vec<PathBuf>) -> Step {
        let folder = self.cargo.path(format!("generators/{:x}", hash(program)));
        let executable = folder.join(format!("generator{EXE_SUFFIX}"));
        let mut command = self.tool.to_command();
        command.args(&program.flags).args(&objects);
        command.arg(self.sdk.library());
        if self.tool.is_like_msvc() {
            command.arg(joined("-Fe", &executable));
        } else {
            command.arg("-o").arg(&executable).arg("-pthread");
            // Unlike -Wl, this leaves commas in the path alone.
            command.args(["-Xlinker", "-rpath", "-Xlinker"]);
            command.arg(self.sdk.library_dir());
        }
        command.args(&program.link_args);

        let source = program.sources.first().unwrap_or(&self.main);
        let purpose = format!("link the generator of {}", source.display());
        let mut step = Step::new(purpose, command, folder);
        let libraries = program.link_args.iter().map(Path::new);
        step.inputs = objects;
        step.inputs.push(self.sdk.library().to_owned());
        (step.inputs).extend(libraries.filter(|it| it.is_file()).map(absolute));
        step.outputs = vec![executable];
        environment::track(self.cargo, &mut step, environment::COMPILER);
        step
    }
}

/// Beside the step's folder, which is emptied for each run.
fn precompiled_header(precompile: &Step) -> PathBuf {
    precompile.folder.with_extension("h")
}

fn joined(flag: &str, path: &Path) -> OsString {
    [flag.as_ref(), path.as_os_str()].into_iter().collect()
}
