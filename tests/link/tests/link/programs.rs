//! Users' programs, with pipelines from several crates, under each linker and profile.

use std::fs;
use std::process::Command;

use crate::support::{Halide, Run, Workspace, write};

/// Three crates that each have an `add` and a runtime, two of them with the same GPU back ends.
fn several_crates_share_a_runtime(linker: &str, profile: &str) {
    let name = format!("{linker}_{profile}");
    let workspace = Workspace::new(&name);
    let manifest = workspace.folder.join("Cargo.toml");
    write(
        &manifest,
        fs::read_to_string(&manifest).unwrap() + "[profile.release]\nlto = true\n",
    );
    let gpus = r#".generator(add("9").function_name("vulkan").feature("vulkan"))
        .generator(add("9").function_name("cuda").feature("cuda"))"#;
    workspace
        .package(
            &format!("{name}_one"),
            &format!(r#".generator(add("1")){gpus}"#),
            "",
        )
        .library();
    workspace
        .package(
            &format!("{name}_two"),
            &format!(r#".generator(add("2")){gpus}"#),
            "",
        )
        .library();
    let app = workspace.package(
        &name,
        r#".generator(add("3"))"#,
        &format!(
            "one = {{ package = '{name}_one', path = '../{name}_one' }}
            two = {{ package = '{name}_two', path = '../{name}_two' }}
            [lib]\ncrate-type = ['rlib', 'cdylib']"
        ),
    );
    app.source(
        "src/lib.rs",
        &format!(
            r#"/// ```
            /// assert_eq!({name}::digits(), 123);
            /// ```
            #[unsafe(no_mangle)]
            pub extern "C" fn digits() -> u8 {{
                // An error in another crate's pipeline reaches the one set of hooks.
                let small = halide_sys::Buffer::<u8, 2>::new([1, 1]).unwrap();
                let mut large = halide_sys::Buffer::<u8, 2>::new([8, 8]).unwrap();
                for result in [one::pipelines::add(&small, &mut large), two::pipelines::add(&small, &mut large)] {{
                    assert!(result.unwrap_err().message().contains("input"));
                }}
                // This walks the list of pools to which each copy of a GPU back end adds itself.
                assert_eq!(unsafe {{ halide_sys::runtime::halide_reuse_device_allocations(std::ptr::null_mut(), false) }}, 0);
                one::pixel() * 100 + two::pixel() * 10 + pixel!(pipelines::add)
            }}

            #[test]
            fn unit() {{ assert_eq!(digits(), 123); }}"#
        ),
    );
    app.file(
        "examples/program.rs",
        &format!("fn main() {{ print!(\"{{}}\", {name}::digits()); }}"),
    );
    app.file(
        "tests/through.rs",
        &format!("#[test] fn through() {{ assert_eq!({name}::digits(), 123); }}"),
    );
    app.source(
        "tests/beside.rs",
        "#[test] fn without_the_library() { assert_eq!(pixel!(pipelines::add), 3); }",
    );

    let cargo = |words: &str| {
        let mut command = workspace.cargo(words);
        command
            .args(["-p", &name, "--profile", profile])
            .env("USE_LINKER", linker);
        command
            .env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER", "timeout 60")
            .succeeds()
    };
    assert_eq!(cargo("run --example program").stdout, "123");
    if profile == "dev" {
        assert_eq!(
            cargo("test")
                .stdout
                .matches("test result: ok. 1 passed")
                .count(),
            4
        );
    }
    cargo("build");
    let folder = workspace
        .target_dir()
        .join(if profile == "dev" { "debug" } else { profile });
    let library = folder.join(format!("lib{name}.so"));
    let by_lld = fs::read(&library)
        .unwrap()
        .windows(11)
        .any(|text| text == b"Linker: LLD" || text == b"Debian LLD ");
    assert_eq!(by_lld, linker == "lld");
    let load = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).digits() & 255)";
    assert_eq!(
        Command::new("timeout")
            .args(["60", "python3", "-c", load])
            .arg(library)
            .succeeds()
            .stdout,
        "123\n"
    );
}

#[test]
fn gnu_ld_links_programs_tests_doc_tests_and_a_cdylib() {
    several_crates_share_a_runtime("bfd", "dev");
}

#[test]
fn gnu_ld_links_with_lto() {
    several_crates_share_a_runtime("bfd", "release");
}

#[test]
#[ignore = "needs lld"]
fn lld_links_programs_tests_doc_tests_and_a_cdylib() {
    several_crates_share_a_runtime("lld", "dev");
}

#[test]
#[ignore = "needs lld"]
fn lld_links_with_lto() {
    several_crates_share_a_runtime("lld", "release");
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn either_of_two_crates_may_be_the_one_with_a_gpu() {
    // Through the C interface, so that nothing but the merged runtime is on trial.
    let on_gpu = r#"pub fn pixel() -> u8 {
        use halide_sys::runtime::*;
        unsafe extern "C" {
            fn add(input: *mut halide_buffer_t, output: *mut halide_buffer_t) -> i32;
        }
        let mut pixels = [[0u8; 64]; 2];
        let mut shape = [1, 8].map(|stride| halide_dimension_t { min: 0, extent: 8, stride, flags: 0 });
        unsafe {
            let [mut input, mut output] = pixels.each_mut().map(|host| halide_buffer_t {
                host: host.as_mut_ptr(),
                flags: 1,
                type_: std::mem::transmute::<[u8; 4], halide_type_t>([1, 8, 1, 0]),
                dimensions: 2,
                dim: shape.as_mut_ptr(),
                ..std::mem::zeroed()
            });
            assert_eq!(add(&mut input, &mut output), 0);
            assert_eq!(output.device_interface, halide_opencl_device_interface());
            assert_eq!(halide_copy_to_host(std::ptr::null_mut(), &mut output), 0);
            for buffer in [&mut input, &mut output] {
                assert_eq!(halide_device_free(std::ptr::null_mut(), buffer), 0);
            }
        }
        pixels[1][63]
    }"#;
    let gpu = (
        r#".generator(add("2").feature("opencl").exported())"#,
        on_gpu,
    );
    let cpu = (
        r#".generator(add("1"))"#,
        "pub fn pixel() -> u8 { pixel!(pipelines::add) }",
    );
    let workspace = Workspace::new("gpu");
    for (name, below, above, expected) in [
        ("gpu_below", gpu, cpu, "2 1"),
        ("gpu_above", cpu, gpu, "1 2"),
    ] {
        workspace
            .package(&format!("{name}_lib"), below.0, "")
            .source("src/lib.rs", below.1);
        let main = format!("fn main() {{ print!(\"{{}} {{}}\", {name}_lib::pixel(), pixel()); }}");
        workspace
            .package(
                name,
                above.0,
                &format!("{name}_lib = {{ path = '../{name}_lib' }}"),
            )
            .source("src/main.rs", &(main + above.1));
        let mut run = workspace.cargo("run -p");
        assert_eq!(
            run.arg(name).env("USE_LINKER", "bfd").succeeds().stdout,
            expected
        );
    }
}

#[test]
fn prebuilt_crates_merge_their_runtimes_but_not_their_pipelines() {
    let workspace = Workspace::new("prebuilt");
    let generate = |arguments| Halide::Current.generate(&workspace.folder, arguments);
    generate("-g add -n below amount=1 target=x86-64-linux");
    generate("-g add -n same amount=2 target=x86-64-linux");
    generate("-g add -f other amount=3 target=x86-64-linux");
    generate("-g add -f gpu1 target=x86-64-linux-vulkan-vk_int8");
    generate("-g add -f gpu2 target=x86-64-linux-vulkan-vk_int8");
    let build = r#".archive("../../below.a").archive("../../gpu1.a")"#;
    workspace.package("prebuilt_below", build, "").library();
    let below = "prebuilt_below = { path = '../prebuilt_below' }";
    let build = r#".archive("../../other.a").archive("../../gpu2.a")"#;
    workspace
        .package("prebuilt_other", build, below)
        .prints("prebuilt_below::pixel(), pixel!(pipelines::other)");
    workspace
        .package("prebuilt_same", r#".archive("../../same.a")"#, below)
        .prints("prebuilt_below::pixel(), pixel!(pipelines::add)");

    let mut other = workspace.cargo_without_sdk("run -p prebuilt_other");
    assert_eq!(other.succeeds().stdout, "[1, 3]");
    let mut same = workspace.cargo_without_sdk("build -p prebuilt_same");
    same.fails_saying(&["add_argv", "below.a", "same.a"]);
}

#[test]
fn a_runtime_alone_serves_low_level_calls() {
    let workspace = Workspace::new("runtime-alone");
    workspace.package("runtime-alone", r#".runtime_feature("opencl")"#, "").file(
        "src/main.rs",
        r#"use halide_sys::runtime::*;

        fn main() {
            unsafe {
                halide_set_num_threads(3);
                print!("{} {}", halide_set_num_threads(1), halide_opencl_device_interface().is_null());
            }
        }"#,
    );
    assert_eq!(
        workspace
            .cargo("run")
            .env("USE_LINKER", "bfd")
            .succeeds()
            .stdout,
        "3 false"
    );
}

#[test]
fn status_and_buffers_need_no_runtime() {
    let workspace = Workspace::new("no-runtime");
    workspace.package_without_pipelines("no-runtime", "").file(
        "src/main.rs",
        r#"fn main() {
            let mut buffer = halide_sys::Buffer::<u8, 1>::new([3]).unwrap();
            buffer.fill(7);
            print!("{:?} {}", halide_sys::Status::try_from(-3).unwrap(), buffer[[2]]);
        }"#,
    );
    // Keeping dead code shows that this does not rest on the linker's discarding it.
    workspace
        .cargo_without_sdk("rustc -p no-runtime -- -Clink-dead-code")
        .succeeds();
    let program = workspace.target_dir().join("debug/no-runtime");
    assert_eq!(Command::new(program).succeeds().stdout, "BadType 7");
}

#[test]
fn cargo_reruns_generators_for_their_files_and_not_for_rust() {
    let workspace = Workspace::new("l'été \"2\"");
    let names = ["type", "self", "runtime", "rt"];
    let build: String = names
        .iter()
        .map(|name| format!(r#".generator(add("1").function_name("{name}"))"#))
        .collect();
    let package = workspace.package("reruns", &build, "");
    let script = workspace.folder.join("add.py");
    let logging = format!(
        "open('../../log', 'a').write('.')\n{}",
        fs::read_to_string(&script).unwrap()
    );
    write(&script, &logging);
    let run = || {
        let output = workspace.cargo("run").succeeds();
        assert!(!output.stderr.contains("warning"), "{}", output.stderr);
        (
            output.stdout,
            fs::read(workspace.folder.join("log")).unwrap().len(),
        )
    };

    package.prints("pixel!(pipelines::r#type), pixel!(pipelines::self_)");
    assert_eq!(run(), ("[1, 1]".to_owned(), 12));
    assert!(
        !workspace
            .cargo("build")
            .succeeds()
            .stderr
            .contains("Compiling")
    );
    package.prints("pixel!(pipelines::runtime), pixel!(pipelines::rt), 0");
    assert_eq!(run(), ("[1, 1, 0]".to_owned(), 12));
    package.file(
        "build.rs",
        &(fs::read_to_string(package.0.join("build.rs")).unwrap() + "\n// edited\n"),
    );
    assert_eq!(run(), ("[1, 1, 0]".to_owned(), 12));
    write(&script, logging.replace("self.amount", "self.amount * 5"));
    assert_eq!(run(), ("[5, 5, 0]".to_owned(), 24));
}

#[test]
fn a_build_script_compiles_once() {
    let workspace = Workspace::new("twice");
    workspace
        .package("twice", ".compile()?; Build::new()", "")
        .prints("0");
    workspace
        .cargo("check")
        .fails_saying(&["already compiled", "one"]);
}
