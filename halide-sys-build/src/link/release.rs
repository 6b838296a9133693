//! Tells Halide's releases apart, since object files do not name theirs.

use std::fmt;

use crate::signature::Member;

/// For each release, newest first, a function that its runtime was the first to define.
const FIRST_DEFINED: [(u32, &str); 7] = [
    (22, "halide_current_thread_id"),
    (21, "worker_thread_idle"),
    (19, "halide_get_num_threads"),
    (18, "halide_profiler_lock"),
    (17, "halide_device_sync_global"),
    (14, "halide_error_storage_bound_too_small"),
    (11, "halide_memoization_cache_evict"),
];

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

/// The release of a runtime. Two may be merged only if theirs are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Release {
    pub(super) major: u32,
    /// Before 17 several releases define the same functions, and LLVM's version is the best clue.
    llvm: Option<u32>,
}

impl Release {
    pub fn of(runtime: &Member<'_>) -> Self {
        let defines = |probe| runtime.definitions().any(|name| name.contains(probe));
        let major = FIRST_DEFINED
            .iter()
            .find(|(_, probe)| defines(*probe))
            .map_or(10, |(major, _)| *major);
        Self {
            major,
            llvm: runtime.llvm.filter(|_| major < 17),
        }
    }

    /// In Halide 14, `mirror_interior` reads outside an empty input; in 19 that is an error. The
    /// `pipeline` may be older than this runtime, which only its LLVM's version hints at.
    pub fn checks_empty_inputs(self, pipeline: &Member<'_>) -> bool {
        self.major >= 19 && pipeline.llvm.is_none_or(|llvm| llvm >= 18)
    }

    /// For use in a symbol or a file name.
    pub fn identifier(self) -> String {
        match self.llvm {
            Some(llvm) => format!("{}_llvm{llvm}", self.major),
            None => self.major.to_string(),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.major {
            10 => write!(f, "Halide 10 or older"),
            11 => write!(f, "Halide 11 to 13"),
            14 => write!(f, "Halide 14 to 16"),
            22 => write!(f, "Halide 22 or newer"),
            major => write!(f, "Halide {major}"),
        }?;
        self.llvm.map_or(Ok(()), |llvm| write!(f, " (LLVM {llvm})"))
    }
}

/// Whether a call to the runtime function `name` means the same to every release that has it.
pub(super) fn is_stable(name: &str) -> bool {
    STABLE.iter().any(|prefix| name.starts_with(prefix)) || name.ends_with("_to_string")
}
