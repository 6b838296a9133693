//! What a generator makes, and where.

use std::fs;
use std::path::PathBuf;

use super::coverage;
use super::cpp::Executable;
use super::options::{Generator, Language};
use crate::cargo::{entries, replace_files};
use crate::error::{Error, Result};

pub(super) const STUB: &str = "cpp_stub";

/// One generator's pipeline.
pub(crate) struct Generated<'a> {
    pub generator: &'a Generator,
    /// The name of its C function.
    pub symbol: String,
    /// The folder in which users find its files.
    pub dir: PathBuf,
    /// Best first.
    pub variants: Vec<Variant>,
    /// Whether it is known to have no `undef`.
    pub has_no_undef: bool,
}

/// The code for one target. Each has a process to itself: in one process Halide renames the Funcs
/// and outputs of every variant but the first, and gradients then come out as zero.
pub(crate) struct Variant {
    pub target: String,
    pub object: PathBuf,
    pub(super) folder: PathBuf,
}

impl Generated<'_> {
    pub(super) fn stub(&self) -> Option<PathBuf> {
        let Self { generator, dir, .. } = self;
        let has_stub =
            generator.language == Language::Cpp && generator.emits().any(|it| it == STUB);
        has_stub.then(|| dir.join(format!("{}.stub.h", generator.file_stem())))
    }

    pub(super) fn is_free_of_undef(&self, executable: Option<&Executable>) -> bool {
        let Generator {
            program, plugins, ..
        } = self.generator;
        let has_unseen_code = !program.link_args.is_empty() || !plugins.is_empty();
        let seen_code_is_free = match executable {
            Some(it) => it
                .objects
                .iter()
                .all(|it| coverage::object_has_no_undef(it)),
            None => (self.variants.iter()).all(|it| coverage::script_had_no_undef(&it.folder)),
        };
        seen_code_is_free && !has_unseen_code
    }

    /// Fills its folder with `library` and what Halide wrote. Of several variants, each has its
    /// target in its files' names, and the last has the plain names too.
    pub fn publish(&self, library: (String, Vec<u8>)) -> Result<()> {
        let stem = self.generator.file_stem();
        let wants_object = self.generator.emits().any(|it| it == "object");
        let mut files = vec![library];
        for (index, variant) in self.variants.iter().enumerate() {
            for path in entries(&variant.folder) {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                let Some(extension) = name.strip_prefix(&stem) else {
                    continue;
                };
                if path == variant.object && !wants_object {
                    continue;
                }
                let bytes = fs::read(&path).map_err(Error::io("read", &path))?;
                if self.variants.len() > 1 && extension != ".h" {
                    let name = format!("{stem}-{}{extension}", variant.target);
                    files.push((name, bytes.clone()));
                }
                if index + 1 == self.variants.len() {
                    files.push((format!("{stem}{extension}"), bytes));
                }
            }
        }
        replace_files(&self.dir, &files, self.stub().as_slice())
    }
}
