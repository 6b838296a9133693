//! `Build::prebuilt`: a folder that an author exports, and that users build from with no Halide.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{
    HOST, Halide, Outside, Run, Script, Workspace, emptied, files, fixture, repository, write,
};

const MAC: &str = "aarch64-apple-darwin";
const WINDOWS: &str = "x86_64-pc-windows-msvc";
const MANIFEST: &str = "prebuilt/halide-prebuilt.txt";

/// One variant, which keeps a test quick.
const ADD: &str = "prebuilt prebuilt python add add.py param amount 3 target sse41";

fn export(script: &Script, words: &str, triples: &str) -> Command {
    let mut command = script.for_rust(words);
    command.env("HALIDE_EXPORT", triples);
    command
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let read = |file: PathBuf| {
        let bytes = fs::read(&file).unwrap();
        (file.strip_prefix(folder).unwrap().to_owned(), bytes)
    };
    files(folder).into_iter().map(read).collect()
}

fn stored(script: &Script, start: &str) -> PathBuf {
    let mut files = files(&script.folder.join("prebuilt")).into_iter();
    let name = |file: &PathBuf| file.file_name().unwrap().to_string_lossy().into_owned();
    files.find(|file| name(file).starts_with(start)).unwrap()
}

#[test]
fn the_folder_gives_each_target_what_a_build_from_source_does() {
    let author = Script::new("ship-same").with("add.py");
    let sparse = fs::read_to_string(fixture("add.py")).unwrap().replace(
        "hl.u8(self.amount)",
        "hl.select(x > 0, hl.u8(1), hl.undef(hl.UInt(8)))",
    );
    write(author.folder.join("sparse.py"), sparse);
    let words = "python add add.py param amount 5 function_name fx::add \
        python add add.py function_name filled target opencl \
        python add sparse.py function_name sparse target opencl";
    let shipped = format!("prebuilt prebuilt {words}");
    export(&author, &shipped, &format!("{MAC},{WINDOWS},{HOST}")).succeeds();

    for triple in [MAC, WINDOWS, HOST] {
        let author = author.clone().target(triple);
        author.for_rust(words).succeeds();
        let from_source = author.module();
        for known in ["fills_outputs: true", "fills_outputs: false"] {
            assert!(from_source.contains(known), "{from_source}");
        }
        let user = author.without_sdk();
        let built = user.for_rust(&shipped).env("PATH", "").succeeds();
        assert_eq!((built.ran(""), built.values("cargo:warning").len()), (0, 0));
        assert_eq!(user.module(), from_source, "{triple}");
    }

    let user = author.clone().without_sdk();
    let from_folder = user.command(&shipped).succeeds();
    assert_eq!(author.call(&from_folder, "fx::add"), 5);
    // A Cargo feature may leave pipelines out.
    let fewer = "prebuilt prebuilt python add add.py function_name filled target opencl";
    user.for_rust(fewer).succeeds();
    assert!(!user.module().contains("sparse"));
}

#[test]
fn an_export_gives_the_same_bytes_anywhere_and_tracks_headers() {
    let words = "prebuilt prebuilt cpp add generators.cpp include inc flag -includeamount.h \
        target sse41 python add add.py function_name py target sse41";
    let exported = |name: &str, triples: String, features: &str| {
        let script = Script::new(name).with("generators.cpp").with("add.py");
        write(script.folder.join("inc/amount.h"), "// one\n");
        let mut command = export(&script, words, &triples);
        command.env("CARGO_CFG_TARGET_FEATURE", features).succeeds();
        script
    };
    let first = exported("ship-here", format!("{HOST},{WINDOWS}"), "sse2");
    // As with `-Ctarget-cpu=native`.
    let second = exported("ship there/deeper", format!("{WINDOWS}, {HOST}"), "avx");
    let [here, there] = [&first, &second].map(|it| contents(&it.folder.join("prebuilt")));
    assert!(here == there, "{:?}\n{:?}", here.keys(), there.keys());

    let user = first.without_sdk();
    user.for_rust(words).succeeds();
    write(user.folder.join("inc/amount.h"), "// two\n");
    user.for_rust(words)
        .fails_saying(&["./inc/amount.h has changed"]);
}

#[test]
fn an_export_is_all_or_nothing_and_keeps_the_author_s_files() {
    let script = Script::new("ship-whole").with("add.py");
    let folder = script.folder.join("prebuilt");
    script.for_rust(ADD).succeeds();
    export(&script, ADD, &format!("{HOST},x86_64-unknown-freebsd"))
        .fails_saying(&["nothing was exported", "x86_64-unknown-freebsd"]);
    assert!(!folder.exists());

    let own = ["notes.txt", "libmine.a", "mine.0123456789abcdef.bin"];
    own.iter().for_each(|it| write(folder.join(it), "mine"));
    export(&script, ADD, &format!("{HOST},{WINDOWS}")).succeeds();
    let before = contents(&folder);
    let changed = ADD.replace("amount 3", "amount 4");
    write(script.folder.with_file_name("ship-outside.txt"), "");
    for (words, triple, cause) in [
        ("", "x86-64-linux", "rustc knows no target `x86-64-linux`"),
        ("", "x86_64-unknown-freebsd", "the system must be"),
        ("target host", "", "this machine's CPU"),
        ("depends_on ../ship-outside.txt", "", "outside the package"),
    ] {
        let words = format!("{changed} {words}");
        export(&script, &words, &format!("{HOST},{triple}")).fails_saying(&[cause]);
        assert!(contents(&folder) == before, "{cause}");
    }
    export(&script.clone().without_sdk(), &changed, HOST).fails_saying(&["export needs Halide"]);

    // The last write fails.
    let manifest = script.folder.join(MANIFEST);
    script.shell(&format!("mv {MANIFEST} kept; mkdir {MANIFEST}"));
    export(&script, &changed, HOST).fails_saying(&["cannot write"]);
    fs::remove_dir(&manifest).unwrap();
    fs::rename(script.folder.join("kept"), &manifest).unwrap();
    assert!(contents(&folder) == before);

    export(&script, &changed, HOST).succeeds();
    let after = contents(&folder);
    assert!(own.iter().all(|it| after[Path::new(it)] == b"mine"));
    // The manifest, the runtime, the variant and its header.
    assert_eq!(after.len(), own.len() + 4, "{:?}", after.keys());

    // Cargo's own copies of a package are never written to.
    for marker in ["Cargo.toml", ".cargo-checksum.json", ".cargo-ok"] {
        let text = "# THIS FILE IS AUTOMATICALLY GENERATED BY CARGO\n";
        write(script.folder.join(marker), text);
        export(&script, &changed, WINDOWS).succeeds();
        assert!(contents(&folder) == after, "{marker}");
        fs::remove_file(script.folder.join(marker)).unwrap();
    }
    // As `git mergetool` leaves it.
    write(script.folder.join("Cargo.toml.orig"), "");
    export(&script, &changed, WINDOWS).succeeds();
    assert!(fs::read_to_string(&manifest).unwrap().contains(WINDOWS));
}

#[test]
fn a_build_may_want_fewer_back_ends_than_were_exported_but_no_other_runtime() {
    let author = Script::new("ship-back-ends").with("add.py");
    let user = author.clone().without_sdk();
    export(&author, &format!("{ADD} runtime_feature vulkan"), HOST).succeeds();
    let mut build = user.command(ADD);
    let built = build.env("HALIDE_FROM_SOURCE", "0").succeeds();
    assert_eq!(author.call(&built, "add"), 3);

    export(&author, &format!("{ADD} runtime_feature debug"), HOST).succeeds();
    user.for_rust(ADD).fails_saying(&["runtime's features"]);
}

#[test]
fn a_path_that_leaves_a_symbolic_link_names_the_file_that_was_read() {
    let author = Script::new("ship-links").with("add.py");
    author.shell("mkdir -p common/halide; ln -s common/halide halide; echo 1 >common/table");
    let words = format!("{ADD} depends_on halide/../table");
    export(&author, &words, HOST).succeeds();
    let user = author.without_sdk();
    user.for_rust(&words).succeeds();
    user.shell("echo 2 >common/table");
    user.for_rust(&words)
        .fails_saying(&["./common/table has changed"]);
}

#[test]
fn a_stale_folder_is_never_used() {
    let author = Script::new("ship-stale");
    let source = fs::read_to_string(fixture("add.py")).unwrap();
    let source = source.replace("hl.u8(self.amount)", "hl.u8(self.amount + extra.MORE)");
    let originals = [
        ("add.py", format!("import extra\nimport json\n{source}")),
        ("my modules/extra.py", "MORE = 10\n".to_owned()),
        ("table.txt", "1\n2\n".to_owned()),
    ];
    for (name, text) in &originals {
        write(author.folder.join(name), text);
    }
    let build = |script: &Script, more: &str| {
        let mut command = script.command(&format!("{ADD} depends_on table.txt {more}"));
        command.arg("include").arg(script.folder.join("my modules"));
        command
    };
    let user = author.clone().without_sdk();
    build(&user, "").fails_saying(&[&format!("HALIDE_EXPORT={HOST} cargo build")]);
    let triples = format!("{WINDOWS},{HOST}");
    build(&author, "").env("HALIDE_EXPORT", &triples).succeeds();
    let command = format!("HALIDE_EXPORT={triples} cargo build");

    for (name, text) in &originals {
        let path = user.folder.join(name);
        let built = build(&user, "").succeeds();
        assert!((built.values("cargo:rerun-if-changed")).contains(&path.to_str().unwrap()));
        write(&path, format!("{text}# edited\n"));
        build(&user, "").fails_saying(&[&format!("./{name} has changed"), &command]);
        write(&path, text);
    }
    for (more, cause) in [
        ("feature strict_float", "options of `add`"),
        ("target avx2", "options of `add`"),
        ("exported", "options of `add`"),
        ("function_name other", "no pipeline `other`"),
        ("runtime_feature opencl", "runtime's features"),
    ] {
        build(&user, more).fails_saying(&[cause, &command, "pip install halide"]);
    }
    build(&user.clone().target("x86_64-apple-darwin"), "").fails_saying(&[
        "nothing for x86_64-apple-darwin",
        &format!("HALIDE_EXPORT=x86_64-apple-darwin,{triples} cargo build"),
    ]);

    // Another place, other times, and the line ends of a checkout on Windows.
    let moved = Script::new("ship moved").without_sdk();
    for (name, mut bytes) in contents(&author.folder) {
        if !bytes.contains(&0) {
            bytes = String::from_utf8_lossy(&bytes).replace('\n', "\r\n").into();
        }
        if !name.starts_with("build") {
            write(moved.folder.join(name), bytes);
        }
    }
    let built = build(&moved, "").succeeds();
    assert_eq!(moved.sdk(Halide::Current).call(&built, "add"), 13);

    let before = contents(&author.folder.join("prebuilt"));
    write(author.folder.join("my modules/extra.py"), "MORE = 20\n");
    let built = build(&author, "").succeeds();
    assert_eq!(author.call(&built, "add"), 23);
    assert!(built.value("cargo:warning").contains(&command));
    assert!(contents(&author.folder.join("prebuilt")) == before);
}

#[test]
fn a_damaged_or_partial_folder_is_an_error_even_beside_an_sdk() {
    let script = Script::new("ship-damaged").with("add.py");
    let triples = format!("{HOST},{WINDOWS}");
    export(&script, ADD, &triples).succeeds();
    let manifest = script.folder.join(MANIFEST);
    let text = fs::read_to_string(&manifest).unwrap();
    let [ours, theirs] = ["add.x86-64-linux", "add.x86-64-windows"].map(|it| stored(&script, it));
    let mut flipped = fs::read(&ours).unwrap();
    flipped[500] ^= 1;
    let edited = |old: &str, new: &str| Some(text.replacen(old, new, 1).into_bytes());

    for (path, damage, cause) in [
        (&ours, Some(flipped), "has been altered"),
        (&ours, None, "is missing"),
        (&theirs, None, "is missing"),
        (&theirs, Some(b"a pointer".into()), "wrong length"),
        (&manifest, None, "is missing"),
        (&manifest, Some(text[..text.len() / 2].into()), "cut off"),
        (&manifest, Some(Vec::new()), "cut off"),
        (&manifest, edited(" 21 ", " 19 "), "edited"),
        (&manifest, edited("prebuilt 1", "prebuilt 2"), "newer"),
    ] {
        let whole = fs::read(path).unwrap();
        match damage {
            Some(bytes) => write(path, bytes),
            None => fs::remove_file(path).unwrap(),
        }
        let name = path.file_name().unwrap().to_str().unwrap();
        script.for_rust(ADD).fails_saying(&[name, cause]);
        export(&script, ADD, &triples).succeeds();
        assert_eq!(fs::read(path).unwrap(), whole);
    }
}

/// Published crates hold such folders. If this fails, mend the reader and not the test.
#[test]
fn version_1_of_the_format_is_read() {
    fn fnv_1a(bytes: &[u8]) -> String {
        let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100000001b3);
        format!("{:016x}", bytes.iter().fold(0xcbf29ce484222325, step))
    }
    let script = Script::new("ship-version-1");
    write(
        script.folder.join("my halide/add.cpp"),
        "// one\r\n// two\n",
    );
    write(script.folder.join("table"), "\0\r\n");
    let target = "x86-64-linux-no_runtime-sse41";
    for arguments in [
        &format!("-g add -f add_12345678 -n add -e object,c_header amount=7 target={target}"),
        "-r runtime -e object target=x86-64-linux",
    ] {
        Halide::Current.generate(&script.folder, arguments);
    }
    let store = |label: &str, start: &[u8], file: &str| {
        let bytes = [start, &fs::read(script.folder.join(file)).unwrap()].concat();
        let name = format!("{label}.{}.bin", fnv_1a(&bytes));
        write(script.folder.join("prebuilt").join(&name), &bytes);
        format!("{} {name}", bytes.len())
    };
    let runtime = store("runtime.x86-64-linux", b"", "runtime.o");
    let header = store("add.h", b"\0", "add.h");
    let object = store("add.x86-64-linux", b"", "add.o");
    let text = format!(
        "halide-sys prebuilt 1\n\
         target x86_64-unknown-linux-gnu 21 x86-64-linux {runtime}\n\
         pipeline add add_12345678 d6cbb5b1dc322094 no-undef {header}\n\
         source 82c580f1036fda1b ./my halide/add.cpp\n\
         source d920ea186be9b0d4 ./table\n\
         variant {target} {object}\n"
    );
    let end = fnv_1a(text.as_bytes());
    write(script.folder.join(MANIFEST), format!("{text}end {end}\n"));

    let mut build = script.clone().without_sdk().command("prebuilt prebuilt");
    build.args(["cpp", "add", "my halide/add.cpp", "include", "my halide"]);
    let options = "depends_on table plugin table param amount 7 feature strict_float target sse41 \
        autoscheduler Adams2019 emit stmt gradient_descent define A 1 flag -g link_arg -lm";
    let built = build.args(options.split_whitespace()).succeeds();
    assert_eq!(script.call(&built, "add"), 7);
}

/// A library whose `pixel()` is `amount`, and that has been exported with `halide`.
fn exported_library(workspace: &Workspace, name: &str, version: &str, amount: u8, halide: Halide) {
    let build = format!(
        r#".prebuilt("prebuilt").generator({{
            let add = Generator::python("add", "add.py").param("amount", "{amount}");
            let is_mac = std::env::var("CARGO_CFG_TARGET_OS").unwrap() == "macos";
            if is_mac {{ add.feature("metal") }} else {{ add }}
        }})"#
    );
    let package = workspace.package(name, &build, "");
    package.library();
    fs::copy(fixture("add.py"), package.0.join("add.py")).unwrap();
    let manifest = fs::read_to_string(package.0.join("Cargo.toml")).unwrap();
    package.file("Cargo.toml", &manifest.replacen("1.0.0", version, 1));
    let mut export = workspace.cargo("build -p");
    export.arg(name).env("HALIDE_ROOT", halide.root());
    export.env("HALIDE_EXPORT", format!("{HOST},{MAC}"));
    let output = export.succeeds();
    assert!(!output.stderr.contains("warning"), "{}", output.stderr);
}

/// Cargo, where running Python or a C++ compiler fails.
fn cargo_without_tools(workspace: &Workspace, words: &str) -> Command {
    let shims = emptied(workspace.folder.join("shims"));
    for tool in ["python3", "c++", "g++", "clang++"] {
        std::os::unix::fs::symlink("/bin/false", shims.join(tool)).unwrap();
    }
    let mut cargo = workspace.cargo_without_sdk(words);
    let path = std::env::var("PATH").unwrap();
    cargo.env("PATH", format!("{}:{path}", shims.display()));
    cargo
}

#[test]
fn two_packaged_versions_of_a_library_share_a_program_with_no_halide() {
    let outside = Outside::new("shipped");
    let ours = [
        repository().to_owned(),
        repository().join("halide-sys-build"),
    ];
    let version = format!("version = '{}'", env!("CARGO_PKG_VERSION"));
    let sources = ours
        .each_ref()
        .map(|it| format!("path = {it:?}, {version}"));
    for (version, amount) in [("1.0.0", 1), ("2.0.0", 2)] {
        let author = Workspace::at(outside.0.join(version), sources.clone());
        exported_library(&author, "shipped", version, amount, Halide::Current);
        // Cargo would look for these crates in the registry.
        let words = "package -p shipped --no-verify --exclude-lockfile";
        author.cargo(words).succeeds();
        let package = format!("package/shipped-{version}.crate");
        let mut unpack = Command::new("tar");
        unpack.arg("-xf").arg(author.target_dir().join(package));
        unpack.current_dir(&outside.0).succeeds();
    }
    // One reaches the user as it was packaged, and one through Git and `cargo vendor`.
    outside.shell(
        "rm -r 1.0.0 2.0.0; cd shipped-2.0.0; rm Cargo.toml.orig; git init -q; git add -A
        git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm all",
    );
    let user = Workspace::at(outside.0.join("user"), sources);
    let dependencies = format!(
        "old = {{ package = 'shipped', path = '../../../shipped-1.0.0' }}\n\
         new = {{ package = 'shipped', git = 'file://{}/shipped-2.0.0' }}",
        outside.0.display()
    );
    user.package_without_pipelines("shipped-user", &dependencies)
        .file(
            "src/main.rs",
            r#"fn main() { print!("{} {}", old::pixel(), new::pixel()); }"#,
        );
    let manifest = user.folder.join("Cargo.toml");
    let patches = format!(
        "[patch.crates-io]\nhalide-sys.path = {:?}\nhalide-sys-build.path = {:?}\n",
        ours[0], ours[1]
    );
    write(&manifest, fs::read_to_string(&manifest).unwrap() + &patches);
    // Offline, Cargo would refuse even this URL.
    let mut vendor = user.cargo("vendor");
    let config = vendor.env_remove("CARGO_NET_OFFLINE").succeeds().stdout;
    // The crates from the registry have been compiled already where they are.
    let mut sections = Vec::from_iter(config.split("\n\n"));
    sections.retain(|it| !it.contains("[source.crates-io]"));
    write(
        user.folder.join(".cargo/config.toml"),
        sections.join("\n\n"),
    );
    outside.shell("rm -rf shipped-2.0.0");

    // The user exports pipelines of their own, which must not concern these.
    let mut run = cargo_without_tools(&user, "run");
    assert_eq!(run.env("HALIDE_EXPORT", WINDOWS).succeeds().stdout, "1 2");
    let again = run.succeeds().stderr;
    assert!(!again.contains("Compiling"), "{again}");

    let mut document = cargo_without_tools(&user, "doc --no-deps -p shipped@1.0.0");
    document.env("DOCS_RS", "1").succeeds();
    let page = user.target_dir().join("doc/shipped/pipelines/fn.add.html");
    let page = fs::read_to_string(page).unwrap();
    assert!(page.contains("output") && !page.contains("unknown_without_halide"));
}

#[test]
#[ignore = "needs Rust's standard library for macOS"]
fn each_target_is_exported_with_the_options_that_the_script_chooses_for_it() {
    let workspace = Workspace::new("ship-options");
    exported_library(&workspace, "per_target", "1.0.0", 1, Halide::Current);
    let manifest = workspace.folder.join("crates/per_target").join(MANIFEST);
    let manifest = fs::read_to_string(manifest).unwrap();
    for variant in manifest.lines().filter(|it| it.starts_with("variant")) {
        assert_eq!(variant.contains("-osx"), variant.contains("-metal"));
    }
    let mut build = cargo_without_tools(&workspace, "build -vv --target");
    let built = build.arg(MAC).succeeds();
    assert!(built.stdout.contains("framework=Metal"), "{}", built.stdout);
}

#[test]
#[ignore = "needs Halide 19"]
fn libraries_of_two_halide_releases_share_a_program_once_they_are_generated_with_one() {
    let workspace = Workspace::new("ship-releases");
    exported_library(&workspace, "from19", "1.0.0", 19, Halide::V19);
    exported_library(&workspace, "from21", "1.0.0", 21, Halide::Current);
    let dependencies = "from19.path = '../from19'\nfrom21.path = '../from21'";
    let main = r#"fn main() { print!("{} {}", from19::pixel(), from21::pixel()); }"#;
    workspace
        .package_without_pipelines("from-both", dependencies)
        .file("src/main.rs", main);
    workspace.cargo_without_sdk("run").fails_saying(&[
        "ONE_HALIDE_VERSION_PER_PROGRAM",
        "HALIDE_FROM_SOURCE",
        "from19.halide_19",
        "from21.halide_21",
    ]);
    let mut run = workspace.cargo("run");
    assert_eq!(
        run.env("HALIDE_FROM_SOURCE", "1").succeeds().stdout,
        "19 21"
    );
}
