//! Scratch folders and commands.

mod halide;
mod outside;
mod script;
mod workspace;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use halide::Halide;
pub use outside::Outside;
pub use script::Script;
pub use workspace::Workspace;

pub const HOST: &str = "x86_64-unknown-linux-gnu";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures")
        .join(name)
}

/// A folder that is kept from one run to the next.
pub fn cache(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("link")
        .join(name)
}

/// An empty folder.
pub fn scratch(name: &str) -> PathBuf {
    emptied(cache(name))
}

pub fn emptied(folder: PathBuf) -> PathBuf {
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

pub fn required(variable: &str) -> PathBuf {
    let value = std::env::var_os(variable);
    value
        .unwrap_or_else(|| panic!("{variable} is not set: see scripts/test and .ci/run"))
        .into()
}

/// Every file under `folder`, sorted.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut found: Vec<_> = entries
        .flat_map(|path| {
            if path.is_dir() {
                files(&path)
            } else {
                vec![path]
            }
        })
        .collect();
    found.sort();
    found
}

/// What a command printed.
pub struct Output {
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    /// Runs it, and expects `success`.
    fn finishes(&mut self, success: bool) -> Output;

    #[track_caller]
    fn succeeds(&mut self) -> Output {
        self.finishes(true)
    }

    /// Expects a failure, not a panic, whose message has all of `phrases`.
    #[track_caller]
    fn fails_saying(&mut self, phrases: &[&str]) -> Output {
        let output = self.finishes(false);
        assert!(!output.stderr.contains("panicked"), "{}", output.stderr);
        for phrase in phrases {
            assert!(
                output.stderr.contains(phrase),
                "no {phrase:?} in:\n{}",
                output.stderr
            );
        }
        output
    }
}

impl Run for Command {
    #[track_caller]
    fn finishes(&mut self, success: bool) -> Output {
        let output = self
            .output()
            .unwrap_or_else(|cause| panic!("{self:?}: {cause}"));
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(
            output.status.success(),
            success,
            "{self:?}: {}\n{stdout}\n{stderr}",
            output.status
        );
        Output { stdout, stderr }
    }
}

impl Output {
    /// What follows each `key=` at the start of a line.
    pub fn values(&self, key: &str) -> Vec<&str> {
        self.stdout
            .lines()
            .filter_map(|line| line.strip_prefix(key)?.strip_prefix('='))
            .collect()
    }

    #[track_caller]
    pub fn value(&self, key: &str) -> &str {
        self.values(key)
            .first()
            .unwrap_or_else(|| panic!("no {key} in:\n{}", self.stdout))
    }

    /// How many of the commands that a build script ran contain `text`.
    pub fn ran(&self, text: &str) -> usize {
        self.stderr
            .lines()
            .filter(|line| line.starts_with("running: ") && line.contains(text))
            .count()
    }

    /// The static libraries that a build script wrote, the one to link whole first.
    pub fn libraries(&self) -> Vec<&str> {
        let mut arguments = self.values("cargo:rustc-link-arg");
        arguments.retain(|argument| !argument.starts_with('-'));
        arguments
    }
}
