//! The archives and directives for systems that cannot run here.

use std::fs;
use std::path::Path;
use std::process::Command;

use object::read::archive::ArchiveFile;
use object::{Architecture, BinaryFormat, Object, ObjectSymbol};

use crate::support::{Halide, Output, Run, Script, write};

/// The symbols that the static libraries of a build define, checking the kind of each member.
fn definitions(built: &Output, format: BinaryFormat, architecture: Architecture) -> Vec<String> {
    let mut names = Vec::new();
    for library in built.libraries() {
        let bytes = fs::read(library).unwrap();
        for member in ArchiveFile::parse(&*bytes).unwrap().members() {
            let object = object::File::parse(member.unwrap().data(&*bytes).unwrap()).unwrap();
            assert_eq!(
                (object.format(), object.architecture()),
                (format, architecture)
            );
            let defined = object
                .symbols()
                .filter(|symbol| symbol.is_global() && !symbol.is_undefined());
            names.extend(
                defined.map(|symbol| symbol.name().unwrap().trim_start_matches('_').to_owned()),
            );
        }
    }
    names
}

#[test]
fn other_systems_get_their_archives_and_directives() {
    use Architecture::{Aarch64, Arm, I386, PowerPc64, X86_64};
    use BinaryFormat::{Coff, Elf, MachO};
    let apple = ["framework=Metal", "framework=Foundation", "dylib=objc"].as_slice();
    for (triple, target, format, architecture, gpu, system) in [
        (
            "x86_64-pc-windows-msvc",
            "x86-64-windows",
            Coff,
            X86_64,
            "d3d12compute",
            [].as_slice(),
        ),
        (
            "i686-pc-windows-msvc",
            "x86-32-windows",
            Coff,
            I386,
            "opencl",
            &[],
        ),
        (
            "aarch64-pc-windows-msvc",
            "arm-64-windows",
            Coff,
            Aarch64,
            "vulkan",
            &[],
        ),
        (
            "x86_64-apple-darwin",
            "x86-64-osx",
            MachO,
            X86_64,
            "metal",
            apple,
        ),
        (
            "aarch64-apple-darwin",
            "arm-64-osx",
            MachO,
            Aarch64,
            "metal",
            apple,
        ),
        (
            "aarch64-apple-ios",
            "arm-64-ios",
            MachO,
            Aarch64,
            "metal",
            apple,
        ),
        (
            "aarch64-apple-ios-sim",
            "arm-64-ios",
            MachO,
            Aarch64,
            "metal",
            apple,
        ),
        (
            "x86_64-apple-ios",
            "x86-64-ios",
            MachO,
            X86_64,
            "metal",
            apple,
        ),
        (
            "aarch64-linux-android",
            "arm-64-android",
            Elf,
            Aarch64,
            "vulkan",
            &["dylib=log"],
        ),
        (
            "armv7-linux-androideabi",
            "arm-32-android",
            Elf,
            Arm,
            "opencl",
            &["dylib=log"],
        ),
        (
            "armv7-unknown-linux-gnueabihf",
            "arm-32-linux",
            Elf,
            Arm,
            "opencl",
            &[],
        ),
        (
            "powerpc64le-unknown-linux-gnu",
            "powerpc-64-linux",
            Elf,
            PowerPc64,
            "cuda",
            &[],
        ),
    ] {
        let script = Script::new("systems").with("add.py").target(triple);
        let built = script
            .for_rust("python add add.py feature")
            .arg(gpu)
            .succeeds();
        assert!(
            script.module().contains(&format!("targets: &[\"{target}-")),
            "{triple}"
        );
        let is_simulator = triple.ends_with("-sim") || triple == "x86_64-apple-ios";
        assert_eq!(
            script.module().contains("-simulator"),
            is_simulator,
            "{triple}"
        );
        assert!(script.module().contains("Input<u8, 2>"), "{triple}");
        let names = definitions(&built, format, architecture);
        let module = script.module();
        let entries = module.split("#[link_name = \"").skip(1);
        let entries = entries.map(|it| it.split('"').next().unwrap().to_owned());
        for name in entries.chain([format!("halide_{gpu}_device_interface")]) {
            assert!(names.contains(&name), "{triple} lacks {name}");
        }

        let directives = built.values("cargo:rustc-link-lib");
        let (ours, others) = directives.split_at(if format == Elf { 1 } else { 2 });
        assert_eq!(others, system, "{triple}");
        let folder = Path::new(
            built
                .value("cargo:rustc-link-search")
                .strip_prefix("native=")
                .unwrap(),
        );
        for (directive, kind) in ours.iter().zip(["static:+whole-archive=", "static="]) {
            let name = directive.strip_prefix(kind).unwrap();
            let file = if format == Coff {
                format!("{name}.lib")
            } else {
                format!("lib{name}.a")
            };
            assert!(folder.join(file).is_file(), "{triple}: {directive}");
        }
    }
}

#[test]
fn webgpu_links_the_library_that_the_user_names() {
    let script = Script::new("webgpu");
    let unset = script
        .command("runtime_feature webgpu")
        .env_remove("HALIDE_WEBGPU_LIB")
        .succeeds();
    assert!(unset.value("cargo:warning").contains("HALIDE_WEBGPU_LIB"));
    let set = script
        .command("runtime_feature webgpu")
        .env("HALIDE_WEBGPU_LIB", "/my dawn/libdawn.so")
        .succeeds();
    assert!(
        set.values("cargo:rustc-link-search")
            .contains(&"native=/my dawn")
    );
    assert!(
        set.values("cargo:rustc-link-lib")
            .contains(&"dylib:+verbatim=libdawn.so")
    );
}

#[test]
fn a_universal_library_gives_each_mac_its_slice() {
    let script = Script::new("universal").without_sdk();
    let (mut header, mut slices) = (vec![0xcafe_babe_u32, 2], Vec::new());
    for (target, cpu) in [("x86-64-osx", 0x0100_0007), ("arm-64-osx", 0x0100_000c)] {
        Halide::Current.generate(&script.folder, &format!("-g add target={target}"));
        let slice = fs::read(script.folder.join("add.a")).unwrap();
        header.extend([cpu, 0, 48 + slices.len() as u32, slice.len() as u32, 3]);
        slices.extend(slice);
    }
    write(
        script.folder.join("both.a"),
        header
            .into_iter()
            .flat_map(u32::to_be_bytes)
            .chain(slices)
            .collect::<Vec<_>>(),
    );
    for (triple, architecture) in [
        ("x86_64-apple-darwin", Architecture::X86_64),
        ("aarch64-apple-darwin", Architecture::Aarch64),
    ] {
        let built = script
            .clone()
            .target(triple)
            .command("archive both.a")
            .succeeds();
        assert!(
            definitions(&built, BinaryFormat::MachO, architecture).contains(&"add_argv".to_owned())
        );
    }
}

/// Links two crates' libraries into a shared library, leaving the system's functions undefined.
fn link_with_lld(script: &Script, crates: [&Output; 2]) -> Command {
    let is_windows = crates[0].libraries()[0].ends_with(".lib");
    let (whole, flags) = if is_windows {
        (
            "/wholearchive:{}",
            "-flavor link /dll /noentry /machine:x64 /force:unresolved /out:linked.dll",
        )
    } else {
        (
            "-force_load\n{}",
            "-flavor darwin -dylib -arch arm64 -platform_version macos 11 11 -undefined dynamic_lookup -dead_strip -o linked.dylib",
        )
    };
    let mut command = Command::new("lld");
    command.args(flags.split(' ')).current_dir(&script.folder);
    for built in crates {
        command
            .args(whole.replace("{}", built.libraries()[0]).lines())
            .arg(built.libraries()[1]);
    }
    command
}

#[test]
#[ignore = "needs lld and Halide 19"]
fn lld_merges_two_crates_for_windows_and_macos_unless_their_releases_differ() {
    for triple in ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"] {
        let script = Script::new("foreign-link").with("add.py").target(triple);
        let build = |package| {
            script
                .package(package)
                .for_rust("python add add.py feature vulkan")
                .succeeds()
        };
        let (one, two) = (build("one"), build("two"));
        let linked = link_with_lld(&script, [&one, &two]).succeeds();
        assert!(
            !linked.stderr.contains("symbol: halide_"),
            "{}",
            linked.stderr
        );

        let old = script
            .package("old")
            .sdk(Halide::V19)
            .for_rust("python add add.py")
            .succeeds();
        link_with_lld(&script, [&one, &old]).fails_saying(&["ONE_HALIDE_VERSION_PER_PROGRAM"]);
    }
}

#[test]
#[ignore = "needs lld"]
fn on_windows_crates_with_different_gpus_link_once_their_runtimes_agree() {
    let script = Script::new("windows-gpus")
        .with("add.py")
        .target("x86_64-pc-windows-msvc");
    let build = |package, words: &str| {
        script
            .package(package)
            .for_rust(&format!("python add add.py {words}"))
            .succeeds()
    };
    let gpu = build("gpu", "feature opencl");
    link_with_lld(&script, [&build("cpu", ""), &gpu]).fails_saying(&["duplicate symbol"]);
    link_with_lld(&script, [&build("cpu", "runtime_feature opencl"), &gpu]).succeeds();
}

#[test]
fn on_windows_one_build_keeps_one_runtime_or_says_why_it_cannot() {
    let script = Script::new("windows-runtimes")
        .without_sdk()
        .target("x86_64-pc-windows-msvc");
    let generate = |arguments| Halide::Current.generate(&script.folder, arguments);
    generate("-g add -f multi target=x86-64-windows-avx2,x86-64-windows");
    generate("-g add -f one target=x86-64-windows");
    generate("-g add -f two target=x86-64-windows");
    let built = script
        .command("archive multi.lib archive one.lib")
        .succeeds();
    let names = definitions(&built, BinaryFormat::Coff, Architecture::X86_64);
    assert_eq!(
        names.iter().filter(|name| *name == "halide_malloc").count(),
        1
    );
    script
        .command("archive one.lib archive two.lib")
        .fails_saying(&["one.lib", "two.lib", "no_runtime"]);
}

#[test]
#[ignore = "needs Rust's standard libraries for Windows and Android"]
fn the_c_function_of_an_exported_pipeline_needs_nothing_of_rust() {
    for (triple, format, architecture) in [
        (
            "x86_64-pc-windows-msvc",
            BinaryFormat::Coff,
            Architecture::X86_64,
        ),
        (
            "aarch64-linux-android",
            BinaryFormat::Elf,
            Architecture::Aarch64,
        ),
    ] {
        let script = Script::new("foreign-entry").with("add.py").target(triple);
        let mut command = script.command("python add add.py exported");
        let built = command.succeeds();
        let names = definitions(&built, format, architecture);
        for name in ["add", "add_argv", "add_metadata"] {
            assert_eq!(
                names.iter().filter(|it| *it == name).count(),
                1,
                "{triple}: {name}"
            );
        }
        let library = fs::read(built.value("add.archive")).unwrap();
        let entry = ArchiveFile::parse(&*library)
            .unwrap()
            .members()
            .last()
            .unwrap()
            .unwrap();
        let entry = object::File::parse(entry.data(&*library).unwrap()).unwrap();
        for import in entry
            .symbols()
            .filter(|it| it.is_undefined() && it.is_global())
        {
            let name = import.name().unwrap();
            let is_known =
                names.iter().any(|it| it == name) || ["getauxval", "memcmp"].contains(&name);
            assert!(is_known, "{triple}: {name}");
        }
    }
}
