//! Cargo's target in Halide's terms.

use std::collections::BTreeSet;

use object::{Architecture, BinaryFormat};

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
}

/// Halide features, each with all of the Rust features that it needs.
const ASSUMABLE: [(&str, &[&str]); 6] = [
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
];

impl Platform {
    /// `rust_features` is Cargo's comma-separated `target_feature`.
    pub fn new(triple: &str, rust_features: &str) -> Result<Self> {
        let cpu = triple.split('-').next().unwrap_or_default();
        let has = |part: &str| triple.contains(part);
        let (arch, bits, architecture) = match cpu {
            "x86_64" | "x86_64h" if !has("x32") => ("x86", "64", Architecture::X86_64),
            "i686" => ("x86", "32", Architecture::I386),
            "aarch64" if !has("ilp32") => ("arm", "64", Architecture::Aarch64),
            "armv7" | "thumbv7neon" => ("arm", "32", Architecture::Arm),
            "powerpc64le" => ("powerpc", "64", Architecture::PowerPc64),
            _ => bail!(
                "cannot link Halide pipelines for {triple}: the architecture must be x86_64, \
                 i686, aarch64, armv7 or powerpc64le"
            ),
        };
        let systems = [
            ("-android", "android"),
            ("-linux", "linux"),
            ("-windows", "windows"),
            ("-darwin", "osx"),
            ("-ios", "ios"),
            ("-fuchsia", "fuchsia"),
        ];
        let Some((_, os)) = systems.into_iter().find(|(part, _)| has(part)) else {
            bail!(
                "cannot link Halide pipelines for {triple}: the system must be Linux, Android, \
                 Windows, macOS, iOS or Fuchsia"
            );
        };
        let is_arm32 = architecture == Architecture::Arm;
        let required = [
            ("no_neon", is_arm32 && os == "linux" && !has("neon")),
            (
                "soft_float_abi",
                is_arm32 && os == "linux" && !triple.ends_with("hf"),
            ),
            ("simulator", os == "ios" && has("-sim")),
        ];
        let enabled: BTreeSet<&str> = rust_features.split(',').collect();
        let assumed =
            ASSUMABLE.map(|(name, needs)| (name, needs.iter().all(|f| enabled.contains(f))));
        Ok(Self {
            triple: triple.to_owned(),
            arch,
            bits,
            os,
            architecture,
            required: chosen(&required),
            assumed: chosen(&assumed),
        })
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
            _ => BinaryFormat::Elf,
        }
    }

    /// The extension that Halide gives to static libraries.
    pub fn archive_extension(&self) -> &'static str {
        if self.os == "windows" { "lib" } else { "a" }
    }

    /// The file in which rustc looks for the static library `name`.
    pub fn library_file(&self, name: &str) -> String {
        if self.triple.ends_with("-msvc") {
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
