//! What the user says about one pipeline to generate.

use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::cargo::{Cargo, absolute, short_hash};
use crate::error::{Result, bail};
use crate::range::{Limit, ScalarRange};

pub(super) const MANGLING: &str = "c_plus_plus_name_mangling";

/// One pipeline to generate: a generator, its parameters and its targets.
///
/// ```
/// use halide_sys_build::Generator;
///
/// let wide = Generator::cpp("blur", "halide/blur.cpp")
///     .function_name("wide_blur")
///     .param("radius", "9")
///     .emit("stmt_html");
/// ```
///
/// Relative paths start at the package's folder.
#[derive(Clone, Debug)]
#[must_use = "a generator does nothing until it is added to a Build"]
pub struct Generator {
    pub(super) registered_name: String,
    pub(super) function_name: String,
    pub(super) language: Language,
    pub(super) program: Program,
    pub(super) params: Vec<(String, String)>,
    pub(super) features: Vec<String>,
    pub(super) targets: Vec<String>,
    pub(super) autoscheduler: Option<String>,
    pub(super) plugins: Vec<PathBuf>,
    pub(super) emits: Vec<String>,
    pub(super) dependencies: Vec<PathBuf>,
    pub(crate) exported: bool,
    pub(super) gradient: bool,
    pub(crate) ranges: Vec<ScalarRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Cpp,
    Python,
}

/// What goes into a generator's executable. Generators with equal ones share it.
#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Program {
    pub(super) sources: Vec<PathBuf>,
    pub(super) includes: Vec<PathBuf>,
    /// `NAME` or `NAME=value`.
    pub(super) defines: Vec<String>,
    pub(super) flags: Vec<OsString>,
    pub(super) link_args: Vec<OsString>,
}

impl Generator {
    /// The generator that the C++ file `source` registers as `name`.
    pub fn cpp(name: &str, source: impl AsRef<Path>) -> Self {
        Self::new(name, Language::Cpp).source(source)
    }

    /// The generator that the Python file `script` registers as `name`. The script calls
    /// `halide.main()`, and runs under the `python3` on `PATH` with the SDK's `halide` package.
    pub fn python(name: &str, script: impl AsRef<Path>) -> Self {
        Self::new(name, Language::Python).source(script)
    }

    fn new(name: &str, language: Language) -> Self {
        Self {
            registered_name: name.to_owned(),
            function_name: name.to_owned(),
            language,
            program: Program::default(),
            params: Vec::new(),
            features: Vec::new(),
            targets: Vec::new(),
            autoscheduler: None,
            plugins: Vec::new(),
            emits: Vec::new(),
            dependencies: Vec::new(),
            exported: false,
            gradient: false,
            ranges: Vec::new(),
        }
    }

    /// Names the function, so that one generator can be built twice. `fx::blur` is `blur` in a
    /// module `fx`. The default is the generator's name.
    pub fn function_name(mut self, name: &str) -> Self {
        self.function_name = name.to_owned();
        self
    }

    /// Sets a `GeneratorParam`, or another setting that generators take as `name=value`, such
    /// as `input.type` or `autoscheduler.parallelism`.
    pub fn param(mut self, name: &str, value: &str) -> Self {
        self.params.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Gives an integer or float scalar a range, within any that the generator declares. A call from
    /// Rust with another value, or with NaN, is an error.
    ///
    /// A scalar that decides coordinates needs one, or some of its values can crash the pipeline.
    pub fn range(mut self, scalar: &str, range: RangeInclusive<impl Limit>) -> Self {
        self.ranges.push(ScalarRange::new(scalar, range));
        self
    }

    /// Adds a Halide feature, such as `opencl` or `profile`, to every target. The runtime and
    /// the link flags follow.
    pub fn feature(mut self, feature: &str) -> Self {
        self.features.push(feature.to_owned());
        self
    }

    /// Lists the targets in place of the default, which on x86-64 is AVX-512, AVX2 and the
    /// baseline. Call it once for each, or separate them with commas, in any order.
    ///
    /// A target may be just features, such as `avx2`; the empty string is the baseline. An
    /// architecture or system, if given, must be Cargo's. On a CPU that can run none of
    /// them, a call is an error.
    pub fn target(mut self, target: &str) -> Self {
        self.targets.push(target.to_owned());
        self
    }

    /// Schedules the pipeline with `Mullapudi2016`, `Adams2019`, `Li2018`, `Anderson2021` or an
    /// autoscheduler from a [`plugin`](Self::plugin). The generator must give estimates.
    pub fn autoscheduler(mut self, name: &str) -> Self {
        self.autoscheduler = Some(name.to_owned());
        self
    }

    /// Loads a shared library into the generator before it runs.
    pub fn plugin(mut self, library: impl AsRef<Path>) -> Self {
        self.plugins.push(absolute(library.as_ref()));
        self
    }

    /// Also writes `stmt`, `stmt_html`, `assembly`, `schedule` or another of Halide's outputs,
    /// among the pipeline's [`Artifacts`](crate::Artifacts).
    pub fn emit(mut self, output: &str) -> Self {
        self.emits.push(output.to_owned());
        self
    }

    /// Builds the pipeline's derivative, for gradient descent, in place of the pipeline.
    pub fn gradient_descent(mut self) -> Self {
        self.gradient = true;
        self
    }

    /// Makes the function's name its symbol, so that C code or another pipeline's
    /// `define_extern` can call it. Nothing else in the program may then have that name.
    pub fn exported(mut self) -> Self {
        self.exported = true;
        self
    }

    /// Runs the generator again when this file changes. Headers and Python modules are tracked
    /// already; this is for data that the generator reads.
    pub fn depends_on(mut self, file: impl AsRef<Path>) -> Self {
        self.dependencies.push(absolute(file.as_ref()));
        self
    }

    /// Adds a folder in which to look for C++ headers or Python modules.
    pub fn include(mut self, folder: impl AsRef<Path>) -> Self {
        self.program.includes.push(absolute(folder.as_ref()));
        self
    }

    /// Adds a source file to a C++ generator.
    pub fn source(mut self, file: impl AsRef<Path>) -> Self {
        self.program.sources.push(absolute(file.as_ref()));
        self
    }

    /// Defines a macro for a C++ generator. The value is a string or `None`.
    pub fn define<'a>(mut self, name: &str, value: impl Into<Option<&'a str>>) -> Self {
        self.program.defines.push(match value.into() {
            Some(value) => format!("{name}={value}"),
            None => name.to_owned(),
        });
        self
    }

    /// Passes one argument to the compiler of a C++ generator, such as `-std=c++20`.
    pub fn flag(mut self, flag: impl AsRef<OsStr>) -> Self {
        self.program.flags.push(flag.as_ref().to_owned());
        self
    }

    /// Passes one argument when linking a C++ generator's executable, such as `-lpng`.
    pub fn link_arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.program.link_args.push(argument.as_ref().to_owned());
        self
    }

    pub(crate) fn name(&self) -> &str {
        &self.function_name
    }

    /// The name of its C function. The hash keeps `a::b` apart from `a_b`, and one crate's `blur`
    /// from another's.
    pub(crate) fn symbol(&self, cargo: &Cargo) -> String {
        self.symbol_with_suffix(&short_hash((self.name(), &cargo.tag)))
    }

    pub(crate) fn symbol_with_suffix(&self, suffix: &str) -> String {
        match self.exported {
            true => self.function_name.clone(),
            false => format!("{}_{suffix}", self.function_name.replace("::", "_")),
        }
    }

    /// The options that name files, each under the name of its method.
    pub(crate) fn path_options(&self) -> Vec<(&'static str, &Path)> {
        let mut options = Vec::new();
        for (name, paths) in [
            ("source", &self.program.sources),
            ("include", &self.program.includes),
            ("depends_on", &self.dependencies),
            ("plugin", &self.plugins),
        ] {
            options.extend(paths.iter().map(|path| (name, path.as_path())));
        }
        options
    }

    /// The other options that Halide or the compiler sees.
    ///
    /// Prebuilt folders store a hash of both lists. So names and order stay as they are, and a new
    /// option must add nothing unless it is used.
    pub(crate) fn text_options(&self) -> Vec<(&'static str, String)> {
        let language = match self.language {
            Language::Cpp => "cpp",
            Language::Python => "python",
        };
        let text = |words: &[OsString]| {
            Vec::from_iter(words.iter().map(|it| it.to_string_lossy().into_owned()))
        };
        let switch = |is_on: bool| Vec::from_iter(is_on.then(String::new));
        let params = self
            .params
            .iter()
            .map(|(name, value)| format!("{name}={value}"));
        let mut options = Vec::new();
        for (name, values) in [
            (language, vec![self.registered_name.clone()]),
            ("param", params.collect()),
            ("feature", self.features.clone()),
            ("target", self.targets.clone()),
            ("autoscheduler", Vec::from_iter(self.autoscheduler.clone())),
            ("emit", self.emits.clone()),
            ("exported", switch(self.exported)),
            ("gradient_descent", switch(self.gradient)),
            ("define", self.program.defines.clone()),
            ("flag", text(&self.program.flags)),
            ("link_arg", text(&self.program.link_args)),
        ] {
            options.extend(values.into_iter().map(|value| (name, value)));
        }
        options
    }

    /// How the names of its files begin.
    pub(crate) fn file_stem(&self) -> String {
        self.function_name.replace("::", "-")
    }

    pub(super) fn emits(&self) -> impl Iterator<Item = &str> {
        self.emits.iter().flat_map(|list| list.split(','))
    }

    pub(crate) fn has_mangled_symbol(&self) -> bool {
        self.exported && self.function_name.contains("::")
    }

    /// Whether the user asked for C++ names, in extern stages too.
    pub(crate) fn asks_for_mangling(&self) -> bool {
        let mut lists = self.features.iter().chain(&self.targets);
        lists.any(|list| list.contains(MANGLING))
    }

    /// Finds the mistakes that show without running anything.
    pub(crate) fn check(&self) -> Result<()> {
        let name = &self.function_name;
        if !name.split("::").all(is_identifier) {
            bail!(
                "{name:?} cannot name a pipeline: use ASCII letters, digits and `_`, with `::` \
                 after a namespace. Generator::function_name sets the name"
            );
        }
        for (param, value) in &self.params {
            match param.as_str() {
                "target" => bail!("pipeline `{name}`: set `target` with Generator::target"),
                "autoscheduler" => {
                    bail!("pipeline `{name}`: set `autoscheduler` with Generator::autoscheduler")
                }
                _ if param.is_empty() || param.starts_with('-') || param.contains('=') => {
                    bail!("pipeline `{name}`: {param:?} is not the name of a parameter")
                }
                _ if value.is_empty() || value.contains('=') => bail!(
                    "pipeline `{name}`: the parameter `{param}` is {value:?}, but Halide takes no \
                     value that is empty or contains `=`. Give the generator that default, or \
                     spell the value another way"
                ),
                _ => {}
            }
        }
        let has_comma = |it: &&PathBuf| it.to_string_lossy().contains(',');
        if let Some(plugin) = self.plugins.iter().find(has_comma) {
            bail!(
                "pipeline `{name}`: Halide cannot load {}, since it splits paths at commas. Move it",
                plugin.display()
            );
        }
        let Program {
            sources,
            defines,
            flags,
            link_args,
            ..
        } = &self.program;
        let is_plain =
            sources.len() == 1 && defines.is_empty() && flags.is_empty() && link_args.is_empty();
        if self.language == Language::Python && !is_plain {
            bail!(
                "pipeline `{name}`: source, define, flag and link_arg are for C++ generators. \
                 A Python generator imports its modules and takes values from Generator::param"
            );
        }
        if let Some(file) = sources
            .iter()
            .chain(&self.dependencies)
            .find(|file| !file.is_file())
        {
            bail!(
                "pipeline `{name}`: there is no file {}. Relative paths start at the folder of \
                 Cargo.toml",
                file.display()
            );
        }
        Ok(())
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
