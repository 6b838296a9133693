//! Tells the runtimes of Halide's releases apart, since object files do not name theirs.

use std::collections::BTreeSet;
use std::fmt;

use object::BinaryFormat;

use crate::cargo::short_hash;
use crate::release::{CLUE_WITHOUT_THREADS, NEWEST, Release};
use crate::signature::Member;

/// How the names of the runtime functions begin whose meaning is the same in every release.
/// The rest take structures, feature numbers or kernels that have changed.
const STABLE: [&str; 7] = [
    "halide_error",
    "halide_malloc",
    "halide_free",
    "halide_do_par_for",
    "halide_do_parallel_tasks",
    "halide_semaphore_",
    "halide_print",
];

/// Parts of the names of the functions that a runtime has only with some feature.
const OPTIONAL: &str =
    "_cl_ cuda d3d12 debug_ halide_memory_ hexagon metal msan opencl profiler vulkan webgpu";

/// Before this, several releases define the same functions.
const FIRST_DISTINCT: u32 = 17;

/// All that shows of a runtime's release. Two may be merged only if theirs are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Identity {
    /// The oldest release that it may be from.
    pub oldest: Release,
    pub has_threads: bool,
    /// Where it may be from several, LLVM's version is the next best clue.
    llvm: Option<u32>,
    /// No list tells what releases after the newest known one add, so any difference counts.
    functions: Option<String>,
}

impl Identity {
    pub fn of(runtime: &Member<'_>) -> Self {
        let has_threads = runtime.format != BinaryFormat::Wasm;
        let oldest = Release::of_runtime(|clue| {
            runtime.definitions().any(|name| {
                name.contains(clue) || (!has_threads && (clue, name) == CLUE_WITHOUT_THREADS)
            })
        });
        let symbols = runtime.symbols.iter();
        let names = symbols
            .filter(|it| runtime.is_runtime_symbol(it))
            .map(|it| it.name);
        let is_core = |name: &&str| {
            name.starts_with("halide_") && !OPTIONAL.split(' ').any(|it| name.contains(it))
        };
        let is_open_ended = oldest.major == NEWEST;
        Self {
            oldest,
            has_threads,
            llvm: (runtime.llvm).filter(|_| oldest.major < FIRST_DISTINCT || is_open_ended),
            functions: is_open_ended
                .then(|| short_hash(BTreeSet::from_iter(names.filter(is_core)))),
        }
    }

    /// For use in a symbol or a file name. `release` is the SDK's, if there is one.
    pub fn identifier(&self, release: Release) -> String {
        let major = if release.major > NEWEST {
            release.major
        } else {
            self.oldest.major
        };
        let llvm = self.llvm.map(|it| format!("_llvm{it}"));
        let functions = self.functions.as_ref().map(|it| format!("_{it}"));
        format!(
            "{major}{}{}",
            llvm.unwrap_or_default(),
            functions.unwrap_or_default()
        )
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.oldest.major {
            10 => write!(f, "Halide 10 or older"),
            11 => write!(f, "Halide 11 to 13"),
            14 => write!(f, "Halide 14 to 16"),
            18 if !self.has_threads => write!(f, "Halide 18 or 19"),
            NEWEST => write!(f, "Halide {NEWEST} or newer"),
            major => write!(f, "Halide {major}"),
        }?;
        if let Some(llvm) = self.llvm {
            write!(f, " (LLVM {llvm})")?;
        }
        (self.functions.iter()).try_for_each(|it| write!(f, ", with the set of functions {it}"))
    }
}

/// Whether a call to the runtime function `name` means the same to every release that has it.
pub(super) fn is_stable(name: &str) -> bool {
    STABLE.iter().any(|prefix| name.starts_with(prefix)) || name.ends_with("_to_string")
}
