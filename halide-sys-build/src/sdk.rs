//! Finds a Halide installation.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cargo::{absolute, entries, watched_variable};
use crate::error::{Error, Result, bail};
use crate::release::Release;

const SET_ROOT: &str = "set HALIDE_ROOT to the folder that holds include/Halide.h";

/// The newest Python 3 that Halide 21 has wheels for.
const NEWEST_PYTHON_WITH_A_WHEEL: u32 = 13;

const SYSTEM_PREFIXES: [&str; 3] = ["/usr/local", "/opt/homebrew", "/usr"];

/// A Halide installation: the `halide` Python wheel, a release archive or a system package.
#[derive(Clone, Debug)]
pub struct Sdk {
    root: PathBuf,
    include_dir: PathBuf,
    library: PathBuf,
    version: (u32, u32, u32),
}

impl Sdk {
    /// The SDK that `HALIDE_ROOT` names. Without that variable, the `halide` package of the
    /// `python3` on `PATH`, and then the system's.
    ///
    /// It tells Cargo to watch the variables that it reads.
    pub fn find() -> Result<Self> {
        if let Some(root) = watched_variable("HALIDE_ROOT") {
            return Self::at(root).map_err(|cause| Error::new(format!("HALIDE_ROOT: {cause}")));
        }
        watched_variable("PATH");
        watched_variable("PYTHONPATH");
        python_package()
            .into_iter()
            .chain(SYSTEM_PREFIXES.map(PathBuf::from))
            .find_map(|root| Self::at(root).ok())
            .ok_or_else(|| Error::new(format!("no Halide SDK was found. {}", how_to_get_one())))
    }

    /// The SDK in the folder `root`: a wheel's `halide` folder, or a prefix such as `/usr`.
    pub fn at(root: impl AsRef<Path>) -> Result<Self> {
        let root = absolute(root.as_ref());
        let Some((include_dir, suffix)) = find_headers(&root) else {
            bail!(
                "{} has no include/Halide.h. {}",
                root.display(),
                how_to_get_one()
            );
        };
        let name = if cfg!(windows) {
            "Halide.lib".to_owned()
        } else {
            format!("{DLL_PREFIX}Halide{suffix}{DLL_SUFFIX}")
        };
        let Some(library) = find_library(&root, &name) else {
            bail!("{} has no lib/{name}. {}", root.display(), how_to_get_one());
        };
        let Some(version) = read_version(&include_dir, &library, &suffix) else {
            bail!(
                "the Halide in {} does not state its version. {}",
                root.display(),
                how_to_get_one()
            );
        };
        Ok(Self {
            root,
            include_dir,
            library,
            version,
        })
    }

    /// The folder that it is installed in.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder of `Halide.h` and `HalideRuntime.h`.
    pub fn include_dir(&self) -> &Path {
        &self.include_dir
    }

    /// The major, minor and patch version.
    pub fn version(&self) -> (u32, u32, u32) {
        self.version
    }

    pub(crate) fn release(&self) -> Release {
        Release::numbered(self.version.0)
    }

    /// The folder of `halide_image_io.h` and the other headers that come as tools.
    pub(crate) fn tools_dir(&self) -> Option<PathBuf> {
        let debian = format!("src/halide{}", self.version.0);
        let folders = ["share/tools", "share/Halide/tools", "tools", &debian];
        (folders.map(|folder| self.root.join(folder)).into_iter())
            .find(|folder| folder.join("halide_image_io.h").is_file())
    }

    /// The compiler library, which generators link to.
    pub(crate) fn library(&self) -> &Path {
        &self.library
    }

    pub(crate) fn library_dir(&self) -> &Path {
        self.library.parent().unwrap_or(&self.root)
    }

    /// A generator executable with no generators, which can still emit a runtime.
    pub(crate) fn gengen(&self) -> Option<PathBuf> {
        Some(self.root.join(format!("bin/gengen{EXE_SUFFIX}"))).filter(|path| path.is_file())
    }

    /// The plugin of one of the autoschedulers that come with Halide.
    pub(crate) fn autoscheduler(&self, name: &str) -> Option<PathBuf> {
        // Plugins are CMake modules, which end in `.so` on macOS too.
        let suffix = if cfg!(windows) { ".dll" } else { ".so" };
        let file = format!("{DLL_PREFIX}autoschedule_{}{suffix}", name.to_lowercase());
        let debian = self.library_dir().join(format!("halide{}", self.version.0));
        [self.library_dir(), &debian, &self.root.join("bin")]
            .map(|folder| folder.join(&file))
            .into_iter()
            .find(|path| path.is_file())
    }

    /// The folders from which `import halide` gets this SDK's Python bindings. A prefix may have
    /// one for each version of Python.
    pub(crate) fn python_paths(&self) -> Vec<PathBuf> {
        let mut packages = vec![self.root.clone()];
        for library in ["lib", "lib64"]
            .map(|it| entries(&self.root.join(it)))
            .concat()
        {
            packages.push(library.join("site-packages/halide"));
            packages.push(library.join("dist-packages/halide"));
        }
        // A wheel that was installed in the prefix is an SDK of its own, of any release.
        let is_another_sdk = |it: &PathBuf| *it != self.root && it.join("include").is_dir();
        (packages.into_iter().filter(|it| !is_another_sdk(it)))
            .filter_map(|package| package.canonicalize().ok())
            .filter(|package| package.ends_with("halide") && package.join("__init__.py").is_file())
            .filter_map(|package| package.parent().map(Path::to_owned))
            .collect()
    }
}

/// The remedy for a missing SDK, on this machine.
pub(crate) fn how_to_get_one() -> String {
    let script =
        "import platform, sys; print(sys.version_info[1], sys.platform, platform.machine())";
    let output = python().args(["-c", script]).output();
    let answer = output.map(|it| it.stdout).unwrap_or_default();
    let answer = String::from_utf8_lossy(&answer);
    let is_too_new = |minor: &str| {
        minor
            .parse()
            .is_ok_and(|it: u32| it > NEWEST_PYTHON_WITH_A_WHEEL)
    };
    match answer.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "linux", machine] if machine != "x86_64" => format!(
            "pip has no wheel of Halide 21 for Linux on {machine}. Install your system's package \
             (on Debian, libhalide*-dev), or unpack or build one of Halide's releases and {SET_ROOT}"
        ),
        [minor, ..] if is_too_new(minor) => format!(
            "pip has no wheel of Halide 21 for your Python, 3.{minor}. For C++ generators, run \
             `pip install halide --no-deps --python-version 3.{NEWEST_PYTHON_WITH_A_WHEEL} \
             --target FOLDER` and set HALIDE_ROOT to FOLDER/halide. Python generators also need \
             `python3` to be 3.{NEWEST_PYTHON_WITH_A_WHEEL}, as in a virtual environment made with it"
        ),
        _ => format!(
            "Install Halide with `pip install halide` (a whole SDK, for C++ generators too) or \
             from your system's packages, or {SET_ROOT}"
        ),
    }
}

/// The interpreter on `PATH`, set to leave no `__pycache__` behind.
pub(crate) fn python() -> Command {
    let mut command = Command::new(if cfg!(windows) { "python" } else { "python3" });
    command.arg("-B").env("PYTHONIOENCODING", "utf-8");
    command
}

fn python_package() -> Option<PathBuf> {
    // A plain folder named `halide`, like the one of a user's generators, has no origin.
    let script = "import importlib.util; print(importlib.util.find_spec('halide').origin or '')";
    let output = python().args(["-c", script]).output().ok()?;
    let init = String::from_utf8(output.stdout).ok()?;
    Path::new(init.trim_end()).parent().map(Path::to_owned)
}

/// The include folder, and what Debian appends to its name and the library's: `halide14`.
fn find_headers(root: &Path) -> Option<(PathBuf, String)> {
    let include = root.join("include");
    if include.join("Halide.h").is_file() {
        return Some((include, String::new()));
    }
    entries(&include)
        .into_iter()
        .filter(|folder| folder.join("Halide.h").is_file())
        .filter_map(|folder| {
            let suffix = folder
                .file_name()?
                .to_str()?
                .strip_prefix("halide")?
                .to_owned();
            Some((folder, suffix))
        })
        .max_by_key(|(_, suffix)| suffix.parse::<u32>().ok())
}

fn find_library(root: &Path, name: &str) -> Option<PathBuf> {
    [root.join("lib64"), root.join("lib")]
        .into_iter()
        .chain(entries(&root.join("lib")))
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

fn read_version(include_dir: &Path, library: &Path, suffix: &str) -> Option<(u32, u32, u32)> {
    let header = fs::read_to_string(include_dir.join("HalideRuntime.h")).ok()?;
    let defined = |part: &str| {
        let (_, rest) = header.split_once(&format!("#define HALIDE_VERSION_{part} "))?;
        rest.split_whitespace().next()?.parse().ok()
    };
    if let Some(major) = defined("MAJOR") {
        return Some((major, defined("MINOR")?, defined("PATCH")?));
    }
    // Before Halide 17 only the CMake package has it.
    let package = library.with_file_name(format!("cmake/Halide{suffix}/HalideConfigVersion.cmake"));
    let package = fs::read_to_string(package).ok()?;
    let (_, rest) = package.split_once("set(PACKAGE_VERSION \"")?;
    let mut parts = rest.split(['.', '"']).map(|part| part.parse().ok());
    Some((parts.next()??, parts.next()??, parts.next()??))
}
