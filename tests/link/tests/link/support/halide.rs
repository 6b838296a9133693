//! The SDKs, and archives made with them as a team that does not use Cargo would.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::{Run, Script, cache, files, fixture, required};

#[derive(Clone, Copy, Debug)]
pub enum Halide {
    /// The one that `scripts/test` provides.
    Current,
    V19,
    V14,
}

impl Halide {
    pub fn root(self) -> PathBuf {
        required(match self {
            Self::Current => "HALIDE_ROOT",
            Self::V19 => "HALIDE_19_ROOT",
            Self::V14 => "HALIDE_14_ROOT",
        })
    }

    /// Runs the executable of fixtures/generators.cpp, with its output going to `folder`.
    #[track_caller]
    pub fn generate(self, folder: &Path, arguments: &str) {
        Command::new(self.executable())
            .arg("-o")
            .arg(folder)
            .args(arguments.split_whitespace())
            .succeeds();
    }

    fn executable(self) -> &'static Path {
        static EXECUTABLES: [OnceLock<PathBuf>; 3] = [const { OnceLock::new() }; 3];
        EXECUTABLES[self as usize].get_or_init(|| {
            let script = Script::at(cache(&format!("executable-{self:?}"))).sdk(self);
            script
                .command("cpp add")
                .arg(fixture("generators.cpp"))
                .succeeds();
            let built = files(&script.out_dir().join("halide/generators")).into_iter();
            // The other executable, if there is one, has no generators.
            let built = built.filter(|file| file.ends_with("generator"));
            built
                .max_by_key(|file| file.metadata().unwrap().len())
                .unwrap()
        })
    }
}
