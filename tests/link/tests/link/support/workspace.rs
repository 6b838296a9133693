//! Users' crates, built by a real Cargo.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Halide, cache, fixture, repository, scratch, write};

/// Starts each crate's source: the pipelines, and `pixel!(f)`, the value that `f` makes of zero.
const PRELUDE: &str = r#"
pub mod pipelines {
    halide_sys::include_pipelines!(unsafe);
}

#[allow(unused_macros)]
macro_rules! pixel {
    ($pipeline:path) => {{
        let input = halide_sys::Buffer::<u8, 2>::new([64, 8]).unwrap();
        let mut output = halide_sys::Buffer::<u8, 2>::new([64, 8]).unwrap();
        $pipeline(&input, &mut output).unwrap();
        output[[63, 7]]
    }};
}
"#;

pub struct Workspace {
    pub folder: PathBuf,
    /// Where halide-sys and halide-sys-build come from, as a manifest says it.
    sources: [String; 2],
}

impl Workspace {
    /// Package names must be unique among all tests, which share a target folder.
    pub fn new(name: &str) -> Self {
        let path = |folder: &Path| format!("path = {folder:?}");
        Self::at(
            scratch(name),
            [
                path(repository()),
                path(&repository().join("halide-sys-build")),
            ],
        )
    }

    pub fn at(folder: PathBuf, sources: [String; 2]) -> Self {
        let manifest = "[workspace]\nresolver = '3'\nmembers = ['crates/*']\n\
            [profile.dev]\ndebug = false\nincremental = false\n";
        write(folder.join("Cargo.toml"), manifest);
        // These versions have been downloaded already.
        fs::copy(repository().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        fs::copy(fixture("add.py"), folder.join("add.py")).unwrap();
        Self { folder, sources }
    }

    /// Adds a package. `build` follows `Build::new()`; `manifest` follows its dependencies.
    pub fn package(&self, name: &str, build: &str, manifest: &str) -> Package {
        let package = self.package_without_pipelines(name, manifest);
        package.file(
            "build.rs",
            &format!(
                r#"use halide_sys_build::*;

                #[allow(dead_code)]
                fn add(amount: &str) -> Generator {{
                    Generator::python("add", "../../add.py").param("amount", amount)
                }}

                fn main() -> Result<(), Error> {{
                    println!("cargo:rerun-if-env-changed=USE_LINKER");
                    if let Ok(linker) = std::env::var("USE_LINKER") {{
                        println!("cargo:rustc-link-arg=-fuse-ld={{linker}}");
                    }}
                    Build::new(){build}.compile()
                }}"#
            ),
        );
        package
    }

    pub fn package_without_pipelines(&self, name: &str, manifest: &str) -> Package {
        let package = Package(self.folder.join("crates").join(name));
        let [sys, build] = &self.sources;
        package.file(
            "Cargo.toml",
            &format!(
                "[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2024'\n\
                 [build-dependencies]\nhalide-sys-build = {{ {build} }}\n\
                 [dependencies]\nhalide-sys = {{ {sys}, default-features = false }}\n{manifest}"
            ),
        );
        package
    }

    pub fn target_dir(&self) -> PathBuf {
        cache("target")
    }

    pub fn cargo(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO"));
        command
            .args(words.split_whitespace())
            .current_dir(&self.folder);
        command
            .env("CARGO_TARGET_DIR", self.target_dir())
            .env("CARGO_NET_OFFLINE", "true");
        command
            .env("CARGO_TERM_COLOR", "never")
            .env("HALIDE_ROOT", Halide::Current.root());
        command
    }

    /// The same on a machine that has no Halide.
    pub fn cargo_without_sdk(&self, words: &str) -> Command {
        let mut command = self.cargo(words);
        command.env("HALIDE_ROOT", self.folder.join("no-halide-here"));
        command
    }
}

pub struct Package(pub PathBuf);

impl Package {
    pub fn file(&self, path: &str, contents: &str) -> &Self {
        write(self.0.join(path), contents);
        self
    }

    /// Writes a source file that includes the pipelines.
    pub fn source(&self, path: &str, rest: &str) -> &Self {
        self.file(path, &format!("{PRELUDE}\n{rest}\n"))
    }

    /// Makes it a library whose `pixel()` runs its pipeline `add`.
    pub fn library(&self) -> &Self {
        self.source(
            "src/lib.rs",
            "pub fn pixel() -> u8 { pixel!(pipelines::add) }",
        )
    }

    /// Makes it a program that prints these values.
    pub fn prints(&self, values: &str) -> &Self {
        self.source(
            "src/main.rs",
            &format!("fn main() {{ print!(\"{{:?}}\", [{values}]); }}"),
        )
    }
}
