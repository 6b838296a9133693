//! What a generator makes, and where.

use std::fs;
use std::path::{Path, PathBuf};

use super::coverage;
use super::cpp::Executable;
use super::options::{Generator, Language, Program};
use super::stack::STATEMENT;
use super::step::Discover;
use crate::cargo::{Cargo, absolute, entries, hash, replace_files};
use crate::error::{Error, Result};
use crate::release::Release;

pub(super) const STUB: &str = "cpp_stub";

/// All that a build gets from one Halide.
pub(crate) struct Products<'a> {
    pub pipelines: Vec<Generated<'a>>,
    /// Its object file.
    pub runtime: PathBuf,
    pub release: Release,
}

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
    /// Whether it is known to fail cleanly when any allocation does, given its assertions.
    pub checks_allocations: bool,
    /// The folders in which its steps listed the user's headers or modules.
    pub(super) listings: Vec<(Discover, PathBuf)>,
}

/// The code for one target. Each has a process to itself: in one process Halide renames the Funcs
/// and outputs of every variant but the first, and gradients then come out as zero.
pub(crate) struct Variant {
    pub target: String,
    pub object: PathBuf,
    pub(super) folder: PathBuf,
}

impl Variant {
    pub fn create_folder(&self) -> Result<()> {
        fs::create_dir_all(&self.folder).map_err(Error::io("create", &self.folder))
    }
}

impl<'a> Generated<'a> {
    /// Says where the files will be, with a folder in `parent` for each of `targets`.
    pub fn new(
        cargo: &Cargo,
        generator: &'a Generator,
        symbol: String,
        targets: impl IntoIterator<Item = String>,
        parent: &str,
    ) -> Self {
        let (name, stem) = (generator.name(), generator.file_stem());
        let variant = |target: String| {
            let folder = cargo.path(format!("{parent}/{:x}", hash((name, &target))));
            Variant {
                object: folder.join(format!("{stem}.{}", cargo.platform.object_extension())),
                target,
                folder,
            }
        };
        Self {
            generator,
            symbol,
            dir: cargo.path(format!("pipelines/{stem}")),
            variants: targets.into_iter().map(variant).collect(),
            has_no_undef: false,
            checks_allocations: false,
            listings: Vec::new(),
        }
    }

    /// The C header, which is the last variant's.
    pub fn header(&self) -> PathBuf {
        let last = &self.variants[self.variants.len() - 1];
        last.object.with_extension("h")
    }

    /// The files that went into it, apart from the system's headers and Python's installed modules.
    pub fn files_read(&self) -> Result<Vec<PathBuf>> {
        let generator = self.generator;
        let Program {
            sources, link_args, ..
        } = &generator.program;
        let mut files = [&sources[..], &generator.dependencies, &generator.plugins].concat();
        let libraries = link_args.iter().map(Path::new);
        files.extend(libraries.filter(|it| it.is_file()).map(Path::to_owned));
        for (discover, folder) in &self.listings {
            files.extend(discover(folder)?);
        }
        Ok(files.iter().map(|file| absolute(file)).collect())
    }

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
        let wants_statement = self.generator.emits().any(|it| it == STATEMENT);
        let mut files = vec![library];
        for (index, variant) in self.variants.iter().enumerate() {
            for path in entries(&variant.folder) {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                let Some(extension) = name.strip_prefix(&stem) else {
                    continue;
                };
                let is_statement = path == variant.object.with_extension(STATEMENT);
                if (path == variant.object && !wants_object) || (is_statement && !wants_statement) {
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
