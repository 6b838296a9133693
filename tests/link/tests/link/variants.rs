//! Each variant is generated alone, and the program picks one.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::{Halide, Run, Script, Workspace, files, fixture, write};

/// What `program` prints on this CPU, on one with AVX2, and on one without.
fn on_each_cpu(workspace: &Workspace, program: &str) -> [String; 3] {
    workspace.cargo("build -p").arg(program).succeeds();
    let program = workspace.target_dir().join("debug").join(program);
    let emulated = |cpu| {
        let mut command = Command::new("qemu-x86_64");
        command.args(["-cpu", cpu]).arg(&program).succeeds().stdout
    };
    let native = Command::new(&program).succeeds().stdout;
    [native, emulated("Haswell"), emulated("Nehalem")]
}

#[test]
#[ignore = "needs qemu-user"]
fn a_gradient_is_right_on_every_cpu() {
    let workspace = Workspace::new("gradient");
    let mut plugins = files(&Halide::Current.root());
    plugins.retain(|file| file.ends_with("libautoschedule_li2018.so"));
    symlink(&plugins[0], workspace.folder.join("mine.so")).unwrap();
    let build = format!(
        r#".generator(Generator::python("triple", {:?}).gradient_descent()
            .plugin("../../mine.so").autoscheduler("Li2018"))"#,
        fixture("signatures.py")
    );
    workspace.package("gradient", &build, "").source(
        "src/main.rs",
        r#"use halide_sys::{Buffer, View};

        fn main() {
            let ones = View::new(&[1.0f32; 16], [16]).unwrap();
            let mut gradient = Buffer::new([16]).unwrap();
            pipelines::triple(&ones, &ones, &mut gradient).unwrap();
            print!("{:?}", gradient.into_vec());
        }"#,
    );
    for printed in on_each_cpu(&workspace, "gradient") {
        assert_eq!(printed, format!("{:?}", [3.0; 16]));
    }
}

#[test]
fn variants_with_different_arguments_stop_the_build() {
    let script = Script::new("signatures").with("signatures.py");
    script
        .command("python fickle signatures.py")
        .fails_saying(&[
            "`fickle`",
            "differ in their arguments",
            "Int(32)",
            "Int(16)",
        ]);

    let plugin = Halide::Current
        .root()
        .join("lib64/libautoschedule_li2018.so");
    Command::new("python3")
        .args("-B signatures.py -g triple -d 1 -o . autoscheduler=Li2018".split(' '))
        .args(["target=x86-64-linux-avx2,x86-64-linux", "-p"])
        .arg(plugin)
        .env("PYTHONPATH", Halide::Current.root().join(".."))
        .current_dir(&script.folder)
        .succeeds();
    script.command("archive triple.a").fails_saying(&[
        "`triple`",
        "_dummy_grad",
        "gradient_descent",
    ]);
}

#[test]
fn only_a_new_variant_is_generated() {
    let script = Script::new("new-variant").with("add.py");
    let generated = |targets| {
        let built = script
            .command("python add add.py target")
            .arg(targets)
            .succeeds();
        assert_eq!(script.call(&built, "add"), 1);
        built.ran("-g add")
    };
    assert_eq!(["avx2,", "avx2,sse41,", "sse41"].map(generated), [2, 1, 0]);
}

#[test]
#[ignore = "needs qemu-user"]
fn messages_have_the_user_s_names_for_outputs() {
    let workspace = Workspace::new("names");
    let targets = "target=x86-64-linux-avx2-no_runtime,x86-64-linux-no_runtime";
    Halide::Current.generate(
        &workspace.folder,
        &format!("-g renamed -f prebuilt {targets}"),
    );
    let build = format!(
        r#".archive("../../prebuilt.a").generator(Generator::cpp("renamed", {:?}))"#,
        fixture("generators.cpp")
    );
    workspace.package("names", &build, "").source(
        "src/main.rs",
        r#"use halide_sys::{Buffer, Dim};

        fn main() {
            for pipeline in [pipelines::renamed, pipelines::prebuilt] {
                // A stride that is never stepped is put right, by its buffer's name.
                let [mut a, mut b, mut c] = [0; 3].map(|_| Buffer::with_dims([Dim::new(0, 1, 4)]).unwrap());
                pipeline(&mut a, &mut b, &mut c).unwrap();
                print!("{:?}", [a[[0]], b[[0]], c[[0]]]);

                for (index, name) in ["first", "second", "dst"].into_iter().enumerate() {
                    let layout = |at| [Dim::new(if at == index { 5 } else { 0 }, 1, 1)];
                    let [mut a, mut b, mut c] = [0, 1, 2].map(|at| Buffer::with_dims(layout(at)).unwrap());
                    let error = pipeline(&mut a, &mut b, &mut c).unwrap_err();
                    assert!(error.message().contains(&format!("Output buffer {name} is")), "{error}");
                }
            }
        }"#,
    );
    for printed in on_each_cpu(&workspace, "names") {
        assert_eq!(printed, "[1, 2, 3][1, 2, 3]");
    }
}

#[test]
#[ignore = "needs qemu-user"]
fn a_cpu_that_can_run_no_variant_gets_an_error() {
    let workspace = Workspace::new("too-old");
    let generate = |arguments| Halide::Current.generate(&workspace.folder, arguments);
    generate("-g add -f wide target=x86-64-linux-avx2-no_runtime");
    generate("-g add -f caller after=wide target=x86-64-linux-no_runtime");
    generate(
        "-g add -f both target=x86-64-linux-avx512_skylake-no_runtime,x86-64-linux-avx2-no_runtime",
    );
    let build = r#".archive("../../wide.a").archive("../../caller.a").archive("../../both.a")
        .generator(add("1").target("avx2"))"#;
    workspace.package("too-old", build, "").source(
        "src/main.rs",
        r#"use halide_sys::{Buffer, Query};

        macro_rules! attempt {
            ($($name:ident)*) => {$(
                let (input, mut output) = (Buffer::new([64, 8]).unwrap(), Buffer::new([64, 8]).unwrap());
                let bounds = pipelines::$name::bounds(Query::supplied(&input), [0..64, 0..8]);
                let result = pipelines::$name(&input, &mut output);
                assert_eq!([bounds.is_ok(), pipelines::$name::target().is_some()], [result.is_ok(); 2]);
                match result {
                    Ok(()) => print!("{} ", output[[0, 0]]),
                    Err(error) => {
                        assert!(error.message().starts_with(stringify!($name)) && error.message().contains("avx2, bmi1"), "{error}");
                        assert!(!error.message().contains("sse4"), "{error}");
                        print!("no ");
                    }
                }
            )*};
        }

        fn main() {
            attempt!(add wide caller both);
        }"#,
    );
    assert_eq!(
        on_each_cpu(&workspace, "too-old")[1..],
        ["1 1 2 1 ", "no no no no "]
    );
}

#[test]
#[ignore = "needs qemu-user"]
fn the_highest_levels_are_chosen_only_where_all_their_instructions_are() {
    let workspace = Workspace::new("levels");
    let levels = "avx512_sapphirerapids,avx512_zen4,avx2";
    let bare = "x86-64-linux-no_runtime";
    let generate = |arguments: &str| Halide::Current.generate(&workspace.folder, arguments);
    generate(&format!(
        "-g width -f prebuilt target={bare}-avx512_zen4,{bare}-avx2,{bare}"
    ));
    generate(&format!(
        "-g add -f caller amount=0 after=prebuilt target={bare}"
    ));
    let build = format!(
        r#".archive("../../prebuilt.a").archive("../../caller.a")
        .generator(Generator::cpp("width", {:?}).target("{levels},"))"#,
        fixture("generators.cpp")
    );
    workspace
        .package("levels", &build, "")
        .prints("pixel!(pipelines::width), pixel!(pipelines::prebuilt), pixel!(pipelines::caller)");
    let [native, haswell, nehalem] = on_each_cpu(&workspace, "levels");
    assert_eq!([haswell, nehalem], ["[32, 32, 32]", "[16, 16, 16]"]);
    #[cfg(target_arch = "x86_64")]
    {
        let is_zen4 = is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("sse4a");
        assert_eq!(native == "[64, 64, 64]", is_zen4, "{native}");
    }
    // Halide's own wrapper takes this model's AVX-512 for granted.
    let mut hidden = Command::new("qemu-x86_64");
    hidden.args(["-cpu", "EPYC,family=25,model=97"]);
    hidden.arg(workspace.target_dir().join("debug/levels"));
    assert_eq!(hidden.succeeds().stdout, "[32, 32, 32]");
}

#[test]
fn a_variant_that_cannot_be_detected_is_never_used() {
    let script = Script::new("undetectable")
        .with("add.py")
        .target("aarch64-apple-ios");
    let built = script
        .for_rust("python add add.py target arm_dot_prod,")
        .succeeds();
    assert!(built.value("cargo:warning").contains("`arm_dot_prod`"));
    assert_eq!(script.module().matches("generated::Variant {").count(), 1);
}

#[test]
fn c_and_cpp_callers_pass_every_kind_of_argument() {
    let script = Script::new("c-callers").with("generators.cpp");
    write(
        script.folder.join("caller.cpp"),
        r#"#include <cstdio>
        #include "HalideBuffer.h"
        #include "fx-awkward.h"
        #include "plain.h"
        int main() {
            Halide::Runtime::Buffer<int16_t> input(1);
            Halide::Runtime::Buffer<int64_t> integer(1);
            Halide::Runtime::Buffer<double> real(1);
            input(0) = -2;
            fx::awkward(input, -3, 0.5, 1ull << 40, false, integer, real);
            std::printf("%ld %g %d ", integer(0), real(0), fx::awkward_metadata()->num_arguments);
            int8_t self = 4; double runtime = 0.25; uint64_t rt = 10; bool match = true;
            void *arguments[] = {input.raw_buffer(), &self, &runtime, &rt, &match, integer.raw_buffer(), real.raw_buffer()};
            fx::awkward_argv(arguments);
            std::printf("%ld %g ", integer(0), real(0));
            plain(nullptr, input, 5, 2.0, 0, true, integer, real);
            std::printf("%ld %g", integer(0), real(0));
        }"#,
    );
    let built = script
        .command(
            "cpp awkward generators.cpp function_name fx::awkward exported \
             cpp awkward generators.cpp function_name plain exported feature user_context",
        )
        .succeeds();
    let mut compile = Command::new("c++");
    compile
        .args(["-std=c++17", "caller.cpp", "-I"])
        .arg(Halide::Current.root().join("include"));
    for name in ["fx::awkward", "plain"] {
        compile.args(["-I", built.value(&format!("{name}.dir"))]);
        compile.arg(built.value(&format!("{name}.archive")));
    }
    compile.arg(script.out_dir().join("halide/runtime/runtime.o"));
    compile.current_dir(&script.folder).succeeds();
    let printed = Command::new(script.folder.join("a.out")).succeeds().stdout;
    assert_eq!(printed, "1099511627782 -0.5 7 2 0.25 -10 2");
}

#[test]
fn a_pipeline_in_a_namespace_calls_stages_and_pipelines() {
    let workspace = Workspace::new("namespaces");
    let step = |name: &str, after: &str| {
        format!(
            r#".generator(Generator::cpp("add", {:?}).function_name("{name}").param("after", "{after}").exported())"#,
            fixture("generators.cpp")
        )
    };
    let build = step("fx::inner", "seven") + &step("fx::outer", "fx::inner");
    workspace.package("namespaces", &build, "").source(
        "src/main.rs",
        r#"use halide_sys::{View, ViewMut};

        halide_sys::extern_stage! {
            unsafe fn seven(input: View<u8, 2>, output: ViewMut<u8, 2>) {
                bounds { *input = *output; Ok(()) }
                compute { output.fill(7); Ok(()) }
            }
        }

        fn main() { print!("{} {}", pixel!(pipelines::fx::inner), pixel!(pipelines::fx::outer)); }"#,
    );
    assert_eq!(workspace.cargo("run").succeeds().stdout, "8 9");
}
