//! Which headers a C++ source includes.

use std::fs;
use std::path::{Path, PathBuf};

use super::step::Step;
use crate::error::{Error, Result};

const DEPENDENCY_FILE: &str = "headers.d";

/// Has a compilation list the headers that it reads, as its inputs.
pub(super) fn discover(compiler: &cc::Tool, step: &mut Step) {
    let file = step.folder.join(DEPENDENCY_FILE);
    step.discover = Some(listed_headers);
    if compiler.is_like_clang_cl() {
        let arguments = ["-MMD", "-MTobject", &format!("-MF{}", file.display())];
        step.command
            .args(arguments.map(|it| format!("-clang:{it}")));
    } else if compiler.is_like_msvc() {
        // `-showIncludes` speaks the language of the installation.
        step.command.arg("-sourceDependencies").arg(file);
        #[cfg(windows)]
        step.discover.replace(source_dependencies);
    } else {
        step.command
            .args(["-MMD", "-MT", "object", "-MF"])
            .arg(file);
    }
}

/// The same for GCC or Clang, with the system's headers too.
pub(super) fn discover_all(step: &mut Step) {
    step.discover = Some(listed_headers);
    step.command.args(["-MD", "-MT", "object", "-MF"]);
    step.command.arg(step.folder.join(DEPENDENCY_FILE));
}

/// Whether nothing but comments and standard headers comes before `Halide.h`, so that including
/// it first changes nothing.
pub(super) fn starts_with_halide(source: &Path) -> bool {
    let text = fs::read_to_string(source).unwrap_or_default();
    let is_halide = |line: &&str| ["#include \"Halide.h\"", "#include <Halide.h>"].contains(line);
    let is_standard = |line: &str| line.starts_with("#include <") && !line.contains(['.', '/']);
    let mut rest = text.trim_start();
    while let Some((line, next)) = rest.split_once('\n') {
        rest = match rest.strip_prefix("/*") {
            Some(comment) => comment.split_once("*/").map_or("", |(_, next)| next),
            None if line.starts_with("//") || is_standard(line) => next,
            None => return is_halide(&line.trim_end()),
        };
        rest = rest.trim_start();
    }
    false
}

#[cfg(any(windows, test))]
fn source_dependencies(folder: &Path) -> Result<Vec<PathBuf>> {
    let path = folder.join(DEPENDENCY_FILE);
    let text = fs::read_to_string(&path).map_err(Error::io("read", &path))?;
    let headers = serde_json::from_str(&text).and_then(|mut it: serde_json::Value| {
        serde_json::from_value(it["Data"]["Includes"].take())
    });
    headers.map_err(|cause| Error::new(format!("cannot read {}: {cause}", path.display())))
}

fn listed_headers(folder: &Path) -> Result<Vec<PathBuf>> {
    let path = folder.join(DEPENDENCY_FILE);
    let rule = fs::read_to_string(&path).map_err(Error::io("read", &path))?;
    Ok(prerequisites(&rule))
}

/// The files after the target of a Make rule, as GCC and Clang escape them.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let rule = rule
        .replace("\\\n", " ")
        .replace("\\#", "#")
        .replace("$$", "$");
    // No path contains a NUL, so it can stand for the spaces that do not separate.
    let rule = rule.replace("\\ ", "\0");
    let files = rule.split_ascii_whitespace().skip(1);
    files
        .map(|file| PathBuf::from(file.replace('\0', " ")))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn make_escapes_are_undone() {
        let rule = "object: /a\\ b/g.cpp \\\n /it's/\\#1$$.h /é:\"x\".h\n";
        let expected = ["/a b/g.cpp", "/it's/#1$.h", "/é:\"x\".h"];
        assert_eq!(prerequisites(rule), expected.map(PathBuf::from));
    }

    #[test]
    fn msvc_s_report_names_the_headers() {
        let folder = std::env::temp_dir().join(format!("halide-sys-{}", std::process::id()));
        let report = r#"{"Version": "1.2", "Data": {"Source": "c:\\g.cpp", "ProvidedModule": "",
            "Includes": ["c:\\a b\\図.h", "c:\\y.h"], "ImportedModules": []}}"#;
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(DEPENDENCY_FILE), report).unwrap();
        let headers = source_dependencies(&folder);
        fs::remove_dir_all(&folder).unwrap();
        assert_eq!(
            headers.unwrap(),
            ["c:\\a b\\図.h", "c:\\y.h"].map(PathBuf::from)
        );
    }
}
