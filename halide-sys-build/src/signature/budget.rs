//! Keeps the cost of reading in step with the size of what is read.

use super::malformed::Malformed;

/// The tables of an object file may overlap, so a small damaged file can describe far more than
/// it holds. Each byte or entry that is looked at is paid for from here.
pub(super) struct Budget(usize);

impl Budget {
    pub fn for_bytes(length: usize) -> Self {
        // Halide's own files spend less than one unit a byte.
        Self(length.saturating_mul(16))
    }

    pub fn spend(&mut self, units: usize) -> Result<(), Malformed> {
        self.0 = self
            .0
            .checked_sub(units)
            .ok_or("its tables overlap far more than a compiler's do")?;
        Ok(())
    }
}
