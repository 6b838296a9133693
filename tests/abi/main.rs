//! Proves that the Rust bindings, the vendored headers and Halide 21's own headers agree.
//!
//! The bindings are restated as C assertions, which must compile against both sets of headers,
//! and all three must declare the same names. With an SDK of Halide 22, all but [`CHANGED_IN_22`] must.

mod headers;
mod probe;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use headers::Headers;
use probe::Probe;

const BINDINGS: &str = include_str!("../../src/runtime/bindings.rs");
/// The one name that we have and Halide 21 lacks.
const NEWER: &str = "halide_error_code_streaming_vscale_invalid";

/// How the names begin that Halide 22 adds or changes. The safe layer reads none of them, but for
/// the last field of a type, whose place is the same. `HALIDE_RUNTIME_HEADER` gives users the rest.
const CHANGED_IN_22: [&str; 12] = [
    "halide_can_use_target_",
    "halide_current_thread_id",
    "halide_d3d12compute_image_device_interface",
    "halide_error_streaming_vscale_invalid",
    "halide_llvm_large_code_model",
    "halide_profiler_func_",
    "halide_profiler_pipeline_stats",
    "halide_target_",
    "halide_trace_",
    "halide_type_t.lanes",
    "halide_type_t.reserved",
    "halide_type_t, lanes",
];

/// The C compiler of this machine, or clang for another.
#[derive(Clone, Copy)]
enum Target {
    Host,
    Cross(&'static str),
}

impl Target {
    fn compiler(self) -> Command {
        match self {
            Self::Host => {
                let host = run(Command::new("rustc").args(["--print", "host-tuple"])).unwrap();
                let mut build = cc::Build::new();
                build.host(host.trim()).target(host.trim()).opt_level(0);
                build.cargo_metadata(false).get_compiler().to_command()
            }
            Self::Cross(triple) => {
                let mut clang = Command::new("clang");
                clang.args([&format!("--target={triple}"), "-nostdlibinc"]);
                clang
            }
        }
    }
}

/// The command's output, or its complaints.
fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(text(&output.stderr)),
    }
}

/// The three sides, in a folder of their own so that a test can break one.
struct Sides {
    folder: PathBuf,
    sdk: Headers,
    ours: Headers,
    bindings: String,
}

impl Sides {
    fn new(test: &str) -> Self {
        let root = env::var_os("HALIDE_ROOT").expect("set HALIDE_ROOT to a Halide 21 SDK");
        let vendor = Path::new(env!("CARGO_MANIFEST_DIR")).join("vendor");
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("abi")
            .join(test);
        Self {
            sdk: Headers::copy(&Path::new(&root).join("include"), folder.join("sdk")),
            ours: Headers::copy(&vendor, folder.join("ours")),
            bindings: BINDINGS.into(),
            folder,
        }
    }

    /// Whether the SDK need not agree with a name or an assertion.
    fn is_excused(&self, text: &str) -> bool {
        // A line that declares one of our own structs holds no claim, and others may need it.
        if text.starts_with("struct rust_") {
            return false;
        }
        match self.sdk.declares("halide_current_thread_id") {
            true => {
                text.contains("HALIDE_VERSION") || CHANGED_IN_22.iter().any(|it| text.contains(it))
            }
            false => text.contains(NEWER),
        }
    }

    fn compare(&self, target: Target) -> Result<(), String> {
        let probe = Probe::new(&self.bindings);
        for (side, headers) in [("SDK", &self.sdk), ("vendor", &self.ours)] {
            let counts = |text: &str| side == "vendor" || !self.is_excused(text);
            let names = headers.names(target)?;
            let unmatched = names.symmetric_difference(&probe.names);
            let unmatched: BTreeSet<_> = unmatched.filter(|name| counts(name)).collect();
            if !unmatched.is_empty() {
                return Err(format!("{side}: on one side only: {unmatched:?}"));
            }
            let assertions = probe.c.lines().filter(|line| counts(line));
            let source = assertions.collect::<Vec<_>>().join("\n");
            headers
                .compile(target, &source)
                .map_err(|errors| format!("{side}: {errors}"))?;
        }
        Ok(())
    }
}

#[track_caller]
fn assert_agree(result: Result<(), String>) {
    result.unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
fn the_bindings_hold_all_206_functions() {
    assert_eq!(Probe::new(BINDINGS).functions, 206);
}

#[test]
#[ignore = "needs Halide 21 in HALIDE_ROOT"]
fn all_declarations_match_the_sdk() {
    assert_agree(Sides::new("host").compare(Target::Host));
}

#[test]
#[ignore = "needs Halide 21 in HALIDE_ROOT, and clang"]
fn all_declarations_match_the_sdk_on_other_targets() {
    let sides = Sides::new("cross");
    for triple in [
        "i686-unknown-linux-gnu",
        "armv7-unknown-linux-gnueabihf",
        "aarch64-unknown-linux-gnu",
        "arm64-apple-macos",
        "i686-pc-windows-msvc",
        "x86_64-pc-windows-msvc",
    ] {
        let result = sides.compare(Target::Cross(triple));
        assert_agree(result.map_err(|difference| format!("{triple}: {difference}")));
    }
}

#[test]
#[ignore = "needs Halide 21 in HALIDE_ROOT"]
fn rustc_lays_out_every_struct_as_the_sdk_does() {
    let sides = Sides::new("rustc");
    let source = sides.folder.join("layouts.rs");
    let program = sides.folder.join("layouts.exe");
    let main = Probe::new(BINDINGS).rust;
    fs::write(&source, format!("{BINDINGS}\nfn main() {{\n{main}}}\n")).unwrap();
    let mut rustc = Command::new("rustc");
    rustc
        .args(["--edition=2024", "-Awarnings", "-o"])
        .args([&program, &source]);
    run(&mut rustc).unwrap();
    let assertions = run(&mut Command::new(program)).unwrap();
    assert!(assertions.contains("sizeof(struct halide_buffer_t) =="));
    let assertions = Vec::from_iter(assertions.lines().filter(|line| !sides.is_excused(line)));
    assert_agree(sides.sdk.compile(Target::Host, &assertions.join("\n")));
}

#[test]
#[ignore = "needs Halide 21 in HALIDE_ROOT"]
fn a_broken_header_is_caught() {
    #[rustfmt::skip]
    let breakages = [
        ("bad_fold = -25", "bad_fold = -52", "value of halide_error_code_bad_fold"),
        ("uint16_t lanes;", "uint32_t lanes;", "size of halide_type_t"),
        ("uint8_t code;", "_Alignas(4) uint8_t code;", "alignment of halide_type_t"),
        ("uint8_t bits;", "_Alignas(2) uint8_t bits;", "offset of halide_type_t.bits"),
        ("int32_t stride;", "uint32_t stride;", "type of halide_dimension_t.stride"),
        ("bool serial;", "bool serial, hidden;", "halide_parallel_task_t.hidden"),
        ("array_create(uint64_t", "array_create(int", "signature of halide_mutex_array_create"),
        ("get_num_threads(void)", "get_num_threads(int)", "signature of halide_get_num_threads"),
        ("void (*halide_free_t)", "int (*halide_free_t)", "type of halide_free_t"),
        ("void halide_profiler_reset(void);", "", "halide_profiler_reset"),
        ("struct halide_thread;", "struct halide_thread *halide_new(void);", "halide_new"),
    ];
    for (right, wrong, expected) in breakages {
        let sides = Sides::new("broken-header");
        sides.ours.edit("HalideRuntime.h", right, wrong);
        let difference = sides.compare(Target::Host).expect_err(wrong);
        assert!(difference.starts_with("vendor: "), "{difference}");
        assert!(difference.contains(expected), "{expected}: {difference}");
    }
}

/// A mistake in our header reaches the bindings too, so only the SDK can show it.
#[test]
#[ignore = "needs Halide 21 in HALIDE_ROOT, and clang"]
fn broken_bindings_are_caught_by_the_sdk() {
    let i686 = Target::Cross("i686-unknown-linux-gnu");
    #[rustfmt::skip]
    let breakages = [
        (Target::Host, "pub stride: i32", "pub stride: u32", "type of halide_dimension_t.stride"),
        (Target::Host, "get_num_threads()", "get_num_threads(n: i32)", "signature of halide_get_num"),
        (Target::Host, "pub fn halide_profiler_reset();", "pub fn halide_new();", "halide_profiler_reset"),
        (i686, "#[repr(align(8))]", "", "alignment of halide_profiler_instance_state"),
        (i686, "VkCommandPool = u64", "VkCommandPool = usize", "size of VkCommandPool"),
    ];
    for (target, right, wrong, expected) in breakages {
        let mut sides = Sides::new("broken-bindings");
        sides.bindings = BINDINGS.replace(right, wrong);
        let difference = sides.compare(target).expect_err(right);
        assert!(difference.starts_with("SDK: "), "{difference}");
        assert!(difference.contains(expected), "{expected}: {difference}");
    }
}
