//! Finding an SDK, and building, running and not rerunning generators.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use crate::support::{Halide, Run, Script, files, fixture, write};

const AWKWARD_FOLDER: &str = "it's \"naïve\", #1 $HOME 図";

#[test]
fn cpp_generators_take_options_and_rerun_only_when_they_must() {
    let script = Script::new(AWKWARD_FOLDER);
    let file = |name: &str, contents: &str| write(script.folder.join(name), contents);
    file("my headers/hundreds.h", "constexpr int hundreds = 100;\n");
    file(
        "tens.cpp",
        "#include \"hundreds.h\"\nint base() { return hundreds + TENS + FLAG; }\n",
    );
    file(
        "sum.cpp",
        r#"#include "Halide.h"
        int base();
        struct Sum : Halide::Generator<Sum> {
            GeneratorParam<std::string> text{"text", ""};
            Input<Buffer<uint8_t, 2>> input{"input"};
            Output<Buffer<uint8_t, 2>> output{"output"};
            void generate() { output(Halide::_) = input(Halide::_) + (base() + int(text.value().size())); }
        };
        HALIDE_REGISTER_GENERATOR(Sum, sum)"#,
    );
    let before = files(&script.folder);
    let build = |text: &str| {
        let mut command = script.command("");
        for (name, text) in [("first", "a b;$(c)"), ("fx::second", text)] {
            command.args([
                "cpp",
                "sum",
                "sum.cpp",
                "source",
                "tens.cpp",
                "include",
                "my headers",
            ]);
            command.args([
                "define",
                "TENS",
                "(4 * 10)",
                "flag",
                "-DFLAG=10",
                "link_arg",
                "-lm",
            ]);
            command.args([
                "function_name",
                name,
                "param",
                "text",
                text,
                "emit",
                "stmt_html",
            ]);
        }
        command.succeeds()
    };

    let cold = build("x");
    assert_eq!(
        [cold.ran("sum.cpp"), cold.ran("-rpath"), cold.ran("-g sum")],
        [1, 1, 6]
    );
    assert_eq!(
        [
            script.call(&cold, "first"),
            script.call(&cold, "fx::second")
        ],
        [158, 151]
    );
    assert!(
        script
            .out_dir()
            .join("halide/pipelines/fx-second/fx-second-x86-64-linux-no_runtime.stmt.html")
            .is_file()
    );
    assert!(cold.value("first.symbol").starts_with("first_"));

    let warm = build("x");
    assert_eq!(warm.ran(""), 0);
    for name in ["sum.cpp", "tens.cpp", "my headers/hundreds.h"] {
        let path = script.folder.join(name);
        assert!(
            warm.values("cargo:rerun-if-changed")
                .contains(&path.to_str().unwrap()),
            "{name}"
        );
    }

    let reconfigured = build("xy");
    assert_eq!(
        [reconfigured.ran(""), reconfigured.ran("-n fx-second")],
        [3, 3]
    );

    file("my headers/hundreds.h", "constexpr int hundreds = 20;\n");
    let edited = build("xy");
    assert_eq!(
        [
            edited.ran("sum.cpp"),
            edited.ran("tens.cpp"),
            edited.ran("-g sum")
        ],
        [0, 1, 6]
    );
    assert_eq!(script.call(&edited, "fx::second"), 72);

    let mut after = files(&script.folder);
    after.retain(|file| !file.starts_with(script.out_dir()));
    assert_eq!(after, before);
}

#[test]
fn python_generators_rerun_for_their_modules_and_data() {
    let script = Script::new(&format!("python {AWKWARD_FOLDER}")).with("add.py");
    let file = |name: &str, contents: &str| write(script.folder.join(name), contents);
    let source = fs::read_to_string(fixture("add.py")).unwrap();
    let amount = "beside.N + elsewhere.N + int(open('data').read())";
    file(
        "halide/sum.py",
        &format!(
            "import beside, elsewhere\n{}",
            source.replace("self.amount", amount)
        ),
    );
    let values = [
        ("halide/beside.py", "N = "),
        ("lib/elsewhere.py", "N = "),
        ("data", ""),
    ];
    values
        .iter()
        .for_each(|(name, start)| file(name, &format!("{start}1")));
    let before = files(&script.folder);
    let words =
        "python add add.py python add halide/sum.py function_name sum include lib depends_on data";

    assert_eq!(script.call(&script.command(words).succeeds(), "sum"), 3);
    assert_eq!(script.command(words).succeeds().ran(""), 0);
    for ((name, start), expected) in values.into_iter().zip([13, 23, 33]) {
        file(name, &format!("{start}11"));
        let edited = script.command(words).succeeds();
        assert_eq!(
            (edited.ran(""), script.call(&edited, "sum")),
            (3, expected),
            "{name}"
        );
    }

    let mut after = files(&script.folder);
    after.retain(|file| !file.starts_with(script.out_dir()));
    assert_eq!(after, before);
}

#[test]
fn an_sdk_may_have_an_awkward_path() {
    let script = Script::new("sdk-path").with("add.py");
    let root = script.folder.join("Bob's SDK é");
    symlink(Halide::Current.root(), &root).unwrap();
    script.command("python add add.py").succeeds();
    let moved = script
        .command("python add add.py")
        .env("HALIDE_ROOT", root)
        .succeeds();
    assert_eq!([moved.ran("-g add"), moved.ran("-r runtime")], [3, 1]);
    assert_eq!(script.call(&moved, "add"), 1);
}

#[test]
#[ignore = "needs Halide 19 and 14"]
fn every_sdk_builds_and_schedules_and_a_change_of_sdk_reruns_all() {
    let script = Script::new("every-sdk")
        .with("generators.cpp")
        .with("add.py");
    for halide in [Halide::V14, Halide::V19, Halide::Current] {
        let script = script.clone().sdk(halide);
        let mut words = "cpp add generators.cpp param amount 5".to_owned();
        for name in ["Mullapudi2016", "Adams2019", "Li2018"] {
            words += &format!(
                " cpp add generators.cpp function_name {name} autoscheduler {name} \
                 param schedule false target avx2 emit schedule"
            );
        }
        let built = script.command(&words).succeeds();
        assert_eq!(
            [
                built.ran("generators.cpp"),
                built.ran("-g add"),
                built.ran("-r runtime")
            ],
            [1, 6, 1]
        );
        assert_eq!(script.call(&built, "add"), 5);
        for name in ["Mullapudi2016", "Adams2019", "Li2018"] {
            assert_eq!(script.call(&built, name), 1);
            let schedule =
                Path::new(built.value(&format!("{name}.dir"))).join(format!("{name}.schedule.h"));
            assert!(
                fs::read_to_string(schedule)
                    .unwrap()
                    .contains(".vectorize("),
                "{halide:?} {name}"
            );
        }
    }

    let script = script.sdk(Halide::V19);
    let built = script
        .command("python add add.py")
        .env("PYTHONPATH", Halide::Current.root().join(".."))
        .succeeds();
    let watched = built.values("cargo:rerun-if-changed");
    let package = Halide::V19
        .root()
        .canonicalize()
        .unwrap()
        .join("__init__.py");
    assert!(watched.contains(&package.to_str().unwrap()), "{watched:?}");
    script
        .sdk(Halide::V14)
        .command("python add add.py")
        .fails_saying(&["no Python package", "pip install halide"]);
}

#[test]
fn an_edited_source_is_compiled_with_a_precompiled_header() {
    let script = Script::new("edit-loop").with("generators.cpp");
    let source = fs::read_to_string(fixture("generators.cpp")).unwrap();
    let build = |amount: u8, start: &str| {
        let edited = source.replace("\"amount\", 1", &format!("\"amount\", {amount}"));
        write(
            script.folder.join("generators.cpp"),
            start.to_owned() + &edited,
        );
        let built = script.command("cpp add generators.cpp").succeeds();
        assert_eq!(script.call(&built, "add"), amount);
        [built.ran("c++-header"), built.ran(" -include ")]
    };
    assert_eq!(build(1, ""), [0, 0]);
    assert_eq!(build(2, "/* A licence. */\n#include <vector>\n"), [1, 1]);
    assert_eq!(build(3, ""), [0, 1]);
    assert_eq!(
        script.command("cpp add generators.cpp").succeeds().ran(""),
        0
    );
    // Halide.h must see this macro.
    assert_eq!(build(4, "#define HALIDE_ALLOW_ANYTHING\n"), [0, 0]);
}

#[test]
fn a_generator_includes_another_s_stub_and_the_sdk_s_tools() {
    let script = Script::new("stubs").with("generators.cpp");
    write(
        script.folder.join("twice.cpp"),
        r#"#include "Halide.h"
        #include "halide_trace_config.h"
        #include "halide_image_io.h"
        #include "inner.stub.h"
        struct Twice : Halide::Generator<Twice> {
            Input<Buffer<uint8_t, 2>> input{"input"};
            Output<Buffer<uint8_t, 2>> output{"output"};
            void generate() { output = inner::generate(this, {inner::generate(this, {input})}); }
        };
        HALIDE_REGISTER_GENERATOR(Twice, twice)"#,
    );
    write(
        script.folder.join("inner.cpp"),
        r#"#include "Halide.h"
        struct Inner : Halide::Generator<Inner> {
            Input<Func> input{"input", UInt(8), 2};
            Output<Func> output{"output", UInt(8), 2};
            void generate() { Var x, y; output(x, y) = input(x, y) + 21; }
        };
        HALIDE_REGISTER_GENERATOR(Inner, inner)"#,
    );
    let build = || {
        // The user of the stub comes first.
        let mut command = script.command(
            "cpp twice twice.cpp source inner.cpp define HALIDE_NO_PNG 1 define HALIDE_NO_JPEG 1 include",
        );
        command.arg(script.out_dir().join("halide/pipelines/inner"));
        command
            .args("cpp inner inner.cpp emit cpp_stub".split(' '))
            .succeeds()
    };
    assert_eq!(script.call(&build(), "twice"), 42);
    assert_eq!(build().ran(""), 0);
}

#[test]
fn only_a_generator_that_is_seen_to_have_no_undef_is_trusted_to_fill_its_outputs() {
    let script = Script::new("undef").with("generators.cpp").with("add.py");
    let edit = |from: &str, to: &str, old: &str, new: &str| {
        let source = fs::read_to_string(fixture(from)).unwrap();
        assert!(source.contains(old));
        write(script.folder.join(to), source.replace(old, new));
    };
    let sum = "self.input[x, y] + hl.u8(self.amount)";
    edit(
        "add.py",
        "sparse.py",
        sum,
        "hl.select(x > 0, hl.u8(1), hl.undef(hl.UInt(8)))",
    );
    edit(
        "generators.cpp",
        "sparse.cpp",
        "source(x, y) + step(x)",
        "select(x > 0, step(x), undef<uint8_t>())",
    );
    for (words, fills) in [
        ("python add add.py", true),
        ("cpp add generators.cpp", true),
        ("python add sparse.py", false),
        ("cpp add sparse.cpp", false),
        ("cpp add generators.cpp link_arg -lm", false),
    ] {
        let built = script.command(words).args(["target", "opencl"]).succeeds();
        assert_eq!(built.ran("-g add"), 1, "{words}");
        assert_eq!(
            script.module().contains("fills_outputs: true"),
            fills,
            "{words}"
        );
    }
}

#[test]
fn a_pipeline_is_an_extern_stage_of_another_once_exported() {
    let script = Script::new("extern-stage").with("add.py");
    Halide::Current.generate(
        &script.folder,
        "-g add -f outer -e object after=add amount=2 target=x86-64-linux-no_runtime",
    );
    let private = script
        .command("archive outer.o python add add.py")
        .succeeds();
    assert!(private.value("cargo:warning").contains(".exported()"));
    let built = script
        .command("archive outer.o python add add.py exported")
        .succeeds();
    assert_eq!(built.value("add.symbol"), "add");
    assert!(built.values("cargo:warning").is_empty());
}

#[test]
fn generators_run_in_parallel_up_to_the_job_limit() {
    let script = Script::new("jobs");
    // Each run waits a while for the expected company, and records the most that it saw.
    let meet = r#"
import glob, os, time
mine, expected = f"running-{os.getpid()}", int(os.environ["EXPECTED"])
open(mine, "w").close()
deadline = time.time() + 30
while len(glob.glob("running-*")) < expected and not glob.glob("saw-*") and time.time() < deadline:
    time.sleep(0.01)
time.sleep(0.5)
open(f"saw-{os.getpid()}-{len(glob.glob('running-*'))}", "w").close()
os.remove(mine)
"#;
    let words: String = (0..4)
        .map(|n| format!(" python add add.py function_name f{n} target sse41"))
        .collect();
    for limit in [1, 3] {
        write(
            script.folder.join("add.py"),
            meet.to_owned() + &fs::read_to_string(fixture("add.py")).unwrap(),
        );
        let jobserver = jobserver::Client::new(limit - 1).unwrap();
        let mut command = script.command(&words);
        jobserver.configure(&mut command);
        command.env("EXPECTED", limit.to_string()).succeeds();

        let mut records = files(&script.folder);
        records.retain(|file| {
            file.file_name()
                .unwrap()
                .to_str()
                .unwrap()
                .starts_with("saw-")
        });
        let company = records.iter().map(|file| {
            file.to_str()
                .unwrap()
                .rsplit('-')
                .next()
                .unwrap()
                .parse()
                .unwrap()
        });
        assert_eq!((records.len(), company.max()), (4, Some(limit)));
        assert_eq!(
            jobserver.available().unwrap(),
            limit - 1,
            "every token is returned"
        );
        records
            .iter()
            .for_each(|file| fs::remove_file(file).unwrap());
    }
}

#[test]
fn without_halide_root_the_sdk_is_python_s() {
    let script = Script::new("find-python");
    // A project's own folder of generators is not the package.
    fs::create_dir(script.folder.join("halide")).unwrap();
    let root = Halide::Current.root();
    let built = script
        .command("")
        .env_remove("HALIDE_ROOT")
        .env("PYTHONPATH", root.parent().unwrap())
        .succeeds();
    assert!(
        built
            .values("cargo:rerun-if-changed")
            .iter()
            .all(|file| Path::new(file).starts_with(&root))
    );
    assert_eq!(built.ran("-r runtime"), 1);
}

#[test]
#[ignore = "needs Halide installed in /usr"]
fn without_a_python_package_the_sdk_is_the_system_s() {
    let script = Script::new("find-system");
    let python = script.folder.join("python3");
    write(&python, "#!/bin/sh\nexit 1\n");
    fs::set_permissions(python, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!(
        "{}:{}",
        script.folder.display(),
        std::env::var("PATH").unwrap()
    );
    let built = script
        .command("")
        .env_remove("HALIDE_ROOT")
        .env("PATH", path)
        .succeeds();
    assert!(
        built
            .values("cargo:rerun-if-changed")
            .iter()
            .any(|file| file.starts_with("/usr/") && file.contains("libHalide"))
    );
}
