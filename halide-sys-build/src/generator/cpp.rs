//! Compiles C++ generators for the machine that runs the build.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::jobs::in_parallel;
use super::step::Step;
use super::{Program, Toolchain};
use crate::cargo::{absolute, hash, write};
use crate::error::{Error, Result};

const DEPENDENCY_FILE: &str = "headers.d";

impl Toolchain<'_> {
    /// Builds the executable that holds `program`'s generators.
    pub(super) fn executable(&self, program: &Program) -> Result<PathBuf> {
        let entry = Program {
            defines: vec![format!("SDK_MAJOR_VERSION={}", self.sdk.version().0)],
            ..Program::default()
        };
        let (compiler, main) = self
            .cpp
            .get_or_init(|| self.prepare_cpp())
            .as_ref()
            .map_err(Error::clone)?;
        let mut units: Vec<_> = program
            .sources
            .iter()
            .map(|source| (source, program))
            .collect();
        units.push((main, &entry));
        let objects = in_parallel(&units, |(source, program)| {
            self.compile(compiler, source, program)
        });
        let objects = objects.into_iter().collect::<Result<Vec<_>>>()?;

        let folder = self.cargo.path(format!("generators/{:x}", hash(program)));
        let executable = folder.join(format!("generator{EXE_SUFFIX}"));
        let mut command = compiler.to_command();
        command
            .args(&program.flags)
            .args(&objects)
            .arg(self.sdk.library());
        if compiler.is_like_msvc() {
            command.arg(joined("-Fe", &executable));
        } else {
            command.arg("-o").arg(&executable).arg("-pthread");
            // Unlike -Wl, this leaves commas in the path alone.
            command
                .args(["-Xlinker", "-rpath", "-Xlinker"])
                .arg(self.sdk.library_dir());
            if cfg!(target_os = "linux") {
                // Otherwise another Halide on LD_LIBRARY_PATH would win.
                command.arg("-Wl,--disable-new-dtags");
            }
        }
        command.args(&program.link_args);
        let libraries = program
            .link_args
            .iter()
            .map(Path::new)
            .filter(|path| path.is_file());
        self.runner.run(Step {
            purpose: format!("link the generator of {}", units[0].0.display()),
            command,
            folder,
            outputs: vec![executable.clone()],
            inputs: objects
                .into_iter()
                .chain(libraries.chain([self.sdk.library()]).map(absolute))
                .collect(),
            discover: None,
        })?;
        Ok(executable)
    }

    /// Finds the compiler and writes the source of `main`.
    fn prepare_cpp(&self) -> Result<(cc::Tool, PathBuf)> {
        let compiler = cc::Build::new()
            .cpp(true)
            .std("c++17")
            .host(&self.cargo.host)
            .target(&self.cargo.host)
            .opt_level(0) // The work is done in libHalide.
            .debug(false)
            .warnings(false)
            .static_crt(false)
            .inherit_rustflags(false)
            .try_get_compiler()
            .map_err(|cause| {
                Error::new(format!(
                    "no C++ compiler for generators: {cause}. Install one, or set HOST_CXX"
                ))
            })?;
        let main = self.cargo.folder("generators")?.join("main.cpp");
        write(&main, include_str!("main.cpp"))?;
        Ok((compiler, main))
    }

    fn compile(&self, compiler: &cc::Tool, source: &Path, program: &Program) -> Result<PathBuf> {
        let key = hash((source, &program.includes, &program.defines, &program.flags));
        let folder = self.cargo.path(format!("objects/{key:x}"));
        let is_msvc = compiler.is_like_msvc();
        let object = folder.join(if is_msvc { "source.obj" } else { "source.o" });
        let mut command = compiler.to_command();
        command.arg(joined("-I", self.sdk.include_dir()));
        command.args(program.includes.iter().map(|folder| joined("-I", folder)));
        command.args(program.defines.iter().map(|define| format!("-D{define}")));
        if is_msvc {
            command
                .args(["-EHsc", "-showIncludes"])
                .arg(joined("-Fo", &object))
                .env("VSLANG", "1033");
        } else {
            command
                .args(["-MMD", "-MT", "object", "-MF"])
                .arg(folder.join(DEPENDENCY_FILE));
            command.arg("-o").arg(&object);
        }
        command.args(&program.flags).arg("-c").arg(source);
        self.runner.run(Step {
            purpose: format!("compile {}", source.display()),
            command,
            folder,
            outputs: vec![object.clone()],
            inputs: vec![source.to_owned()],
            discover: Some(if is_msvc {
                shown_includes
            } else {
                listed_headers
            }),
        })?;
        Ok(object)
    }
}

fn joined(flag: &str, path: &Path) -> OsString {
    [flag.as_ref(), path.as_os_str()].into_iter().collect()
}

fn shown_includes(_folder: &Path, stdout: &str) -> Result<Vec<PathBuf>> {
    let headers = stdout
        .lines()
        .filter_map(|line| line.strip_prefix("Note: including file:"));
    Ok(headers.map(|header| PathBuf::from(header.trim())).collect())
}

fn listed_headers(folder: &Path, _stdout: &str) -> Result<Vec<PathBuf>> {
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
    fn msvc_notes_name_the_headers() {
        let stdout =
            "g.cpp\r\nNote: including file: C:\\a b\\x.h\r\nNote: including file:  C:\\y.h\r\n";
        let expected = ["C:\\a b\\x.h", "C:\\y.h"];
        assert_eq!(
            shown_includes(Path::new(""), stdout).unwrap(),
            expected.map(PathBuf::from)
        );
    }
}
