//! Cargo's target in Halide's terms.

use std::collections::BTreeSet;

use object::{Architecture, BinaryFormat};

use super::wasm;
use crate::error::{Result, bail};

/// What the program is being built for.
#[derive(Clone, Debug)]
pub(crate) struct Platform {
    /// Cargo's name for it.
    pub triple: String,
    pub arch: &'static str,
    pub bits: &'static str,
    pub os: &'static str,
    pub architecture: Architecture,
    /// The Halide features without which code would not run or link there.
    pub required: BTreeSet<String>,
    /// The instructions that Rust code may already use, so that pipelines may too.
    pub assumed: BTreeSet<String>,
    /// The same in Rust's terms: `target_feature`.
    pub rust_features: BTreeSet<String>,
    /// Rust's `target_env`, such as `gnu` or `msvc`.
    pub environment: String,
}

/// Rust's `cfg` values for a target, as Cargo gives them in `CARGO_CFG_TARGET_*`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cfg<'a> {
    pub arch: &'a str,
    pub os: &'a str,
    pub env: &'a str,
    pub abi: &'a str,
    pub endian: &'a str,
    /// Separated by commas.
    pub features: &'a str,
}

/// Halide features, each with all of the Rust features that it needs.
const ASSUMABLE: [(&str, &[&str]); 7] = [
    ("sse41", &["sse4.1"]),
    ("avx", &["avx"]),
    // For these Halide has LLVM target Haswell and Skylake as a whole.
    (
        "avx2",
        &["avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "movbe"],
    ),
    (
        "avx512_skylake",
        &[
            "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", "bmi2",
        ],
    ),
    ("arm_dot_prod", &["dotprod"]),
    ("arm_fp16", &["fp16"]),
    ("wasm_simd128", &["simd128"]),
];

impl Platform {
    pub fn new(triple: &str, cfg: Cfg<'_>) -> Result<Self> {
        let has_usual_abi = cfg.endian == "little" && !["x32", "ilp32"].contains(&cfg.abi);
        // Rust's `cfg` does not tell an ARM version or NEON on a stable compiler.
        let is_armv7 = triple.starts_with("armv7") || triple.starts_with("thumbv7");
        let (arch, bits, architecture) = match (cfg.arch, has_usual_abi) {
            ("x86_64", true) => ("x86", "64", Architecture::X86_64),
            ("x86", true) if triple.starts_with("i686") => ("x86", "32", Architecture::I386),
            ("aarch64", true) => ("arm", "64", Architecture::Aarch64),
            ("arm", true) if is_armv7 => ("arm", "32", Architecture::Arm),
            ("powerpc64", true) => ("powerpc", "64", Architecture::PowerPc64),
            ("wasm32", true) => ("wasm", "32", Architecture::Wasm32),
            _ => bail!(
                "cannot link Halide pipelines for {triple}: the architecture must be x86_64, \
                 i686, aarch64, armv7, powerpc64le or wasm32"
            ),
        };
        let os = match cfg.os {
            "ios" if cfg.abi == "macabi" => bail!(
                "cannot link Halide pipelines for {triple}: Halide has no Mac Catalyst target, \
                 and the linker refuses code for iOS or macOS there. Build for one of those"
            ),
            "unknown" if arch == "wasm" => {
                wasm::check_platform(triple, cfg.features)?;
                wasm::SYSTEM
            }
            _ if arch == "wasm" => bail!(
                "cannot link Halide pipelines for {triple}: the only target for WebAssembly is \
                 wasm32-unknown-unknown"
            ),
            "android" => "android",
            "linux" => "linux",
            "windows" => "windows",
            "macos" => "osx",
            "ios" => "ios",
            "fuchsia" => "fuchsia",
            _ => bail!(
                "cannot link Halide pipelines for {triple}: the system must be Linux, Android, \
                 Windows, macOS, iOS or Fuchsia"
            ),
        };
        let is_arm32_linux = architecture == Architecture::Arm && os == "linux";
        let required = [
            ("no_neon", is_arm32_linux && !triple.contains("neon")),
            ("soft_float_abi", is_arm32_linux && cfg.abi != "eabihf"),
            ("simulator", os == "ios" && cfg.abi == "sim"),
        ];
        let rust_features: BTreeSet<_> = cfg.features.split(',').map(str::to_owned).collect();
        let assumed = ASSUMABLE
            .map(|(name, needs)| (name, needs.iter().all(|it| rust_features.contains(*it))));
        Ok(Self {
            triple: triple.to_owned(),
            arch,
            bits,
            os,
            architecture,
            required: chosen(&required),
            assumed: chosen(&assumed),
            rust_features,
            environment: cfg.env.to_owned(),
        })
    }

    /// Whether the machine that runs the build has this architecture and system.
    pub fn is_native(&self) -> bool {
        let os = if self.os == "osx" { "macos" } else { self.os };
        let arch = match self.architecture {
            Architecture::X86_64 => "x86_64",
            Architecture::I386 => "x86",
            Architecture::Aarch64 => "aarch64",
            Architecture::Arm => "arm",
            _ => "powerpc64",
        };
        (arch, os) == (std::env::consts::ARCH, std::env::consts::OS)
    }

    /// Whether a program can ask the CPU for all the instructions that Halide may use there.
    pub fn detects_instructions(&self) -> bool {
        let is_linux = ["linux", "android"].contains(&self.os);
        self.arch == "x86" || (self.architecture == Architecture::Aarch64 && is_linux)
    }

    /// Halide's name for it: `x86-64-linux`.
    pub fn halide_triple(&self) -> String {
        format!("{}-{}-{}", self.arch, self.bits, self.os)
    }

    /// Both of its names, for messages.
    pub fn describe(&self) -> String {
        format!("{} ({} to Halide)", self.triple, self.halide_triple())
    }

    pub fn format(&self) -> BinaryFormat {
        match self.os {
            "windows" => BinaryFormat::Coff,
            "osx" | "ios" => BinaryFormat::MachO,
            wasm::SYSTEM => BinaryFormat::Wasm,
            _ => BinaryFormat::Elf,
        }
    }

    /// The extension that Halide gives to static libraries.
    pub fn archive_extension(&self) -> &'static str {
        if self.os == "windows" { "lib" } else { "a" }
    }

    /// The extension that Halide gives to object files.
    pub fn object_extension(&self) -> &'static str {
        if self.os == "windows" { "obj" } else { "o" }
    }

    /// The file in which rustc looks for the static library `name`.
    pub fn library_file(&self, name: &str) -> String {
        if self.environment == "msvc" {
            format!("{name}.lib")
        } else {
            format!("lib{name}.a")
        }
    }
}

fn chosen(features: &[(&str, bool)]) -> BTreeSet<String> {
    features
        .iter()
        .filter(|(_, on)| *on)
        .map(|(name, _)| (*name).to_owned())
        .collect()
}

/// For tests and the fuzzer, which have no Cargo to ask.
#[cfg(any(test, fuzzing))]
impl Platform {
    pub fn little_endian(triple: &str, arch: &str, os: &str, abi: &str, features: &str) -> Self {
        let cfg = Cfg {
            arch,
            os,
            env: "",
            abi,
            endian: "little",
            features,
        };
        Self::new(triple, cfg).unwrap()
    }
}
