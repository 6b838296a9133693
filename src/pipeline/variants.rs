//! Picks the variant of a pipeline that this CPU runs.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use super::names::Renamed;
use crate::error::Error;
use crate::runtime::Status;

/// A pipeline's code for one Halide target.
#[doc(hidden)]
pub struct Variant {
    pub target: &'static str,
    pub entry: unsafe extern "C" fn(*mut *mut c_void) -> c_int,
    /// What the CPU must have, under Rust's names.
    pub instructions: &'static [&'static str],
    /// False under `no_asserts`.
    pub has_checks: bool,
}

impl Variant {
    pub(super) fn has_large_buffers(&self) -> bool {
        self.target.split('-').any(|it| it == "large_buffers")
    }
}

/// A pipeline's variants, and what has been learnt of the one that runs.
#[doc(hidden)]
pub struct Variants {
    best_first: &'static [Variant],
    cpu_has: fn(&str) -> bool,
    chosen: OnceLock<&'static Variant>,
    renamed_outputs: OnceLock<Vec<Renamed>>,
}

impl Variants {
    pub const fn new(best_first: &'static [Variant], cpu_has: fn(&str) -> bool) -> Self {
        Self {
            best_first,
            cpu_has,
            chosen: OnceLock::new(),
            renamed_outputs: OnceLock::new(),
        }
    }

    pub fn target(&self) -> Option<&'static str> {
        self.chosen("").ok().map(|variant| variant.target)
    }

    #[inline]
    pub(super) fn chosen(&self, pipeline: &str) -> Result<&'static Variant, Error> {
        match self.chosen.get() {
            Some(variant) => Ok(variant),
            None => self.choose(pipeline),
        }
    }

    #[cold]
    fn choose(&self, pipeline: &str) -> Result<&'static Variant, Error> {
        // The error names what the last variant lacks, since that one needs least.
        let mut missing = Vec::new();
        for variant in self.best_first {
            missing = variant.instructions.to_vec();
            missing.retain(|instruction| !(self.cpu_has)(instruction));
            if missing.is_empty() {
                return Ok(self.chosen.get_or_init(|| variant));
            }
        }
        let message = format!(
            "{pipeline}: this CPU lacks instructions that every variant needs: {}. Build it for \
             the baseline too, as the default targets do.",
            missing.join(", ")
        );
        Err(Error::new(Status::GenericError, message))
    }

    /// The outputs that the chosen variant knows by other names. `ask` finds them, once.
    pub(super) fn renamed_outputs(&self, ask: impl FnOnce() -> Vec<Renamed>) -> &[Renamed] {
        // No lock is held while the pipeline runs.
        match self.renamed_outputs.get() {
            Some(renamed) => renamed,
            None => {
                let renamed = ask();
                self.renamed_outputs.get_or_init(|| renamed)
            }
        }
    }
}
