//! All that differs between Halide's releases, as far as a build must know.

/// What one release is like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Release {
    pub major: u32,
    /// The oldest release whose runtime defines the same functions, and one that it was the first
    /// to define. Object files do not state their release, so this is how to tell.
    pub recognised_as: (u32, &'static str),
    /// Whether `autoscheduler=NAME` has replaced `-s NAME`.
    pub autoscheduler_is_a_param: bool,
    pub has_tune_znver4: bool,
    /// Whether it is known to refuse every read from an empty input. In 14, `mirror_interior`
    /// reads outside one.
    pub checks_empty_inputs: bool,
    /// Whether halide-sys's correction of the Vulkan allocator has been shown to work.
    pub vulkan_works: bool,
    /// What pipelines expect after the code and the bits of a `halide_type_t`.
    pub lanes: u16,
    /// Whether somebody has compared the private state that halide-sys patches with its idea of
    /// it. Check `src/device` and `src/hooks/workarounds/cache_pruning.rs` before you add a row.
    pub private_state_is_checked: bool,
}

const V10: Release = Release {
    major: 10,
    recognised_as: (10, "halide_error_bad_type"),
    autoscheduler_is_a_param: false,
    has_tune_znver4: false,
    checks_empty_inputs: false,
    vulkan_works: false,
    lanes: 1,
    private_state_is_checked: true,
};
const V11: Release = V10.followed_by(11, "halide_memoization_cache_evict");
const V14: Release = V11.followed_by(14, "halide_error_storage_bound_too_small");
const V15: Release = Release {
    major: 15,
    autoscheduler_is_a_param: true,
    ..V14
};
const V17: Release = V15.followed_by(17, "halide_device_sync_global");
const V18: Release = V17.followed_by(18, "halide_profiler_lock");
const V19: Release = Release {
    has_tune_znver4: true,
    checks_empty_inputs: true,
    vulkan_works: true,
    ..V18.followed_by(19, "halide_get_num_threads")
};
const V21: Release = V19.followed_by(21, "worker_thread_idle");
const V22: Release = Release {
    lanes: 0,
    ..V21.followed_by(22, "halide_current_thread_id")
};

/// Newest first. A row holds until the next release that has one.
const RELEASES: [Release; 9] = [V22, V21, V19, V18, V17, V15, V14, V11, V10];

pub(crate) const NEWEST: u32 = RELEASES[0].major;

/// A runtime without threads, as for WebAssembly, lacks the function that tells 21. From that
/// release on, it has the second under exactly this name.
pub(crate) const CLUE_WITHOUT_THREADS: (&str, &str) =
    (V21.recognised_as.1, "halide_get_cpu_features");

impl Release {
    const fn followed_by(self, major: u32, new_function: &'static str) -> Self {
        Self {
            major,
            recognised_as: (major, new_function),
            ..self
        }
    }

    /// The release that an SDK states. One that is newer than the table is taken to keep the
    /// public interface of the newest row, and nothing is assumed of its private state.
    pub fn numbered(major: u32) -> Self {
        let row = RELEASES.into_iter().find(|row| row.major <= major);
        Self {
            major,
            private_state_is_checked: major <= NEWEST,
            ..row.unwrap_or(V10)
        }
    }

    /// The release that its runtime is taken for. Without threads, 19 added no function.
    pub fn seems_to_be(self, has_threads: bool) -> u32 {
        match self.recognised_as.0 {
            19 if !has_threads => 18,
            major => major,
        }
    }

    /// The oldest release that a runtime may be from, given which functions it `defines`.
    pub fn of_runtime(defines: impl Fn(&str) -> bool) -> Self {
        let mut clues = RELEASES.iter().map(|row| row.recognised_as);
        let newest_clue = clues.find(|(_, function)| defines(function));
        let (major, _) = newest_clue.unwrap_or(V10.recognised_as);
        Self {
            // Every later release has the newest row's function too.
            private_state_is_checked: major < NEWEST,
            ..Self::numbered(major)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_between_rows_is_like_the_one_before_it() {
        let sixteen = Release::numbered(16);
        assert_eq!(sixteen.recognised_as.0, 14);
        assert!(sixteen.autoscheduler_is_a_param && !sixteen.has_tune_znver4);
        assert_eq!([21, 22].map(|it| Release::numbered(it).lanes), [1, 0]);
    }

    #[test]
    fn private_state_is_trusted_only_where_the_release_is_certain() {
        assert!(Release::numbered(NEWEST).private_state_is_checked);
        assert!(!Release::numbered(NEWEST + 1).private_state_is_checked);
        assert!(!Release::of_runtime(|_| true).private_state_is_checked);
        let v21 = Release::of_runtime(|function| function != "halide_current_thread_id");
        assert_eq!(v21, V21);
    }
}
