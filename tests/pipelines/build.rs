//! Builds the test pipelines, with any supported Halide.

use halide_sys_build::{Build, Error, Generator, Sdk};

/// Every generator that is built once, under its own name, with nothing special.
const PLAIN: &str = "brighten blur clamped_blur mirrored total every_type shapes \
    interleaved shifted sparse_update big_intermediate takes_handle prints fails_rows \
    probed_rows probed_nest probed_async memoized staged awkward_stage \
    stage_beside_ramp";

const THREADS: &str = "memo_table stack_rows atomic_tuple memo_rows scratch_rows two_tables";

const FAULTS: &str = "explicit_bound fixed_input debug_file aligned bad_fold small_fold \
    unspecialized extern_fold bound_storage split_factor";

const STAGES: &str = "split_output split_in_strips tiled_in_strips oversized_tiles \
    rounded_in_strips used_twice async_at_root aligned_output bounded_output";

/// The ways of building `constrained`.
const CONSTRAINED: &str = "wants_planar wants_rgb wants_rgbx wants_dense wants_round_rows \
    wants_equal_rows wants_page wants_fixed_rows wide_vectors rounds_up rounds_down narrow_input";

fn main() -> Result<(), Error> {
    let sdk = Sdk::find()?;
    let (release, ..) = sdk.version();
    println!("cargo::rustc-env=HALIDE_RELEASE={release}");
    println!("cargo::rustc-check-cfg=cfg(python_generators)");

    let is_x86 = std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64");
    let cpp = |name: &str| Generator::cpp(name, "halide/all.cpp");
    let variant = |name, function| cpp(name).function_name(function);
    let any_layout = |function, radius| variant("any_layout", function).param("radius", radius);
    let fault = |name| variant("fault", name).param("fault", name);

    let mut generators = vec![
        any_layout("any_pointwise", "0"),
        variant("probed_rows", "c_probed_rows").exported(),
        variant("big_intermediate", "c_big_intermediate").exported(),
        cpp("half_floats").param("scale.type", "float16"),
        any_layout("any_stencil", "1"),
        any_layout("any_large", "1").feature("large_buffers"),
        variant("fails_rows", "fails_with_context").feature("user_context"),
        variant("awkward_stage", "awkward_shifted").param("how", "shifted"),
        variant("awkward_stage", "awkward_guarded").param("how", "guarded"),
        variant("awkward_stage", "awkward_async").param("how", "async"),
        variant("scratch_rows", "scratch_on_stack").param("on_stack", "true"),
        variant("scratch_rows", "scratch_unchecked").feature("no_asserts"),
        variant("blur", "profiled").feature("profile"),
        variant("brighten", "no_query")
            .feature("no_bounds_query")
            .exported(),
        variant("brighten", "unchecked").feature("no_asserts"),
    ];
    let constrained = |name| {
        let generator = Generator::cpp("constrained", "halide/whole.cpp");
        generator.function_name(name).param("how", name)
    };
    generators.extend(CONSTRAINED.split_whitespace().map(constrained));
    let grid = Generator::cpp("grid", "halide/whole.cpp");
    generators.push(
        grid.clone()
            .range("sigmaSpace", 0.01..=1.0)
            .range("shift", -4..=300),
    );
    generators.push(grid.function_name("strict_grid").feature("strict_float"));
    generators.push(Generator::cpp("two_outputs", "halide/whole.cpp"));
    generators.push(Generator::cpp("chained_outputs", "halide/whole.cpp"));
    if is_x86 {
        let partly_unchecked = cpp("brighten").function_name("partly_unchecked");
        generators.push(partly_unchecked.target("sse41-no_asserts,x86-64"));
    }
    if release > 14 {
        println!("cargo::rustc-cfg=python_generators");
        generators.push(Generator::python("posterize", "halide/posterize.py").param("levels", "4"));
    }
    generators.extend(PLAIN.split_whitespace().map(cpp));
    generators.extend(THREADS.split_whitespace().map(cpp));
    generators.extend(FAULTS.split_whitespace().map(fault));
    let stage = |name| variant("scheduled_stage", name).param("how", name);
    generators.extend(STAGES.split_whitespace().map(stage));
    let mut build = Build::new().sdk(sdk);
    if std::env::var("CARGO_CFG_SANITIZE").is_ok_and(|checker| checker == "thread") {
        // The runtime then tells TSan about its locks.
        build = build.runtime_feature("tsan");
    }
    generators
        .into_iter()
        .fold(build, Build::generator)
        .compile()
}
