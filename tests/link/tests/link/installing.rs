//! The crates as users get them, outside the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Halide, Outside, Run, Workspace, cache, repository, write};

fn check_readme_links(package: &Path) {
    let readme = fs::read_to_string(package.join("README.md")).unwrap();
    let links = readme.split("](").skip(1);
    let files = links.filter_map(|rest| rest.split([')', '#']).next());
    let files = Vec::from_iter(files.filter(|it| !it.starts_with("https://")));
    assert!(!files.is_empty());
    for file in files {
        assert!(package.join(file).exists(), "{package:?} lacks {file}");
    }
}

#[test]
fn the_packaged_crates_run_a_pipeline_and_document_themselves_without_halide() {
    let outside = Outside::new("package");
    let packages = cache("packages");
    Command::new(env!("CARGO"))
        .args("package --offline --allow-dirty --no-verify -p halide-sys -p halide-sys-build --target-dir".split(' '))
        .arg(&packages)
        .current_dir(repository())
        .succeeds();
    let sources = ["halide-sys", "halide-sys-build"].map(|name| {
        let name = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
        Command::new("tar")
            .arg("-xf")
            .arg(packages.join(format!("package/{name}.crate")))
            .current_dir(&outside.0)
            .succeeds();
        check_readme_links(&outside.0.join(&name));
        format!("path = {:?}", outside.0.join(name))
    });
    let workspace = Workspace::at(outside.0.join("user"), sources.clone());
    write(
        workspace.folder.join("add.cpp"),
        include_str!("../../fixtures/generators.cpp"),
    );
    workspace
        .package("packaged", r#".generator(add("4")).generator(Generator::cpp("add", "../../add.cpp").function_name("cpp"))"#, "")
        .prints("pixel!(pipelines::add), pixel!(pipelines::cpp)");
    assert_eq!(workspace.cargo("run").succeeds().stdout, "[4, 1]");

    // Cargo documents only ordinary dependencies.
    let ordinary = format!("halide-sys-build = {{ {} }}", sources[1]);
    workspace
        .package_without_pipelines("documented", &ordinary)
        .file("src/lib.rs", "");
    let mut document =
        workspace.cargo_without_sdk("doc --no-deps -p halide-sys -p halide-sys-build");
    document.env("RUSTDOCFLAGS", "-Dwarnings").succeeds();
}

#[test]
fn the_crates_run_a_pipeline_from_a_git_url() {
    let outside = Outside::new("git");
    outside.shell(
        r#"mkdir remote
        git -C "$CHECKOUT" ls-files -z --cached --others --exclude-standard |
            tar -C "$CHECKOUT" --null --ignore-failed-read -T - -cf - | tar -C remote -xf -
        cd remote && git init -q && git add -A
        git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm snapshot"#,
    );
    let source = format!("git = 'file://{}/remote'", outside.0.display());
    let workspace = Workspace::at(outside.0.join("user"), [source.clone(), source]);
    workspace
        .package("from-git", r#".generator(add("5"))"#, "")
        .prints("pixel!(pipelines::add)");
    // Offline, Cargo would refuse even this URL.
    assert_eq!(
        workspace
            .cargo("run")
            .env_remove("CARGO_NET_OFFLINE")
            .succeeds()
            .stdout,
        "[5]"
    );
}

#[test]
fn on_docs_rs_a_dependent_is_documented_without_halide() {
    let workspace = Workspace::new("docs-rs");
    Halide::Current.generate(
        &workspace.folder,
        "-g add -f prebuilt target=x86-64-linux-no_runtime",
    );
    let build = r#".generator(add("1")).generator(add("2").function_name("fx::type")).archive("../../prebuilt.a")"#;
    workspace.package("docs_rs", build, "").library().file(
        "src/exports.rs",
        "pub use crate::pipelines::{add, add::bounds, fx::r#type, prebuilt};",
    );
    let library = workspace.folder.join("crates/docs_rs/src/lib.rs");
    write(
        &library,
        fs::read_to_string(&library).unwrap() + "pub mod exports;",
    );

    workspace
        .cargo_without_sdk("doc --no-deps")
        .env("DOCS_RS", "1")
        .succeeds();
    let page = |name| {
        fs::read_to_string(
            workspace
                .target_dir()
                .join(format!("doc/docs_rs/pipelines/fn.{name}.html")),
        )
        .unwrap()
    };
    assert!(page("add").contains("unknown_without_halide"));
    assert!(page("prebuilt").contains("output"));
    // Elsewhere the stand-ins must not outlive that build.
    workspace
        .cargo_without_sdk("check")
        .fails_saying(&["pip install halide"]);
}

#[test]
fn pipelines_build_into_every_edition() {
    let workspace = Workspace::new("editions");
    for edition in ["2018", "2021", "2024"] {
        let name = format!("edition{edition}");
        let package = workspace.package(&name, r#".generator(add("6"))"#, "");
        package.prints("pixel!(pipelines::add)");
        let manifest = fs::read_to_string(package.0.join("Cargo.toml")).unwrap();
        package.file(
            "Cargo.toml",
            &manifest.replace("'2024'", &format!("'{edition}'")),
        );
        let output = workspace.cargo("run -p").arg(name).succeeds();
        assert_eq!(output.stdout, "[6]");
        assert!(!output.stderr.contains("warning"), "{}", output.stderr);
    }
}
