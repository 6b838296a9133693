//! What Halide's main branch does differently, imitated by editing the output of Halide 21.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Halide, Run, Script, Workspace, write};

/// Gives a runtime the function by which Halide 22's is known.
const MAKE_22: &str = "objcopy --add-symbol halide_current_thread_id=.text:0,weak,function";

/// An SDK that states the release `major`, and whose runtimes look like those of 22.
fn sdk(script: &Script, major: u32) -> Script {
    let (real, root) = (
        Halide::Current.root(),
        script.folder.join(format!("sdk{major}")),
    );
    let version =
        format!("MAJOR {major}\n#define HALIDE_VERSION_MINOR 0\n#define HALIDE_VERSION_PATCH 0\n");
    write(
        root.join("include/HalideRuntime.h"),
        format!("#define HALIDE_VERSION_{version}"),
    );
    write(root.join("include/Halide.h"), "");
    _ = symlink(real.join("lib64"), root.join("lib64"));
    let gengen = root.join("bin/gengen");
    let real = real.join("bin/gengen");
    write(
        &gengen,
        format!("#!/bin/sh\n{real:?} \"$@\" && {MAKE_22} \"$6/runtime.o\"\n"),
    );
    fs::set_permissions(gengen, fs::Permissions::from_mode(0o755)).unwrap();
    script.clone().sdk_at(root)
}

#[test]
fn variants_are_known_by_their_wrapper_s_calls_and_not_by_their_names() {
    let script = Script::new("variant-names");
    let generate = |arguments: &str| Halide::Current.generate(&script.folder, arguments);
    let (wide, bare) = (
        "x86-64-linux-avx2-no_asserts-no_runtime",
        "x86-64-linux-no_runtime",
    );
    generate(&format!("-g add -e object target={wide},{bare}"));
    let mut words = "archive add_wrapper.o".to_owned();
    for target in [bare, wide] {
        let name = format!("add_{}", target.replace('-', "___"));
        generate(&format!("-g add -f {name} -e object target={target}"));
        script.shell(&format!(
            "objcopy --redefine-sym add-{target}={name} add_wrapper.o"
        ));
        words += &format!(" archive {name}.o");
    }
    script.command(&words).succeeds();
    let module = script.module();
    assert_eq!(module.matches("pub mod ").count(), 1, "{module}");
    for item in ["pub unsafe fn add(", "pub unsafe fn bounds(", "\"avx2\""] {
        assert!(module.contains(item), "no {item} in {module}");
    }
    assert!(module.find("avx2___no_asserts") < module.find("linux___no_runtime"));

    script.shell("cp add_wrapper.o odd.o");
    script.shell("nm odd.o | sed -n 's/.* U add_\\(.*\\)/add_\\1 z\\1/p' > names; objcopy --redefine-syms=names odd.o");
    script
        .command("archive odd.o")
        .fails_saying(&["odd.o", "does not know"]);
}

#[test]
fn gpus_are_refused_where_their_private_state_has_not_been_checked() {
    let script = Script::new("unchecked");
    sdk(&script, 22)
        .command("runtime_feature opencl")
        .succeeds();
    sdk(&script, 23).command("").succeeds();
    let advice = ["`opencl`", "newer than Halide 22", "Update halide-sys"];
    sdk(&script, 23)
        .command("runtime_feature opencl")
        .fails_saying(&advice);

    Halide::Current.generate(
        &script.folder,
        "-r gpu -e object target=x86-64-linux-opencl",
    );
    script.shell(&format!("{MAKE_22} gpu.o"));
    script
        .clone()
        .without_sdk()
        .command("archive gpu.o")
        .fails_saying(&advice);
    // An SDK vouches for a runtime that looks like its own.
    sdk(&script, 22)
        .command("archive gpu.o runtime_feature cuda")
        .succeeds();
    sdk(&script, 21)
        .command("")
        .fails_saying(&["headers are those of Halide 21", "Halide 22 or newer"]);
}

#[test]
fn memoize_is_refused_where_the_cache_has_not_been_checked() {
    let script = Script::new("unchecked-cache").without_sdk();
    let arguments = "-g add -e object memoize=true target=x86-64-linux";
    Halide::Current.generate(&script.folder, arguments);
    script.command("archive add.o").succeeds();
    script.shell(&format!("{MAKE_22} add.o"));
    let advice = ["`add`", "`memoize()`", "newer than Halide 22"];
    script.command("archive add.o").fails_saying(&advice);
}

#[test]
fn releases_after_the_newest_known_one_do_not_merge() {
    let script = Script::new("later");
    Halide::Current.generate(&script.folder, "-r next -e object target=x86-64-linux");
    script.shell(&format!(
        "{MAKE_22} next.o && objcopy --add-symbol halide_novelty=.text:0,weak,function next.o later.o"
    ));
    script
        .command("archive next.o archive later.o")
        .fails_saying(&["next.o", "later.o", "one Halide"]);

    let marker = |script: &Script, words| {
        let library = fs::read(script.command(words).succeeds().libraries()[0]).unwrap();
        let text = String::from_utf8_lossy(&library).into_owned();
        text.split("halide_abi_")
            .nth(1)
            .unwrap()
            .split('\0')
            .next()
            .unwrap()
            .to_owned()
    };
    let next = marker(&script, "archive next.o");
    assert_eq!(next, marker(&sdk(&script, 22), ""));
    assert_ne!(next, marker(&sdk(&script, 23), ""));
    assert_ne!(next, marker(&script, "archive later.o"));
}

#[test]
fn a_raw_descriptor_spells_its_type_as_the_linked_release_does() {
    let workspace = Workspace::new("lanes");
    let manifest = workspace.folder.join("Cargo.toml");
    write(
        &manifest,
        fs::read_to_string(&manifest).unwrap() + "[profile.release]\nlto = true\n",
    );
    Halide::Current.generate(
        &workspace.folder,
        "-r current -e object target=x86-64-linux",
    );
    Script::at(workspace.folder.clone()).shell(&format!("{MAKE_22} current.o next.o"));
    let main = r#"fn main() {
        let buffer = halide_sys::Buffer::<u8, 1>::new([1]).unwrap();
        let mut descriptor = halide_sys::raw::Descriptor::input(&buffer);
        print!("{}", unsafe { (*descriptor.as_mut_ptr()).type_.lanes });
    }"#;
    workspace
        .package("lanes_next", r#".archive("../../next.o")"#, "")
        .file("src/main.rs", main);
    workspace
        .package("lanes_current", r#".archive("../../current.o")"#, "")
        .file("src/main.rs", main);
    workspace
        .package_without_pipelines("lanes_none", "")
        .file("src/main.rs", main);
    for (package, profile, lanes) in [
        ("lanes_none", "dev", "1"),
        ("lanes_current", "dev", "1"),
        ("lanes_next", "dev", "0"),
        ("lanes_next", "release", "0"),
    ] {
        let mut run = workspace.cargo_without_sdk("run -p");
        assert_eq!(
            run.args([package, "--profile", profile]).succeeds().stdout,
            lanes
        );
    }
}
