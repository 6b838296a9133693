//! Runs src/main.rs as Cargo would run a build script.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use halide_sys_build::Sdk;

use super::{HOST, Halide, Output, Run, fixture, scratch};

#[derive(Clone)]
pub struct Script {
    /// The package's folder.
    pub folder: PathBuf,
    sdk: PathBuf,
    target: String,
    package: String,
}

impl Script {
    pub fn new(name: &str) -> Self {
        Self::at(scratch(name))
    }

    pub fn at(folder: PathBuf) -> Self {
        Self {
            folder,
            sdk: Halide::Current.root(),
            target: HOST.to_owned(),
            package: "user".to_owned(),
        }
    }

    pub fn sdk(self, halide: Halide) -> Self {
        Self {
            sdk: halide.root(),
            ..self
        }
    }

    pub fn sdk_at(self, sdk: PathBuf) -> Self {
        Self { sdk, ..self }
    }

    /// Hides even a Halide that the system has.
    pub fn without_sdk(self) -> Self {
        Self {
            sdk: self.folder.join("no-halide-here"),
            ..self
        }
    }

    pub fn target(self, triple: &str) -> Self {
        Self {
            target: triple.to_owned(),
            ..self
        }
    }

    /// Another package in the same folder.
    pub fn package(&self, name: &str) -> Self {
        Self {
            package: name.to_owned(),
            ..self.clone()
        }
    }

    /// Copies a fixture into the package.
    pub fn with(self, name: &str) -> Self {
        fs::copy(fixture(name), self.folder.join(name)).unwrap();
        self
    }

    pub fn out_dir(&self) -> PathBuf {
        self.folder.join("build").join(&self.package).join("out")
    }

    pub fn command(&self, words: &str) -> Command {
        fs::create_dir_all(self.out_dir()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_build-script"));
        command
            .args(words.split_whitespace())
            .current_dir(&self.folder);
        command
            .env("OUT_DIR", self.out_dir())
            .env("HALIDE_ROOT", &self.sdk);
        command
            .env("TARGET", &self.target)
            .env("HOST", HOST)
            .env("NUM_JOBS", "2");
        command
            .env("CARGO_PKG_NAME", &self.package)
            .env("CARGO_MANIFEST_DIR", &self.folder)
            .env_remove("CARGO_MAKEFLAGS");
        let cfg = Command::new("rustc")
            .args(["--print=cfg", "--target", &self.target])
            .succeeds();
        for name in ["arch", "os", "env", "abi", "endian", "feature"] {
            let values = cfg.values(&format!("target_{name}")).join(",");
            let variable = format!("CARGO_CFG_TARGET_{}", name.to_uppercase());
            command.env(variable, values.replace('"', ""));
        }
        command
    }

    /// Like `command`, for a script that calls `compile` and so has no C callers.
    pub fn for_rust(&self, words: &str) -> Command {
        self.command(&format!("for_rust {words}"))
    }

    #[track_caller]
    pub fn shell(&self, line: &str) {
        Command::new("sh")
            .args(["-ec", line])
            .current_dir(&self.folder)
            .succeeds();
    }

    /// The Rust that it wrote.
    pub fn module(&self) -> String {
        fs::read_to_string(self.out_dir().join("halide_pipelines.rs")).unwrap()
    }

    /// Calls the generated pipeline `name` from C, and gives the pixel that it makes of zero.
    pub fn call(&self, built: &Output, name: &str) -> u8 {
        let (header, program) = (
            self.out_dir().join("pipeline.h"),
            self.out_dir().join("caller"),
        );
        fs::copy(built.value(&format!("{name}.header")), header).unwrap();
        Command::new("cc")
            .arg(fixture("caller.c"))
            .arg("-DHEADER=\"pipeline.h\"")
            .arg(format!(
                "-DPIPELINE={}",
                built.value(&format!("{name}.symbol"))
            ))
            .arg("-I")
            .arg(self.out_dir())
            .arg("-I")
            .arg(Sdk::at(&self.sdk).unwrap().include_dir())
            .args(built.libraries())
            .args(["-lm", "-ldl", "-pthread", "-o"])
            .arg(&program)
            .succeeds();
        Command::new(program).succeeds().stdout.parse().unwrap()
    }
}
